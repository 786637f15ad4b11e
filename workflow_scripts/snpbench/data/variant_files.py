"""Positions and alleles from `variants:`, for tables whose IDs carry none."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from snpbench.data.anchors import place_names
from snpbench.data.cells import gathered
from snpbench.data.columns import EFFECT, VARIANT, open_columns
from snpbench.data.formats import require_variant_columns
from snpbench.data.ledger import Ledger, describe
from snpbench.data.parse import parse_variants
from snpbench.data.tables import Table
from snpbench.errors import UserError

_SPELLINGS = VARIANT | {"af": EFFECT["af"], "info": ["info"], "format": ["format"]}
_PLACE = ["chrom", "pos", "ref", "alt"]
_SAMPLES_COUNTED = 200


def complete_variants(rows: pd.DataFrame, files: list[Path], ledger: Ledger) -> pd.DataFrame:
    """Fill in what the rows lack: by ID, then by position. Files are streamed, not loaded."""
    rows = rows.copy()
    complete = rows["pos"].notna() & (rows["alt"] != "")
    by_id = _records(files, "variant_id", rows["variant_id"])
    placed = _join(rows["variant_id"], by_id, "variant_id", ["chrom", "pos"])
    use = ~complete & placed["pos"].notna()
    rows.loc[use, ["chrom", "pos"]] = placed.loc[use, ["chrom", "pos"]]

    found = _join(rows["variant_id"], by_id[by_id["alt"] != ""], "variant_id", _PLACE)
    rest = found["pos"].isna() & ~found["ambiguous"] & rows["pos"].notna()
    if rest.any():
        places = place_names(rows.loc[rest, "chrom"], rows.loc[rest, "pos"])
        by_place = _records(files, "place", places)
        by_place = _join(places, by_place[by_place["alt"] != ""], "place", _PLACE)
        found = pd.concat([found[~rest], by_place]).loc[rows.index]

    if "af" in rows and "effect_allele" not in rows:
        _check_frequencies(rows, found, complete, files, ledger)
    use = ~complete & found["pos"].notna()
    rows.loc[use, _PLACE] = found.loc[use, _PLACE]
    ambiguous = ~complete & (found["ambiguous"] | placed["ambiguous"])
    rows = ledger.drop(rows, ~complete & ~use & ~ambiguous, "unknown_variant")
    return ledger.drop(rows, ambiguous[rows.index], "ambiguous_variant")


def _join(keys: pd.Series, records: pd.DataFrame, key: str, identity: list[str]) -> pd.DataFrame:
    """The record of each key. One with several is `ambiguous`, and gets none."""
    records = records.sort_values("af").drop_duplicates([key, *identity[1:], "place"])
    several = records.duplicated(key, keep=False)
    found = records[~several].set_index(key).reindex(keys).set_axis(keys.index)
    return found.assign(ambiguous=keys.isin(records.loc[several, key]))


def _records(files: list[Path], key: str, wanted: pd.Series) -> pd.DataFrame:
    """The records whose `variant_id` or `place` is wanted."""
    index = pd.Index(wanted[wanted != ""].unique(), dtype=object)
    parts = []
    for path in files:
        with open_columns(path, _SPELLINGS, "a VCF, or a table of variants") as (table, columns):
            require_variant_columns(table, columns)
            parts += _matching(table, columns, key, index)
    if not parts:
        raise UserError(
            f"{files[0]} holds no variants. Give the VCF that the QTLs were mapped with."
        )
    return pd.concat(parts, ignore_index=True)


def _matching(
    table: Table, columns: dict[str, int], key: str, wanted: pd.Index
) -> Iterator[pd.DataFrame]:
    if "format" in columns:
        samples = range(columns["format"] + 1, len(table.names))[:_SAMPLES_COUNTED]
        columns = columns | {f"sample {at}": at for at in samples if table.names[at]}
    for cells in gathered(table.batches(columns), rows=20_000):
        records = parse_variants(cells)
        records["place"] = place_names(records["chrom"], records["pos"])
        if records["variant_id"].str.contains(";").any():  # a VCF record may have several IDs
            records = records.assign(variant_id=records["variant_id"].str.split(";"))
            records = records.explode("variant_id").astype({"variant_id": "str"})
        records = records[(wanted.get_indexer(records[key]) >= 0) & records["pos"].notna()]
        hits = cells.where(np.isin(np.arange(len(cells)), records.index))
        if "af" in hits:
            frequencies = list(hits.number("af"))
        else:
            frequencies = [_alt_frequency(record) for record in hits.table.to_pylist()]
        yield records.assign(af=pd.Series(frequencies, records.index.unique(), dtype=float))


def _alt_frequency(record: dict[str, str | None]) -> float:
    """From the cohort's own counts if there are any: INFO's AF may be another population's."""
    info = dict(re.findall(r"(?:^|;)(A[CNF])=(\d+\.?\d*(?:[eE]-\d+)?)", record.get("info") or ""))
    if "AC" in info and float(info.get("AN", 0)):
        return float(info["AC"]) / float(info["AN"])
    if (record.get("format") or "").startswith("GT"):
        samples = (call for name, call in record.items() if call and name.startswith("sample "))
        calls = "".join(call.partition(":")[0] for call in samples)
        if called := calls.count("0") + calls.count("1"):
            return calls.count("1") / called
    return float(info.get("AF", "nan"))


def _check_frequencies(
    rows: pd.DataFrame, found: pd.DataFrame, complete: pd.Series, files: list[Path], ledger: Ledger
) -> None:
    """PLINK 1.9 makes the minor allele A1, which flips the slope of every common ALT unseen."""
    same = ~complete | ((rows["ref"] == found["ref"]) & (rows["alt"] == found["alt"]))
    theirs = found["af"].where(same & rows["af"].notna())
    telling = (theirs - 0.5).abs() > 0.1
    mirrored = telling & ((rows["af"] + theirs - 1).abs() < (rows["af"] - theirs).abs() / 2)
    if any(mirrored[side].mean() > 0.1 for side in (theirs > 0.6, theirs < 0.4) if side.any()):
        row = rows[mirrored].iloc[0]
        raise UserError(
            f"{ledger.files[row['file']]}: `af` mirrors the ALT frequency in {files[0]} for "
            f"{mirrored.sum():,} of {telling.sum():,} rows (line {row['line']}, {describe(row)}: "
            f"{row['af']:.2f} against {theirs[mirrored].iloc[0]:.2f}), so their slopes are "
            "probably for REF. PLINK 1.9 does this without --keep-allele-order. Map the QTLs again "
            "with the VCF's allele order; or, if the VCF is another population's, set "
            "`columns: {af: null}`."
        )
