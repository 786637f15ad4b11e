"""Which column is which. Names are compared without case, padding or punctuation."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from snpbench.data.layout import Headless, folded
from snpbench.data.tables import Table, open_table
from snpbench.errors import UserError, suggest

# Our name to its spellings, in tiers: the first tier that a table has wins, and two columns
# of one tier are ambiguous.
Spellings = dict[str, list[str]]

VARIANT: Spellings = {
    "variant_id": [
        "variant_id variant var_id",
        "snp snp_id snps marker marker_name marker_id",
        "id",
        "rsid rs",
    ],
    "chrom": [
        "variant_chr variant_chrom var_chr snp_chr snp_chrom chr_snp",
        "chrom chr chromosome chr_name seqnames contig",
    ],
    "pos": [
        "variant_pos variant_position var_pos var_from snp_pos snp_position snp_bp pos_snp",
        "pos position bp base_pair_location pos_bp position_bp genpos",
    ],
    "ref": ["ref ref_allele reference reference_allele"],
    "alt": ["alt alt_allele alternate alternative alternate_allele alternative_allele"],
}
EFFECT: Spellings = {
    "effect_allele": [
        "effect_allele ea assessed_allele tested_allele",
        "snp_effect_allele allele_assessed coded_allele counted_allele",
    ],
    "other_allele": ["other_allele non_effect_allele nea oa", "non_coded_allele"],
    "slope": ["slope beta beta_a1 effect_size nes estimate effect b"],
    "slope_se": ["slope_se se beta_se se_beta stderr std_error standard_error"],
    "pval": ["pval_nominal nom_pval nominal_p_value", "pval pvalue p"],
    "qval": ["qval qvalue", "fdr padj adj_p_val adj_beta_pval"],
    "pip": ["pip posterior posterior_probability"],
    "af": ["af alt_af alt_freq alt_freqs alt_frequency"],
    "effect_af": ["eaf effect_af effect_allele_frequency freq_a1 a1_freq"],
}
_TRAIT = "phenotype_id phe_id molecular_trait_id phenotype trait trait_id"
GENE: Spellings = {
    "anchor_id": [
        "anchor_id anchor",
        "gene_id ensembl_gene_id gene_stable_id",
        "gene",
        _TRAIT,
        "gene_name gene_symbol symbol",
    ],
    "anchor_chrom": ["anchor_chrom gene_chr gene_chrom phe_chr phenotype_chr"],
    "anchor_pos": ["anchor_pos anchor_position tss tss_pos tss_position"],
    "distance": ["tss_distance distance_to_tss", "start_distance"],
    "end_distance": ["end_distance"],
    "gene_start": ["gene_start phe_from"],
    "gene_end": ["gene_end phe_to"],
    "strand": ["gene_strand phe_strd", "strand"],
}
CPG: Spellings = {
    "anchor_id": ["anchor_id anchor", "cpg cpg_id probe probe_id ilmn_id", _TRAIT, "gene gene_id"],
    "anchor_chrom": ["anchor_chrom cpg_chr cpg_chrom probe_chr phe_chr phenotype_chr"],
    "anchor_pos": ["anchor_pos anchor_position cpg_pos cpg_position probe_pos mapinfo", "phe_from"],
    "distance": ["cpg_distance", "start_distance tss_distance"],
}
# Under `anchor: variant` a trait only groups rows for `lead_per_anchor` and `finemapping`.
_TRAIT_ONLY: Spellings = {"anchor_id": ["anchor_id", "gene_id", "gene", "cpg", _TRAIT]}
ANCHOR = {"tss": GENE, "cpg": CPG, "variant": _TRAIT_ONLY}


def vocabulary(spellings: Spellings, chosen: Mapping[str, str | None] = {}) -> set[str]:
    """Every folded name that marks a line as a header."""
    known = [name for tiers in spellings.values() for tier in tiers for name in tier.split()]
    return {folded(name) for name in [*known, *chosen.values()] if name}


def find_columns(
    table: Table, spellings: Spellings, chosen: Mapping[str, str | None] | None = None
) -> dict[str, int]:
    """Our names to column indexes. `chosen` is the user's `columns:`, where there can be one."""
    found = {ours: _named(table, ours, theirs) for ours, theirs in (chosen or {}).items() if theirs}
    # One column can be ALT and the effect allele at once; any other has a single meaning.
    taken = {index for ours, index in found.items() if not ours.endswith("_allele")}
    names = ["" if index in taken else folded(name) for index, name in enumerate(table.names)]
    for ours, tiers in spellings.items():
        for tier in [] if ours in (chosen or {}) else tiers:
            wanted = set(map(folded, tier.split()))
            hits = [index for index, name in enumerate(names) if name in wanted]
            if len(hits) > 1:
                raise _ambiguous(table, ours, hits, can_choose=chosen is not None)
            if hits:
                found[ours] = hits[0]
                break
    return found


@contextmanager
def open_columns(
    path: Path, spellings: Spellings, expected: str, headless: Headless | None = None
) -> Iterator[tuple[Table, dict[str, int]]]:
    """A side file, and which of its columns are which."""
    with open_table(path, vocabulary(spellings), expected, headless) as table:
        yield table, find_columns(table, spellings)


def lacks(table: Table, what: str, fix: str) -> UserError:
    """The error for a table without a column that it needs."""
    names = ", ".join(name for name in table.names[:40] if name)
    return UserError(f"{table.path} has no {what}. Its columns are: {names}. {fix}")


def _named(table: Table, ours: str, theirs: str) -> int:
    hits = [index for index, name in enumerate(table.names) if name == theirs] or [
        index for index, name in enumerate(table.names) if folded(name) == folded(theirs)
    ]
    if not hits:
        raise UserError(
            f'{table.path} has no column "{theirs}", which `columns` gives as {ours}. '
            f"{suggest(theirs, filter(None, table.names))}"
        )
    if len(hits) > 1:
        raise _ambiguous(table, ours, hits, can_choose=False)
    return hits[0]


def _ambiguous(table: Table, ours: str, hits: list[int], can_choose: bool) -> UserError:
    names = [table.names[index] for index in hits]
    listed = " and ".join(f'"{table.names[index]}" (column {index + 1})' for index in hits)
    fix = "Rename or delete all but one."
    if can_choose and len(set(names)) == len(names):
        fix = f"Choose with `columns: {{{ours}: {names[0]}}}`."
    return UserError(f"{table.path}: {listed} could each be {ours}. {fix}")
