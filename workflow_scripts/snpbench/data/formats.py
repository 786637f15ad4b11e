"""Recognises a QTL table by its content, and checks that it has what a dataset needs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from snpbench.config.tissues import Dataset
from snpbench.data.cells import Cells
from snpbench.data.columns import ANCHOR, EFFECT, VARIANT, find_columns, lacks, vocabulary
from snpbench.data.layout import folded
from snpbench.data.parse import has_gene_ends
from snpbench.data.tables import Table, open_table
from snpbench.errors import UserError

# The first format whose columns a table has, as folded names.
_SIGNATURES = {
    "GTEx egenes": "geneid variantid tssdistance qval genestart numvar",
    "GTEx significant pairs": "geneid variantid tssdistance pvalnominalthreshold",
    "GTEx pairs": "geneid variantid tssdistance slope",
    "tensorQTL": "phenotypeid variantid pvalnominal slope",
    "QTLtools permutation": "pheid varid adjbetapval",
    "QTLtools nominal": "pheid varid nompval",
    "MatrixEQTL": "snp gene beta tstat",
    "eQTL Catalogue credible sets": "moleculartraitid variant csid pip",
    "eQTL Catalogue summary statistics": "moleculartraitid variant beta",
    "meQTL EPIC": "snp cpg beta nstudies",
    "GoDMC": "cpg snp betaa1 allele1 allele2",
    "PLINK 2": "ref alt a1 obsct",
}
_QTLTOOLS_START = (
    "phe_id phe_chr phe_from phe_to phe_strd n_var_in_cis dist_phe_var "
    "var_id var_chr var_from var_to"
)
_PERMUTATION = "dof1 dof2 bml1 bml2 nom_pval {} adj_emp_pval adj_beta_pval"
_QTLTOOLS_ENDS = [
    end.format(fit)
    for end in ("nom_pval {} best_hit", _PERMUTATION)
    for fit in ("slope", "r_squared slope", "r_squared slope slope_se")
]
# Folded names. Tools disagree on whether allele 1 or 2 carries the effect.
_FIRST_ALLELE, _SECOND_ALLELE = "a(llele)?1", "a(llele)?[02]"
_EFFECT_ALLELE = "(?!non).*(eff|effect|coded|test|tested|risk|inc)(allele|allelea1|a1)|a1effect"
_ANY_ALLELE = ".*allele(a?[012]|[ab])?|a[02]"
# What marks a permutation pass, and its adjusted p-value: tensorQTL's, then eQTL Catalogue's.
_ADJUSTED_P = {"betashape1": "pvalbeta", "pperm": "pbeta"}


@dataclass(frozen=True)
class QtlTable:
    table: Table
    format: str
    columns: dict[str, int]

    @property
    def headings(self) -> dict[str, str]:
        return {ours: self.table.names[index] for ours, index in self.columns.items()}


@contextmanager
def open_qtl_table(path: Path, settings: Dataset) -> Iterator[QtlTable]:
    spellings = VARIANT | EFFECT | ANCHOR[settings.anchor]
    expected = "a QTL table with a header, and name any unusual columns under `columns`"
    with open_table(path, vocabulary(spellings, settings.columns), expected, _qtltools) as table:
        names = [folded(name) for name in table.names]
        form = next(
            (form for form, marks in _SIGNATURES.items() if {*names} >= {*marks.split()}), "table"
        )
        columns = find_columns(table, spellings, settings.columns)
        for mark, adjusted in _ADJUSTED_P.items():
            if {mark, adjusted} <= {*names} and "qval" not in {*columns, *settings.columns}:
                # A permutation pass lists every tested gene, and may come without q-values.
                columns["qval"] = names.index(adjusted)
        if "effect_allele" not in {*columns, *settings.columns}:
            _settle_effect_allele(table, form, columns)
        _require_columns(table, columns, settings)
        yield QtlTable(table, form, _needed(columns, settings))


def _qtltools(row: list[str]) -> list[str] | None:
    if len(row) < 14 or row[4].strip() not in ("+", "-") or not row[2][:1].isdigit():
        return None
    # Not --grp-best and the like, which add two columns before the variant's.
    if not row[7].lstrip("-").isdigit():
        for end in _QTLTOOLS_ENDS:
            if len(names := f"{_QTLTOOLS_START} {end}".split()) == len(row):
                return names
    return None


def _settle_effect_allele(table: Table, form: str, columns: dict[str, int]) -> None:
    """Stop at a column that may hold the effect allele: ignoring it would flip slopes unseen."""
    free = {at: folded(name) for at, name in enumerate(table.names) if at not in columns.values()}
    first, second, suspect = (
        next((at for at, name in free.items() if re.fullmatch(pattern, name)), None)
        for pattern in (_FIRST_ALLELE, _SECOND_ALLELE, _EFFECT_ALLELE)
    )
    is_for_first = "slope" in columns and folded(table.names[columns["slope"]]) == "betaa1"
    if first is not None and (form == "PLINK 2" or is_for_first):
        columns["effect_allele"] = first
        if second is not None:
            columns.setdefault("other_allele", second)
        return
    suspects = [first, suspect]
    if not {"ref", "alt"} <= columns.keys():
        suspects += [at for at, name in free.items() if re.fullmatch(_ANY_ALLELE, name)]
    if "other_allele" in columns:  # GWAMA calls its effect allele `reference_allele`
        suspects += [columns.get("alt"), columns.get("ref")]
    if names := [table.names[at] for at in suspects if at is not None]:
        other = "" if first is None or second is None else f", other_allele: {table.names[second]}"
        raise UserError(
            f'{table.path}: column "{names[0]}" may or may not be the allele that the slope is '
            f"for. If it is, set `columns: {{effect_allele: {names[0]}{other}}}`; if not, name "
            "the one that is, or set `effect_allele: null` if the slope is for ALT."
        )
    if "other_allele" in columns:
        fix = "Set `columns: {effect_allele: NAME}`."
        raise lacks(table, "effect allele beside its other allele", fix)


def require_variant_columns(table: Table, columns: dict[str, int]) -> None:
    if "variant_id" not in columns and not {"chrom", "pos"} <= columns.keys():
        fix = "Name them, as in `columns: {chrom: NAME, pos: NAME}` or `{variant_id: NAME}`."
        raise lacks(table, "chromosome and position, and no variant ID", fix)
    for one, other in (("ref", "alt"), ("alt", "ref")):
        if one in columns and not {other, "other_allele"} & columns.keys():
            raise lacks(table, f"{other} beside its {one}", f"Set `columns: {{{other}: NAME}}`.")


def require_alleles(rows: pd.DataFrame, cells: Cells, fix: str) -> None:
    """Stop if alleles are neither in columns nor in the IDs."""
    if "alt" in cells or "other_allele" in cells or (rows["alt"] != "").any():
        return
    example = rows["variant_id"].iloc[0]
    ids = f', and IDs such as "{example}" (line {cells.lines[0]}) carry none' if example else ""
    raise UserError(
        f"{cells.path} has no allele columns{ids}. {fix}, or name the columns with "
        "`columns: {ref: NAME, alt: NAME}`."
    )


def _require_columns(table: Table, columns: dict[str, int], settings: Dataset) -> None:
    filters = settings.filters
    needs = {
        "slope": True,
        "pval": filters.max_pval is not None and filters.max_pval < 1,
        "pip": filters.min_pip is not None and not settings.finemapping,
        "anchor_id": bool(settings.anchors),
    }
    for name, needed in needs.items():
        if needed and name not in columns:
            otherwise = {"pip": ", or give `finemapping`", "pval": ", or remove `max_pval`"}
            fix = f"Name it with `columns: {{{name}: NAME}}`{otherwise.get(name, '')}."
            raise lacks(table, f"{name} column", fix)
    require_variant_columns(table, columns)
    if settings.anchor != "variant" and not settings.anchors and not places_anchors(columns):
        site, side_file = ("TSS", "a GTF") if settings.anchor == "tss" else ("CpG", "the manifest")
        raise lacks(
            table,
            f"{site} positions",
            f"Give {side_file} as `anchors`, name a column with `columns: {{anchor_pos: NAME}}` "
            "or `{distance: NAME}` (variant minus anchor), "
            f"or change `anchor: {settings.anchor}` (tss, cpg or variant).",
        )


def places_anchors(columns: dict[str, int]) -> bool:
    """Whether a table says where its anchors are."""
    return bool({"anchor_pos", "distance"} & columns.keys()) or has_gene_ends(columns)


def _needed(columns: dict[str, int], settings: Dataset) -> dict[str, int]:
    """Only one source of anchor positions is read: the side file, else the most direct."""
    unused = {"gene_start", "gene_end"}
    if settings.anchors or settings.anchor == "variant":
        unused |= {"anchor_pos", "distance", "anchor_chrom", "strand"}
    elif "anchor_pos" in columns and not settings.columns.get("distance"):
        unused |= {"distance"}
    elif "distance" in columns:
        # A gene's ends only check the distance's sign.
        unused = {"anchor_pos"} if has_gene_ends(columns) else {"anchor_pos", *unused}
    else:
        unused = set()
    if "distance" in unused:
        unused |= {"end_distance"}
    if settings.finemapping:
        unused |= {"pip"}
    return {ours: index for ours, index in columns.items() if ours not in unused}
