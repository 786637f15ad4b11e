"""Scores new variants with one cell of the grid, refitted on all of its labelled rows."""

import logging
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from snpbench.config.base import SplitName
from snpbench.config.models import ModelOptions
from snpbench.config.runs import Run
from snpbench.config.tissues import SplitOptions
from snpbench.data.rows import KEY, load_rows
from snpbench.data.splits import assign
from snpbench.encoders.store import load_matrix
from snpbench.errors import Unscorable, UserError
from snpbench.evaluation.metrics import MAIN_METRIC
from snpbench.evaluation.run import (
    fit_checked,
    load_labelled,
    new_model,
    predict_checked,
    roles_by_fold,
)
from snpbench.models.base import Inputs, Model
from snpbench.storage import read_json, read_parquet, write_tsv

log = logging.getLogger(__name__)

WARNING = "Predicts the effect given that the variant is a QTL, not whether it is one."
_ADVICE = "Rely on it only if the report says that this cell beats the baselines."
_BLOCK_CELLS = 2**26  # of new features in memory at once


def write_predictions(
    run: Run,
    data: Path,
    features: Path,
    new_data: Path,
    new_features: Path,
    options: ModelOptions,
    split_options: SplitOptions,
    record: Path,
    threads: int,
    out: Path,
) -> None:
    """Write a line for each input row: the prediction for its own ALT, or the reason for none."""
    lines = read_parquet(new_data / "inputs.parquet")
    scorable = lines["reason"].isna().to_numpy()
    wanted = lines.loc[scorable, KEY].astype({"pos": "int64"})
    predictions, seen = np.full(len(lines), np.nan), pd.array([None] * len(lines), dtype="boolean")
    try:
        if scorable.any():
            labelled = load_labelled(run, data, features, options)
            _check_same_encoder(features, new_features)
            split = cast(SplitName, run.split)
            dealt = assign(load_rows(data, run.length), run.length, split, run.seed, split_options)
            roles = next(iter(roles_by_fold(labelled.inputs.rows, dealt).values()))
            with new_model(run, options, threads) as model:
                fit = fit_checked(model, labelled.training(roles, use_every_row=True))
                log.info("Fitted all %d labelled rows. %s", fit.n_train, fit.parameters)
                predictions[scorable] = _predict(model, wanted, new_features)
            seen[scorable] = _keys(wanted).isin(_keys(labelled.inputs.rows))
    except Unscorable as error:
        lines["reason"] = lines["reason"].astype(object).mask(scorable, f"no model: {error}")

    # The model's ALT is the base that the genome lacks; a swapped input asks about the other.
    swapped = lines["swapped"].astype("boolean").fillna(False).to_numpy(bool)
    predictions[swapped] = (1 if run.task == "sign" else 0) - predictions[swapped]
    table = _table(run, lines, predictions, seen, read_json(record))
    write_tsv(out, table)
    log.info("Scored %d of %d rows. %s", np.isfinite(predictions).sum(), len(lines), WARNING)


def _keys(rows: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(rows[KEY])


def _check_same_encoder(features: Path, new_features: Path) -> None:
    old, new = read_json(features), read_json(new_features)
    for fact in ("width", "storage", "checkpoint"):
        if old[fact] != new[fact]:
            raise UserError(
                f"{new_features} has {fact} {new[fact]}, but the labelled rows' {features} has "
                f"{old[fact]}. Delete both and run again."
            )


def _predict(model: Model, rows: pd.DataFrame, manifest: Path) -> np.ndarray:
    facts = read_json(manifest)
    # Bases take a sixteenth of the room, and models expand them as they go.
    step = max(1, _BLOCK_CELLS * (16 if facts["storage"] == "bases" else 1) // facts["width"])
    blocks = (rows.iloc[start : start + step] for start in range(0, len(rows), step))
    return np.concatenate(
        [predict_checked(model, Inputs(block, load_matrix(manifest, block))) for block in blocks]
    )


def _table(
    run: Run, lines: pd.DataFrame, predictions: np.ndarray, seen: Any, record: dict[str, Any]
) -> pd.DataFrame:
    given = {f"input_{name}": name for name in ("chrom", "pos", "ref", "alt")}
    metric = MAIN_METRIC[run.task]
    table = lines[["row", "id", *given, "anchor_id", "anchor_pos"]].rename(columns=given)
    return table.assign(
        anchor_pos=table["anchor_pos"].astype("Int64"),
        prediction=predictions,
        reason=lines["reason"],
        in_training=seen,
        task=run.task,
        cell=f"{run.tissue}/{run.length}/{run.encoder}/{run.view}/{run.model}",
        held_out_metric=metric,
        held_out_score=record["metrics"][metric],
        held_out_split=run.split,
        held_out_rows=record["n_test"],
        simulated=record["simulated"],
        untrained=record["untrained"],
        warning=" ".join([WARNING, _ADVICE, *_caveats(run, record)]),
    )


def _caveats(run: Run, record: dict[str, Any]) -> list[str]:
    applies = {
        "The model was trained on simulated data.": record["simulated"],
        "The encoder's weights are untrained.": record["untrained"],
        "The ref view never sees the ALT allele.": run.view == "ref",
        "A random split shares loci with training, so its score overstates accuracy at new loci.": (
            run.split == "random"
        ),
        "The held-out run predicted a constant.": record["constant_prediction"],
        f"There is no held-out score: {record['reason']}": record["status"] != "ok",
    }
    return [text for text, true in applies.items() if true]
