"""The embedding step: one shard of one dataset, by the route that its encoder takes."""

import hashlib
import logging
import sys
import time
from collections.abc import Iterator
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from snpbench.config.encoders import EncoderOptions
from snpbench.data.genome import Genome
from snpbench.data.rows import load_rows
from snpbench.encoders.job import Encoded, Job
from snpbench.encoders.store import save_shard

log = logging.getLogger(__name__)

_LIBRARIES = ("numpy", "torch", "tokenizers", "transformers", "enformer_pytorch")


def shard_of(anchor_ids: pd.Series, shards: int) -> np.ndarray:
    """Each row's shard: a hash of its anchor that is the same on every machine."""
    digests = (hashlib.blake2b(str(name).encode(), digest_size=8).digest() for name in anchor_ids)
    return np.array([int.from_bytes(digest) % shards for digest in digests], dtype=int)


def write_shard(
    data: Path,
    genome: Path,
    length: int,
    options: EncoderOptions,
    part: str,
    shard: int,
    shards: int,
    cache_dir: Path,
    threads: int,
    out: Path,
) -> None:
    """Encode the rows whose anchors fall in shard `shard`, counted from 0, of `shards`."""
    if not 0 <= shard < shards:
        raise ValueError(f"shards count from 0, so there is no shard {shard} of {shards}")
    rows = load_rows(data, length)
    rows = rows[shard_of(rows["anchor_id"], shards) == shard]
    log.info("%s: %d rows at %d bp, part %s", options.kind, len(rows), length, part)
    run_job(Job(rows, Genome(genome), length, options, part, cache_dir, threads), out)


def run_job(job: Job, out: Path) -> None:
    started = time.perf_counter()
    encoded: Encoded = import_module(f"snpbench.encoders.{job.options.spec.route}").encode(job)
    blocks, facts = encoded.blocks, encoded.facts
    usual: dict[str, Any] = {
        "kind": job.options.kind,
        "span": job.span,
        "centred_on": "variant" if job.part == "variant" else "anchor",
        "untrained": job.options.untrained,
        "checkpoint": None,
        "passes": {},
        "passes_run": 0,
        "unseen_variants": 0,
    }
    facts.update(usual | facts)

    def timed() -> Iterator[dict[str, np.ndarray]]:
        yield from blocks
        facts.update(seconds=time.perf_counter() - started, versions=_versions())

    encoded.blocks = timed()
    save_shard(out, job.rows, encoded)
    log.info("done in %.1f s, with %d forward passes", facts["seconds"], facts["passes_run"])


def _versions() -> dict[str, str]:
    """Of the libraries that this job used."""
    return {
        name: str(getattr(sys.modules[name], "__version__", None) or metadata.version(name))
        for name in _LIBRARIES
        if name in sys.modules
    }
