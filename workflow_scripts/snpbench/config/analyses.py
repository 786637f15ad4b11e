"""Settings of the statistics, the report and the case study."""

from pydantic import PositiveInt

from snpbench.config.base import Length, Name, SplitName, Strict, Task, View
from snpbench.config.sources import Source


class Statistics(Strict):
    """Intervals and tests."""

    block_size: PositiveInt = 1_000_000
    """Width in bp of the blocks of anchors that are resampled."""
    resamples: PositiveInt = 2000
    """Bootstrap resamples."""


class ReportOptions(Strict):
    """The page."""

    title: str = "snpbench report"
    compare_with_paper: bool = False
    """Set row counts and scores beside the published ones."""


class Cell(Strict):
    """One cell of the grid."""

    task: Task
    tissue: Name
    length: Length
    encoder: Name
    view: View = "pair"
    model: Name
    split: SplitName | None = None
    """Default: the grid's most trustworthy split, `chromosome_cv` first."""
    seed: int | None = None
    """Default: the first of `seeds`."""


class CaseStudy(Cell):
    """The run to study, and its annotation."""

    promoters: Source | None = None
    """A BED file of active promoters."""
    promoter_states: list[str] = []
    """Keep only BED rows with one of these names, such as `1_TssA`."""
    enhancers: Source | None = None
    """A BED file of enhancers."""
    enhancer_states: list[str] = []
    """Keep only BED rows with one of these names."""
    genes: Source | None = None
    """Gene positions: a GTF or a BED file."""
    gene_sets: Source | None = None
    """A GMT file."""


class Predict(Cell):
    """New variants to score with one cell."""

    variants: Source
    """A VCF or a table, on the tissue's genome."""
    anchors: Source | None = None
    """A GTF, manifest, BED file or table; a variant with no anchor gets the nearest."""
    columns: dict[str, str] = {}
    """Our name to the table's name, for columns that are not recognised."""
