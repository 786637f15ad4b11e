"""Why each row that was read is not in the dataset."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from snpbench.data.cells import Cells

# In the order in which they are tested. A row is counted once, under its first reason.
REASONS = {
    "missing_qval": "no q-value, while `max_qval` applies",
    "qval_above_max": "q-value above `max_qval`",
    "missing_pval": "no p-value, while `max_pval` is set",
    "pval_above_max": "p-value above `max_pval`",
    "missing_slope": "the slope is empty or NA",
    "infinite_slope": "the slope is infinite",
    "slope_below_min": "absolute slope not above `min_abs_slope`",
    "pip_below_min": "posterior below `min_pip`, or not fine-mapped",
    "outside_window": "further from its anchor than the window reaches",
    "unknown_variant": "not found in `variants`",
    "ambiguous_variant": "several records in `variants`, or one at another position",
    "missing_position": "no chromosome or position; IDs such as rs123 need `variants`",
    "missing_allele": "an allele is empty",
    "not_a_snp": "an indel, several ALTs, or anything but two different bases",
    "unknown_effect_allele": "the effect allele is neither REF nor ALT",
    "unknown_contig": "the genome has no such chromosome",
    "chromosome_excluded": "not among `chromosomes`",
    "position_past_end": "the position lies outside the chromosome",
    "unknown_anchor": "no anchor, or one that `anchors` lacks",
    "anchor_on_other_chromosome": "the anchor lies on another chromosome",
    "ambiguous_anchor": "the anchor has several positions",
    "anchor_past_end": "the anchor lies outside the chromosome",
    "in_excluded_region": "inside `exclude_regions`",
    "genome_base_is_n": "the genome reads N at the variant",
    "allele_mismatch": "neither allele is the genome's base",
    "anchor_not_cpg": "the genome does not read CG at the anchor",
    "conflicting_duplicate": "the same SNP and anchor with different slopes; all are dropped",
    "exact_duplicate": "the same SNP, anchor and slope; one is kept",
    "beyond_shortest_length": "under `matched`, only the shortest length's rows are used",
    "too_many_n": "more N in the window than `max_n_fraction`",
    "not_lead_variant": "`lead_per_anchor` kept a more significant variant",
    "sign_balance": "left out by `balance_signs`",
    "over_max_rows": "left out by `max_rows`",
}


class Ledger:
    """Every row leaves through here, so that kept plus dropped equals read."""

    def __init__(self, files: list[Path]) -> None:
        self.files = files
        self.rows_read = 0
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def drop(self, rows: pd.DataFrame, bad: Any, reason: str) -> pd.DataFrame:
        """The rows that are not bad."""
        bad = np.asarray(bad, dtype=bool)
        if not bad.any():
            return rows
        if reason not in self._examples:
            row = rows.iloc[bad.argmax()]
            self._examples[reason] = f"{self.place_of(row)}: {describe(row)}".strip(": ")
        self._counts[reason] += int(bad.sum())
        return rows[~bad]

    def drop_cells(self, cells: Cells, tests: dict[str, np.ndarray]) -> Cells:
        """The same for rows not yet parsed, by several reasons in turn."""
        keep = np.ones(len(cells), dtype=bool)
        for reason, failed in tests.items():
            if (bad := failed & keep).any():
                example = f"{cells.path.name} line {cells.lines[bad.argmax()]}"
                self._examples.setdefault(reason, example)
                self._counts[reason] += int(bad.sum())
                keep &= ~bad
        return cells.where(keep)

    def place_of(self, row: pd.Series) -> str:
        return f"{self.files[row['file']].name} line {row['line']}"

    def table(self) -> pd.DataFrame:
        """`reason count example`."""
        reasons = sorted(self._counts, key=list(REASONS).index)
        lines = [(reason, self._counts[reason], self._examples[reason]) for reason in reasons]
        return pd.DataFrame(lines, columns=["reason", "count", "example"])

    def lines(self) -> list[str]:
        """The table for a terminal."""
        return [
            f"{count:>11,}  {reason}: {REASONS[reason]} ({example})"
            for reason, count, example in self.table().itertuples(index=False, name=None)
        ]


def describe(row: pd.Series) -> str:
    """A row as a person would name it."""
    variant = row["variant_id"]
    if not variant and pd.notna(row["pos"]):
        variant = f"{row['chrom']}:{row['pos']:.0f} {row['ref']}>{row['alt']}"
    return f"{variant} {row.get('anchor_id', '')}".strip()[:120]
