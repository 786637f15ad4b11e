"""One embedding job: its rows, and the stretches of genome that they lie in."""

import pkgutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from snpbench.config.encoders import EncoderOptions
from snpbench.errors import UserError

DIFF_LENGTH = 501
# Bounds a block of vectors, however many variants an anchor has.
VARIANTS_AT_ONCE = 256


class Sequences(Protocol):
    def fetch(self, chrom: str, start: int, end: int) -> str: ...


class Window(NamedTuple):
    """Reference bases, and for each of some consecutive rows its variant's (offset, ALT)."""

    sequence: str
    variants: list[tuple[int, str]]


@dataclass
class Job:
    """Rows to encode. They are put in genome order, which keeps an anchor's rows together."""

    rows: pd.DataFrame
    genome: Sequences
    length: int
    options: EncoderOptions
    part: str
    cache_dir: Path = Path("cache")
    threads: int = 1

    def __post_init__(self) -> None:
        order = ["chrom", self.centre, "pos", "alt", "anchor_id"]
        self.rows = self.rows.sort_values(list(dict.fromkeys(order)), ignore_index=True)

    @property
    def centre(self) -> str:
        """The column that a window is centred on."""
        return "pos" if self.part == "variant" else "anchor_pos"

    @property
    def span(self) -> int:
        return min(DIFF_LENGTH, self.length) if self.part == "variant" else self.length

    def windows(self, span: int | None = None, most: int = VARIANTS_AT_ONCE) -> Iterator[Window]:
        """The rows' windows, in row order. The centre is base `span // 2`."""
        span = span or self.span
        columns = (self.rows[name] for name in ("chrom", self.centre, "pos", "ref", "alt"))
        for (chrom, centre), rows in groupby(zip(*columns, strict=True), itemgetter(0, 1)):
            first = centre - span // 2
            sequence = self.genome.fetch(chrom, first - 1, first - 1 + span)
            variants = []
            for _, _, pos, ref, alt in rows:
                if 0 <= pos - first < span and sequence[pos - first] != ref:
                    raise UserError(
                        f"The dataset has {ref} at {chrom}:{pos}, and the genome has "
                        f"{sequence[pos - first]}. Rebuild the dataset with this genome."
                    )
                variants.append((pos - first, alt))
            for start in range(0, len(variants), most):
                yield Window(sequence, variants[start : start + most])


@dataclass
class Encoded:
    """What a route makes of a job.

    Each block maps `ref`, `alt` or `diff` to (some rows, width) values, and the blocks follow the
    job's rows. They may be lazy, and may add to `facts` as they go.
    """

    blocks: Iterable[dict[str, np.ndarray]]
    facts: dict[str, Any] = field(default_factory=dict)
    compress: bool = False
    # One-hot windows are stored as bases: the blocks then hold a line a window, and these arrays
    # say for each row which window is its own and how it differs.
    bases: dict[str, np.ndarray] | None = None


def load_encoder(options: EncoderOptions) -> Any:
    """The object whose `embed(sequences)` gives each sequence's (tokens, width) values."""
    return pkgutil.resolve_name(f"snpbench.encoders.{options.spec.encoder}")(options)
