"""RBF support vector machines: one distance matrix serves every candidate and fold."""

from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from sklearn.svm import _libsvm

from snpbench.encoders.matrix import Matrix
from snpbench.models.base import Inputs
from snpbench.models.calibration import Calibration
from snpbench.models.distances import row_blocks, squared_distances, submatrix
from snpbench.models.tuning import Parameters, TunedModel, without

_C_SVC, _EPSILON_SVR = 0, 3  # libsvm's numbers for the two problems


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
        waiting = [each for each in candidates if (fold, without(each)) not in self.known]
        # All folds at once, so that each gamma's kernel is computed once.
        for gamma, alike in groupby(waiting, key=itemgetter("gamma")):
            self._solve_folds(self._kernel(gamma), sorted(alike, key=itemgetter("C")))
        return [self.known[fold, without(each)] for each in candidates]

    def _solve_folds(self, kernel: np.ndarray, candidates: list[Parameters]) -> None:
        for number, (fitted, held_out) in enumerate(self.folds):
            within, across = (submatrix(kernel, rows, fitted) for rows in (fitted, held_out))
            unbounded: dict[tuple[Any, ...], np.ndarray] = {}
            for each in candidates:
                decisions = unbounded.get(without(each, "C"))
                if decisions is None:
                    solution = solve(within, self.targets[fitted], self.classifies, each)
                    decisions = solution.decide(across)
                    # C caps the weights. Once none comes near it, a larger C changes nothing.
                    if np.abs(solution.weights).max() < each["C"] / 2:
                        unbounded[without(each, "C")] = decisions
                self.known[number, without(each)] = decisions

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
