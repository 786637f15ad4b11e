"""From a batch of cells to rows with a variant, an anchor and statistics, as the file has them."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from snpbench.data.anchors import strands
from snpbench.data.cells import Cells

# chr1_1237868_G_A_b38, 1:85591599_G_A, 1-55039974-G-T, 1:123:G>A, 22_20473418, chr7:123:SNP
_VARIANT_ID = (
    r"^(?P<chrom>.+?)[_:-](?P<pos>\d{1,12})"
    r"(?:[_: -](?P<ref>[A-Za-z*.-]+?)[_:/>-](?P<alt>[A-Za-z*.,<>-]+|<[^>]+>))?"
    r"(?:[_:][A-Za-z][A-Za-z0-9]*)?$"
)
_CONVERSIONS = {
    "slope": Cells.number,
    "slope_se": Cells.number,
    "pval": Cells.fraction,
    "pip": Cells.fraction,
    "af": Cells.fraction,
    "effect_af": Cells.fraction,
    "anchor_pos": Cells.position,
    "distance": Cells.position,
}


def parse_variants(cells: Cells) -> pd.DataFrame:
    """`variant_id chrom pos ref alt`. What has no column of its own comes from the ID."""
    rows = pd.DataFrame({"line": cells.lines})
    rows["variant_id"] = cells.text("variant_id").to_pandas() if "variant_id" in cells else ""
    pairs = [("ref", "alt"), ("other_allele", "effect_allele")]
    pair = next((pair for pair in pairs if pair[0] in cells and pair[1] in cells), None)
    from_id = dict.fromkeys(["chrom", "pos", "ref", "alt"], pd.Series("", rows.index, dtype="str"))
    if "variant_id" in cells and not (pair and "chrom" in cells and "pos" in cells):
        parts = pc.extract_regex(cells.text("variant_id"), _VARIANT_ID)
        from_id = {name: pc.struct_field(parts, name).fill_null("").to_pandas() for name in from_id}
        # IMPUTE2's rs123:10177:A:G has an rsID where the chromosome would be.
        unplaced = from_id["chrom"].str.fullmatch(r"rs\d+")
        from_id |= {name: from_id[name].mask(unplaced, "") for name in ("chrom", "pos")}

    rows["chrom"] = cells.text("chrom").to_pandas() if "chrom" in cells else from_id["chrom"]
    if "pos" in cells:
        rows["pos"] = cells.position("pos")
    else:
        rows["pos"] = from_id["pos"].mask(from_id["pos"] == "").astype("float64[pyarrow]")
        rows["pos"] = rows["pos"].to_numpy(dtype=float, na_value=np.nan)
    for ours, theirs in zip(("ref", "alt"), pair or (None, None), strict=True):
        rows[ours] = _alleles(cells, theirs) if theirs else from_id[ours].str.upper()
    if "effect_allele" in cells:
        rows["effect_allele"] = _alleles(cells, "effect_allele")
    return rows


def parse_rows(cells: Cells) -> pd.DataFrame:
    """The variants, and all that the table says of their anchors and effects."""
    rows = parse_variants(cells)
    for name in ("anchor_id", "anchor_chrom"):
        if name in cells:
            rows[name] = cells.text(name).to_pandas()
    for name, convert in _CONVERSIONS.items():
        if name in cells:
            rows[name] = convert(cells, name)
    if "distance" in cells and "end_distance" in cells:
        cells.refuse(
            "end_distance",
            np.abs(cells.position("end_distance") - rows["distance"].to_numpy()) > 1,
            "differs from the start's distance, so either end may be the TSS. Give `anchors`.",
        )
    if "strand" in cells:
        rows["strand"] = strands(cells)
    if has_gene_ends(cells.headings) and "anchor_pos" not in rows:
        ends = [cells.position("gene_start"), cells.position("gene_end")]
        tss = np.select([rows["strand"] == "+", rows["strand"] == "-"], ends, np.nan)
        if "distance" in rows:
            mirrored = (rows["pos"] + rows["distance"] == tss) & (rows["distance"].abs() > 1)
            cells.refuse(
                "distance",
                mirrored.to_numpy(),
                "has the wrong sign: a distance is the variant's position minus the TSS, on both "
                "strands. Set `columns: {distance: null}` to use the gene's ends.",
            )
        else:
            rows["anchor_pos"] = tss
    return rows


def has_gene_ends(columns: dict) -> bool:
    return {"gene_start", "gene_end", "strand"} <= columns.keys()


def _alleles(cells: Cells, name: str) -> pd.Series:
    alleles = pc.utf8_upper(cells.text(name))
    # R reads a column of nothing but T as logical.
    return pc.if_else(pc.equal(alleles, "TRUE"), "T", alleles).to_pandas()
