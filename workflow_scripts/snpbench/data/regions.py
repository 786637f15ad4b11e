"""BED files, and which positions lie inside their regions."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from snpbench.data.columns import Spellings, lacks, open_columns
from snpbench.data.rows import bare_chroms
from snpbench.errors import UserError, suggest

_BED: Spellings = {
    "chrom": ["chrom chr chromosome seqnames"],
    "start": ["start chrom_start"],
    "end": ["end stop chrom_end"],
    "name": ["name", "state"],
}


def bed_columns(row: list[str]) -> list[str] | None:
    """BED's column names, if this is a row of a BED file."""
    if len(row) < 3 or not all(re.fullmatch(r"\s*\d[\d.,eE+\s]*", cell) for cell in row[1:3]):
        return None
    names = ["chrom", "start", "end", "name", "score", "strand"]
    return (names + [""] * len(row))[: len(row)]


def read_bed(path: Path, names: Collection[str] = ()) -> pd.DataFrame:
    """`chrom start end name`, 0-based and half-open. With `names`, only the rows so named."""
    parts = []
    with open_columns(path, _BED, "a BED file", bed_columns) as (table, columns):
        if not {"chrom", "start", "end"} <= columns.keys():
            raise lacks(table, "chrom, start and end", "Give a BED file.")
        for cells in table.batches(columns):
            start, end = cells.position("start"), cells.position("end")
            cells.refuse("end", ~(end >= start), "is no end for this start. Correct the line.")
            name = cells.text("name").to_pandas() if "name" in cells else ""
            chrom = cells.text("chrom").to_pandas()
            parts.append(pd.DataFrame({"chrom": chrom, "start": start, "end": end, "name": name}))
    if not sum(map(len, parts)):
        raise UserError(f"{path} holds no regions. Give a BED file with at least one.")
    regions = pd.concat(parts, ignore_index=True).astype({"start": "int64", "end": "int64"})
    present = regions["name"].unique().tolist()
    for name in names:
        if name not in present:
            raise UserError(f'{path} has no region named "{name}". {suggest(name, present[:50])}')
    return regions[regions["name"].isin(names)].reset_index(drop=True) if names else regions


def inside(regions: pd.DataFrame, chroms: Any, positions: Any) -> np.ndarray:
    """Whether each 1-based position lies in any region. `chr1` equals `1`."""
    chroms = bare_chroms(pd.Series(np.asarray(chroms, dtype=str))).to_numpy(dtype=str)
    offsets = np.asarray(positions) - 1
    found = np.zeros(len(offsets), dtype=bool)
    for chrom, spans in regions.groupby(bare_chroms(regions["chrom"])):
        rows = np.flatnonzero(chroms == chrom)
        opened = np.searchsorted(np.sort(spans["start"]), offsets[rows], side="right")
        closed = np.searchsorted(np.sort(spans["end"]), offsets[rows], side="right")
        found[rows] = opened > closed
    return found
