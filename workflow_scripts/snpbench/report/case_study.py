"""A closer look at one run: the paper's Figures 4 and S2."""

import logging
from pathlib import Path

import pandas as pd

from snpbench import paths
from snpbench.config.runs import CELL_KEYS, Run
from snpbench.config.settings import Settings
from snpbench.data.rows import KEY
from snpbench.errors import UserError
from snpbench.evaluation.results import Results
from snpbench.evaluation.summary import out_of_date
from snpbench.report import case_annotation, case_panels, style
from snpbench.report.case_panels import Case, LeftOut
from snpbench.report.findings import HELD_OUT_SPLITS, Findings, where
from snpbench.storage import read_parquet, write_json

log = logging.getLogger(__name__)

_PANELS = {
    "Slope against distance": case_panels.slope_by_distance,
    "Predicted against true": case_panels.predicted_against_true,
    "The t-SNE map": case_panels.maps_by_effect,
    "The promoter map": case_annotation.maps_by_promoter,
    "Scores by tissue": case_panels.scores_by_tissue,
    "Gene-set enrichment": case_annotation.enriched_sets,
    "Embedding values in enhancers": case_annotation.enhancer_values,
}


def write_case_study(
    settings: Settings, results: Path, states: Path, base_values: list[Path]
) -> None:
    """Draw each panel that the run and the annotation allow, and note why the others are absent."""
    if settings.case_study is None:
        raise UserError("The config has no case_study section. Add one that names a run.")
    findings = Findings(settings, Results(results))
    run = settings.run_of(settings.case_study)
    rows = findings.store.rows(run.tissue, run.length)
    record = findings.store.record(run)
    if rows is None or record is None:
        raise UserError(f"Run {run.name} is missing. Run the workflow without existing_only=.")
    case = Case(
        findings,
        settings.case_study,
        run,
        record,
        rows,
        _with_rows(findings.store.predictions(run), rows, run),
        _with_rows(read_parquet(states), rows, run),
        base_values,
    )
    folder = findings.store.path(paths.CASE_STUDY)
    figures, notes = [], []
    if run.split not in HELD_OUT_SPLITS:
        notes.append(
            f"This run uses the {run.split} split, whose test rows can lie near training rows. "
            "Its panels may show what the model remembers; the verdict says whether it generalises."
        )
    cell = where(findings.summary, **{key: getattr(run, key) for key in CELL_KEYS})
    if len(cell) and not cell["beats_baseline"].any():
        notes.append(
            "This cell has not been shown to beat the baselines, so its predictions, and the gene "
            "sets that they select, may say nothing of the variants."
        )
    with style.house_style():
        for title, draw in _PANELS.items():
            try:
                figures.append(draw(case).save(folder))
            except LeftOut as reason:
                notes.append(f"{title} is left out: {reason}")
    for note in notes:
        log.info(note)
    identity = {"run": run.name, "fingerprint": findings.case_study_fingerprint()}
    write_json(folder / "case_study.json", identity | {"figures": figures, "notes": notes})


def _with_rows(table: pd.DataFrame, rows: pd.DataFrame, run: Run) -> pd.DataFrame:
    joined = rows[[*KEY, "anchor_pos", "slope"]].merge(table, on=KEY)
    if len(joined) != len(table):
        raise out_of_date(run)
    return joined
