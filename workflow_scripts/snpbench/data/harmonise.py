"""The one harmonising step: each row becomes a SNP on the genome's allele, beside its anchor."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from snpbench.data.anchors import Anchors, place_names
from snpbench.data.contigs import bare
from snpbench.data.genome import Genome
from snpbench.data.ledger import Ledger, describe
from snpbench.data.rows import bare_chroms, map_distinct
from snpbench.errors import UserError

TOLERATED_SHARE = 0.1
_BASES = list("ACGT")
_BUILD_OF_SUFFIX = {"b38": "GRCh38", "hg38": "GRCh38", "b37": "GRCh37", "hg19": "GRCh37"}


def keep_snps(
    rows: pd.DataFrame, genome: Genome, chromosomes: Collection[str] | None, ledger: Ledger
) -> pd.DataFrame:
    """Rows that are SNPs on the genome, with its chromosome names and the effect allele as ALT."""
    rows = ledger.drop(rows, rows["pos"].isna() | (rows["chrom"] == ""), "missing_position")
    rows = ledger.drop(rows, (rows["ref"] == "") | (rows["alt"] == ""), "missing_allele")
    is_snp = rows["ref"].isin(_BASES) & rows["alt"].isin(_BASES) & (rows["ref"] != rows["alt"])
    rows = ledger.drop(rows, ~is_snp, "not_a_snp")
    if "effect_allele" in rows:
        neither = (rows["effect_allele"] != rows["ref"]) & (rows["effect_allele"] != rows["alt"])
        rows = ledger.drop(rows, neither, "unknown_effect_allele")
        rows = _exchange_alleles(rows, rows["effect_allele"] == rows["ref"])
    if "effect_af" in rows and ("effect_allele" in rows or "af" not in rows):
        rows = rows.assign(af=rows["effect_af"])

    contigs = {name: genome.contig(name) for name in rows["chrom"].unique()}
    unknown = [name for name, contig in contigs.items() if contig is None]
    rows = ledger.drop(rows, rows["chrom"].isin(unknown), "unknown_contig")
    if chromosomes is not None:
        wanted = bare_chroms(rows["chrom"]).isin([bare(name) for name in chromosomes])
        rows = ledger.drop(rows, ~wanted, "chromosome_excluded")
    rows = rows.assign(chrom=map_distinct(rows["chrom"], contigs.get, "str"))
    rows = ledger.drop(rows, _past_end(rows, "pos", genome), "position_past_end")
    return rows.astype({"pos": "int64"})


def place_anchors(
    rows: pd.DataFrame, kind: str, anchors: Anchors | None, genome: Genome, ledger: Ledger
) -> pd.DataFrame:
    """Rows with `anchor_id` and `anchor_pos`. `trait` is what the table's slope is measured on."""
    if kind == "variant":
        names = place_names(rows["chrom"], rows["pos"])
        trait = rows.get("anchor_id", names)
        return rows.assign(trait=trait, anchor_id=names, anchor_pos=rows["pos"])
    if anchors:
        found = anchors.locate(rows["chrom"], rows["anchor_id"])
        rows = rows.assign(anchor_pos=found["anchor_pos"], strand=found["strand"])
        for reason in ("unknown_anchor", "anchor_on_other_chromosome", "ambiguous_anchor"):
            rows = ledger.drop(rows, found.loc[rows.index, "problem"] == reason, reason)
    else:
        if "distance" in rows:
            rows = rows.assign(anchor_pos=rows["pos"] - rows["distance"])
        if "anchor_id" not in rows:
            rows = rows.assign(anchor_id=place_names(rows["chrom"], rows["anchor_pos"]))
        unknown = rows["anchor_pos"].isna() | (rows["anchor_id"] == "")
        rows = ledger.drop(rows, unknown, "unknown_anchor")
        if "anchor_chrom" in rows:
            elsewhere = bare_chroms(rows["anchor_chrom"]) != bare_chroms(rows["chrom"])
            rows = ledger.drop(rows, elsewhere, "anchor_on_other_chromosome")
    rows = ledger.drop(rows, _past_end(rows, "anchor_pos", genome), "anchor_past_end")
    return rows.assign(trait=rows["anchor_id"]).astype({"anchor_pos": "int64"})


def distances(rows: pd.DataFrame) -> pd.Series:
    return (rows["pos"] - rows["anchor_pos"]).abs()


def keep_consistent_anchors(rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """An anchor has one position. If many have more, the table's distance is not what we think."""
    by_anchor = rows.groupby(["chrom", "anchor_id"])["anchor_pos"]
    moves = by_anchor.transform("min") != by_anchor.transform("max")
    testable = (by_anchor.transform("size") > 1).sum()
    if moves.sum() > TOLERATED_SHARE * testable:
        row = rows[moves].iloc[0]
        same = rows.loc[moves & (rows["anchor_id"] == row["anchor_id"]), "anchor_pos"]
        raise UserError(
            f"{ledger.files[row['file']]}: {moves.sum():,} of {testable:,} rows disagree on where "
            f"their anchor is ({row['anchor_id']}, line {row['line']}: {same.min():,} and "
            f"{same.max():,}). A distance must be the variant's position minus the anchor's, on "
            "both strands. Correct it, or give the positions as `anchors`."
        )
    return ledger.drop(rows, moves, "ambiguous_anchor")


def match_genome(
    rows: pd.DataFrame, genome: Genome, ledger: Ledger, fix: str, tolerated: int = 0
) -> pd.DataFrame:
    """Rows whose REF is the genome's base. Where ALT was, `swapped` is set and the slope negated.

    Stops, advising `fix`, if over a tenth of the rows (and over `tolerated`) match neither.
    """
    rows = rows.assign(base=genome.bases(rows["chrom"], rows["pos"])).astype({"base": "str"})
    rows = ledger.drop(rows, rows["base"] == "N", "genome_base_is_n")
    neither = (rows["base"] != rows["ref"]) & (rows["base"] != rows["alt"])
    if neither.sum() > max(TOLERATED_SHARE * len(rows), tolerated):
        row = rows[neither].iloc[0]
        raise UserError(
            f"{ledger.files[row['file']]}: {neither.sum():,} of {len(rows):,} variants match "
            f'neither allele of genome "{genome.name}" (line {row["line"]}, {describe(row)}: the '
            f"genome has {row['base']}).\n{_likely_cause(rows, genome, fix)}"
        )
    rows = ledger.drop(rows, neither, "allele_mismatch")
    swapped = rows["base"] == rows["alt"]
    slope = rows["slope"].mask(swapped, -rows["slope"]) + 0.0  # no negative zero
    return _exchange_alleles(rows, swapped).assign(swapped=swapped, slope=slope)


def keep_cpgs(
    rows: pd.DataFrame, genome: Genome, ledger: Ledger, tolerated: int = 0
) -> pd.DataFrame:
    """Rows whose anchor is the C of a CG, or cannot be checked because the genome reads N."""
    sites = rows.drop_duplicates(["chrom", "anchor_pos"])
    around = {step: genome.bases(sites["chrom"], sites["anchor_pos"] + step) for step in (0, 1)}
    known = (around[0] != "N") & (around[1] != "N")
    missed = sites[known & ((around[0] != "C") | (around[1] != "G"))]
    if len(missed) > max(TOLERATED_SHARE * known.sum(), tolerated):
        row = missed.iloc[0]
        raise UserError(
            f'{ledger.files[row["file"]]}: genome "{genome.name}" does not read CG at '
            f"{len(missed):,} of {known.sum():,} anchors (line {row['line']}, {row['anchor_id']} "
            f"at {row['chrom']}:{row['anchor_pos']}).\n{_likely_cause_for_cpgs(missed, genome)}"
        )
    places = [place_names(frame["chrom"], frame["anchor_pos"]) for frame in (rows, missed)]
    return ledger.drop(rows, places[0].isin(places[1]), "anchor_not_cpg")


def _exchange_alleles(rows: pd.DataFrame, which: pd.Series) -> pd.DataFrame:
    ref, alt = rows["ref"], rows["alt"]
    rows = rows.assign(ref=ref.mask(which, alt), alt=alt.mask(which, ref))
    if "af" in rows:
        rows["af"] = rows["af"].mask(which, 1 - rows["af"]).round(12)
    return rows


def _past_end(rows: pd.DataFrame, column: str, genome: Genome) -> pd.Series:
    ends = map_distinct(rows["chrom"], genome.lengths.get, "int64")
    return (rows[column] < 1) | (rows[column] > ends)


def _likely_cause(rows: pd.DataFrame, genome: Genome, fix: str) -> str:
    sample = rows.iloc[:: len(rows) // 2000 + 1]
    next_base = genome.bases(sample["chrom"], sample["pos"] + 1)
    fits = (next_base == sample["ref"].to_numpy()) | (next_base == sample["alt"].to_numpy())
    if len(sample) >= 10 and fits.mean() >= 1 - TOLERATED_SHARE:
        return "They match one base further on, so the positions are probably 0-based: add 1."
    suffix = sample["variant_id"].iloc[0].rpartition("_")[2]
    build, hint = _BUILD_OF_SUFFIX.get(suffix), ", such as hg19 for hg38"
    if build and build != genome.build:
        hint = f": their IDs end in _{suffix}, so they are probably {build}"
    return f"The likely cause is the wrong genome build{hint}. {fix}"


def _likely_cause_for_cpgs(missed: pd.DataFrame, genome: Genome) -> str:
    causes = {
        1: "The CG is one base further on, so the anchors are probably 0-based: add 1.",
        -1: "They point at the G. Give the position of the C on the plus strand: subtract 1.",
    }
    for step, cause in causes.items():
        c, g = (genome.bases(missed["chrom"], missed["anchor_pos"] + step + at) for at in (0, 1))
        if np.mean((c == "C") & (g == "G")) >= 1 - TOLERATED_SHARE:
            return cause
    return (
        "The anchors are probably on another genome build, or are not CpGs. "
        "Give them on the genome's build, or change `anchor: cpg`."
    )
