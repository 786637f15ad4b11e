import sys

from snakemake.utils import min_version

min_version("9.27")

# Plan with the code beside this file, which is also the code that the jobs run.
sys.path.insert(0, str(workflow.current_basedir.join("workflow_scripts")))


include: "rules/common.smk"
include: "rules/download.smk"
include: "rules/data.smk"
include: "rules/embed.smk"
include: "rules/fit.smk"
include: "rules/tables.smk"
include: "rules/case_study.smk"
include: "rules/predict.smk"


rule all:
    """The report, with all that the config asks for."""
    default_target: True
    input:
        targets.all,


rule download:
    """Everything that needs a network."""
    input:
        targets.download,


rule datasets:
    """Each tissue's checked variants, and its ledger of dropped rows."""
    input:
        targets.datasets,


rule features:
    """Each encoder's vectors."""
    input:
        targets.features,


rule metrics:
    """Every run, and the table of their scores."""
    input:
        rules.metrics_table.output,


rule report:
    """The page and its figures."""
    input:
        rules.report_page.output,


rule matrix:
    """The list of planned runs. Needs no data."""
    input:
        rules.matrix_table.output,


rule encoder_profile:
    """Size, sensitivity and speed of each encoder."""
    input:
        rules.profile_table.output,


rule case_study:
    """A close look at the run that the config names."""
    input:
        rules.study_figures.output,


rule predict:
    """Scores for the new variants that the config names."""
    input:
        rules.predictions_table.output,
