"""k nearest neighbours: one distance matrix and one sort serve every k."""

from typing import Any

import numpy as np

from snpbench.encoders.matrix import Matrix
from snpbench.errors import Unscorable
from snpbench.models.base import Inputs
from snpbench.models.distances import row_blocks, squared_distances, submatrix
from snpbench.models.tuning import Parameters, TunedModel


def nearest(distances: np.ndarray, k: int) -> np.ndarray:
    """Columns of each line's k least distances, nearest first; of two alike, the earlier.

    Overwrites `distances`.
    """
    # Non-negative floats order as their bits do. With the column in the lowest bits, a plain
    # sort is stable, and several times faster than a stable argsort.
    low_bits = (1 << distances.shape[1].bit_length()) - 1
    keys = distances.view(np.int64)
    keys &= ~low_bits
    keys |= np.arange(distances.shape[1])
    keys.sort(axis=1)
    return keys[:, :k] & low_bits


class NearestNeighbours(TunedModel):
    def usable_grid(self) -> dict[str, list[Any]]:
        room = min(len(fold.fitted) for fold in self.folds)
        wanted = self.options["grid"]["k"]
        if min(wanted) > room:
            raise Unscorable(
                f"too few rows to tune: an inner fold has {room} training rows, and the least k "
                f"is {min(wanted)}."
            )
        return {"k": [k for k in wanted if k <= room]}

    def prepare(self, features: Matrix) -> None:
        self.features = features
        if len(self.grid["k"]) > 1:
            self.distances = squared_distances(features, features)

    def held_out(self, fold: int, candidates: list[Parameters]) -> list[np.ndarray]:
        fitted, held_out = self.folds[fold]
        counts = [candidate["k"] for candidate in candidates]
        neighbours = nearest(submatrix(self.distances, held_out, fitted), max(counts))
        sums = self.targets[fitted][neighbours].cumsum(axis=1)
        return [sums[:, k - 1] / k for k in counts]

    def refit(self, parameters: Parameters) -> None:
        self.k = parameters["k"]
        self.distances = np.empty(0)

    def predict(self, inputs: Inputs) -> np.ndarray:
        neighbours = [
            nearest(squared_distances(block, self.features), self.k)
            for block in row_blocks(inputs.features)
        ]
        return self.targets[np.vstack(neighbours)].mean(axis=1)
