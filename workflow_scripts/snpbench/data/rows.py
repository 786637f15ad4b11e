"""The rows of a finished dataset, and their keys."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from snpbench.data.contigs import bare
from snpbench.errors import UserError
from snpbench.storage import read_json, read_parquet

KEY = ["chrom", "pos", "ref", "alt", "anchor_id"]


def load_rows(data_dir: Path, length: int) -> pd.DataFrame:
    """The rows scored at one window length, in file order."""
    record = read_json(data_dir / "dataset.json")
    if length not in record["lengths"]:
        known = ", ".join(map(str, record["lengths"]))
        raise UserError(f"{data_dir} has no length {length}. Its lengths are {known}.")
    return rows_at(read_parquet(data_dir / "variants.parquet"), length, record["length_sets"])


def rows_at(variants: pd.DataFrame, length: int, length_sets: str) -> pd.DataFrame:
    """The variants that belong to one length."""
    if length_sets == "disjoint":
        variants = variants[variants["length"] == length]
    return variants.reset_index(drop=True)


def rows_digest(rows: pd.DataFrame) -> str:
    """A hash of which rows these are, in this order. Slopes do not enter it."""
    columns = (rows[name].tolist() for name in [*KEY, "anchor_pos"])
    text = "\n".join("\t".join(map(str, row)) for row in zip(*columns, strict=True))
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def map_distinct(values: pd.Series, function: Callable[[str], Any], dtype: str) -> pd.Series:
    """As `map`, with one call for each distinct value: there are few chromosomes and many rows."""
    codes, distinct = pd.factorize(values)
    mapped = pd.Series([function(str(value)) for value in distinct], dtype=dtype)
    return pd.Series(mapped.array.take(codes), values.index)


def bare_chroms(chroms: pd.Series) -> pd.Series:
    """Each chromosome under its shared name."""
    return map_distinct(chroms, bare, "str")


def key_hashes(rows: pd.DataFrame, salt: str) -> np.ndarray:
    """A uint64 for each row that depends on its key and the salt alone: a stable shuffle."""
    columns = [bare_chroms(rows["chrom"]).tolist(), *(rows[name].tolist() for name in KEY[1:])]
    digests = (
        hashlib.blake2b("\t".join(map(str, (salt, *key))).encode(), digest_size=8).digest()
        for key in zip(*columns, strict=True)
    )
    return np.frombuffer(b"".join(digests), dtype="<u8")
