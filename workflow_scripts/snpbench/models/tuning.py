"""Cross-validated search, one parameter after the other.

A model is given all of a stage's candidates at once, so that it can share work between them.
"""

import warnings
from abc import abstractmethod
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

from snpbench.encoders.matrix import Matrix
from snpbench.errors import Unscorable
from snpbench.models.base import Fit, Model, Training

Parameters = dict[str, Any]
_ROUNDING = 1e-12  # scores closer than this, relatively, are tied; the first candidate wins


class Fold(NamedTuple):
    fitted: np.ndarray
    held_out: np.ndarray


def inner_folds(
    targets: np.ndarray, groups: np.ndarray, stratify: bool, count: int, seed: int
) -> list[Fold]:
    """Seeded folds that keep groups whole, less any in which AUROC would be undefined."""
    names, groups = np.unique(groups, return_inverse=True)
    rarest = int(min(targets.sum(), (1 - targets).sum())) if stratify else len(targets)
    if len(targets) < 2 * count or len(names) < count or rarest < count:
        signs = f", {rarest} with the rarer sign" if stratify else ""
        raise Unscorable(
            f"too few rows to tune: {len(targets)} training rows in {len(names)} groups of linked "
            f"anchors{signs}. {count} inner folds need {2 * count} rows, {count} groups"
            + (f" and {count} of each sign." if stratify else ".")
        )
    if len(names) == len(groups):
        plain = StratifiedKFold if stratify else KFold
        splits = plain(count, shuffle=True, random_state=seed).split(targets, targets)
    else:
        # Their own shuffling would give up folds of equal size; renaming the groups does not.
        renamed = np.random.default_rng(seed).permutation(len(names))[groups]
        grouped = StratifiedGroupKFold if stratify else GroupKFold
        splits = grouped(count).split(targets, targets, renamed)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        folds = [Fold(*split) for split in splits]
    if stratify:
        folds = [fold for fold in folds if all(len(set(targets[side])) == 2 for side in fold)]
    if len(folds) < 2:
        raise Unscorable("too few rows to tune: fewer than two inner folds hold both signs.")
    return folds


def fold_scores(truth: np.ndarray, predictions: np.ndarray, classifies: bool) -> np.ndarray:
    """AUROC, or minus the mean absolute error, of each line of (candidates, rows) predictions."""
    if not classifies:
        return -np.abs(predictions - truth).mean(axis=1)
    positives = truth.sum()
    pairs_won = rankdata(predictions, axis=1) @ truth - positives * (positives + 1) / 2
    return pairs_won / (positives * (len(truth) - positives))


class TunedModel(Model):
    """Searches its grid on the training and validation rows, then refits on all of them."""

    libraries: tuple[str, ...] = ("sklearn",)

    @abstractmethod
    def prepare(self, features: Matrix) -> None:
        """Compute what all candidates and folds share."""

    @abstractmethod
    def held_out(self, fold: int, candidates: list[Parameters]) -> list[np.ndarray]:
        """Each candidate's predictions for `self.folds[fold].held_out`."""

    @abstractmethod
    def refit(self, parameters: Parameters) -> None:
        """Fit all rows, and let go of what only the search needed."""

    def untuned(self) -> Parameters:
        """The value that a parameter has until its turn comes."""
        return {}

    def usable_grid(self) -> dict[str, list[Any]]:
        return dict(self.options["grid"])

    def fit(self, training: Training) -> Fit:
        count = self.options["inner_folds"]
        folds = inner_folds(training.targets, training.groups, self.classifies, count, self.seed)
        return self.search(training.inputs.features, training.targets, folds)

    def search(self, features: Matrix, targets: np.ndarray, folds: list[Fold]) -> Fit:
        self.targets, self.folds = targets, folds
        self.grid = self.usable_grid()
        self.prepare(features)
        fixed = {name: values[0] for name, values in self.grid.items() if len(values) == 1}
        fit = Fit(len(targets), {**self.untuned(), **fixed})
        for name, values in self.grid.items():
            if name not in fixed:
                self._tune(fit, name, values)
        self.refit(fit.parameters)
        return fit

    def _tune(self, fit: Fit, name: str, values: list[Any]) -> None:
        candidates = [{**fit.parameters, name: value} for value in values]
        by_fold = [
            fold_scores(
                self.targets[fold.held_out],
                np.array(self.held_out(number, candidates), dtype=np.float64),
                self.classifies,
            )
            for number, fold in enumerate(self.folds)
        ]
        scores = np.mean(by_fold, axis=0)
        finite = np.isfinite(scores)
        if not finite.any():
            raise Unscorable(f"no candidate of {name} gave finite predictions.")
        top = scores[finite].max()
        best = int(np.argmax(scores >= top - _ROUNDING * abs(top)))
        fit.parameters = candidates[best]
        fit.candidates += [
            {"tuned": name, "parameters": candidate, "score": float(score) if ok else None}
            for candidate, score, ok in zip(candidates, scores, finite, strict=True)
        ]
        ordered = all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
        if ordered and values[best] in (min(values), max(values)):
            fit.at_grid_edge.append(name)


def without(parameters: Parameters, *names: str) -> tuple[tuple[str, Any], ...]:
    """The other parameters, as a key: candidates that agree on them may share a fit."""
    return tuple(sorted(item for item in parameters.items() if item[0] not in names))


def cap_changes_nothing(cap: int, grown_under: int, reached: int) -> bool:
    """Whether trees that `reached` a size under one cap would grow just the same under `cap`."""
    return reached <= cap and (cap <= grown_under or reached < grown_under)
