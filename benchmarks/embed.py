"""Times embedding beside the usual loop, at real size, with random weights, in one process.

    python benchmarks/embed.py loop matmul enformer precision [--device cuda] [--encoders nt gpn]

Our side is a whole embedding job with an empty cache, its cache and shard writes included. Both
sides use one loaded model. The usual loop embeds both alleles' windows in full, 64 pieces a batch.
"""

import argparse
import logging
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch

from snpbench.config.encoders import EncoderOptions, resolve_encoder
from snpbench.encoders import pooled, tracks
from snpbench.encoders.device import arithmetic
from snpbench.encoders.dna import substitute
from snpbench.encoders.embed import run_job
from snpbench.encoders.job import Job, load_encoder
from snpbench.encoders.pieces import Batches, piece_bounds, pool, to_numpy


class Seconds(NamedTuple):
    wall: float
    cpu: float

    def __str__(self):
        return f"{self.wall:.3f} s ({self.cpu:.3f} CPU s)"


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return Seconds(time.perf_counter() - wall, time.process_time() - cpu), result


def fastest(work, repeats):
    return min((timed(work) for _ in range(repeats)), key=lambda run: run[0].cpu)


def ratio(slow, fast, digits=".2f"):
    return f"{slow.wall / fast.wall:{digits}} wall, {slow.cpu / fast.cpu:{digits}} CPU"


class RandomGenome:
    """One chromosome with no N."""

    def __init__(self, length):
        codes = np.random.default_rng(0).integers(4, size=length)
        self.dna = np.frombuffer(b"ACGT", np.uint8)[codes].tobytes().decode()

    def fetch(self, chrom, start, end):
        return self.dna[start:end]


def make_job(options, length, anchors, variants, part="window", spacing=None):
    spacing = spacing or length + 501
    genome, generator = RandomGenome((anchors + 1) * spacing), np.random.default_rng(1)
    rows = [
        ("1", pos, ref, "CGTA"["ACGT".index(ref)], str(anchor), anchor)
        for anchor in spacing * np.arange(1, anchors + 1)
        for pos in anchor - length // 2 + generator.choice(length, variants, replace=False)
        for ref in genome.dna[pos - 1]
    ]
    columns = ["chrom", "pos", "ref", "alt", "anchor_id", "anchor_pos"]
    rows = pd.DataFrame(rows, columns=columns)
    return Job(rows, genome, length, options, part, threads=torch.get_num_threads())


def ours(job, encoder):
    with (
        tempfile.TemporaryDirectory() as scratch,
        patch("snpbench.encoders.runtime.load_encoder", return_value=encoder),
    ):
        job.cache_dir = Path(scratch, "cache")
        run_job(job, Path(scratch, "shard.npz"))
        with np.load(Path(scratch, "shard.npz")) as shard:
            return shard["values"]


def usual_loop(job, encoder):
    """Every piece of every row's two windows. Batches are filled across rows, which helps it."""
    windows = [
        allele
        for sequence, variants in job.windows()
        for variant in variants
        for allele in (sequence, substitute(sequence, *variant))
    ]
    by_length = {}
    for number, window in enumerate(windows):
        for start, end in piece_bounds(job.length):
            by_length.setdefault(end - start, []).append((number, window[start:end]))
    sums, tokens = [0.0] * len(windows), np.zeros((len(windows), 1))
    for length, pieces in by_length.items():
        for start in range(0, len(pieces), 64):
            numbers, batch = zip(*pieces[start : start + 64], strict=True)
            means = pool(encoder.embed(list(batch)), length)
            for number, (mean, count) in zip(numbers, means, strict=True):
                sums[number] += mean.astype(float) * count
                tokens[number] += count
    return (np.array(sums) / tokens).reshape(len(job.rows), -1)


def loop(options, encoder, args):
    ours(make_job(options, 2001, 2, 1), encoder)  # warm up
    for variants, target in ((8, 10), (1, 1.8)):
        job = make_job(options, 20_001, args.anchors * (1 if variants > 1 else 4), variants)
        slow, expected = fastest(lambda job=job: usual_loop(job, encoder), args.repeats)
        fast, found = fastest(lambda job=job: ours(job, encoder), args.repeats)
        yield (
            f"20,001 bp, {variants} an anchor, {len(job.rows)} rows: usual {slow}, ours {fast}; "
            f"ratio {ratio(slow, fast)} (target {target}); "
            f"largest difference {np.abs(found - expected).max():.1e}"
        )
    # The usual loop's cost is the same for every row, so it runs on a sample of them.
    sample = make_job(options, 200_001, max(args.anchors // 8, 1), 1)
    job = make_job(options, 200_001, 16 * len(sample.rows), 4, "variant")
    slow, _ = fastest(lambda: usual_loop(sample, encoder), args.repeats)
    fast, _ = fastest(lambda: ours(job, encoder), args.repeats)
    slow = Seconds(*(seconds * len(job.rows) / len(sample.rows) for seconds in slow))
    yield (
        f"diff at 200,001 bp, {len(job.rows)} rows: usual {slow} (scaled from {len(sample.rows)}), "
        f"ours {fast}; ratio {ratio(slow, fast, '.0f')} (target 200)"
    )


def operations(options, encoder):
    """Of the matrix products in one pass over 500 bp; taps that fall on padding are not counted."""
    width = encoder.sizes["hidden_size"]
    if options.kind == "gpn":
        taps = np.abs(np.arange(9) - 4)
        products = sum(500 + (500 - taps * encoder.dilation(n)).sum() for n in range(encoder.depth))
        return 2 * products * width**2
    tokens = len(encoder.tokenize("A" * 500))
    per_token = 4 * width**2 + 2 * width * encoder.sizes["intermediate_size"] + 2 * tokens * width
    return 2 * encoder.depth * tokens * per_token


def matmul(options, encoder, args):
    if options.kind not in ("nt", "gpn"):
        return
    on_cpu = encoder.device.type == "cpu"
    size, count = (2048, 16) if on_cpu else (8192, 1024)
    square, dna = torch.randn(size, size, device=encoder.device), RandomGenome(500 * count).dna
    pieces = {str(n).encode(): dna[500 * n : 500 * n + 500] for n in range(count)}
    with arithmetic(encoder.device, "float32"):
        product, _ = fastest(lambda: square @ square, 8)
    passes, _ = fastest(lambda: list(Batches(encoder).run(pieces)), args.repeats)
    clock = "cpu" if on_cpu and args.threads == 1 else "wall"
    peak = 2 * size**3 / getattr(product, clock)
    rate = count * operations(options, encoder) / getattr(passes, clock)
    yield (
        f"{count} pieces in {passes}: {rate / 1e9:,.0f} GFLOP/s, {rate / peak:.0%} of a "
        f"{size}-wide float32 product's {peak / 1e9:,.0f} by {clock} time (target 70%)"
    )


def enformer(options, encoder, args):
    job = make_job(options, 20_001, 1, 1, spacing=200_000)
    sequence, (variant,) = next(job.windows(encoder.shape.input_length))

    def packages_pass():
        from enformer_pytorch import str_to_one_hot

        with arithmetic(encoder.device, "float32"):
            onehot = str_to_one_hot(substitute(sequence, *variant)).to(encoder.device)
            return encoder.modules(onehot, head="human")

    full, expected = fastest(packages_pass, args.repeats)
    read, reference = fastest(lambda: encoder.read(sequence), args.repeats)
    alt, found = fastest(lambda: encoder.predict(reference, variant), max(args.repeats, 2))
    reduction, _ = fastest(lambda: encoder.reduce(found), max(args.repeats, 2))
    yield (
        f"enformer-pytorch's full pass {full}; our convolutions {read}; our alt pass {alt}; "
        f"alt over full {ratio(alt, full, '.3f')} (target 0.25); both reductions {reduction}; "
        f"largest difference {np.abs(to_numpy(found - expected)).max():.1e}"
    )


def precision(options, encoder, args):
    if options.kind == "enformer":
        job = make_job(options, 2001, 1, 4, spacing=200_000)
        window = next(job.windows(encoder.shape.input_length))
    else:
        job = make_job(options, 2001, 16, 1, "variant")
        dna = RandomGenome(500 * 64 * args.anchors).dna
        pieces = {str(n).encode(): dna[n : n + 500] for n in range(0, len(dna), 500)}
    for name in ("float32", "tf32", "float16", "bfloat16"):
        encoder.precision = name
        if options.kind == "enformer":
            error = tracks.precision_error(encoder, window)
            seconds, _ = fastest(lambda: encoder.embed([window.sequence]), args.repeats)
        else:
            error = pooled.precision_error(encoder, list(job.windows()), job)
            seconds, _ = fastest(lambda: list(Batches(encoder).run(pieces)), args.repeats)
            seconds = Seconds(*(part * 1000 / len(pieces) for part in seconds))
        unit = "a pass" if options.kind == "enformer" else "1,000 pieces"
        yield f"{name}: error on alt minus ref {error:.2%}; {seconds} for {unit}"
    encoder.precision = "float32"


def main():
    benchmarks = {run.__name__: run for run in (loop, matmul, enformer, precision)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", nargs="+", choices=benchmarks)
    parser.add_argument("--encoders", nargs="+", default=["hyenadna", "gpn", "nt", "enformer"])
    parser.add_argument("--dnabert2", help="a folder with its config.json and tokenizer.json")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--anchors", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=1, help="the fastest is reported")
    args = parser.parse_args()
    logging.disable(logging.INFO)
    torch.set_num_threads(args.threads)
    card = torch.cuda.get_device_name() if args.device.startswith("cuda") else "CPU"
    print(f"torch {torch.__version__}, {card}, {args.threads} threads, untrained weights")
    for kind in args.encoders:
        checkpoint = args.dnabert2 if kind == "dnabert2" else None
        given = EncoderOptions(weights="random", device=args.device, checkpoint=checkpoint)
        options = resolve_encoder(kind, given)
        encoder = load_encoder(options)
        for name in args.benchmarks:
            if name == "precision" or (name == "enformer") == (kind == "enformer"):
                for line in benchmarks[name](options, encoder, args):
                    print(f"{kind} {name}: {line}", flush=True)


if __name__ == "__main__":
    main()
