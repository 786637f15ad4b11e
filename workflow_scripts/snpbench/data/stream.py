"""Reads a tissue's tables batch by batch, and holds only the rows that can still be kept."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from snpbench.config.tissues import Dataset
from snpbench.data.anchors import read_anchors
from snpbench.data.cells import Cells, gathered
from snpbench.data.files import existing_files, single_file
from snpbench.data.finemapping import read_finemapping
from snpbench.data.formats import QtlTable, open_qtl_table, require_alleles
from snpbench.data.genome import Genome
from snpbench.data.harmonise import distances, keep_snps, place_anchors
from snpbench.data.ledger import Ledger
from snpbench.data.parse import parse_rows
from snpbench.data.regions import inside, read_bed
from snpbench.data.variant_files import complete_variants
from snpbench.errors import UserError

MAX_ROWS_HELD = 5_000_000


class QtlStream:
    """One pass over a tissue's tables. `ledger` and `first` describe it afterwards."""

    first: QtlTable

    def __init__(self, tissue: str, settings: Dataset, genome: Genome) -> None:
        self.settings, self.filters, self.genome = settings, settings.filters, genome
        self.reach = max(settings.lengths) // 2
        key = f"tissues.{tissue}"
        self.ledger = Ledger(existing_files(settings.table, f"{key}.table"))
        self.variant_files = existing_files(settings.variants or [], f"{key}.variants")
        self.anchors = self.finemapped = self.excluded = None
        if settings.anchors:
            path = single_file(settings.anchors, f"{key}.anchors")
            self.anchors = read_anchors(path, settings.anchor, genome)
        if settings.finemapping:
            path = single_file(settings.finemapping, f"{key}.finemapping")
            name = settings.finemapping_tissue or tissue
            self.finemapped = read_finemapping(path, name, self.filters.min_pip or 0)
        if regions := self.filters.exclude_regions:
            self.excluded = read_bed(single_file(regions, f"{key}.filters.exclude_regions"))

    def read(self) -> pd.DataFrame | None:
        """SNPs within reach of their anchors, not yet checked against the genome's bases."""
        parts, held = [], 0
        for number, path in enumerate(self.ledger.files):
            for cells in gathered(self._screened_batches(path, is_first=number == 0)):
                rows = parse_rows(cells).assign(file=number)
                if not self.variant_files:
                    require_alleles(rows, cells, "Give the genotypes' VCF as `variants`")
                    rows = self._place(rows)
                parts.append(rows)
                if (held := held + len(rows)) > MAX_ROWS_HELD:
                    raise UserError(
                        f"{path}: over {MAX_ROWS_HELD:,} rows pass the filters by line "
                        f"{cells.lines[-1]:,}, and that is the limit. Narrow them with `max_pval`, "
                        "`min_abs_slope`, `min_pip` or shorter `lengths`; `max_rows` comes later."
                    )
        if not parts:
            return None
        rows = pd.concat(parts, ignore_index=True)
        if self.variant_files:
            has_positions = "pos" in self.first.columns
            rows = self._place(
                complete_variants(rows, has_positions, self.variant_files, self.ledger)
            )
        return rows

    def _screened_batches(self, path: Path, is_first: bool) -> Iterator[Cells]:
        with open_qtl_table(path, self.settings) as qtl:
            if is_first:
                self.first = qtl
            elif differing := qtl.columns.keys() ^ self.first.columns.keys():
                raise UserError(
                    f"{path} and {self.first.table.path} are read as one table, but only one has "
                    f"{', '.join(sorted(differing))}. Give files with the same columns, or ignore "
                    f"a column with `columns: {{{min(differing)}: null}}`."
                )
            for cells in qtl.table.batches(qtl.columns):
                self.ledger.rows_read += len(cells)
                yield self._screen(cells)

    def _screen(self, cells: Cells) -> Cells:
        """The tests that need no ID parsed. They discard most of a large table."""
        filters, drop = self.filters, self.ledger.drop_cells
        for name, limit in (("qval", filters.max_qval), ("pval", filters.max_pval)):
            if name in cells and limit is not None and limit < 1:
                values = cells.fraction(name)
                tests = {f"missing_{name}": np.isnan(values), f"{name}_above_max": values > limit}
                cells = drop(cells, tests)
        if not cells:
            return cells
        slopes = cells.number("slope")
        tests = {"missing_slope": np.isnan(slopes), "infinite_slope": np.isinf(slopes)}
        if filters.min_abs_slope is not None:
            tests["slope_below_min"] = np.abs(slopes) <= filters.min_abs_slope
        if self.finemapped:
            tests["pip_below_min"] = ~self.finemapped.may_hold(cells)
        elif filters.min_pip is not None:
            tests["pip_below_min"] = ~(cells.fraction("pip") >= filters.min_pip)
        if "distance" in cells:
            tests["outside_window"] = np.abs(cells.position("distance")) > self.reach
        return drop(cells, tests)

    def _place(self, rows: pd.DataFrame) -> pd.DataFrame:
        ledger = self.ledger
        if self.finemapped:
            rows = ledger.drop(rows, ~self.finemapped.holds(rows), "pip_below_min")
        rows = keep_snps(rows, self.genome, self.filters.chromosomes, ledger)
        rows = place_anchors(rows, self.settings.anchor, self.anchors, self.genome, ledger)
        rows = ledger.drop(rows, distances(rows) > self.reach, "outside_window")
        if self.excluded is not None:
            excluded = inside(self.excluded, rows["chrom"], rows["pos"])
            rows = ledger.drop(rows, excluded, "in_excluded_region")
        return rows
