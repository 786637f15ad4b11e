"""Versions of the stored formats and of each stage's code."""

FORMAT_VERSION = 1

# Snakemake cannot see an edit to this package. Raise a stage's number when its output changes,
# and that stage reruns along with all that depends on it.
STAGE_VERSIONS = {
    "simulate": 1,
    "genome": 1,
    "dataset": 1,
    "split": 1,
    "embed": 1,
    "fit": 1,
    "tables": 1,
    "report": 1,
}
