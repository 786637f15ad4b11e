"""Versioned files that appear whole or not at all."""

from __future__ import annotations

import hashlib
import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from snpbench.errors import UserError
from snpbench.versions import FORMAT_VERSION

if TYPE_CHECKING:
    import pandas as pd

_VERSION_KEY = b"snpbench_format_version"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A scratch path with the same suffix, renamed to `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def check_version(path: Path, version: int) -> None:
    """Refuse a file that a later release wrote."""
    if version > FORMAT_VERSION:
        raise UserError(
            f"{path} has format version {version}, and this snpbench reads up to "
            f"{FORMAT_VERSION}. Upgrade snpbench."
        )


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def copy(source: Path, out: Path) -> None:
    with atomic(out) as scratch:
        shutil.copyfile(source, scratch)


def write_json(path: Path, record: dict[str, Any]) -> None:
    """Write strict JSON: an undefined number must be None, not NaN."""
    versioned = {"format_version": FORMAT_VERSION, **record}
    write_text(path, json.dumps(versioned, indent=1, allow_nan=False) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    record: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
    check_version(path, record["format_version"])
    return record


def write_parquet(path: Path, frame: pd.DataFrame) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = pa.Table.from_pandas(frame, preserve_index=False)
    metadata = {**table.schema.metadata, _VERSION_KEY: str(FORMAT_VERSION).encode()}
    with atomic(path) as scratch:
        pq.write_table(table.replace_schema_metadata(metadata), scratch)


def read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        table = file.read(use_threads=False)
    check_version(path, int((table.schema.metadata or {}).get(_VERSION_KEY, 1)))
    return table.to_pandas()


def write_tsv(path: Path, frame: pd.DataFrame) -> None:
    """Write a table for people. Undefined values stay empty."""
    safe = frame.copy()
    for column in frame.select_dtypes(exclude=["number", "bool"]):
        safe[column] = frame[column].map(_not_a_formula)
    with atomic(path) as scratch:
        safe.to_csv(scratch, sep="\t", index=False, lineterminator="\n")


def _not_a_formula(value: object) -> object:
    # A spreadsheet would run such a cell. A lone sign is a strand.
    if isinstance(value, str) and len(value) > 1 and value[0] in "=+-@":
        return f"'{value}"
    return value


def digest(value: object) -> str:
    """A short stable hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
