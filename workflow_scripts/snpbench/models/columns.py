"""The columns that a boosted tree can use, without expanding the others."""

import numpy as np

from snpbench.encoders.matrix import BASES, DenseMatrix, Matrix

_SLAB = 2**24  # one-hot cells expanded at once


def informative_columns(features: Matrix) -> np.ndarray:
    """Columns that vary, less one-hot columns that repeat an earlier one. Never none.

    A booster breaks a tie in favour of the earlier column, so it would never split on the rest.
    Nearly all of the alt half of a one-hot pair repeats the ref half.
    """
    if isinstance(features, DenseMatrix):
        kept = np.flatnonzero(np.ptp(features.values, axis=0) > 0)
    else:
        codes = features.codes()
        channels = np.arange(len(BASES), dtype=np.uint8)
        first: dict[bytes, int] = {}
        step = max(1, _SLAB // (len(codes) * len(BASES)))
        for start in range(0, codes.shape[1], step):
            cells = np.ascontiguousarray(codes[:, start : start + step].T)[:, None]
            packed = np.packbits(cells == channels[:, None], axis=2)
            for column, bits in enumerate(packed.reshape(-1, packed.shape[2]), start * len(BASES)):
                first.setdefault(bits.tobytes(), column)
        for constant in (False, True):
            first.pop(np.packbits(np.full(len(codes), constant)).tobytes(), None)
        kept = np.array(list(first.values()), dtype=np.int64)
    return kept if len(kept) else np.zeros(1, dtype=np.int64)


def take_columns(features: Matrix, columns: np.ndarray) -> np.ndarray:
    """(rows, columns): float32, or for one-hot features uint8."""
    if isinstance(features, DenseMatrix):
        every = len(columns) == features.shape[1]
        return features.values if every else features.values.take(columns, axis=1)
    positions, channels = np.divmod(columns, len(BASES))
    return (features.codes().take(positions, axis=1) == channels.astype(np.uint8)).view(np.uint8)


def prediction_blocks(features: Matrix) -> list[Matrix]:
    """Consecutive rows, few enough to expand at once."""
    rows, width = features.shape
    step = max(1, 4 * _SLAB // width)
    return [features.take(np.arange(at, min(at + step, rows))) for at in range(0, rows, step)]
