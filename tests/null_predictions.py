"""Simulated prediction sets with linked rows, judged exactly as real ones are."""

from dataclasses import dataclass

import numpy as np

from snpbench.config.analyses import Statistics
from snpbench.evaluation.bootstrap import Bootstrap
from snpbench.evaluation.family import Method, judge
from snpbench.evaluation.jackknife import jackknife

LINKAGE = 0.8  # the share of every variance that a block's rows have in common


@dataclass(frozen=True)
class Design:
    blocks: int
    spread: float
    """Standard deviation of the log of a block's size. At 1.3, one of 20 often holds a quarter."""
    cross_validated: bool = False
    """Whether each cell is a ridge regression on noise, fitted in five folds of whole blocks."""
    correlation: float = 0.0
    """Between each cell's prediction and the slope."""
    cells: int = 16


def _folds(sizes):
    fold, load = np.zeros(len(sizes), dtype=int), np.zeros(5)
    for block in np.argsort(-sizes):
        fold[block] = load.argmin()
        load[fold[block]] += sizes[block]
    return fold


def _ridge(features, truth, fold):
    """`features` is (cells, rows, columns)."""
    predicted = np.zeros(features.shape[:2])
    for number in range(5):
        train = fold != number
        centred = features[:, train] - features[:, train].mean(axis=1, keepdims=True)
        penalised = centred.mT @ centred + 3 * train.sum() * np.eye(features.shape[2])
        weights = np.linalg.solve(penalised, centred.mT @ truth[train, None])
        predicted[:, ~train] = (features[:, ~train] @ weights)[..., 0]
    return predicted


def trial(rng, design, metric, statistics):
    """Whether any cell beat the baselines, and the share of intervals that hold the truth."""
    sizes = rng.lognormal(1.2, design.spread, design.blocks).round().clip(1, 200).astype(int)
    block = np.repeat(np.arange(design.blocks), sizes)

    def linked(count, columns=1):
        shared = rng.normal(size=(count, design.blocks, columns))[:, block]
        return LINKAGE**0.5 * shared + (1 - LINKAGE) ** 0.5 * rng.normal(size=shared.shape)

    slope = linked(1)[0, :, 0]
    truth = (slope > 0).astype(float) if metric == "auroc" else slope
    r = design.correlation
    if design.cross_validated:
        fold = _folds(sizes)[block]
        predicted = _ridge(linked(design.cells, 20), truth, fold)
    else:
        fold = np.zeros_like(block)
        predicted = r * slope + (1 - r * r) ** 0.5 * linked(design.cells)[..., 0]

    # No baseline is given, so chance is the only bar: the hardest case for false winners.
    runs = {
        Method("noise", "pair", str(number)): {0: estimate}
        for number, values in enumerate(predicted)
        if (estimate := jackknife(metric, truth, values, fold, block, design.blocks))
    }
    split = "chromosome_cv" if design.cross_validated else "chromosome"
    cells = [
        c.columns for c in judge(runs, metric, Bootstrap.for_splits(statistics, split)).values()
    ]
    true = r if metric == "pcc" else 0.5 + 2 / np.pi * np.arcsin(r / 2**0.5)
    covered = [cell["ci_low"] <= true <= cell["ci_high"] for cell in cells]
    return any(cell["beats_baseline"] for cell in cells), np.mean(covered) if cells else np.nan


def error_rates(design, metric, sets, **statistics):
    """The share of sets with a winner, and the intervals' coverage."""
    rng = np.random.default_rng(0)
    options = Statistics(**{"resamples": 400, **statistics})
    return np.nanmean([trial(rng, design, metric, options) for _ in range(sets)], axis=0)
