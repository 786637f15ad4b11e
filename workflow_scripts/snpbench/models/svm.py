"""RBF support vector machines: one distance matrix serves every candidate and fold."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.svm import _libsvm

from snpbench.encoders.matrix import Matrix
from snpbench.models.base import Inputs
from snpbench.models.calibration import Calibration
from snpbench.models.distances import row_blocks, squared_distances
from snpbench.models.tuning import Parameters, TunedModel

_C_SVC, _EPSILON_SVR = 0, 3  # libsvm's numbers for the two problems
_LEAST_EXPONENT = -80.0  # below this the kernel adds nothing, and subnormal numbers are slow


class Solution(NamedTuple):
    """Decision values are `kernel @ weights + intercept`."""

    weights: np.ndarray
    intercept: float

    def decide(self, kernel: np.ndarray) -> np.ndarray:
        return kernel @ self.weights + self.intercept


def solve(kernel: np.ndarray, targets: np.ndarray, classifies: bool, given: Parameters) -> Solution:
    """What SVC or SVR computes. On a few hundred rows their checks take longer than this."""
    _libsvm.set_verbosity_wrap(0)
    support, _, _, coefficients, intercept, *_ = _libsvm.fit(
        kernel,
        targets,
        svm_type=_C_SVC if classifies else _EPSILON_SVR,
        kernel="precomputed",
        C=given["C"],
        epsilon=given.get("epsilon", 0.1),
        cache_size=max(200.0, kernel.size * 4 / 2**20 + 10),  # every column, as float32
    )
    sign = -1.0 if classifies else 1.0  # libsvm's positive side is class 0
    weights = np.zeros(len(targets))
    weights[support] = sign * coefficients[0]
    return Solution(weights, sign * intercept[0])


def rbf(distances: np.ndarray, gamma: float, out: np.ndarray) -> np.ndarray:
    np.multiply(distances, -gamma, out=out)
    np.maximum(out, _LEAST_EXPONENT, out=out)
    return np.exp(out, out=out)


class SVM(TunedModel):
    """`gamma` is in units of one over the mean squared distance between training rows."""

    def untuned(self) -> Parameters:
        return {"C": 1.0}

    def usable_grid(self) -> dict[str, list[Any]]:
        grid = super().usable_grid()
        if self.classifies:
            grid.pop("epsilon", None)
        return grid

    def prepare(self, features: Matrix) -> None:
        self.features = features
        self.distances = squared_distances(features, features)
        rows = len(self.distances)
        self.unit = self.distances.sum() / (rows * (rows - 1)) or 1.0
        self.kernel, self.kernel_gamma = np.empty_like(self.distances), 0.0
        self.known: dict[tuple[Any, ...], np.ndarray] = {}

    def _kernel(self, gamma: float) -> np.ndarray:
        if gamma != self.kernel_gamma:
            rbf(self.distances, gamma / self.unit, self.kernel)
            self.kernel_gamma = gamma
        return self.kernel

    def held_out(self, fold: int, candidates: list[Parameters]) -> list[np.ndarray]:
        keys = [tuple(sorted(candidate.items())) for candidate in candidates]
        # All folds at once, so that each gamma's kernel is computed once.
        for gamma in dict.fromkeys(candidate["gamma"] for candidate in candidates):
            waiting = [
                key for key in keys if dict(key)["gamma"] == gamma and (fold, key) not in self.known
            ]
            if waiting:
                self._solve_folds(self._kernel(gamma), waiting)
        return [self.known[fold, key] for key in keys]

    def _solve_folds(self, kernel: np.ndarray, keys: list[tuple[tuple[str, Any], ...]]) -> None:
        for number, (fitted, held_out) in enumerate(self.folds):
            within = kernel[fitted].take(fitted, axis=1)
            across = kernel[held_out].take(fitted, axis=1)
            for key in keys:
                solution = solve(within, self.targets[fitted], self.classifies, dict(key))
                self.known[number, key] = solution.decide(across)

    def refit(self, parameters: Parameters) -> None:
        self.gamma = parameters["gamma"] / self.unit
        kernel = self._kernel(parameters["gamma"])
        self.solution = solve(kernel, self.targets, self.classifies, parameters)
        if self.classifies:
            self.calibration = Calibration(self.solution.decide(kernel), self.targets)
        self.distances = self.kernel = np.empty(0)

    def decisions(self, features: Matrix) -> np.ndarray:
        blocks = (squared_distances(block, self.features) for block in row_blocks(features))
        return np.concatenate([self.solution.decide(rbf(d, self.gamma, d)) for d in blocks])

    def predict(self, inputs: Inputs) -> np.ndarray:
        decisions = self.decisions(inputs.features)
        return self.calibration(decisions) if self.classifies else decisions
