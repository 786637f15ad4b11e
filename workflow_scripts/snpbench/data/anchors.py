"""Anchor positions from a GTF, an Illumina manifest, a BED file or a table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from snpbench.data.cells import Cells, matches
from snpbench.data.columns import CPG, GENE, Spellings, lacks, open_columns
from snpbench.data.genome import Genome
from snpbench.data.layout import folded
from snpbench.data.regions import bed_columns
from snpbench.data.rows import bare_chroms
from snpbench.data.tables import Table
from snpbench.errors import UserError

_EXPECTED = "a GTF, an Illumina manifest, a BED file, or a table with id, chrom and pos"
_GTF = ["chrom", "source", "feature", "start", "end", "score", "strand", "frame", "attributes"]
_PLACE: Spellings = {
    "name": ["name", "gene_name gene_symbol symbol"],
    "chrom": [
        "chrom chr chromosome chromosome_name chromosome_scaffold_name seqnames"
        " gene_chr cpg_chr cpg_chrm"
    ],
    "start": ["start chrom_start gene_start gene_start_bp start_position s1 left cpg_beg"],
    "end": ["end stop chrom_end gene_end gene_end_bp end_position s2 right"],
    "strand": ["strand gene_strand"],
    "feature": ["feature"],
    "attributes": ["attributes"],
    "chrom_hg38": ["chr_hg38"],
    "start_hg38": ["start_hg38"],
}
_SPELLINGS = {
    kind: _PLACE
    | {"id": [*known["anchor_id"], "id pid"], "pos": [known["anchor_pos"][0], "pos position"]}
    for kind, known in (("tss", GENE), ("cpg", CPG))
}
_STRANDS = {"+": "+", "1": "+", "+1": "+", "-": "-", "-1": "-", "\N{MINUS SIGN}": "-"}
_ZERO_BASED = ("chromstart", "cpgbeg")  # UCSC's and the SeSAMe manifests' names, folded
_PROBES_SAMPLED = 3000


@dataclass(frozen=True)
class Anchors:
    """The anchors of one file."""

    path: Path
    format: str
    sites: pd.DataFrame
    """`id name chrom pos strand`; positions are 1-based."""

    @cached_property
    def _by_key(self) -> pd.DataFrame:
        """`pos` and `strand` by chromosome and ID or name. A key with two places has pos NaN."""
        sites = self.sites.assign(chrom=bare_chroms(self.sites["chrom"]))
        by_id = sites.assign(key=match_key(sites["id"]))
        by_name = sites.assign(key=match_key(sites["name"]))
        is_new = pd.Index(by_id["key"].unique()).get_indexer(by_name["key"]) < 0
        by_name = by_name[(by_name["key"] != "") & is_new]
        both = pd.concat([by_id, by_name]).drop_duplicates(["chrom", "key", "pos"])
        both["pos"] = both["pos"].mask(both.duplicated(["chrom", "key"], keep=False))
        both = both.drop_duplicates(["chrom", "key"])
        return both.set_index(pd.Index(both["chrom"] + "\t" + both["key"], dtype=object))

    @cached_property
    def _keys(self) -> pd.Index:
        return pd.Index(self._by_key["key"].unique(), dtype=object)

    def locate(self, chroms: pd.Series, ids: pd.Series) -> pd.DataFrame:
        """`anchor_pos`, `strand` and `problem` (a ledger reason, or empty) for each row."""
        keys = match_key(ids)
        codes, distinct = pd.factorize(bare_chroms(chroms) + "\t" + keys)
        at = self._by_key.index.get_indexer(distinct)[codes]
        codes, distinct = pd.factorize(keys)
        known = (self._keys.get_indexer(distinct) >= 0)[codes]
        pos = np.where(at >= 0, self._by_key["pos"].to_numpy(dtype=float)[at], np.nan)
        problem = np.select(
            [~known, at < 0, np.isnan(pos)],
            ["unknown_anchor", "anchor_on_other_chromosome", "ambiguous_anchor"],
            "",
        )
        strand = self._by_key["strand"].array.take(at, allow_fill=True, fill_value="")
        return pd.DataFrame({"anchor_pos": pos, "strand": strand, "problem": problem}, ids.index)

    def nearest(self, chroms: pd.Series, positions: pd.Series) -> pd.Series:
        """The ID of the anchor nearest to each position; empty on a chromosome that has none."""
        sites = self.sites.assign(chrom=bare_chroms(self.sites["chrom"]))
        found = pd.Series("", positions.index, dtype="str")
        by_chrom = dict(list(sites.sort_values(["pos", "id"]).groupby("chrom")))
        for chrom, near in positions.groupby(bare_chroms(chroms)):
            if chrom in by_chrom:
                places = by_chrom[chrom]["pos"].to_numpy()
                midpoints = (places[1:] + places[:-1]) / 2
                found[near.index] = by_chrom[chrom]["id"].to_numpy()[midpoints.searchsorted(near)]
        return found


def match_key(ids: pd.Series) -> pd.Series:
    """IDs as they are compared: without case, or the version of an Ensembl ID."""
    return ids.str.upper().str.replace(r"^(ENS[A-Z]+\d+)\.\d+(_\d+)?$", r"\1", regex=True)


def strands(cells: Cells) -> pd.Series:
    """`+`, `-` or empty."""
    return cells.text("strand").to_pandas().map(_STRANDS).fillna("").astype("str")


def read_genes(path: Path) -> pd.DataFrame:
    """`gene_id gene_name chrom tss strand` from a GTF, a BED file or a table."""
    sites = read_anchors(path, "tss").sites
    genes = sites.assign(name=sites["name"].where(sites["name"] != "", sites["id"]))
    return genes.rename(columns={"id": "gene_id", "name": "gene_name", "pos": "tss"})


def read_anchors(path: Path, kind: str, genome: Genome | None = None) -> Anchors:
    """The TSSs or CpGs of a file. The genome chooses between a manifest's builds."""
    with open_columns(path, _SPELLINGS[kind], _EXPECTED, _headless) as (table, columns):
        if {"feature", "attributes"} <= columns.keys():
            _check_build(table, genome)
            form, sites = "GTF", _read_gtf(table, columns)
        else:
            form, sites = _read_table(table, columns, kind)
    if "pos_hg38" in sites and genome:
        form, sites = _choose_build(sites, genome)
    sites = sites.loc[sites["pos"].notna() & (sites["chrom"] != "") & (sites["id"] != "")]
    if sites.empty:
        raise UserError(f"{path} gives no anchor a position. Give {_EXPECTED}.")
    sites = sites[["id", "name", "chrom", "pos", "strand"]].astype({"pos": "int64"})
    return Anchors(path, form, sites.drop_duplicates(ignore_index=True))


def _headless(row: list[str]) -> list[str] | None:
    if len(row) >= 9 and row[6].strip() in ("+", "-", ".") and bed_columns(row[2:]):
        return _GTF + [""] * (len(row) - 9)
    return bed_columns(row)


def _check_build(table: Table, genome: Genome | None) -> None:
    named = {build.upper() for build in re.findall("(?i)GRCh3[78]", table.preamble)}
    if genome and genome.build and named and genome.build.upper() not in named:
        raise UserError(
            f'{table.path} annotates GRCh{named.pop()[-2:]}, but genome "{genome.name}" is '
            f"{genome.build}. Give `anchors` on the genome's build."
        )


def _read_gtf(table: Table, columns: dict[str, int]) -> pd.DataFrame:
    parts = [pd.DataFrame(columns=["id", "name", "chrom", "pos", "strand", "is_gene"])]
    for batch in table.batches(columns):
        cells = batch.where(matches(batch.text("feature"), "(?i)^(gene|transcript)$"))
        sites = _sites(cells, "tss", zero_based=False)
        for ours, theirs in (("id", "gene_id"), ("name", "gene_name")):
            found = pc.extract_regex(cells.text("attributes"), rf'\b{theirs}[ =]+"*(?P<v>[^";]+)')
            sites[ours] = pc.struct_field(found, "v").fill_null("").to_pandas()
        parts.append(sites.assign(is_gene=matches(cells.text("feature"), "(?i)gene")))
    sites = pd.concat(parts[1:] or parts, ignore_index=True).dropna(subset="pos")
    if sites.empty or sites["is_gene"].any():
        return sites.loc[sites["is_gene"].astype(bool)]
    # UCSC's GTFs have no gene rows: a gene starts where its outermost transcript does.
    upstream_first = sites["pos"].where(sites["strand"] == "+", -sites["pos"]).argsort()
    return sites.iloc[upstream_first].drop_duplicates(["id", "chrom", "strand"]).sort_index()


def _read_table(table: Table, columns: dict[str, int], kind: str) -> tuple[str, pd.DataFrame]:
    if "id" not in columns and "name" in columns:
        columns["id"] = columns["name"]
    if "chrom" not in columns or not {"pos", "start"} & columns.keys():
        raise lacks(table, "chromosome and position for its anchors", f"Give {_EXPECTED}.")
    if "pos" in columns:
        columns = {ours: at for ours, at in columns.items() if ours not in ("start", "end")}
    is_bed = _is_bed(table, columns)
    parts = [_sites(cells, kind, is_bed) for cells in _before_controls(table.batches(columns))]
    if not parts:
        raise UserError(f"{table.path} has a header and no rows. Give {_EXPECTED}.")
    form = "BED, 0-based" if is_bed else "table, 1-based"
    if "pos" in columns and table.names[columns["pos"]].upper() == "MAPINFO":
        form = "Illumina manifest, MAPINFO"
    return form, pd.concat(parts, ignore_index=True)


def _is_bed(table: Table, columns: dict[str, int]) -> bool:
    """Whether `start` is 0-based. Row names may stand before a BED file's three columns."""
    if "start" in columns and folded(table.names[columns["start"]]) in _ZERO_BASED:
        return True
    chrom = columns["chrom"]
    in_order = (columns.get("start"), columns.get("end")) == (chrom + 1, chrom + 2)
    named = table.names[chrom][0] == "#" or ".bed" in table.path.name.lower()
    return in_order and not any(table.names[:chrom]) and (named or not table.has_header)


def _before_controls(batches: Iterator[Cells]) -> Iterator[Cells]:
    """A manifest ends in a `[Controls]` block, whose columns mean something else."""
    for cells in batches:
        if "id" in cells and (marks := matches(cells.text("id"), r"(?i)^\[controls\]")).any():
            yield cells.where(marks.cumsum() == 0)
            return
        yield cells


def _sites(cells: Cells, kind: str, zero_based: bool) -> pd.DataFrame:
    sites = pd.DataFrame({"chrom": cells.text("chrom").to_pandas()})
    sites["name"] = cells.text("name").to_pandas() if "name" in cells else ""
    sites["strand"] = strands(cells) if "strand" in cells and kind == "tss" else ""
    if "pos" in cells:
        sites["pos"] = cells.position("pos")
    else:
        start = cells.position("start") + zero_based
        end = cells.position("end") if "end" in cells and kind == "tss" else start
        either_end = (end > start) & (sites["strand"] == "").to_numpy()
        if "attributes" not in cells:  # assemblers' GTFs have a few such genes; they get no TSS
            problem = "ends a gene with no strand, so either end may be its TSS. Add a strand."
            cells.refuse("end", either_end, problem)
        sites["pos"] = np.select([either_end, sites["strand"] == "-"], [np.nan, end], start)
    if "id" in cells:
        sites["id"] = cells.text("id").to_pandas()
    else:
        sites["id"] = place_names(sites["chrom"], sites["pos"])
    if "chrom_hg38" in cells and "start_hg38" in cells:
        sites["chrom_hg38"] = cells.text("chrom_hg38").to_pandas()
        sites["pos_hg38"] = cells.position("start_hg38") + 1  # unlike MAPINFO, it is 0-based
    return sites


def place_names(chroms: pd.Series, positions: pd.Series) -> pd.Series:
    """IDs such as `1:12345`, for anchors that have none."""
    return bare_chroms(chroms) + ":" + positions.fillna(0).astype("int64").astype("str")


def _choose_build(sites: pd.DataFrame, genome: Genome) -> tuple[str, pd.DataFrame]:
    """Of an EPIC manifest's two sets of positions, the one where the genome reads CG."""
    builds = {
        "Illumina manifest, MAPINFO": sites,
        "Illumina manifest, Start_hg38": sites.assign(
            chrom=sites["chrom_hg38"], pos=sites["pos_hg38"]
        ),
    }

    def cpgs(form: str) -> int:
        sample = builds[form].iloc[:: len(sites) // _PROBES_SAMPLED + 1].dropna(subset="pos")
        places = zip(sample["chrom"], sample["pos"], strict=True)
        return sum(
            genome.fetch(chrom, pos - 1, pos + 1) == "CG"
            for chrom, pos in places
            if genome.contig(chrom)
        )

    best = max(builds, key=cpgs)
    return best, builds[best]
