"""Settings of a set of QTLs, and of the splits."""

from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveInt,
    model_validator,
)

from snpbench.config.base import Length, Name, Strict, Task, as_list
from snpbench.config.sources import Source, Sources
from snpbench.errors import suggest

COLUMN_NAMES = (
    *("variant_id", "chrom", "pos", "ref", "alt", "effect_allele", "other_allele"),
    *("slope", "slope_se", "pval", "qval", "pip", "af", "effect_af"),
    *("anchor_id", "anchor_chrom", "anchor_pos", "distance", "end_distance"),
    *("gene_start", "gene_end", "strand"),
)


def known_columns(columns: dict[str, str | None]) -> dict[str, str | None]:
    for name in columns:
        if name not in COLUMN_NAMES:
            raise ValueError(
                f'unknown column "{name}". {suggest(name, COLUMN_NAMES)} '
                "Our name comes first, as in {slope: my_beta}."
            )
    return columns


def _once_each(values: list) -> list:
    return list(dict.fromkeys(values))


Columns = Annotated[dict[str, str | None], AfterValidator(known_columns)]
OneOrMore = (BeforeValidator(as_list), AfterValidator(_once_each), Field(min_length=1))
Fraction = Annotated[float, Field(ge=0, le=1)]
Chromosomes = Annotated[list[str], *OneOrMore]


def _ascending(lengths: list[int]) -> list[int]:
    return sorted(set(lengths))


class Filters(Strict):
    """Which rows to keep."""

    max_qval: Fraction | None = 0.05
    """Largest q-value kept, where the table has q-values; `null` keeps all."""
    max_pval: Fraction | None = None
    """Largest nominal p-value kept. An all-pairs table needs it; 1 keeps all."""
    min_abs_slope: Annotated[float, Field(ge=0)] | None = None
    """Keep rows whose |slope| exceeds this."""
    min_pip: Fraction | None = None
    """Smallest fine-mapping posterior kept."""
    lead_per_anchor: bool = False
    """Keep only the most significant of each anchor's remaining variants."""
    exclude_regions: Source | None = None
    """A BED file; variants inside it are dropped."""
    max_n_fraction: Fraction | None = None
    """Largest share of N in a row's window."""
    balance_signs: bool = False
    """Keep as many positive as negative slopes on each chromosome, at each length."""
    max_rows: PositiveInt | None = None
    """Sample down to this many rows over all lengths, by a hash of each row's key."""
    chromosomes: Chromosomes | None = [str(number) for number in range(1, 23)]
    """Chromosomes kept, with or without `chr`; `null` keeps all."""


class Dataset(Strict):
    """All that decides which rows a tissue has."""

    table: Sources
    """The QTL table: a path, a glob, a list, or `{url:, member:}`."""
    genome: Name
    """A name under `genomes`."""
    anchor: Literal["tss", "cpg", "variant"] = "tss"
    """What each window is centred on."""
    lengths: Annotated[list[Length], *OneOrMore, AfterValidator(_ascending)] = [2001]
    """Window lengths in bp; odd."""
    length_sets: Literal["disjoint", "matched"] = "disjoint"
    """`disjoint`: a row belongs to the shortest length that holds it. `matched`: every length
    uses the rows of the shortest."""
    filters: Filters = Filters()
    columns: Columns = {}
    """Our name to the table's name, for columns that are not recognised; `null` ignores one."""
    anchors: Source | None = None
    """Anchor positions: a GTF, an Illumina manifest, a BED file or a table."""
    variants: Sources | None = None
    """Variant positions and alleles: a VCF or a table, a glob or a list."""
    finemapping: Source | None = None
    """Fine-mapping posteriors, for `min_pip`."""
    finemapping_tissue: str | None = None
    """This tissue's name in the `finemapping` file, if it differs from its name here."""
    simulated: bool = False
    """Label this set as simulated wherever it shows."""

    @model_validator(mode="after")
    def _side_files_are_used(self) -> Self:
        if self.finemapping and self.filters.min_pip is None:
            raise ValueError(
                "finemapping has no effect without filters.min_pip. Set it, as in 0.9."
            )
        if self.finemapping_tissue and not self.finemapping:
            raise ValueError("finemapping_tissue names a tissue of the finemapping file. Give one.")
        if self.anchors and self.anchor == "variant":
            raise ValueError("anchors is not read under `anchor: variant`. Remove one of the two.")
        return self


class Tissue(Dataset):
    """A tissue, a cell type or any other set of QTLs."""

    tasks: Annotated[list[Task], *OneOrMore] = ["sign", "slope"]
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

    @model_validator(mode="after")
    def _sides_differ(self) -> Self:
        test, validation = (
            {name.lower().removeprefix("chr") for name in names}
            for names in (self.test_chromosomes, self.validation_chromosomes)
        )
        if both := sorted(test & validation):
            raise ValueError(
                f"chromosome {both[0]} is in both test_chromosomes and validation_chromosomes. "
                "Set the two so that they share none."
            )
        return self

    def only_for(self, split: str) -> "SplitOptions":
        """These options with those that `split` ignores reset, so that they rerun nothing."""
        if split == "random":
            return SplitOptions()
        return self if split == "chromosome" else SplitOptions(group_margin=self.group_margin)
