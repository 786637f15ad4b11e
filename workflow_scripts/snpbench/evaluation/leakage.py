"""Writes leakage.tsv: how much of each test set a model has already met in training."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from snpbench import paths
from snpbench.config.runs import NO_ENCODER
from snpbench.config.settings import Settings
from snpbench.data.rows import KEY
from snpbench.evaluation.results import Results
from snpbench.storage import read_parquet, write_tsv

COLUMNS = [
    *("tissue", "length", "split", "encoder", "view", "span", "centred_on", "n_seeds", "n_test"),
    *("anchor_in_training", "snp_in_training", "window_in_training", "simulated", "untrained"),
]


def distance_to_training(rows: pd.DataFrame, position: str) -> np.ndarray:
    """For each test row, bp to the nearest row that its fold trains or validates on."""
    # Each fold and chromosome gets a stretch of one long line, far from the others.
    stretch = rows.groupby(["seed", "fold", "chrom"]).ngroup().to_numpy(np.int64)
    place = (stretch << 40) + rows[position].to_numpy(np.int64)
    test = (rows["role"] == "test").to_numpy()
    seen = np.concatenate([[-(1 << 62)], np.sort(place[~test]), [1 << 62]])
    after = np.searchsorted(seen, place[test])
    return np.minimum(seen[after] - place[test], place[test] - seen[after - 1])


def share_in_training(rows: pd.DataFrame, columns: list[str]) -> float:
    """The share of test rows whose values in `columns` also occur in their fold's other rows."""
    test = rows["role"] == "test"
    groups = rows.groupby(["seed", "fold", *columns]).ngroup()
    return float(groups[test].isin(groups[~test]).mean())


def write_leakage(settings: Settings, results: Path) -> None:
    """A row for each split and each stretch of DNA that an encoder really reads."""
    store = Results(results)
    rows = [
        row
        for name, tissue in settings.tissues.items()
        for length in tissue.lengths
        for row in _rows_of(store, settings, name, length)
    ]
    write_tsv(store.table_path("leakage"), pd.DataFrame(rows, columns=COLUMNS))


def _rows_of(
    store: Results, settings: Settings, tissue: str, length: int
) -> Iterator[dict[str, Any]]:
    variants = store.rows(tissue, length)
    if variants is None:
        return
    windows: dict[tuple[str, str], tuple[int, str]] = {(NO_ENCODER, NO_ENCODER): (length, "anchor")}
    for encoder, view in product(settings.encoders, settings.views):
        if manifest := store.manifest(tissue, length, encoder, view):
            windows[encoder, view] = (manifest["span"], manifest["centred_on"])
    for split in settings.splits:
        keys = {"tissue": tissue, "length": length, "split": split}
        files = {seed: store.path(paths.SPLIT, **keys, seed=seed) for seed in settings.seeds}
        parts = [
            read_parquet(file).assign(seed=seed) for seed, file in files.items() if file.exists()
        ]
        if not parts:
            continue
        rows = pd.concat(parts).merge(variants[[*KEY, "anchor_pos"]], on=KEY)
        if not (tested := (rows["role"] == "test").sum()):
            continue
        distances = {
            "anchor": distance_to_training(rows, "anchor_pos"),
            "variant": distance_to_training(rows, "pos"),
        }
        shared = {
            "n_seeds": len(parts),
            "n_test": round(tested / len(parts)),
            "anchor_in_training": share_in_training(rows, ["chrom", "anchor_id"]),
            "snp_in_training": share_in_training(rows, ["chrom", "pos"]),
            "simulated": settings.tissues[tissue].simulated,
        }
        for (name, seen_as), (span, centre) in windows.items():
            window = {"encoder": name, "view": seen_as, "span": span, "centred_on": centre}
            window["untrained"] = name != NO_ENCODER and settings.encoder(name).untrained
            overlap = (distances[centre] < span).mean() if span else np.nan
            yield keys | shared | window | {"window_in_training": overlap}
