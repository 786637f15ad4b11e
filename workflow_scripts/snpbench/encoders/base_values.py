"""Per-base embedding values inside and outside some regions, for the paper's Figure S2."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from snpbench.config.encoders import EncoderOptions
from snpbench.config.sources import Source
from snpbench.data.contigs import bare
from snpbench.data.files import single_file
from snpbench.data.genome import Genome
from snpbench.data.regions import read_bed
from snpbench.data.rows import bare_chroms, load_rows
from snpbench.encoders.dna import to_codes
from snpbench.encoders.job import Job
from snpbench.encoders.matrix import N_CODE
from snpbench.encoders.pieces import piece_bounds, to_numpy
from snpbench.encoders.runtime import load_for
from snpbench.storage import write_parquet

VALUES_A_SIDE = 50_000
_PIECES_A_SIDE = 48
_CANDIDATE_BASES = 20_000_000
_SEED = 0


def write_base_values(
    name: str,
    options: EncoderOptions,
    data: Path,
    genome: Path,
    length: int,
    regions: Source,
    states: list[str],
    threads: int,
    out: Path,
) -> None:
    """A seeded sample from the reference windows, in which every base but N is as likely."""
    job = Job(load_rows(data, length), Genome(genome), length, options, "window", threads=threads)
    generator = np.random.default_rng(_SEED)
    pieces = list(_candidates(job, read_bed(single_file(regions, "enhancers"), states), generator))
    encoder = load_for(job) if pieces else None
    sampled: dict[bool, list[np.ndarray]] = {True: [], False: []}
    for side, values in sampled.items():
        usable = [(to_codes(text) != N_CODE) & (within == side) for text, within in pieces]
        bases = np.array([mask.sum() for mask in usable])
        if encoder is None or not bases.any():
            continue
        draws = generator.multinomial(_PIECES_A_SIDE, bases / bases.sum())
        for index in np.flatnonzero(draws):
            embedded = to_numpy(encoder.embed([pieces[index][0]])[0])[usable[index]]
            count = draws[index] * (VALUES_A_SIDE // _PIECES_A_SIDE)
            values.append(generator.choice(embedded.ravel(), count))
    sides = {side: np.concatenate([np.empty(0, np.float32), *v]) for side, v in sampled.items()}
    table = {
        "encoder": name,
        "untrained": options.untrained,
        "inside": np.repeat(list(sides), [len(values) for values in sides.values()]),
        "value": np.concatenate(list(sides.values())),
    }
    write_parquet(out, pd.DataFrame(table))


def _candidates(
    job: Job, regions: pd.DataFrame, generator: np.random.Generator
) -> Iterator[tuple[str, np.ndarray]]:
    """The pieces of a sample of windows, each with which of its bases lie in a region."""
    anchors = job.rows[["chrom", "anchor_pos"]].drop_duplicates()
    anchors = anchors.iloc[
        generator.permutation(len(anchors))[: _CANDIDATE_BASES // job.length + 1]
    ]
    by_chrom = {
        chrom: part[["start", "end"]].to_numpy()
        for chrom, part in regions.groupby(bare_chroms(regions["chrom"]))
    }
    bounds = piece_bounds(job.length, job.options.piece_length)
    for chrom, centre in anchors.itertuples(index=False):
        start = centre - 1 - job.length // 2
        sequence = job.genome.fetch(chrom, start, start + job.length)
        within = np.zeros(job.length, dtype=bool)
        if bare(chrom) in by_chrom:
            spans = by_chrom[bare(chrom)] - start
            for first, last in spans[(spans[:, 1] > 0) & (spans[:, 0] < job.length)]:
                within[max(first, 0) : last] = True
        yield from ((sequence[first:last], within[first:last]) for first, last in bounds)
