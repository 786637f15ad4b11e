"""Settings of the statistics, the report, the case study and new variants."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from snpbench.config.base import Length, Name, SplitName, Strict, Task, View, as_list
from snpbench.config.sources import Source
from snpbench.config.tissues import Columns

States = Annotated[list[str], BeforeValidator(as_list)]


class Statistics(Strict):
    """Intervals and tests."""

    block_size: PositiveInt = 1_000_000
    """Width in bp of the blocks of anchors that are resampled."""
    resamples: Annotated[int, Field(ge=200, le=100_000)] = 2000
    """Bootstrap resamples; the smallest p-value is about 1 / this."""
    cv_variance_factor: Annotated[float, Field(ge=1, le=100)] = 2.0
    """Multiplies variances under `chromosome_cv`, whose folds train on each other's test rows."""


class ReportOptions(Strict):
    """The page."""

    title: str = "snpbench report"
    """The page's heading."""
    compare_with_paper: bool = False
    """Set row counts and scores beside the published ones."""


class Cell(Strict):
    """One cell of the grid."""

    task: Task
    """`sign` or `slope`."""
    tissue: Name
    """A name under `tissues`."""
    length: Length
    """One of that tissue's lengths."""
    encoder: Name
    """One of `encoders`."""
    view: View = "pair"
    """One of `views`."""
    model: Name
    """One of `models`."""
    split: SplitName | None = None
    """Default: the grid's most trustworthy split, `chromosome_cv` first."""
    seed: int | None = None
    """Default: the first of `seeds`."""


class CaseStudy(Cell):
    """The run to study, and its annotation on the tissue's genome."""

    promoters: Source | None = None
    """A BED file of active promoters."""
    promoter_states: States = []
    """Keep only the promoter rows with one of these names, such as `1_TssA`."""
    enhancers: Source | None = None
    """A BED file of enhancers."""
    enhancer_states: States = []
    """Keep only the enhancer rows with one of these names."""
    genes: Source | None = None
    """Gene positions: a GTF or a BED file."""
    gene_sets: Source | None = None
    """A GMT file that lists gene names or IDs."""
    gene_distance: Annotated[int, Field(ge=0)] = 20_000
    """A gene belongs to an anchor when its TSS is within this many bp."""
    cutoff: Annotated[float, Field(ge=0)] | None = None
    """Select anchors whose |predicted slope| exceeds this (for sign, |score - 0.5|). Paper: 0.2."""
    cutoff_quantile: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Or those above this quantile of the test rows. With neither, 0.75."""
    min_set_size: PositiveInt = 3
    """Test only gene sets with at least this many background genes."""

    @model_validator(mode="after")
    def _one_cutoff(self) -> Self:
        if self.cutoff is not None and self.cutoff_quantile is not None:
            raise ValueError("give either cutoff or cutoff_quantile.")
        return self


class Predict(Cell):
    """New variants to score with one cell."""

    variants: Source
    """A VCF or a table, on the tissue's genome."""
    anchors: Source | None = None
    """A GTF, manifest, BED file or table; a variant with no anchor gets the nearest."""
    columns: Columns = {}
    """Our name to the table's name, for columns that are not recognised."""
