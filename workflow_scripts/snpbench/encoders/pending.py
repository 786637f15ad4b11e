"""How much embedding is left, found without loading a model."""

from importlib import import_module
from pathlib import Path

import numpy as np

from snpbench.config.encoders import EncoderOptions
from snpbench.data.genome import Genome
from snpbench.data.rows import load_rows
from snpbench.encoders.cache import PieceCache, cache_folder
from snpbench.encoders.checkpoints import identity_of, is_present
from snpbench.encoders.job import Job


def passes_to_do(
    options: EncoderOptions, datasets: list[tuple[Path, Path, int, str]], cache_dir: Path
) -> int:
    """Forward passes that these (data, genome, length, part) still take, shared pieces once."""
    if options.group == "data" or not datasets:
        return 0
    route = import_module(f"snpbench.encoders.{options.spec.route}")
    jobs = (
        Job(load_rows(data, length), Genome(genome), length, options, part)
        for data, genome, length, part in datasets
    )
    keys = np.unique(np.concatenate([route.needs(job)[1] for job in jobs]))
    if is_present(options):
        cache = PieceCache(cache_folder(Path(cache_dir), options, identity_of(options)))
        keys = keys[~cache.holds(keys)]
    return len(keys) * (2 if options.spec.route == "tracks" and options.strands == "both" else 1)
