"""The grid as tables: the plan, and every run's scores."""

from pathlib import Path
from typing import Any

import pandas as pd

from snpbench.config.runs import NO_ENCODER, RUN_KEYS, Run
from snpbench.config.settings import Settings
from snpbench.evaluation.metrics import METRICS
from snpbench.fingerprints import Fingerprints
from snpbench.grid import all_runs
from snpbench.storage import read_json, write_tsv

COLUMNS = [
    *RUN_KEYS,
    *("status", "reason", "n_train", "n_test"),
    *METRICS,
    *("fit_seconds", "simulated", "untrained"),
]


def write_matrix(settings: Settings, out: Path) -> None:
    """A row for each planned run, with the file that is its target."""
    runs = all_runs(settings)
    write_tsv(out, pd.DataFrame(runs).assign(path=[run.predictions for run in runs]))


def write_metrics(settings: Settings, out: Path) -> None:
    """A row for each planned run, whether or not it has been made."""
    fingerprints = Fingerprints(settings)
    untrained = {name: settings.encoder(name).untrained for name in settings.encoders}
    rows = [
        {
            **run._asdict(),
            **outcome_of(run, fingerprints.run(run)),
            "simulated": settings.tissues[run.tissue].simulated,
            "untrained": run.encoder != NO_ENCODER and untrained[run.encoder],
        }
        for run in all_runs(settings)
    ]
    table = pd.DataFrame(rows, columns=COLUMNS)
    write_tsv(out, table.astype({"n_train": "Int64", "n_test": "Int64"}))


def outcome_of(run: Run, fingerprint: str) -> dict[str, Any]:
    """A run's status and reason on disk, and its figures if they are current."""
    if not (Path(run.record).exists() and Path(run.predictions).exists()):
        return {"status": "missing", "reason": "not run, or failed: see `snpbench status`"}
    record = read_json(Path(run.record))
    if record["fingerprint"] != fingerprint:
        return {"status": "stale", "reason": "its settings or input files have changed since"}
    kept = ("status", "reason", "n_train", "n_test", "fit_seconds")
    return {key: record[key] for key in kept} | record["metrics"]
