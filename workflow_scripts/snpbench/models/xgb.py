"""XGBoost: each fold is binned once, and one fit scores every number of trees."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import xgboost

from snpbench.encoders.matrix import Matrix, OneHotMatrix
from snpbench.models.base import Inputs
from snpbench.models.columns import informative_columns, prediction_blocks, take_columns
from snpbench.models.tuning import Parameters, TunedModel, cap_changes_nothing, without


def tree_depths(booster: xgboost.Booster) -> list[int]:
    # A dump indents each node by its depth.
    return [max(map(len, re.findall("\t+", tree)), default=0) for tree in booster.get_dump()]


@dataclass
class Boosted:
    """What one fit to one fold leaves behind."""

    parameters: Parameters
    depths: list[int]  # of the trees, at least up to the first that reaches the cap
    predictions: dict[int, np.ndarray]  # for the held-out rows, by number of trees

    def serves(self, candidate: Parameters) -> bool:
        trees, free = candidate["n_estimators"], ("n_estimators", "max_depth")
        return (
            trees in self.predictions
            and without(candidate, *free) == without(self.parameters, *free)
            and cap_changes_nothing(
                candidate["max_depth"], self.parameters["max_depth"], max(self.depths[:trees])
            )
        )


class XGBoost(TunedModel):
    libraries = ("xgboost", "sklearn")

    def untuned(self) -> Parameters:
        return {"max_depth": 6}

    def prepare(self, features: Matrix) -> None:
        self.columns = informative_columns(features)
        self.values = take_columns(features, self.columns)
        self.bins = None
        if isinstance(features, OneHotMatrix):
            # Known in advance, which saves a search for quantiles in every column.
            zero_and_one = np.tile(np.array([[0], [1]], dtype=np.uint8), len(self.columns))
            self.bins = xgboost.QuantileDMatrix(zero_and_one, nthread=self.threads)
        self.binned: dict[int, xgboost.DMatrix] = {}
        self.fits: list[list[Boosted]] = [[] for _ in self.folds]

    def held_out(self, fold: int, candidates: list[Parameters]) -> list[np.ndarray]:
        fits = self.fits[fold]
        for candidate in sorted(candidates, key=lambda c: (-c["n_estimators"], -c["max_depth"])):
            if not any(fit.serves(candidate) for fit in fits):
                fits.append(self._fit_fold(fold, candidate))
        return [
            next(fit for fit in fits if fit.serves(each)).predictions[each["n_estimators"]]
            for each in candidates
        ]

    def _fit_fold(self, fold: int, parameters: Parameters) -> Boosted:
        fitted, held_out = self.folds[fold]
        if fold not in self.binned:
            self.binned[fold] = self._bin(fitted)
        booster = self._boost(self.binned[fold], parameters)
        values = self.values[held_out]
        predictions = {
            trees: booster.inplace_predict(values, iteration_range=(0, trees))
            for trees in self.grid["n_estimators"]
            if trees <= parameters["n_estimators"]
        }
        # Reading trees is slow, and if the first one reaches the cap the rest do not matter.
        depths = tree_depths(booster[:1])
        if depths[0] < parameters["max_depth"]:
            depths = tree_depths(booster)
        return Boosted(parameters, depths, predictions)

    def _bin(self, rows: np.ndarray | slice) -> xgboost.DMatrix:
        values, targets = self.values[rows], self.targets[rows]
        return xgboost.QuantileDMatrix(values, targets, ref=self.bins, nthread=self.threads)

    def _boost(self, binned: xgboost.DMatrix, parameters: Parameters) -> xgboost.Booster:
        settings: dict[str, Any] = {
            **dict(without(parameters, "n_estimators")),
            "objective": "binary:logistic" if self.classifies else "reg:squarederror",
            "seed": self.seed,
            "nthread": self.threads,
            # Keeping every node's histogram takes four times the memory, and no less time.
            "max_cached_hist_node": 64,
        }
        return xgboost.train(settings, binned, parameters["n_estimators"])

    def refit(self, parameters: Parameters) -> None:
        self.binned.clear()
        self.booster = self._boost(self._bin(slice(None)), parameters)
        del self.values, self.fits

    def predict(self, inputs: Inputs) -> np.ndarray:
        blocks = (take_columns(block, self.columns) for block in prediction_blocks(inputs.features))
        return np.concatenate([self.booster.inplace_predict(b) for b in blocks], dtype=np.float64)
