"""Enformer's route: one full pass an anchor, and a spliced pass a variant."""

import copy
import logging
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from snpbench.config.encoders import EncoderOptions
from snpbench.encoders.cache import PieceCache, Pooled, cache_folder, key_of, short_keys
from snpbench.encoders.checkpoints import identity_of, read_config
from snpbench.encoders.dna import substitute
from snpbench.encoders.job import Encoded, Job, Window
from snpbench.encoders.runtime import (
    Progress,
    is_out_of_memory,
    load_for,
    note_precision,
    relative_error,
)
from snpbench.errors import UserError

log = logging.getLogger(__name__)

COMPONENTS = 10
PUBLISHED_INPUT = 196_608
PUBLISHED_SIZES: dict[str, Any] = {
    "dim": 1536,
    "depth": 11,
    "heads": 8,
    "attn_dim_key": 64,
    "num_downsamples": 7,
    "dim_divisible_by": 128,
    "target_length": 896,
    "output_heads": {"human": 5313, "mouse": 1643},
}


class Geometry(NamedTuple):
    """The sizes that are known without loading the network."""

    input_length: int
    bin_length: int
    bins: int  # of the output
    tracks: int

    @property
    def components(self) -> int:
        return min(COMPONENTS, self.bins, self.tracks)


def geometry_of(options: EncoderOptions, sizes: dict[str, Any]) -> Geometry:
    if "human" not in sizes["output_heads"]:
        raise UserError(f"The Enformer in {options.folder} has no head called human.")
    bin_length, bins = 2 ** sizes["num_downsamples"], sizes["target_length"]
    full_size = sizes["dim"] == PUBLISHED_SIZES["dim"]
    length = options.input_length or (PUBLISHED_INPUT if full_size else 2 * bins * bin_length)
    if length % (2 * bin_length) or length < bins * bin_length:
        raise UserError(
            f"Enformer cannot read {length:,} bp. Set input_length to a multiple of "
            f"{2 * bin_length} that is {bins * bin_length:,} or more, or leave it out."
        )
    return Geometry(length, bin_length, bins, sizes["output_heads"]["human"])


def _geometry(options: EncoderOptions) -> Geometry:
    unfetched = options.folder and options.hub_id and not (options.folder / "config.json").exists()
    sizes = PUBLISHED_SIZES if unfetched else read_config(options, PUBLISHED_SIZES)
    return geometry_of(options, sizes)


def _keyed(job: Job, span: int) -> Iterator[tuple[Window, bytes, list[bytes]]]:
    """Each anchor's input, its key and its variants' keys. One out of reach has the reference's."""
    for window in job.windows(span, most=len(job.rows)):
        ref = key_of(window.sequence)
        alts = [
            key_of(substitute(window.sequence, offset, alt)) if 0 <= offset < span else ref
            for offset, alt in window.variants
        ]
        yield window, ref, alts


def needs(job: Job) -> tuple[np.ndarray, np.ndarray]:
    """The distinct short keys of the reference inputs, and of all inputs."""
    refs, alts = bytearray(), bytearray()
    for _, ref, variants in _keyed(job, _geometry(job.options).input_length):
        refs += ref
        alts += b"".join(variants)
    return np.unique(short_keys(refs)), np.unique(short_keys(refs + alts))


def encode(job: Job) -> Encoded:
    checkpoint, geometry = identity_of(job.options), _geometry(job.options)
    cache = PieceCache(cache_folder(job.cache_dir, job.options, checkpoint))
    strands = 2 if job.options.strands == "both" else 1
    ref, every = needs(job)
    missing = strands * int((~cache.holds(every)).sum())
    reach = geometry.input_length // 2
    unseen = int((~(job.rows["pos"] - job.rows["anchor_pos"]).between(-reach, reach - 1)).sum())
    log.info("%d passes, of which %d are not in the cache", strands * len(every), missing)
    if unseen:
        log.warning("%d variants lie beyond the %d bp that Enformer reads each way", unseen, reach)
    passes = {"ref": strands * len(ref), "pair": strands * len(every), "diff": strands * len(every)}
    facts: dict[str, Any] = {
        "checkpoint": checkpoint,
        "span": geometry.input_length,
        "unseen_variants": unseen,
        "passes": passes,
    }
    return Encoded(_Embedding(job, geometry, cache, Progress(missing), facts).blocks(), facts)


class _Embedding:
    """A cached record is one input's two reductions: its components, then its centre."""

    def __init__(
        self, job: Job, shape: Geometry, cache: PieceCache, progress: Progress, facts: dict
    ) -> None:
        self.job, self.shape, self.cache = job, shape, cache
        self.progress, self.facts = progress, facts
        self._latest: tuple[str, Any] = ("", None)

    @cached_property
    def model(self) -> Any:
        model = load_for(self.job)
        if self.job.options.precision != "float32":
            windows = self.job.windows(self.shape.input_length)
            if window := next(filter(_in_reach, windows), None):
                note_precision(self.job, precision_error(model, window), self.facts)
        self.progress.start()
        return model

    def blocks(self) -> Iterator[dict[str, np.ndarray]]:
        split = self.shape.bins * self.shape.components
        with self.cache:
            for window, ref_key, alt_keys in _keyed(self.job, self.shape.input_length):
                ref = self._reduced(ref_key, window.sequence, None)
                for key, variant in zip(alt_keys, window.variants, strict=True):
                    alt = ref if key == ref_key else self._reduced(key, window.sequence, variant)
                    diff = alt[:, split:] - ref[:, split:]
                    yield {"ref": ref[:, :split], "alt": alt[:, :split], "diff": diff}
        self.facts["passes_run"] = self.progress.done

    def _reduced(self, key: bytes, sequence: str, variant: tuple[int, str] | None) -> np.ndarray:
        found = self.cache.get([key])
        if not found:
            try:
                if self._latest[0] != sequence:
                    self._latest = sequence, self.model.read(sequence)
                reduced = self.model.reduce(self.model.predict(self._latest[1], variant))
            except (MemoryError, RuntimeError) as error:
                if not is_out_of_memory(error):
                    raise
                raise UserError(
                    "One Enformer pass does not fit in memory. Give the job more, or set device."
                ) from error
            found = {key: Pooled(reduced, 1)}
            self.cache.put(found)
            self.progress.add(2 if self.job.options.strands == "both" else 1)
        return found[key].mean[None]


def _in_reach(window: Window) -> list[tuple[int, str]]:
    return [variant for variant in window.variants if 0 <= variant[0] < len(window.sequence)]


def precision_error(model: Any, window: Window) -> float:
    """How far the model's precision moves `diff`, for a window's first variants in reach."""
    seen = _in_reach(window)[:4]
    exact = copy.copy(model)
    exact.precision = "float32"

    def differences(network: Any) -> np.ndarray:
        reference = network.read(window.sequence)
        centres = [network.centre(network.predict(reference, one)) for one in (None, *seen)]
        return np.array(centres[1:]) - centres[0]

    return relative_error(differences(model), differences(exact))
