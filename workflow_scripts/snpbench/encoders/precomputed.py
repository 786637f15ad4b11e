"""Vectors made elsewhere: a table keyed by variant, and by anchor and length if it has them."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from snpbench.data.cells import Cells
from snpbench.data.columns import VARIANT, Spellings, lacks, open_columns
from snpbench.data.files import existing_files
from snpbench.data.layout import folded
from snpbench.data.parse import parse_variants
from snpbench.data.rows import KEY, bare_chroms
from snpbench.data.tables import Table
from snpbench.encoders.job import VARIANTS_AT_ONCE, Encoded, Job
from snpbench.errors import UserError
from snpbench.storage import digest, sha256_of

_KEYS: Spellings = VARIANT | {
    "anchor_id": ["anchor_id anchor", "gene_id cpg cpg_id phenotype_id"],
    "length": ["length"],
}
_EXPECTED = "a table with chrom, pos, ref, alt and anchor_id, then ref_0, alt_0 or diff_0 onwards"
_OTHER_ALLELE = {"ref": "alt", "alt": "ref", "diff": "diff"}


def encode(job: Job) -> Encoded:
    paths = existing_files(job.options.vectors or [], "vectors")
    facts = {
        "span": job.options.span or job.length,
        "checkpoint": digest([sha256_of(path) for path in paths]),
    }
    return Encoded(_blocks(job, paths) if len(job.rows) else [], facts)


def _blocks(job: Job, paths: list[Path]) -> Iterator[dict[str, np.ndarray]]:
    found = np.zeros(len(job.rows), dtype=bool)
    widths: dict[str, int] = {}
    # The table comes in any order, so the rows wait on disk.
    with tempfile.TemporaryFile() as scratch:
        for cells, names in _batches(paths):
            if not widths:
                widths = {name: len(columns) for name, columns in names.items()}
                fields = [(name, np.float32, (width,)) for name, width in widths.items()]
                held = np.memmap(scratch, np.dtype(fields), "w+", shape=len(job.rows))
            elif widths != {name: len(columns) for name, columns in names.items()}:
                raise UserError(f"{cells.path} has other vector columns than {paths[0]}.")
            _take(job, cells, names, held, found)
        if not found.all():
            example = " ".join(map(str, job.rows[KEY].iloc[int(found.argmin())]))
            raise UserError(
                f"{paths[0]} lacks {(~found).sum():,} of {len(found):,} rows at length "
                f"{job.length}, such as {example}. Every encoder is scored on the same rows: "
                "make a vector for each row of the tissue's variants.parquet."
            )
        for start in range(0, len(held), VARIANTS_AT_ONCE):
            part = held[start : start + VARIANTS_AT_ONCE]
            block = {name: np.array(part[name]) for name in widths}
            if "alt" in block and "diff" not in block:
                block["diff"] = block["alt"] - block["ref"]
            yield block


def _batches(paths: list[Path]) -> Iterator[tuple[Cells, dict[str, list[str]]]]:
    for path in paths:
        with open_columns(path, _KEYS, _EXPECTED) as (table, keys):
            if "variant_id" not in keys and not {"chrom", "pos", "ref", "alt"} <= keys.keys():
                raise lacks(table, "chrom, pos, ref and alt", f"Give {_EXPECTED}.")
            vectors = _vector_columns(table)
            indexes = {name: index for part in vectors.values() for name, index in part.items()}
            for cells in table.batches(keys | indexes):
                yield cells, {name: list(part) for name, part in vectors.items()}


def _vector_columns(table: Table) -> dict[str, dict[str, int]]:
    """Each vector's columns, in the order of their numbers."""
    numbered = defaultdict(list)
    for index, name in enumerate(table.names):
        if match := re.fullmatch(r"(ref|alt|diff)(\d+)", folded(name)):
            numbered[match[1]].append((int(match[2]), index))
    if not numbered:
        raise lacks(table, "vector columns", f"Give {_EXPECTED}.")
    numbers = {name: sorted(number for number, _ in part) for name, part in numbered.items()}
    for name, given in numbers.items():
        if given[0] > 1 or given != list(range(given[0], given[0] + len(given))):
            raise UserError(
                f"{table.path}: the {name} columns skip or repeat a number. Count from {name}_0."
            )
    if "alt" in numbers and numbers["alt"] != numbers.get("ref"):
        raise UserError(f"{table.path} needs a ref column for each alt column, and the reverse.")
    return {
        name: {f"{name}_{number}": index for number, index in sorted(numbered[name])}
        for name in _OTHER_ALLELE
        if name in numbered
    }


def _take(
    job: Job, cells: Cells, names: dict[str, list[str]], held: np.ndarray, found: np.ndarray
) -> None:
    """Copy a batch's vectors to the job's rows that they belong to."""
    if "length" in cells:
        cells = cells.where(cells.position("length") == job.length)
    given = parse_variants(cells).assign(place=np.arange(len(cells)))
    given = given.assign(chrom=bare_chroms(given["chrom"]), pos=given["pos"].fillna(0).astype(int))
    if "anchor_id" in cells:
        given["anchor_id"] = cells.text("anchor_id").to_pandas()
    keys = [key for key in KEY if key in given]
    ours = job.rows[keys].assign(chrom=bare_chroms(job.rows["chrom"]), row=job.rows.index)
    # A table may list the genome's base as ALT, as the QTL table may have.
    for swapped in (False, True):
        theirs = given.rename(columns={"ref": "alt", "alt": "ref"}) if swapped else given
        matched = pd.merge(ours.astype(str), theirs[[*keys, "place"]].astype(str), on=keys)
        if matched.empty or (swapped and "ref" in names and "alt" not in names):
            continue  # a lone ref vector of the other allele says nothing of ours
        rows, places = (matched[name].to_numpy(dtype=int) for name in ("row", "place"))
        values = np.empty(len(rows), held.dtype)
        for name in names:
            columns = names[_OTHER_ALLELE[name] if swapped else name]
            sign = -1 if swapped and name == "diff" else 1
            values[name] = sign * _numbers(cells, columns, places)
        clash = found[rows] & (held[rows] != values)
        held[rows], found[rows] = values, True
        if (clash := clash | (held[rows] != values)).any():
            raise UserError(
                f"{cells.path}, line {cells.lines[places[clash.argmax()]]}: this variant has two "
                "different vectors. Add the anchor_id or length column that tells them apart."
            )


def _numbers(cells: Cells, columns: list[str], places: np.ndarray) -> np.ndarray:
    used = np.zeros(len(cells), dtype=bool)
    used[places] = True
    values = np.empty((len(places), len(columns)), dtype=np.float32)
    for at, name in enumerate(columns):
        numbers = cells.number(name)
        fits = np.abs(numbers) <= np.finfo(np.float32).max
        cells.refuse(name, used & ~fits, "is missing or not finite. Give a number.")
        values[:, at] = numbers[places]
    return values
