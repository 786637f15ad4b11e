"""Cutting windows into pieces, and embedding pieces in batches."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from snpbench.encoders.cache import Pooled
from snpbench.encoders.runtime import is_out_of_memory
from snpbench.errors import UserError

log = logging.getLogger(__name__)

# A CPU gains nothing from batches that outgrow its caches; a GPU needs large ones.
_BASES_IN_A_BATCH = {"cpu": 8_192, "mps": 32_768, "cuda": 131_072}


def piece_bounds(length: int, piece_length: int | str = 500) -> list[tuple[int, int]]:
    """Half-open offsets of a window's pieces, left to right."""
    if isinstance(piece_length, str) or piece_length >= length:
        return [(0, length)]
    # Cut outwards from the centre, so windows of different lengths share their inner pieces.
    flank = (length - (piece_length | 1)) // 2
    left = range(flank, 0, -piece_length)
    return list(pairwise([0, *reversed(left), *(length - cut for cut in left), length]))


def to_numpy(values: Any) -> np.ndarray:
    """An array, or a torch tensor on any device, as float32."""
    if hasattr(values, "detach"):
        values = values.detach().float().cpu()
    return np.asarray(values, dtype=np.float32)


def pool(embedded: Any, bases: int) -> list[Pooled]:
    """Average each sequence's (tokens, width) values, summing in float64 where they are.

    A (width,) vector is a mean already, and weighs as much as the sequence has bases.
    """
    if embedded[0].ndim == 1:
        return [Pooled(mean, bases) for mean, _ in pool([mean[None] for mean in embedded], bases)]
    whole = hasattr(embedded, "ndim")
    if hasattr(embedded[0], "detach") and embedded[0].device.type != "mps":  # MPS has no float64
        import torch

        if whole:
            sums = embedded.sum(1, dtype=torch.float64)
        else:
            sums = torch.stack([values.sum(0, dtype=torch.float64) for values in embedded])
        totals = sums.detach().cpu().numpy()
    else:
        totals = np.stack([to_numpy(values).sum(0, dtype=np.float64) for values in embedded])
    counts = [embedded.shape[1]] * len(embedded) if whole else [len(v) for v in embedded]
    means = (totals / np.maximum(counts, 1)[:, None]).astype(np.float32)
    if not np.isfinite(means).all():
        raise UserError(
            "The encoder gave values that are not finite. If precision is set, use float32; "
            "otherwise check its weights, and how it treats N."
        )
    return [Pooled(mean, count) for mean, count in zip(means, counts, strict=True)]


class Batches:
    """Feeds an encoder sequences of equal length. Padding would change some models' output."""

    def __init__(self, encoder: Any, batch_size: int | None = None) -> None:
        self.encoder = encoder
        self.most = batch_size
        self._bases = _BASES_IN_A_BATCH[str(encoder.device).partition(":")[0]]

    def run(self, sequences: dict[bytes, str]) -> Iterator[dict[bytes, Pooled]]:
        """A batch at a time."""
        by_length = defaultdict(list)
        for key, sequence in sequences.items():
            by_length[len(sequence)].append(key)
        for length, waiting in by_length.items():
            while waiting:
                # Even batches, so that none is left nearly empty.
                count = -(-len(waiting) // (self.most or max(self._bases // length, 1)))
                keys = waiting[: -(-len(waiting) // count)]
                if pooled := self._attempt([sequences[key] for key in keys]):
                    del waiting[: len(keys)]
                    yield dict(zip(keys, pooled, strict=True))

    def _attempt(self, batch: list[str]) -> list[Pooled] | None:
        try:
            return pool(self.encoder.embed(batch), len(batch[0]))
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
        if len(batch) == 1:
            raise UserError(
                f"One piece of {len(batch[0]):,} bp does not fit in memory on "
                f"{self.encoder.device}. Lower piece_length, or give the job more memory."
            )
        self.most = len(batch) // 2
        log.warning("out of memory with %d pieces in a batch: trying %d", len(batch), self.most)
        return None
