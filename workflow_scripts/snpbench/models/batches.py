"""Standardised mini-batches, expanded from compact features on the device that trains."""

import numpy as np
import torch

from snpbench.encoders.matrix import BASES, N_CODE, DenseMatrix, Matrix

_SLAB = 2**22  # numbers summed at once


def column_statistics(features: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation; 1 in place of a constant column's zero."""
    rows, width = features.shape
    step = max(1, _SLAB // width)
    blocks = [np.arange(start, min(start + step, rows)) for start in range(0, rows, step)]
    if isinstance(features, DenseMatrix):
        mean = features.values.mean(axis=0, dtype=np.float64)
        variance = (
            sum(((features.values[block] - mean) ** 2).sum(axis=0) for block in blocks) / rows
        )
        variance = np.where(np.ptp(features.values, axis=0) > 0, variance, 0)
    else:
        counts = np.zeros((len(BASES), width // len(BASES)), dtype=np.int32)
        for block in blocks:
            codes = features.take(block).codes()
            for code in range(len(BASES)):
                counts[code] += (codes == code).sum(axis=0, dtype=np.int32)
        mean = counts.T.ravel() / rows
        variance = mean * (1 - mean)
    return mean, np.where(variance > 0, np.sqrt(variance), 1.0)


class Standardiser:
    """Scales any rows by the statistics of the training rows."""

    def __init__(self, training: Matrix, device: torch.device) -> None:
        self.device = device
        self.mean, self.scale = (
            torch.tensor(statistic, dtype=torch.float32, device=device)
            for statistic in column_statistics(training)
        )
        self.channels = torch.arange(N_CODE, dtype=torch.uint8, device=device)

    def __call__(self, features: Matrix, rows: np.ndarray) -> torch.Tensor:
        """(rows, width) float32."""
        taken = features.take(rows)
        if isinstance(taken, DenseMatrix):
            batch = torch.from_numpy(taken.values).to(self.device, torch.float32)
        else:
            codes = torch.from_numpy(taken.codes()).to(self.device)
            batch = (codes[:, :, None] == self.channels).flatten(1).float()
        return batch.sub_(self.mean).div_(self.scale)
