"""One run: fit a model on each fold of a split, and score its test rows."""

import logging
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from snpbench import __version__
from snpbench.config.models import ModelOptions
from snpbench.config.runs import Run
from snpbench.data.rows import KEY, load_rows
from snpbench.encoders.matrix import DenseMatrix
from snpbench.encoders.store import load_matrix
from snpbench.errors import Unscorable, UserError
from snpbench.evaluation.metrics import METRICS, is_constant, score
from snpbench.models.base import Fit, Inputs, Model, Training, model_class
from snpbench.models.cost import refusal, size_of
from snpbench.storage import read_json, read_parquet, write_json, write_parquet

log = logging.getLogger(__name__)


class Labelled(NamedTuple):
    """A task's rows."""

    inputs: Inputs
    targets: np.ndarray

    def training(self, roles: pd.DataFrame, use_every_row: bool = False) -> Training:
        """The rows that `roles` does not hold out for testing."""
        rows = np.flatnonzero((roles["role"] != "test") | use_every_row)
        return Training(
            self.inputs.take(rows),
            self.targets[rows],
            roles["group"].to_numpy()[rows],
            (roles["role"] == "validation").to_numpy()[rows],
            use_every_row,
        )


def load_labelled(run: Run, data: Path, features: Path | None, options: ModelOptions) -> Labelled:
    """A run's rows and features. A fit that is too large is refused before any is loaded."""
    rows = load_rows(data, run.length)
    if run.task == "sign":
        rows = rows[rows["slope"] != 0].reset_index(drop=True)
    if rows.empty:
        raise Unscorable(f"no rows: the dataset has none for {run.task} at {run.length:,} bp.")
    targets = (rows["slope"] > 0 if run.task == "sign" else rows["slope"]).to_numpy(np.float64)
    if options.group == "baseline":
        return Labelled(Inputs(rows[KEY], DenseMatrix(np.empty((len(rows), 0)))), targets)
    if features is None:
        raise UserError(f"model {run.model} needs features, and none were given.")
    if reason := refusal(options, *size_of(read_json(features)), run.split):
        raise Unscorable(reason)
    return Labelled(Inputs(rows[KEY], load_matrix(features, rows)), targets)


def roles_by_fold(rows: pd.DataFrame, split: pd.DataFrame) -> dict[int, pd.DataFrame]:
    """For each fold, the `role` and `group` of `rows`, in their order."""
    folds = {
        int(fold): rows[KEY].merge(split[split["fold"] == fold], on=KEY, how="left", validate="1:1")
        for fold in np.unique(split["fold"])
    }
    if not folds or any(roles["role"].isna().any() for roles in folds.values()):
        raise UserError("The split lacks some of the dataset's rows. Delete it and run again.")
    return folds


def tested_folds(run: Run, labelled: Labelled, split: Path) -> dict[int, pd.DataFrame]:
    """The roles in each fold that has test rows."""
    folds = roles_by_fold(labelled.inputs.rows, read_parquet(split))
    folds = {fold: roles for fold, roles in folds.items() if (roles["role"] == "test").any()}
    if not folds:
        raise Unscorable(f"empty test set: the {run.split} split holds out no row.")
    tested = np.concatenate([labelled.targets[roles["role"] == "test"] for roles in folds.values()])
    if run.task == "sign" and np.ptp(tested) == 0:
        raise Unscorable(f"one class: all {len(tested)} test rows have the same sign.")
    return folds


@contextmanager
def new_model(run: Run, options: ModelOptions, threads: int) -> Iterator[Model]:
    """An unfitted model, kept to `threads` within the block."""
    model = model_class(options)(options, run.task, run.seed, threads)
    if options.group == "baseline":
        yield model
        return
    from threadpoolctl import threadpool_limits

    # After the model's import: only libraries that are already loaded can be limited.
    with threadpool_limits(threads):
        yield model


def fit_checked(model: Model, training: Training) -> Fit:
    if len(training.targets) == 0:
        raise Unscorable("empty training set: the split holds out every row.")
    if model.classifies and np.ptp(training.targets) == 0:
        raise Unscorable(f"one class: all {len(training.targets)} training rows have one sign.")
    return model.fit(training)


def predict_checked(model: Model, inputs: Inputs) -> np.ndarray:
    predictions = np.asarray(model.predict(inputs), dtype=np.float64)
    if not np.isfinite(predictions).all():
        raise Unscorable("the model predicted values that are not finite.")
    return predictions


class FoldResult(NamedTuple):
    predictions: pd.DataFrame
    record: dict[str, Any]
    libraries: tuple[str, ...]


def _run_fold(
    run: Run,
    labelled: Labelled,
    fold: int,
    roles: pd.DataFrame,
    options: ModelOptions,
    threads: int,
) -> FoldResult:
    test = np.flatnonzero(roles["role"] == "test")
    with new_model(run, options, threads) as model:
        start = time.perf_counter()
        fit = fit_checked(model, labelled.training(roles))
        predicted = predict_checked(model, labelled.inputs.take(test))
        seconds = time.perf_counter() - start
    log.info("Fold %d: fitted %d rows in %.1f s. %s", fold, fit.n_train, seconds, fit.parameters)
    record = {
        "fold": fold,
        "n_test": len(test),
        "seconds": round(seconds, 3),
        "constant_prediction": is_constant(predicted),
        **asdict(fit),
    }
    rows = labelled.inputs.rows.iloc[test]
    predictions = rows.assign(fold=fold, truth=labelled.targets[test], prediction=predicted)
    return FoldResult(predictions, record, model.libraries)


def write_run(
    run: Run,
    data: Path,
    split: Path,
    options: ModelOptions,
    fingerprint: str,
    threads: int,
    out: Path,
    features: Path | None = None,
) -> None:
    """Write predictions.parquet and then run.json. A run that cannot be scored is `skipped`."""
    results, reason = [], None
    try:
        labelled = load_labelled(run, data, features, options)
        results = [
            _run_fold(run, labelled, fold, roles, options, threads)
            for fold, roles in tested_folds(run, labelled, split).items()
        ]
    except Unscorable as error:
        reason = str(error)
        log.info("Skipped: %s", reason)

    predictions = _joined([result.predictions for result in results])
    folds = [result.record for result in results]
    manifest = read_json(features) if features else {}
    libraries = ("numpy", "pandas", *(results[0].libraries if results else ()))
    record = {
        **run._asdict(),
        "status": "skipped" if reason else "ok",
        "reason": reason,
        "fingerprint": fingerprint,
        "n_train": round(np.mean([fold["n_train"] for fold in folds])) if folds else 0,
        "n_test": len(predictions),
        "metrics": score(run.task, predictions) if folds else dict.fromkeys(METRICS),
        "fit_seconds": round(sum(fold["seconds"] for fold in folds), 3),
        "peak_mem_mb": peak_memory_mb(),
        "threads": threads,
        "constant_prediction": bool(folds) and all(fold["constant_prediction"] for fold in folds),
        "simulated": read_json(data / "dataset.json")["simulated"],
        "untrained": manifest.get("untrained", False),
        "checkpoint": manifest.get("checkpoint"),
        "versions": _versions(libraries),
        "options": options.deciding(),
        "folds": folds,
    }
    write_parquet(out / "predictions.parquet", predictions)
    write_json(out / "run.json", record)


def _joined(parts: list[pd.DataFrame]) -> pd.DataFrame:
    types = dict.fromkeys(KEY, "string") | {"pos": "int64", "fold": "int64"}
    types |= {"truth": "float64", "prediction": "float64"}
    frame = pd.concat(parts) if parts else pd.DataFrame(columns=list(types))
    return frame.astype(types).sort_values(KEY, ignore_index=True)


def _versions(libraries: tuple[str, ...]) -> dict[str, str]:
    known = {name: getattr(sys.modules.get(name), "__version__", None) for name in libraries}
    versions = {name.replace("sklearn", "scikit-learn"): str(v) for name, v in known.items() if v}
    return {"snpbench": __version__, "python": sys.version.split()[0], **versions}


def peak_memory_mb() -> int:
    """This process's peak resident memory."""
    status = Path("/proc/self/status")
    # Linux's ru_maxrss would start from the peak of the Snakemake that launched us.
    for line in status.read_text().splitlines() if status.exists() else []:
        if line.startswith("VmHWM:"):
            return int(line.split()[1]) // 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak // (2**20 if sys.platform == "darwin" else 1024)
