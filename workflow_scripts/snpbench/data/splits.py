"""Which rows train, validate and test. Slopes and row order play no part."""

from pathlib import Path

import numpy as np
import pandas as pd

from snpbench.config.base import SplitName
from snpbench.config.tissues import SplitOptions
from snpbench.data.contigs import bare
from snpbench.data.rows import KEY, bare_chroms, key_hashes, load_rows
from snpbench.storage import write_parquet

HELD_OUT_SHARE = 0.1
FOLDS = 5


def write_split(
    data: Path, length: int, split: SplitName, seed: int, options: SplitOptions, out: Path
) -> None:
    """Write the role of each row in each fold."""
    write_parquet(out, assign(load_rows(data, length), length, split, seed, options))


def assign(
    rows: pd.DataFrame, length: int, split: SplitName, seed: int, options: SplitOptions
) -> pd.DataFrame:
    """KEY, `fold`, `role` and `group`: a line for each row and fold, sorted by fold and key."""
    rows = rows.sort_values(KEY, ignore_index=True)
    chroms = bare_chroms(rows["chrom"]).to_numpy(dtype=str)
    hashes = key_hashes(rows, f"{split} {seed}")
    if split == "random":
        groups = np.arange(len(rows))
    else:
        groups = linked_groups(chroms, rows["anchor_pos"].to_numpy(), length + options.group_margin)

    if split == "chromosome":
        test = np.isin(chroms, [bare(name) for name in options.test_chromosomes])
        validation = np.isin(chroms, [bare(name) for name in options.validation_chromosomes])
        folds = [(test, validation)]
    elif split == "chromosome_cv":
        folds = [(test, _hold_out(chroms, hashes, ~test)) for test in _chromosome_folds(chroms)]
    else:
        test = _hold_out(groups, hashes, np.ones(len(rows), dtype=bool))
        folds = [(test, _hold_out(groups, hashes, ~test))]

    lines = [
        rows[KEY].assign(
            fold=fold,
            role=np.select([test, validation], ["test", "validation"], "train"),
            group=groups,
        )
        for fold, (test, validation) in enumerate(folds)
    ]
    return pd.concat(lines, ignore_index=True).astype({"role": "str", "group": "int64"})


def linked_groups(chroms: np.ndarray, anchor_pos: np.ndarray, reach: int) -> np.ndarray:
    """A number for each row, shared along any chain of anchors at most `reach` bp apart."""
    order = np.lexsort((anchor_pos, chroms))
    chroms, anchor_pos = chroms[order], anchor_pos[order]
    breaks = (chroms[1:] != chroms[:-1]) | (np.diff(anchor_pos) > reach)
    groups = np.zeros(len(order), dtype=np.int64)
    groups[order[1:]] = np.cumsum(breaks)
    return groups


def _hold_out(units: np.ndarray, hashes: np.ndarray, free: np.ndarray) -> np.ndarray:
    """Whole units of the free rows, about a tenth of all rows. One unit always stays behind."""
    names, first, sizes = np.unique(units[free], return_index=True, return_counts=True)
    if len(names) < 2:
        return np.zeros(len(units), dtype=bool)
    shuffled = np.argsort(hashes[free][first], kind="stable")
    wanted = HELD_OUT_SHARE * len(units)
    chosen: list[int] = []
    for unit in shuffled:
        if sizes[unit] < 2 * wanted and len(chosen) < len(names) - 1:  # it brings us closer
            chosen.append(unit)
            wanted -= sizes[unit]
    return np.isin(units, names[chosen or [min(shuffled, key=lambda unit: sizes[unit])]])


def _chromosome_folds(chroms: np.ndarray) -> list[np.ndarray]:
    """Each fold's test rows: the largest chromosome left goes to the emptiest fold.

    The seed plays no part, so that seeds repeat the fit on the same test sets.
    """
    names, index, sizes = np.unique(chroms, return_inverse=True, return_counts=True)
    loads = np.zeros(np.clip(len(names), 1, FOLDS), dtype=int)
    fold_of = np.zeros(len(names), dtype=int)
    for chrom in np.argsort(-sizes, kind="stable"):
        fold_of[chrom] = loads.argmin()
        loads[fold_of[chrom]] += sizes[chrom]
    return [fold_of[index] == fold for fold in range(len(loads))]
