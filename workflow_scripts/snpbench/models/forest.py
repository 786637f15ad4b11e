"""Random forests: one forest a fold scores every number of trees and every depth."""

from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from snpbench.encoders.matrix import Matrix
from snpbench.models.base import Inputs
from snpbench.models.columns import prediction_blocks
from snpbench.models.tuning import Parameters, TunedModel, without


def outputs_by_depth(tree: Any, values: np.ndarray) -> np.ndarray:
    """(depth + 1, rows): a tree's predictions, were it cut off at each depth from 0."""
    nodes = tree.tree_
    paths = nodes.decision_path(values)
    starts, leaves = paths.indptr[:-1], paths.indptr[1:] - 1
    steps = np.minimum(starts + np.arange(nodes.max_depth + 1)[:, None], leaves)
    return nodes.value[paths.indices[steps], 0, -1]  # the mean, or the share of class 1


class RandomForest(TunedModel):
    """A tree cut off at a depth is a fair draw of a tree grown to that depth, but not the draw
    that scikit-learn makes from the same seed. `regrow_depths` makes that one, at its cost.
    """

    def untuned(self) -> Parameters:
        return {"max_depth": None, "max_features": "sqrt"}

    def prepare(self, features: Matrix) -> None:
        self.features = features
        self.grown: list[list[tuple[Parameters, list[np.ndarray]]]] = [[] for _ in self.folds]

    def held_out(self, fold: int, candidates: list[Parameters]) -> list[np.ndarray]:
        def size(candidate: Parameters) -> tuple[int, float]:
            return candidate["n_estimators"], candidate["max_depth"] or np.inf

        rows = None
        for candidate in sorted(candidates, key=size, reverse=True):
            if self._read_off(fold, candidate) is None:
                rows = rows or [self.features.take(side) for side in self.folds[fold]]
                forest = self._grow(rows[0], self.targets[self.folds[fold].fitted], candidate)
                values = np.ascontiguousarray(rows[1].dense())
                outputs = [outputs_by_depth(tree, values) for tree in forest.estimators_]
                self.grown[fold].append((candidate, outputs))
        return [np.asarray(self._read_off(fold, candidate)) for candidate in candidates]

    def _read_off(self, fold: int, wanted: Parameters) -> np.ndarray | None:
        """A candidate's predictions from a forest already grown, if one will do."""
        count, depth = wanted["n_estimators"], wanted["max_depth"] or np.inf
        free = ("n_estimators", "max_depth")
        for grown, outputs in self.grown[fold]:
            cap, trees = grown["max_depth"] or np.inf, outputs[:count]
            if without(grown, *free) != without(wanted, *free) or len(trees) < count or cap < depth:
                continue
            # A node at the cap draws no columns, so even a tree that just reaches it may differ.
            untouched = cap == depth or max(map(len, trees)) <= depth
            if untouched or not self.options["regrow_depths"]:
                return sum(tree[int(min(depth, len(tree) - 1))] for tree in trees) / count
        return None

    def _grow(self, features: Matrix, targets: np.ndarray, parameters: Parameters) -> Any:
        kind = RandomForestClassifier if self.classifies else RandomForestRegressor
        forest = kind(**parameters, random_state=self.seed, n_jobs=self.threads)
        return forest.fit(features.dense(), targets)

    def refit(self, parameters: Parameters) -> None:
        del self.grown
        # Threads would add up the trees' predictions in no fixed order.
        self.forest = self._grow(self.features, self.targets, parameters).set_params(n_jobs=1)

    def predict(self, inputs: Inputs) -> np.ndarray:
        blocks = (block.dense() for block in prediction_blocks(inputs.features))
        if self.classifies:
            return np.concatenate([self.forest.predict_proba(block)[:, 1] for block in blocks])
        return np.concatenate([self.forest.predict(block) for block in blocks])
