"""The language models' route: a window's vector is the mean over its pieces' tokens.

A SNP changes one piece, so n variants in a window of P pieces take P + n forward passes.
"""

import copy
import logging
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from snpbench.encoders.cache import PieceCache, Pooled, cache_folder, key_of, short_keys
from snpbench.encoders.checkpoints import identity_of
from snpbench.encoders.dna import reverse_complement, substitute
from snpbench.encoders.job import DIFF_LENGTH, Encoded, Job, Window
from snpbench.encoders.pieces import Batches, piece_bounds, pool
from snpbench.encoders.runtime import Progress, load_for, note_precision, relative_error

log = logging.getLogger(__name__)

_PIECES_AT_ONCE = 2048  # of the usual length; fewer of longer ones
_VARIANTS_FOR_PRECISION = 16


class Strand(NamedTuple):
    """One strand of a window, as the keys of its pieces."""

    ref: list[bytes]
    alt: list[bytes]  # for each variant, the piece that it makes
    changed: list[int]  # and which of `ref` that replaces


def _cut(job: Job) -> Iterator[tuple[list[Strand], dict[bytes, str]]]:
    """Each window's strands, and the sequences behind their keys."""
    bounds = piece_bounds(job.span, job.options.piece_length)
    starts = [start for start, _ in bounds]
    for sequence, variants in job.windows():
        pieces = [sequence[start:end] for start, end in bounds]
        changed = [bisect_right(starts, offset) - 1 for offset, _ in variants]
        for index, (offset, alt) in zip(changed, variants, strict=True):
            pieces.append(substitute(pieces[index], offset - starts[index], alt))
        strands = []
        sequences: dict[bytes, str] = {}
        for flip in (False, True) if job.options.strands == "both" else (False,):
            texts = [reverse_complement(piece) for piece in pieces] if flip else pieces
            keys = [key_of(text) for text in texts]
            sequences.update(zip(keys, texts, strict=True))
            strands.append(Strand(keys[: len(bounds)], keys[len(bounds) :], changed))
        yield strands, sequences


def needs(job: Job) -> tuple[np.ndarray, np.ndarray]:
    """The distinct short keys of the reference's pieces, and of all pieces."""
    ref, alt = bytearray(), bytearray()
    for strands, _ in _cut(job):
        for strand in strands:
            ref += b"".join(strand.ref)
            alt += b"".join(strand.alt)
    return np.unique(short_keys(ref)), np.unique(short_keys(ref + alt))


def encode(job: Job) -> Encoded:
    checkpoint = identity_of(job.options)
    cache = PieceCache(cache_folder(job.cache_dir, job.options, checkpoint))
    ref, every = needs(job)
    missing = int((~cache.holds(every)).sum())
    log.info("%d distinct pieces, of which %d are not in the cache", len(every), missing)
    passes = {"ref": len(ref), "pair": len(every), "diff": len(every)}
    facts: dict[str, Any] = {"checkpoint": checkpoint, "passes": passes}
    return Encoded(_Embedding(job, cache, Progress(missing), facts).blocks(), facts)


class _Embedding:
    def __init__(self, job: Job, cache: PieceCache, progress: Progress, facts: dict[str, Any]):
        self.job, self.cache, self.progress, self.facts = job, cache, progress, facts

    @cached_property
    def batches(self) -> Batches:
        """The model is loaded only when a piece is missing."""
        encoder = load_for(self.job)
        if self.job.options.precision != "float32":
            near = Job(self.job.rows, self.job.genome, DIFF_LENGTH, self.job.options, "variant")
            windows = zip(near.windows(), range(_VARIANTS_FOR_PRECISION), strict=False)
            error = precision_error(encoder, [window for window, _ in windows], self.job)
            note_precision(self.job, error, self.facts)
        self.progress.start()
        return Batches(encoder, self.job.options.batch_size)

    def blocks(self) -> Iterator[dict[str, np.ndarray]]:
        with self.cache:
            for windows, sequences in self._chunks():
                found = self.cache.get(list(sequences))
                if missing := {key: text for key, text in sequences.items() if key not in found}:
                    for batch in self.batches.run(missing):
                        self.cache.put(batch)
                        self.progress.add(len(batch))
                        found |= batch
                for strands in windows:
                    ref, alt = np.mean([_means(strand, found) for strand in strands], axis=0)
                    whole = self.job.part == "window"
                    yield {"ref": ref, "alt": alt} if whole else {"diff": alt - ref}
        self.facts["passes_run"] = self.progress.done

    def _chunks(self) -> Iterator[tuple[list[list[Strand]], dict[bytes, str]]]:
        """Enough windows together to fill batches, and few enough to bound memory."""
        bounds = piece_bounds(self.job.span, self.job.options.piece_length)
        most = (
            _PIECES_AT_ONCE
            * DIFF_LENGTH
            // max(DIFF_LENGTH, *(end - start for start, end in bounds))
        )
        windows = []
        sequences: dict[bytes, str] = {}
        for strands, pieces in _cut(self.job):
            windows.append(strands)
            sequences |= pieces
            if max(len(sequences), len(windows)) >= most:
                yield windows, sequences
                windows, sequences = [], {}
        if windows:
            yield windows, sequences


def _means(strand: Strand, found: dict[bytes, Pooled]) -> np.ndarray:
    """(2, variants, width) float64: each variant's reference window, and its own."""
    pieces = [found[key] for key in strand.ref + strand.alt]
    tokens = np.array([[piece.tokens] for piece in pieces], dtype=np.float64)
    sums = np.array([piece.mean for piece in pieces]) * tokens
    count = len(strand.ref)
    total, total_tokens = sums[:count].sum(0), tokens[:count].sum()
    means = np.empty((2, len(strand.alt), len(total)))
    means[0] = total / total_tokens
    means[1] = total - sums[strand.changed] + sums[count:]
    means[1] /= total_tokens - tokens[strand.changed] + tokens[count:]
    return means


def precision_error(encoder: Any, windows: list[Window], job: Job) -> float:
    """How far the encoder's precision moves alt minus ref, on each variant's own piece."""
    bounds = piece_bounds(DIFF_LENGTH, job.options.piece_length)
    start, end = bounds[len(bounds) // 2]
    pairs = [
        [sequence[start:end], substitute(sequence, *variants[0])[start:end]]
        for sequence, variants in windows
    ]
    exact = copy.copy(encoder)
    exact.precision = "float32"

    def differences(model: Any) -> np.ndarray:
        pooled = (pool(model.embed(pair), end - start) for pair in pairs)
        return np.array([alt.mean - ref.mean for ref, alt in pooled])

    return relative_error(differences(encoder), differences(exact))
