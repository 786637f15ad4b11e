"""A score, and how it moves when each block of anchors is left out in turn.

All leave-one-out scores come from one pass over the rows. They are all that the bootstrap
needs, and they add up, so means and differences of scores cost nothing more.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from snpbench.evaluation.metrics import CHANCE, is_constant, midranks


@dataclass(frozen=True)
class Estimate:
    """A score, or a mean or difference of scores. The arrays have one entry a block."""

    value: float
    influence: np.ndarray
    """The value less the value without that block."""
    share: np.ndarray
    """The block's share of the evidence; 0 if it has no test row."""

    @property
    def blocks(self) -> int:
        return int(np.count_nonzero(self.share))

    def __sub__(self, other: Estimate) -> Estimate:
        share = (self.share + other.share) / 2
        return Estimate(self.value - other.value, self.influence - other.influence, share)

    def fixed_at(self, value: float) -> Estimate:
        """A number known without error, such as chance, on the same rows."""
        return Estimate(value, np.zeros_like(self.influence), self.share)


def mean(estimates: Sequence[Estimate]) -> Estimate:
    """The mean of scores. Blocks that they share count once, so repeats add no evidence."""
    return Estimate(
        float(np.mean([estimate.value for estimate in estimates])),
        np.mean([estimate.influence for estimate in estimates], axis=0),
        np.mean([estimate.share for estimate in estimates], axis=0),
    )


def jackknife(
    metric: str,
    truth: np.ndarray,
    predicted: np.ndarray,
    fold: np.ndarray,
    block: np.ndarray,
    blocks: int,
) -> Estimate | None:
    """A run's `auroc` or `pcc`, or None if no fold defines it.

    The arrays have one entry a test row, and `block` is in range(blocks). Folds are averaged
    as in `metrics.score`, but a constant prediction has correlation 0.
    """
    score_fold = _auroc if metric == "auroc" else _pcc
    total, weight = np.zeros(blocks + 1), np.zeros(blocks + 1)
    share = np.zeros(blocks)
    for number in np.unique(fold):
        rows = fold == number
        # The extra block is empty: leaving it out gives the score itself.
        scores, shares = score_fold(truth[rows], predicted[rows], block[rows], blocks + 1)
        if not np.isnan(scores[-1]):
            kept = _without(block[rows], np.ones(rows.sum()), blocks + 1) * ~np.isnan(scores)
            total += kept * np.nan_to_num(scores)
            weight += kept
            share += rows.sum() * shares[:-1]
    if not weight[-1]:
        return None
    # A score that rests on one block falls to chance without it.
    scores = _divide(total, weight, CHANCE[metric])
    return Estimate(float(scores[-1]), scores[-1] - scores[:-1], share / weight[-1])


def _without(block: np.ndarray, values: np.ndarray, blocks: int) -> np.ndarray:
    """For each block, the sum of the values outside it."""
    return values.sum() - np.bincount(block, values, blocks)


def _divide(top: np.ndarray, bottom: np.ndarray, otherwise: float) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(len(top), otherwise), where=bottom > 0)


def _auroc(
    truth: np.ndarray, predicted: np.ndarray, block: np.ndarray, blocks: int
) -> tuple[np.ndarray, np.ndarray]:
    positive = truth > 0.5
    ranks = midranks(predicted)
    below = _others_below(ranks, positive)
    # Pairs that each row takes part in and that are ordered rightly; ties count half.
    wins = np.where(positive, below, positive.sum() - below)
    # Ranking by block first counts the earlier blocks' negatives too, so take those off again.
    negatives = np.bincount(block, ~positive, blocks)
    earlier = (np.cumsum(negatives) - negatives)[block]
    within = (_others_below(block * (len(block) + 1) + ranks, positive) - earlier) * positive
    kept = wins.sum() / 2 - np.bincount(block, wins - within, blocks)
    pairs = _without(block, positive, blocks) * _without(block, ~positive, blocks)
    # Each class carries half the evidence, however rare it is.
    class_size = np.where(positive, positive.sum(), (~positive).sum())
    return _divide(kept, pairs, np.nan), np.bincount(block, 0.5 / class_size, blocks)


def _others_below(values: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """For each row, how many rows of the other class have a lower value; ties count half."""
    below = midranks(values)
    for members in (positive, ~positive):
        below[members] -= midranks(values[members])
    return below


def _pcc(
    truth: np.ndarray, predicted: np.ndarray, block: np.ndarray, blocks: int
) -> tuple[np.ndarray, np.ndarray]:
    count = np.maximum(_without(block, np.ones(len(block)), blocks), 1)
    x, y = (
        np.zeros(len(block)) if is_constant(values) else (values - values.mean()) / values.std()
        for values in (truth, predicted)
    )
    mean_x, mean_y = _without(block, x, blocks) / count, _without(block, y, blocks) / count
    var_x = _without(block, x * x, blocks) / count - mean_x**2
    var_y = _without(block, y * y, blocks) / count - mean_y**2
    covariance = _without(block, x * y, blocks) / count - mean_x * mean_y
    # What is left of a standardised variance below this is rounding error.
    flat_x, flat_y = var_x < 1e-10, var_y < 1e-10
    spread = np.sqrt(np.where(flat_x | flat_y, 0, var_x * var_y))
    scores = np.where(flat_x, np.nan, np.clip(_divide(covariance, spread, 0.0), -1, 1))
    # Extreme rows decide a correlation. The small term keeps a row at both means counted.
    leverage = np.bincount(block, x * x + y * y + 1e-9, blocks)
    return scores, leverage / leverage.sum()
