"""Simulated features with a planted signal, for the models' tests and benchmarks."""

import numpy as np

from snpbench.encoders.matrix import N_CODE, DenseMatrix, OneHotMatrix


def planted_dense(rows, width, seed=0, noise=0.5):
    """Correlated columns, as embeddings have, and a slope that follows one hidden factor."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(rows, 8)).astype(np.float32)
    values = rng.standard_normal((rows, width), dtype=np.float32)
    values += factors @ rng.normal(size=(8, width)).astype(np.float32) + 3
    return DenseMatrix(values), 0.5 * (factors[:, 0] + noise * rng.normal(size=rows))


def planted_bases(rows, length, seed=0, noise=0.5, anchors=None, pair=True, n_share=0.0):
    """Random windows, and a slope that follows the G and C among their five central bases."""
    rng = np.random.default_rng(seed)
    windows = rng.integers(4, size=(anchors or rows, length), dtype=np.uint8)
    if n_share:
        windows[rng.random(windows.shape) < n_share] = N_CODE
    window_of = np.arange(rows) % len(windows)
    offsets = rng.integers(length, size=rows)
    alts = ((windows[window_of, offsets] + rng.integers(1, 4, size=rows)) % 4).astype(np.uint8)
    centre = windows[window_of, length // 2 - 2 : length // 2 + 3]
    signal = (np.isin(centre, (2, 3)).sum(axis=1) - 2.5) / 1.12
    features = OneHotMatrix(windows, window_of, offsets, alts, pair)
    return features, 0.5 * (signal + noise * rng.normal(size=rows))


def targets_of(task, slopes):
    return (slopes > 0).astype(float) if task == "sign" else slopes
