"""The encoder profile: the paper's Tables 1 and 2, on the user's own variants."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from snpbench.config.encoders import EncoderOptions
from snpbench.data.genome import Genome
from snpbench.data.rows import key_hashes
from snpbench.encoders.dna import substitute
from snpbench.encoders.job import DIFF_LENGTH, Job
from snpbench.encoders.pieces import piece_bounds, to_numpy
from snpbench.encoders.runtime import load_for
from snpbench.storage import read_json, read_parquet, write_json, write_tsv

VARIANTS = 10
MEASURES = ["abundance", "differentiation", "cpu_seconds_per_base"]
COLUMNS = ["encoder", *MEASURES, "positional", "functional", "semantic", "untrained"]


def write_profile(
    name: str, options: EncoderOptions, data: Path, genome: Path, threads: int, out: Path
) -> None:
    """Measure one encoder, unpooled, on the 501 bp around each of ten variants."""
    spec = options.spec
    rows = read_parquet(data / "variants.parquet").drop_duplicates(["chrom", "pos", "alt"])
    rows = rows.iloc[np.argsort(key_hashes(rows, "profile"))[:VARIANTS]]
    record: dict[str, Any] = {
        "encoder": name,
        **dict.fromkeys(MEASURES),
        "positional": spec.positional,
        "functional": spec.functional,
        "semantic": spec.semantic,
        "untrained": options.untrained,
    }
    if spec.encoder and len(rows):
        # The time is in CPU seconds, and the paper's figures are of one strand.
        options = options.model_copy(update={"device": "cpu", "strands": "plus"})
        job = Job(rows, Genome(genome), DIFF_LENGTH, options, "variant", threads=threads)
        record |= _measure(job)
    write_json(out, record | {"variants": len(rows)})


def _measure(job: Job) -> dict[str, Any]:
    encoder = load_for(job)
    pairs = [(sequence, variant) for sequence, variants in job.windows() for variant in variants]
    if job.options.spec.route != "tracks":
        _both_alleles(encoder, job, *pairs[0])  # a first call also pays for setting up
    measured, per_base = [], True
    for sequence, variant in pairs:
        started = time.process_time()
        ref, alt = _both_alleles(encoder, job, sequence, variant)
        seconds = time.process_time() - started
        measured.append([ref.size, differentiation(ref, alt), seconds])
        per_base &= len(ref) == len(alt) == DIFF_LENGTH
    record = dict(zip(MEASURES, (np.mean(measured, axis=0) / DIFF_LENGTH).tolist(), strict=True))
    return record | ({"positional": per_base} if job.options.spec.positional is None else {})


def _both_alleles(
    encoder: Any, job: Job, sequence: str, variant: tuple[int, str]
) -> list[np.ndarray]:
    if job.options.spec.route == "tracks":
        reference = encoder.read(encoder.centred(sequence))
        centred = (encoder.shape.input_length // 2, variant[1])
        return [to_numpy(encoder.predict(reference, allele)) for allele in (None, centred)]
    bounds = piece_bounds(len(sequence), job.options.piece_length)
    return [
        np.vstack([to_numpy(encoder.embed([allele[start:end]])[0]) for start, end in bounds])
        for allele in (sequence, substitute(sequence, *variant))
    ]


def differentiation(ref: np.ndarray, alt: np.ndarray) -> float:
    """The summed absolute difference of two (tokens, width) arrays, each scaled to 0..1."""
    change = np.zeros((max(len(ref), len(alt)), ref.shape[1]))
    for sign, values in ((-1, ref.astype(float)), (1, alt.astype(float))):
        change[: len(values)] += sign * (values - values.min()) / (np.ptp(values) or 1)
    return float(np.abs(change).sum())


def write_profile_table(profiles: list[Path], out: Path) -> None:
    write_tsv(out, pd.DataFrame([read_json(path) for path in profiles], columns=COLUMNS))
