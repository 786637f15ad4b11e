"""Intervals and max-T tests from a studentised wild bootstrap over blocks.

A resample gives each block's contribution a random sign, under the hypothesis being tested, and
is studentised by its own jackknife. Unlike percentiles of redrawn blocks, this keeps its error
rate when blocks are few and unequal. benchmarks/calibration.py measures it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from snpbench.config.analyses import Statistics
from snpbench.evaluation.jackknife import Estimate

ALPHA = 0.05
MIN_BLOCKS = 20
MIN_BLOCKS_FOR_INTERVAL = 8

_LOWEST = {"auroc": 0.0, "pcc": -1.0}
_EDGE = 0.9999


def stabilised(estimate: Estimate, metric: str) -> Estimate:
    """A score on Fisher's z scale (half the logit, for AUROC), where its error is symmetric."""
    stretch = 2 / (1 - _LOWEST[metric])
    unit = np.clip(1 - stretch * (1 - estimate.value), -_EDGE, _EDGE)
    moved = np.clip(1 - stretch * (1 - estimate.value + estimate.influence), -_EDGE, _EDGE)
    # Leaving out a good score's only error would move it infinitely far: stay near the tangent.
    limit = 1.25 * np.abs(unit - moved) / (1 - unit**2)
    influence = np.clip(np.arctanh(unit) - np.arctanh(moved), -limit, limit)
    return Estimate(float(np.arctanh(unit)), influence, estimate.share)


@lru_cache(maxsize=2)
def _signs(resamples: int, blocks: int) -> np.ndarray:
    draws = np.random.default_rng(0).integers(0, 2, (resamples, blocks), dtype=np.int8)
    return 2.0 * draws - 1


class _Resamples:
    """The same resamples of several estimates. Arrays are (blocks or resamples, estimates)."""

    def __init__(self, estimates: Sequence[Estimate], resamples: int) -> None:
        share = np.column_stack([estimate.share for estimate in estimates])
        used = share.any(axis=1)
        influence = np.column_stack([estimate.influence[used] for estimate in estimates])
        share = share[used].clip(max=0.95)
        self.value = np.array([estimate.value for estimate in estimates])
        self.error = np.sqrt((influence**2).sum(axis=0))
        # If the truth lies `gap` below the value, a block contributes residual + gap * share.
        self._parts = np.stack([(1 - share) * influence, share])
        weight = 1 / (1 - share) ** 2
        signs = _signs(resamples, len(share))
        self._sums = signs @ self._parts
        self._weighted_sums = signs @ (weight * share * self._parts)
        self._weight = weight
        self._concentration = (weight * share**2).sum(axis=0)

    def t_values(self, gap: np.ndarray) -> np.ndarray:
        """Each resample's total over its jackknife error, which is expanded into sums."""
        total = self._sums[0] + gap * self._sums[1]
        weighted = self._weighted_sums[0] + gap * self._weighted_sums[1]
        squares = (self._weight * (self._parts[0] + gap * self._parts[1]) ** 2).sum(axis=0)
        variance = squares - 2 * total * weighted + total**2 * self._concentration
        return total / np.sqrt(np.maximum(variance, 1e-24))

    def reach(self, direction: int) -> np.ndarray:
        """How far below (1) or above (-1) each value the test starts to reject."""
        gap = 2 * self.error
        for _ in range(3):
            t_values = np.abs(self.t_values(direction * gap))
            gap = self.error * np.quantile(t_values, 1 - ALPHA, axis=0)
        return gap


@dataclass(frozen=True)
class Bootstrap:
    resamples: int
    variance_factor: float = 1.0

    @classmethod
    def for_splits(cls, options: Statistics, *splits: str) -> "Bootstrap":
        # In cross-validation two rows that look alike each help to predict the other. Their
        # chance agreement is counted twice, which up to doubles the variance of a score.
        factor = options.cv_variance_factor if "chromosome_cv" in splits else 1.0
        return cls(options.resamples, factor)

    def intervals(self, estimates: Sequence[Estimate]) -> np.ndarray:
        """(estimates, 2) bounds of 95% intervals; NaN where there are too few blocks."""
        if not estimates:
            return np.empty((0, 2))
        drawn = _Resamples(estimates, self.resamples)
        reach = np.column_stack([-drawn.reach(1), drawn.reach(-1)])
        bounds = drawn.value[:, None] + reach * np.sqrt(self.variance_factor)
        bounds[[estimate.blocks < MIN_BLOCKS_FOR_INTERVAL for estimate in estimates]] = np.nan
        return bounds

    def score_intervals(self, scores: Sequence[Estimate], metric: str) -> np.ndarray:
        """Intervals that stay within the metric's range."""
        unit = np.tanh(self.intervals([stabilised(score, metric) for score in scores]))
        bounds = _LOWEST[metric] + (unit + 1) / 2 * (1 - _LOWEST[metric])
        values = [score.value for score in scores]
        for bound, score in zip(bounds, scores, strict=True):
            if metric == "auroc" and score.value == 1:
                # No block shows an error, so none shows a spread. Use the rule of three.
                bound[0] = np.minimum(bound[0], 1 - 3 / score.blocks)
        return np.column_stack([np.minimum(bounds[:, 0], values), np.maximum(bounds[:, 1], values)])

    def adjusted_p(self, differences: Sequence[Estimate], two_sided: bool) -> np.ndarray:
        """Max-T p-values of "this difference exceeds 0", or "is not 0", over the whole family."""
        if not differences:
            return np.empty(0)
        drawn = _Resamples(differences, self.resamples)
        observed = drawn.value / np.maximum(drawn.error, 1e-12) / np.sqrt(self.variance_factor)
        null = drawn.t_values(drawn.value)
        if two_sided:
            observed, null = np.abs(observed), np.abs(null)
        largest = np.sort(null.max(axis=1))
        at_least = self.resamples - np.searchsorted(largest, observed - 1e-9)
        return (1 + at_least) / (1 + self.resamples)
