"""Reads a results folder, any part of which may be missing."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from snpbench import paths
from snpbench.config.runs import Run
from snpbench.data.rows import load_rows
from snpbench.storage import read_json, read_parquet

# A tissue may be called 007 or NA.
_TEXT_COLUMNS = (
    *("task", "tissue", "encoder", "view", "model", "split", "status", "reason", "example"),
    *("anchor", "factor", "level", "a", "b", "note", "baseline_name", "kind"),
)


def read_table(path: Path) -> pd.DataFrame:
    """One of our TSV files. Empty text stays "", and an empty number is NaN."""
    text = dict.fromkeys(_TEXT_COLUMNS, str)
    table = pd.read_csv(path, sep="\t", dtype=text, keep_default_na=False, na_values=[""])
    for column in table.columns.intersection(list(text)):
        # Undo the quote that keeps a spreadsheet from running the cell.
        table[column] = table[column].fillna("").str.replace(r"^'(?=[=+@-].)", "", regex=True)
    return table


@dataclass(frozen=True)
class Results:
    folder: Path

    def path(self, pattern: str, **keys: object) -> Path:
        return paths.within(self.folder, pattern.format(**keys))

    def table_path(self, name: str) -> Path:
        return self.path(paths.TABLES) / f"{name}.tsv"

    def table(self, name: str) -> pd.DataFrame:
        return read_table(self.table_path(name))

    def dataset(self, tissue: str) -> dict[str, Any] | None:
        return _json_if_there(self.path(paths.DATA_RECORD, tissue=tissue))

    def variants(self, tissue: str) -> pd.DataFrame | None:
        """A tissue's rows at all lengths."""
        if self.dataset(tissue) is None:
            return None
        return read_parquet(self.path(paths.DATA, tissue=tissue) / "variants.parquet")

    def rows(self, tissue: str, length: int) -> pd.DataFrame | None:
        if length not in (self.dataset(tissue) or {}).get("lengths", []):
            return None
        return load_rows(self.path(paths.DATA, tissue=tissue), length)

    def manifest(self, tissue: str, length: int, encoder: str, view: str) -> dict[str, Any] | None:
        keys = {"tissue": tissue, "length": length, "encoder": encoder, "view": view}
        return _json_if_there(self.path(paths.FEATURES, **keys))

    def record(self, run: Run) -> dict[str, Any] | None:
        return _json_if_there(paths.within(self.folder, run.record))

    def predictions(self, run: Run) -> pd.DataFrame:
        return read_parquet(paths.within(self.folder, run.predictions))


def _json_if_there(path: Path) -> dict[str, Any] | None:
    return read_json(path) if path.exists() else None
