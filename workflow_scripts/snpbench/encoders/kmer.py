"""Counts of k-mers, a k-mer and its reverse complement counted as one."""

from collections.abc import Iterator

import numpy as np

from snpbench.config.encoders import EncoderOptions
from snpbench.encoders.dna import substitute, to_codes
from snpbench.encoders.job import Encoded, Job
from snpbench.encoders.matrix import BASES, N_CODE

_ALPHABETICAL = np.array(["ACGT".index(base) for base in BASES] + [0])


class Kmers:
    """Columns follow the alphabet, by each pair's first k-mer. One with an N is not counted."""

    def __init__(self, options: EncoderOptions) -> None:
        self.k = options.k
        self._places = 4 ** np.arange(self.k)  # of a word's bases, last to first
        words = np.arange(4**self.k)
        reverse = (3 - words[:, None] // self._places % 4) @ self._places[::-1]
        canonical, self._column = np.unique(np.minimum(words, reverse), return_inverse=True)
        self.width = len(canonical)

    def count(self, sequence: str) -> np.ndarray:
        if len(sequence) < self.k:
            return np.zeros(self.width, dtype=np.float32)
        codes = to_codes(sequence)
        words = np.convolve(_ALPHABETICAL[codes], self._places, "valid")
        has_n = np.convolve(codes == N_CODE, np.ones(self.k, dtype=bool), "valid")
        return np.bincount(self._column[words[~has_n]], minlength=self.width).astype(np.float32)

    def change(self, sequence: str, offset: int, alt: str) -> np.ndarray:
        """Alt minus ref, from only the k-mers that cover the variant."""
        start = max(offset - self.k + 1, 0)
        near = sequence[start : offset + self.k]
        return self.count(substitute(near, offset - start, alt)) - self.count(near)

    def embed(self, sequences: list[str]) -> list[np.ndarray]:
        return [self.count(sequence)[None] for sequence in sequences]


def encode(job: Job) -> Encoded:
    return Encoded(_blocks(job), compress=True)


def _blocks(job: Job) -> Iterator[dict[str, np.ndarray]]:
    kmers = Kmers(job.options)
    for sequence, variants in job.windows():
        changes = np.stack([kmers.change(sequence, offset, alt) for offset, alt in variants])
        if job.part == "variant":
            yield {"diff": changes}
        else:
            ref = np.broadcast_to(kmers.count(sequence), changes.shape)
            yield {"ref": ref, "alt": ref + changes}
