"""Fine-mapping posteriors from a file of their own, such as GTEx's CAVIAR results."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from snpbench.data.anchors import match_key, place_names
from snpbench.data.cells import Cells, gathered
from snpbench.data.columns import CPG, GENE, VARIANT, lacks, open_columns
from snpbench.data.formats import require_variant_columns
from snpbench.data.layout import folded
from snpbench.data.parse import parse_variants
from snpbench.errors import UserError, suggest

_SPELLINGS = VARIANT | {
    "variant_id": [*VARIANT["variant_id"], "eqtl"],
    "anchor_id": [CPG["anchor_id"][1], *GENE["anchor_id"]],
    "pip": ["pip posterior posterior_probability probability prob"],
    "tissue": ["tissue tissue_id"],
}


@dataclass(frozen=True)
class FineMapped:
    """The pairs of one tissue that reach `min_pip`."""

    pairs: pd.DataFrame
    """`pos place variant_id ref alt`, and `trait` if the file names one."""

    def may_hold(self, cells: Cells) -> np.ndarray:
        """A quick test on unparsed rows: whether their trait has any fine-mapped variant."""
        if "trait" not in self.pairs or "anchor_id" not in cells:
            return np.ones(len(cells), dtype=bool)
        traits = cells.text("anchor_id").combine_chunks().dictionary_encode()
        known = self._traits.get_indexer(match_key(traits.dictionary.to_pandas())) >= 0
        return known[traits.indices.to_numpy()]

    @cached_property
    def _traits(self) -> pd.Index:
        return pd.Index(self.pairs["trait"].unique(), dtype=object)

    def holds(self, rows: pd.DataFrame) -> np.ndarray:
        """Whether each row is listed: by position (and alleles, if given), or else by ID."""
        near = np.isin(rows["pos"], self.pairs["pos"]) | self.pairs["pos"].isna().any()
        near[near] = self._lists(rows[near])
        return near

    def _lists(self, rows: pd.DataFrame) -> np.ndarray:
        ours = pd.DataFrame({"place": place_names(rows["chrom"], rows["pos"])})
        ours = ours.assign(variant_id=rows["variant_id"], ref=rows["ref"], alt=rows["alt"])
        if "trait" in self.pairs and "anchor_id" in rows:
            ours["trait"] = match_key(rows["anchor_id"])
        by = ["trait"] if "trait" in ours else []
        placed, has_alleles = self.pairs["place"] != "", self.pairs["alt"] != ""

        def listed(pairs: pd.DataFrame, *names: str) -> np.ndarray:
            keys = [*by, *names]
            return pc.is_in(_joined(ours[keys]), _joined(pairs[keys])).to_numpy(False)

        either_way = pd.concat(
            [self.pairs, self.pairs.rename(columns={"ref": "alt", "alt": "ref"})]
        )
        return (
            listed(either_way[either_way["alt"] != ""], "place", "ref", "alt")
            | listed(self.pairs[placed & ~has_alleles], "place")
            | listed(self.pairs[~placed & (self.pairs["variant_id"] != "")], "variant_id")
        )


def _joined(columns: pd.DataFrame) -> pa.Array:
    arrays = [pa.array(columns[name], pa.large_string()) for name in columns]
    return pc.binary_join_element_wise(*arrays, pa.scalar("\t", pa.large_string()))


def read_finemapping(path: Path, tissue: str, min_pip: float) -> FineMapped:
    """Stream the file, and keep what this tissue needs."""
    parts, tissues = [], set()
    with open_columns(path, _SPELLINGS, "a table with a variant and a `pip`") as (table, columns):
        if "pip" not in columns:
            raise lacks(table, "posteriors", "Name their column `pip`.")
        require_variant_columns(table, columns)
        for cells in gathered(table.batches(columns)):
            keep = cells.fraction("pip") >= min_pip
            if "tissue" in cells:
                names = cells.text("tissue").to_pandas()
                tissues |= set(names.unique())
                keep &= names.isin([n for n in tissues if folded(n) == folded(tissue)]).to_numpy()
            cells = cells.where(keep)
            pairs = parse_variants(cells)
            pairs["place"] = place_names(pairs["chrom"], pairs["pos"]).where(pairs["pos"] > 0, "")
            if "anchor_id" in cells:
                pairs["trait"] = match_key(cells.text("anchor_id").to_pandas().astype("str"))
            parts.append(pairs)
    if tissues and folded(tissue) not in map(folded, tissues):
        raise UserError(
            f'{path} has no tissue "{tissue}". {suggest(tissue, sorted(tissues)[:60])} '
            "Set `finemapping_tissue` to the file's name for it."
        )
    if not sum(map(len, parts)):
        raise UserError(f"{path} has no variant with a posterior of {min_pip}. Lower `min_pip`.")
    return FineMapped(pd.concat(parts, ignore_index=True))
