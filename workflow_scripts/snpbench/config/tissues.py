"""Settings of a set of QTLs, and of the splits."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from snpbench.config.base import Length, Name, Strict, Task, as_list
from snpbench.config.sources import Source, Sources

Fraction = Annotated[float, Field(ge=0, le=1)]
Chromosomes = Annotated[list[str], BeforeValidator(as_list), Field(min_length=1)]


class Filters(Strict):
    """Which rows to keep."""

    max_qval: Fraction | None = 0.05
    """Largest q-value kept, where the table has q-values."""
    max_pval: Fraction | None = None
    """Largest nominal p-value kept."""
    min_abs_slope: Annotated[float, Field(ge=0)] | None = None
    """Keep rows whose |slope| exceeds this."""
    min_pip: Fraction | None = None
    """Smallest fine-mapping posterior kept."""
    lead_per_anchor: bool = False
    """Keep only the most significant variant of each anchor."""
    exclude_regions: Source | None = None
    """A BED file; variants inside it are dropped."""
    max_n_fraction: Fraction | None = None
    """Largest share of N in a row's window."""
    balance_signs: bool = False
    """Keep as many positive as negative slopes on each chromosome."""
    max_rows: PositiveInt | None = None
    """Sample down to this many rows, by a hash of each row's key."""
    chromosomes: Chromosomes = [str(number) for number in range(1, 23)]
    """Chromosomes kept, with or without `chr`."""


class Dataset(Strict):
    """All that decides which rows a tissue has."""

    table: Sources
    """The QTL table: a path, a glob, a list, or `{url:, member:}`."""
    genome: Name
    """A name under `genomes`."""
    anchor: Literal["tss", "cpg", "variant"] = "tss"
    """What each window is centred on."""
    lengths: Annotated[list[Length], BeforeValidator(as_list), Field(min_length=1)] = [2001]
    """Window lengths in bp; odd."""
    length_sets: Literal["disjoint", "matched"] = "disjoint"
    """`disjoint`: a row belongs to the shortest length that holds it. `matched`: every length
    uses the rows of the shortest."""
    filters: Filters = Filters()
    columns: dict[str, str] = {}
    """Our name to the table's name, for columns that are not recognised."""
    anchors: Source | None = None
    """Anchor positions: a GTF, an Illumina manifest, a BED file or a table."""
    variants: Source | None = None
    """Variant positions and alleles: a VCF or a table."""
    finemapping: Source | None = None
    """Fine-mapping posteriors, for `min_pip`."""
    simulated: bool = False
    """Label this set as simulated wherever it shows."""


class Tissue(Dataset):
    """A tissue, a cell type or any other set of QTLs."""

    tasks: Annotated[list[Task], BeforeValidator(as_list), Field(min_length=1)] = ["sign", "slope"]
    """What to predict."""

    @property
    def dataset(self) -> Dataset:
        return Dataset(**{key: value for key, value in self if key != "tasks"})


class SplitOptions(Strict):
    """Details of the splits."""

    test_chromosomes: Chromosomes = ["10", "11"]
    """Test rows of the `chromosome` split."""
    validation_chromosomes: Chromosomes = ["12", "13"]
    """Validation rows of the `chromosome` split."""
    group_margin: Annotated[int, Field(ge=0)] = 500
    """Under `grouped`, anchors within the window's length plus this many bp stay together."""

    def only_for(self, split: str) -> "SplitOptions":
        """These options with those that `split` ignores reset, so that they rerun nothing."""
        return self if split == "chromosome" else SplitOptions(group_margin=self.group_margin)
