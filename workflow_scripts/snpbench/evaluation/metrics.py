"""The nine scores of a run. An undefined score is None, never 0."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

SIGN_METRICS = ("accuracy", "precision", "recall", "f1", "auroc")
SLOPE_METRICS = ("rmse", "pcc", "spearman", "r2")
METRICS = SIGN_METRICS + SLOPE_METRICS

# The metric that each task's verdicts rest on, and its value for a model that knows nothing.
MAIN_METRIC = {"sign": "auroc", "slope": "pcc"}
CHANCE = {"auroc": 0.5, "pcc": 0.0}

Scores = dict[str, float | None]


def score(task: str, predictions: pd.DataFrame) -> Scores:
    """All of METRICS from the columns `fold`, `truth` and `prediction`.

    Each is computed per fold and averaged by fold size, over the folds where it is defined.
    A sign score above 0.5 predicts class 1. A fold with a constant prediction counts as
    correlation 0, unless every fold has one: then the correlations are None.
    """
    fold = predictions["fold"].to_numpy()
    truth = predictions["truth"].to_numpy(dtype=float)
    predicted = predictions["prediction"].to_numpy(dtype=float)
    folds = [(truth[fold == number], predicted[fold == number]) for number in np.unique(fold)]
    score_fold = _sign_scores if task == "sign" else _slope_scores
    scored = [(len(pair[0]), score_fold(*pair)) for pair in folds]

    scores: Scores = dict.fromkeys(METRICS)
    for name in METRICS:
        defined = [(size, value) for size, got in scored if (value := got.get(name)) is not None]
        if defined:
            sizes, values = np.array(defined).T
            scores[name] = float(np.average(values, weights=sizes))
    if all(is_constant(values) for _, values in folds):
        scores["pcc"] = scores["spearman"] = None
    return {
        name: value if value is not None and np.isfinite(value) else None
        for name, value in scores.items()
    }


def is_constant(values: np.ndarray) -> bool:
    """Whether the values differ by rounding error at most."""
    return len(values) == 0 or bool(np.ptp(values) <= 1e-12 * np.abs(values).max())


def midranks(values: np.ndarray) -> np.ndarray:
    """Ranks from 1, with ties sharing their mean rank."""
    _, tie, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[tie]


def _ratio(numerator: float, denominator: float) -> float | None:
    return numerator / denominator if denominator else None


def _sign_scores(truth: np.ndarray, predicted: np.ndarray) -> Scores:
    positive, called = truth > 0.5, predicted > 0.5
    hits, positives, calls = (positive & called).sum(), positive.sum(), called.sum()
    wins = midranks(predicted)[positive].sum() - positives * (positives + 1) / 2
    return {
        "accuracy": (positive == called).mean(),
        "precision": _ratio(hits, calls),
        "recall": _ratio(hits, positives),
        "f1": _ratio(2 * hits, positives + calls),
        "auroc": _ratio(wins, positives * (len(truth) - positives)),
    }


def _slope_scores(truth: np.ndarray, predicted: np.ndarray) -> Scores:
    squared_error = np.mean((truth - predicted) ** 2)
    scores: Scores = {"rmse": np.sqrt(squared_error)}
    if not is_constant(truth):
        flat = is_constant(predicted)
        scores["r2"] = 1 - squared_error / truth.var()
        scores["pcc"] = 0.0 if flat else np.corrcoef(truth, predicted)[0, 1]
        scores["spearman"] = (
            0.0 if flat else np.corrcoef(midranks(truth), midranks(predicted))[0, 1]
        )
    return scores
