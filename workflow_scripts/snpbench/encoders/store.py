"""Finished vectors on disk: a shard an embedding job, and a manifest a view.

A shard is a NumPy .npz archive. It holds the five key columns, `values` (a line a row: its `ref`,
`alt` and `diff` vectors side by side, as far as the job makes them) and `facts` (JSON).
"""

import json
import os
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from snpbench.config.base import View
from snpbench.data.rows import KEY
from snpbench.encoders.job import Encoded
from snpbench.encoders.matrix import BASES, DenseMatrix, Matrix, OneHotMatrix
from snpbench.errors import UserError
from snpbench.storage import atomic, check_version, read_json, write_json
from snpbench.versions import FORMAT_VERSION

_VECTORS_OF = {"pair": ("ref", "alt"), "ref": ("ref",), "diff": ("diff",)}
_READ_BYTES = 2**24


def save_shard(path: Path, rows: pd.DataFrame, encoded: Encoded) -> None:
    """Stream the blocks to disk, so that memory holds one at a time."""
    arrays = {key: rows[key].to_numpy(np.int64 if key == "pos" else str) for key in KEY}
    lines, dtype = len(rows), "<f4"
    if encoded.bases is not None:
        arrays |= encoded.bases
        lines, dtype = len(np.unique(encoded.bases["window_of"])), "|u1"
    packing = zipfile.ZIP_DEFLATED if encoded.compress else zipfile.ZIP_STORED
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w", packing, compresslevel=1) as shard:
        with shard.open("values.npy", "w", force_zip64=True) as file:
            columns = _write_values(file, encoded.blocks, lines, dtype)
        facts = {
            "format_version": FORMAT_VERSION,
            "rows": len(rows),
            "storage": "dense" if encoded.bases is None else "bases",
            "columns": columns,
            **encoded.facts,
        }
        for name, array in {**arrays, "facts": np.array(json.dumps(facts))}.items():
            with shard.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.lib.format.write_array(file, array, allow_pickle=False)


def _write_values(
    file: IO[bytes], blocks: Iterable[dict[str, np.ndarray]], lines: int, dtype: str
) -> dict[str, tuple[int, int]]:
    """Returns each vector's half-open range of columns."""
    rest = iter(blocks)
    first = next(rest, {})
    columns, width = {}, 0
    for name, values in first.items():
        columns[name] = (width, width + values.shape[1])
        width += values.shape[1]
    header = {"descr": dtype, "fortran_order": False, "shape": (lines, width)}
    np.lib.format.write_array_header_1_0(file, header)
    written = 0
    for block in chain([first] if first else [], rest):
        written += file.write(np.hstack([block[name] for name in columns]).astype(dtype).tobytes())
    if written != lines * width * np.dtype(dtype).itemsize:
        raise RuntimeError(f"the encoder's blocks do not fill {lines} lines of {width} values")
    return columns


def read_facts(shard: Path) -> dict[str, Any]:
    with np.load(shard) as archive:
        facts: dict[str, Any] = json.loads(str(archive["facts"]))
    check_version(shard, facts["format_version"])
    return facts


def write_manifest(shards: list[Path], view: View, out: Path) -> None:
    """List the shards that hold a view, with the facts that fits and the report need."""
    parts = [read_facts(shard) for shard in shards]
    if len({part["checkpoint"] for part in parts}) > 1:
        raise UserError(
            f"The shards in {shards[0].parent} come from different checkpoints. Delete that "
            "folder and run again."
        )
    first = next((part for part in parts if part["rows"]), parts[0])
    errors = [part["precision_error"] for part in parts if part.get("precision_error") is not None]
    same = ("storage", "kind", "span", "centred_on", "untrained", "checkpoint")
    record = {
        "view": view,
        "shards": [os.path.relpath(shard, out.parent) for shard in shards],
        "rows": sum(part["rows"] for part in parts),
        "width": _width(first, view, out),
        **{name: first[name] for name in same},
        "passes": sum(part["passes"].get(view, 0) for part in parts),
        "passes_run": sum(part["passes_run"] for part in parts),
        "seconds": round(sum(part["seconds"] for part in parts), 3),
        "unseen_variants": sum(part["unseen_variants"] for part in parts),
        "precision_error": max(errors, default=None),
        "versions": first["versions"],
    }
    write_json(out, record)


def _width(facts: dict[str, Any], view: str, manifest: Path) -> int:
    """Zero when there are no rows."""
    if facts["storage"] == "bases":
        return int(facts["span"]) * len(BASES) * len(_VECTORS_OF[view])
    if not facts["rows"]:
        return 0
    if missing := [name for name in _VECTORS_OF[view] if name not in facts["columns"]]:
        raise UserError(
            f'{manifest}: view "{view}" needs {" and ".join(missing)} vectors, and this encoder '
            f"has only {' and '.join(facts['columns'])}. Add them to its table, or leave the view "
            f"out with exclude: [{{encoder: {manifest.parent.name}, view: {view}}}]."
        )
    columns = _columns(facts, view)
    return int(columns.stop - columns.start)


def _columns(facts: dict[str, Any], view: str) -> slice:
    names = _VECTORS_OF[view]
    return slice(facts["columns"][names[0]][0], facts["columns"][names[-1]][1])


def load_matrix(manifest: Path, rows: pd.DataFrame) -> Matrix:
    """The vectors of `rows`, joined by key and in their order."""
    record = read_json(manifest)
    shards = [manifest.parent / name for name in record["shards"]]
    sources = _locate(manifest, shards, rows)
    if record["storage"] == "bases":
        return _load_bases(record, sources, len(rows))
    values = np.empty((len(rows), record["width"]), dtype=np.float32)
    for shard, targets, lines in sources:
        _copy_lines(shard, lines, _columns(read_facts(shard), record["view"]), values, targets)
    return DenseMatrix(values)


_Sources = list[tuple[Path, np.ndarray, np.ndarray]]


def _locate(manifest: Path, shards: list[Path], rows: pd.DataFrame) -> _Sources:
    """For each shard that holds any of `rows`: which of them, and on which of its lines."""
    wanted = pd.MultiIndex.from_frame(rows[KEY].astype(str))
    found = np.zeros(len(rows), dtype=bool)
    sources = []
    for shard in shards:
        if not shard.is_file():
            raise UserError(f"{shard} is missing. Run the features target to make it again.")
        with np.load(shard) as archive:
            held = pd.MultiIndex.from_arrays([archive[key].astype(str) for key in KEY])
        lines = held.get_indexer(wanted)
        if len(targets := np.flatnonzero(lines >= 0)):
            sources.append((shard, targets, lines[targets]))
            found[targets] = True
    if not found.all():
        raise UserError(
            f"{manifest} lacks {(~found).sum():,} of {len(rows):,} rows, such as "
            f"{' '.join(wanted[int(found.argmin())])}. The dataset has changed since: run the "
            "features target again."
        )
    return sources


def _load_bases(record: dict[str, Any], sources: _Sources, rows: int) -> OneHotMatrix:
    window_of, offsets = np.empty((2, rows), dtype=np.int64)
    alts = np.empty(rows, dtype=np.uint8)
    needed, count = [], 0
    for shard, targets, lines in sources:
        with np.load(shard) as archive:
            used, renumbered = np.unique(archive["window_of"][lines], return_inverse=True)
            offsets[targets], alts[targets] = archive["offsets"][lines], archive["alts"][lines]
        window_of[targets] = count + renumbered
        needed.append((shard, used, count + np.arange(len(used))))
        count += len(used)
    windows = np.empty((count, record["span"]), dtype=np.uint8)
    for shard, used, targets in needed:
        _copy_lines(shard, used, slice(None), windows, targets)
    return OneHotMatrix(windows, window_of, offsets, alts, pair=record["view"] == "pair")


def _copy_lines(
    shard: Path, lines: np.ndarray, columns: slice, out: np.ndarray, targets: np.ndarray
) -> None:
    for start, block in _read_values(shard):
        here = (lines >= start) & (lines < start + len(block))
        out[targets[here]] = block[lines[here] - start, columns]


def _read_values(shard: Path) -> Iterator[tuple[int, np.ndarray]]:
    with zipfile.ZipFile(shard) as archive, archive.open("values.npy") as file:
        np.lib.format.read_magic(file)
        (lines, width), _, dtype = np.lib.format.read_array_header_1_0(file)
        step = max(1, _READ_BYTES // (width * dtype.itemsize))
        for start in range(0, lines, step):
            data = file.read(step * width * dtype.itemsize)
            yield start, np.frombuffer(data, dtype).reshape(-1, width)
