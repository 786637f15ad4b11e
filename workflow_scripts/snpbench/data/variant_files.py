"""Positions and alleles from `variants:`, for tables whose IDs carry none."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from snpbench.data.anchors import place_names
from snpbench.data.cells import Cells, gathered
from snpbench.data.columns import EFFECT, VARIANT, open_columns
from snpbench.data.formats import require_variant_columns
from snpbench.data.ledger import Ledger, describe
from snpbench.data.parse import parse_variants
from snpbench.errors import UserError

_SPELLINGS = VARIANT | {"af": EFFECT["af"], "info": ["info"], "format": ["format"]}
_IDENTITY = ["place", "ref", "alt"]
_SAMPLES_COUNTED = 200
_FREQUENCIES_A_BATCH = 1000


def complete_variants(
    rows: pd.DataFrame, has_positions: bool, files: list[Path], ledger: Ledger
) -> pd.DataFrame:
    """Fill in what the rows lack: by ID, then by position. Files are streamed, not loaded.

    A table's own alleles always stand, since its slope is for its own ALT.
    """
    rows = rows.copy()
    has_alleles = rows["alt"] != ""
    complete = has_alleles & rows["pos"].notna()
    compare_af = "af" in rows and "effect_allele" not in rows
    by_id = _records(files, "variant_id", rows["variant_id"], compare_af)

    placed = _join(rows["variant_id"], by_id, "variant_id", ["place"])
    ambiguous, use = placed["ambiguous"], ~complete & placed["pos"].notna()
    if has_positions:
        ambiguous |= use & rows["pos"].notna() & (placed["pos"] != rows["pos"])
    rows.loc[use, ["chrom", "pos"]] = placed.loc[use, ["chrom", "pos"]]

    found = _join(rows["variant_id"], by_id[by_id["alt"] != ""], "variant_id", _IDENTITY)
    rest = found["pos"].isna() & ~found["ambiguous"] & rows["pos"].notna()
    if (rest & (~has_alleles | compare_af)).any():
        places = place_names(rows.loc[rest, "chrom"], rows.loc[rest, "pos"])
        by_place = _records(files, "place", places, compare_af)
        by_place = _join(places, by_place[by_place["alt"] != ""], "place", _IDENTITY)
        found = pd.concat([found[~rest], by_place]).loc[rows.index]
    use = ~has_alleles & found["pos"].notna()
    rows.loc[use, ["ref", "alt"]] = found.loc[use, ["ref", "alt"]]
    if len(by_id) and (rows["alt"] == "").all() and (by_id["alt"] == "").all():
        raise UserError(f"{files[0]} has no alleles. Add the genotypes' VCF to `variants`.")
    if compare_af:
        _check_frequencies(rows, found, files, ledger)

    ambiguous = (~complete & ambiguous) | (~has_alleles & found["ambiguous"])
    unknown = (rows["alt"] == "") | rows["pos"].isna()
    rows = ledger.drop(rows, unknown & ~ambiguous, "unknown_variant")
    return ledger.drop(rows, ambiguous[rows.index], "ambiguous_variant")


def _join(keys: pd.Series, records: pd.DataFrame, key: str, identity: list[str]) -> pd.DataFrame:
    """The record of each key. One with several is `ambiguous`, and gets none."""
    records = records.sort_values("af").drop_duplicates(sorted({key, *identity}))
    several = records.duplicated(key, keep=False)
    found = records[~several].set_index(key).reindex(keys).set_axis(keys.index)
    return found.assign(ambiguous=keys.isin(records.loc[several, key]))


def _records(files: list[Path], key: str, wanted: pd.Series, with_af: bool) -> pd.DataFrame:
    """The records whose `variant_id` or `place` is wanted."""
    index = pd.Index(wanted[wanted != ""].unique(), dtype=object)
    parts: list[pd.DataFrame] = []
    for path in files:
        with open_columns(path, _SPELLINGS, "a VCF, or a table of variants") as (table, columns):
            require_variant_columns(table, columns)
            if not with_af:
                columns = {ours: at for ours, at in columns.items() if ours in VARIANT}
            elif "format" in columns:
                samples = range(columns["format"] + 1, len(table.names))[:_SAMPLES_COUNTED]
                columns |= {f"sample {at}": at for at in samples if table.names[at]}
            batches = gathered(table.batches(columns), rows=20_000)
            parts += (_matching(cells, key, index) for cells in batches)
    if not parts:
        raise UserError(f"{files[0]} holds no variants. Give the VCF of the genotypes.")
    return pd.concat(parts, ignore_index=True)


def _matching(cells: Cells, key: str, wanted: pd.Index) -> pd.DataFrame:
    records = parse_variants(cells)
    records["place"] = place_names(records["chrom"], records["pos"])
    if records["variant_id"].str.contains(";").any():  # a VCF record may have several IDs
        records = records.assign(variant_id=records["variant_id"].str.split(";"))
        records = records.explode("variant_id").astype({"variant_id": "str"})
    records = records[(wanted.get_indexer(records[key]) >= 0) & records["pos"].notna().to_numpy()]
    # A sample of frequencies is enough to show a mirror.
    sampled = records.index.unique()[:: len(records) // _FREQUENCIES_A_BATCH + 1]
    sample = cells.where(np.isin(np.arange(len(cells)), sampled))
    if "af" in sample:
        frequencies = list(sample.number("af"))
    else:
        frequencies = [_alt_frequency(record) for record in sample.table.to_pylist()]
    return records.assign(af=pd.Series(frequencies, sampled, dtype=float))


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
    rows: pd.DataFrame, found: pd.DataFrame, files: list[Path], ledger: Ledger
) -> None:
    """PLINK 1.9 makes the minor allele A1, which flips the slope of every common ALT unseen."""
    same = (rows["ref"] == found["ref"]) & (rows["alt"] == found["alt"])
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
