"""Squared Euclidean distances, computed a slab of columns at a time."""

import numpy as np

from snpbench.encoders.matrix import BASES, N_CODE, DenseMatrix, Matrix, OneHotMatrix

_SLAB = 2**23  # numbers expanded at once
_LEAST_COLUMNS = 1024  # narrower products spend their time adding up results


def squared_distances(left: Matrix, right: Matrix) -> np.ndarray:
    """(left rows, right rows) float64. Half the work when both are the same object."""
    if isinstance(left, OneHotMatrix) and isinstance(right, OneHotMatrix):
        return _between_bases(left, right)
    assert isinstance(left, DenseMatrix) and isinstance(right, DenseMatrix)
    return _between_vectors(left.values, right.values)


def _slabs(rows: int, width: int) -> list[slice]:
    step = max(_SLAB // max(rows, 1), _LEAST_COLUMNS)
    return [slice(start, start + step) for start in range(0, width, step)]


def _between_vectors(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    # float64, because the windows of two SNPs at one anchor differ only in the last digits.
    total: np.ndarray | None = None
    left_norms, right_norms = np.zeros(len(left)), np.zeros(len(right))
    for slab in _slabs(max(len(left), len(right)), left.shape[1]):
        a = left[:, slab].astype(np.float64)
        b = a if right is left else right[:, slab].astype(np.float64)
        total = a @ b.T if total is None else np.add(total, a @ b.T, out=total)
        left_norms += np.einsum("ij,ij->i", a, a)
        right_norms += np.einsum("ij,ij->i", b, b)
    assert total is not None
    total *= -2
    total += left_norms[:, None]
    total += right_norms
    if right is left:
        np.fill_diagonal(total, 0)
    return np.maximum(total, 0, out=total)


def _between_bases(left: OneHotMatrix, right: OneHotMatrix) -> np.ndarray:
    """Compares each pair of reference windows once; an ALT base then corrects one position."""
    left_used, left_index = np.unique(left.window_of, return_inverse=True)
    right_used, right_index = np.unique(right.window_of, return_inverse=True)
    a = left.windows[left_used]
    b = a if right is left else right.windows[right_used]
    between_windows = -2 * _matches(a, b)
    between_windows += (a != N_CODE).sum(axis=1, dtype=np.float32)[:, None]
    between_windows += (b != N_CODE).sum(axis=1, dtype=np.float32)
    total = between_windows[left_index][:, right_index].astype(np.float64, order="C")
    if not left.pair:
        return total

    total *= 2
    left_ref, right_ref = a[left_index, left.offsets], b[right_index, right.offsets]
    # At the left row's variant, the right row has its window's base or its own ALT.
    facing_left = b[:, left.offsets][right_index].T
    same_site = left.offsets[:, None] == right.offsets
    facing_alt = np.where(same_site, right.alts.astype(np.uint8), facing_left)
    total += _apart(left.alts[:, None], facing_alt) - _apart(left_ref[:, None], facing_left)
    facing_right = a[:, right.offsets][left_index]
    total += (_apart(right.alts, facing_right) - _apart(right_ref, facing_right)) * ~same_site
    return total


def _apart(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Squared distance between two bases: 2, or 1 from an N, or 0."""
    ones = (one != N_CODE).astype(np.int8) + (other != N_CODE)
    return ones * (one != other)


def _matches(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Positions at which each window of `a` has the same base, not N, as each of `b`."""
    total = np.zeros((len(a), len(b)), dtype=np.float32)  # counts are exact up to 16 million
    for slab in _slabs(max(len(a), len(b)), a.shape[1]):
        for code in range(len(BASES)):
            left = (a[:, slab] == code).astype(np.float32)
            right = left if b is a else (b[:, slab] == code).astype(np.float32)
            total += left @ right.T
    return total


def row_blocks(features: Matrix, size: int = 2048) -> list[Matrix]:
    """Consecutive rows, few enough that their distances to the training rows stay small."""
    rows = np.arange(features.shape[0])
    return [features.take(rows[start : start + size]) for start in range(0, len(rows), size)]


def submatrix(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`matrix[np.ix_(rows, columns)]`, but faster: a few rows at a time stay in the CPU's cache."""
    taken = np.empty((len(rows), len(columns)), dtype=matrix.dtype)
    step = max(1, 2**15 // matrix.shape[1])
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        matrix[rows[part]].take(columns, axis=1, out=taken[part], mode="clip")
    return taken
