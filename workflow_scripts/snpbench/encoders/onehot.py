"""One-hot bases, in the channels A, T, C and G. N is four zeros."""

from collections.abc import Iterator

import numpy as np

from snpbench.config.encoders import EncoderOptions
from snpbench.encoders.dna import to_codes
from snpbench.encoders.job import Encoded, Job
from snpbench.encoders.matrix import BASES, N_CODE

_CHANNELS = np.eye(N_CODE + 1, len(BASES), dtype=np.float32)


class OneHot:
    def __init__(self, options: EncoderOptions) -> None:
        pass

    def embed(self, sequences: list[str]) -> list[np.ndarray]:
        return [_CHANNELS[to_codes(sequence)] for sequence in sequences]


def encode(job: Job) -> Encoded:
    if job.part == "variant":
        return Encoded(_differences(job), compress=True)
    rows = job.rows
    first_of_anchor = ~rows.duplicated(["chrom", "anchor_pos"]).to_numpy()
    bases = {
        "window_of": np.cumsum(first_of_anchor) - 1,
        "offsets": (rows["pos"] - rows["anchor_pos"]).to_numpy(np.int64) + job.span // 2,
        "alts": to_codes("".join(rows["alt"])),
    }
    windows = ({"ref": to_codes(window.sequence)[None]} for window in job.windows(most=len(rows)))
    return Encoded(windows, bases=bases)


def _differences(job: Job) -> Iterator[dict[str, np.ndarray]]:
    for sequence, variants in job.windows():
        block = np.zeros((len(variants), len(sequence), len(BASES)), dtype=np.float32)
        for row, (offset, alt) in zip(block, variants, strict=True):
            before, after = _CHANNELS[to_codes(sequence[offset] + alt)]
            row[offset] = after - before
        yield {"diff": block.reshape(len(variants), -1)}
