"""LightGBM: each fold is binned once, and trees that no cap would change are grown once."""

import re
from dataclasses import dataclass

import lightgbm
import numpy as np
from scipy.special import expit

from snpbench.encoders.matrix import Matrix
from snpbench.models.base import Inputs
from snpbench.models.columns import informative_columns, prediction_blocks, take_columns
from snpbench.models.cost import MOST_COLUMNS_BUNDLED
from snpbench.models.tuning import Parameters, TunedModel, cap_changes_nothing, without

_SHARED = ("max_depth", "num_leaves", "n_estimators")


@dataclass(frozen=True)
class Tree:
    depth: int
    leaves: int
    scores: np.ndarray  # of every row, fitted or held out, once this tree is added


def caps(parameters: Parameters) -> tuple[int, int]:
    """The depth and the leaves that a tree can reach, given that each limits the other."""
    depth, leaves = parameters["max_depth"], parameters["num_leaves"]
    depth = min(depth, leaves - 1) if depth > 0 else leaves - 1
    return depth, min(leaves, 2**depth)


def shared_trees(trees: list[Tree], grown_with: Parameters, wanted: Parameters) -> list[Tree]:
    """The first trees of one fit, as far as a fit with other parameters would repeat them."""
    if without(grown_with, *_SHARED) != without(wanted, *_SHARED):
        return []
    (old_depth, old_leaves), (depth, leaves) = caps(grown_with), caps(wanted)
    for count, tree in enumerate(trees):
        if not (
            cap_changes_nothing(depth, old_depth, tree.depth)
            and cap_changes_nothing(leaves, old_leaves, tree.leaves)
        ):
            return trees[:count]
    return trees


def read_trees(
    booster: lightgbm.Booster, values: np.ndarray, scores: np.ndarray, threads: int
) -> list[Tree]:
    """A booster's trees, with their outputs added one by one to `scores`."""
    text = booster.model_to_string()
    outputs, lefts, rights = (
        [line.split() for line in re.findall(f"^{field}=(.*)$", text, re.MULTILINE)]
        for field in ("leaf_value", "left_child", "right_child")
    )
    leaves = np.vstack(
        [
            booster.predict(block.astype(np.float32), pred_leaf=True, num_threads=threads)
            for block in np.array_split(values, min(len(values), 1 + values.size // 2**26))
        ]
    )
    trees = []
    for output, left, right, leaf in zip(outputs, lefts, rights, leaves.T, strict=True):
        depths = {"0": 0}
        for node, children in enumerate(zip(left, right, strict=True)):  # parents come first
            depths.update(dict.fromkeys(children, depths[str(node)] + 1))
        scores = scores + np.array(output, dtype=np.float64)[leaf]
        trees.append(Tree(max(depths.values()), len(output), scores))
    return trees


class LightGBM(TunedModel):
    libraries = ("lightgbm", "sklearn")

    def untuned(self) -> Parameters:
        least = max(1, min(20, len(self.targets) // 10))
        return {"num_leaves": 31, "n_estimators": 100, "min_child_samples": least}

    def prepare(self, features: Matrix) -> None:
        self.columns = informative_columns(features)
        self.values = take_columns(features, self.columns)
        self.binned: dict[int, tuple[int, lightgbm.Dataset]] = {}
        self.fits: list[list[tuple[Parameters, list[Tree]]]] = [[] for _ in self.folds]

    def held_out(self, fold: int, candidates: list[Parameters]) -> list[np.ndarray]:
        scores = {}
        # The largest trees first: each smaller cap then starts from the fit most like it.
        for number, candidate in sorted(enumerate(candidates), key=lambda c: caps(c[1]))[::-1]:
            scores[number] = self._trees(fold, candidate)[-1].scores[self.folds[fold].held_out]
        ordered = [scores[number] for number in range(len(candidates))]
        return [expit(score) for score in ordered] if self.classifies else ordered

    def _trees(self, fold: int, wanted: Parameters) -> list[Tree]:
        count, fitted = wanted["n_estimators"], self.folds[fold].fitted
        starts = (shared_trees(trees, grown, wanted) for grown, trees in self.fits[fold])
        trees = max(starts, key=len, default=[])[:count]
        if len(trees) == count:
            return trees
        # Binning leaves out columns that min_child_samples would never let split.
        if self.binned.get(fold, (None,))[0] != wanted["min_child_samples"]:
            self.binned[fold] = wanted["min_child_samples"], self._bin(fitted, wanted)
        binned = self.binned[fold][1]
        start = trees[-1].scores if trees else np.zeros(len(self.targets))
        binned.set_field("init_score", start[fitted] if trees else None)
        booster = self._boost(binned, wanted, count - len(trees))
        trees += read_trees(booster, self.values, start, self.threads)
        trees += [Tree(0, 1, trees[-1].scores)] * (count - len(trees))  # it ran out of splits
        self.fits[fold].append((wanted, trees))
        return trees

    def _settings(self, parameters: Parameters) -> Parameters:
        return {
            **dict(without(parameters, "n_estimators")),
            "objective": "binary" if self.classifies else "regression",
            "seed": self.seed,
            "num_threads": self.threads,
            "verbosity": -1,
            "enable_bundle": len(self.columns) <= MOST_COLUMNS_BUNDLED,
            # Left alone, LightGBM picks its layout by a stopwatch.
            "deterministic": True,
            "force_col_wise": True,
        }

    def _bin(self, rows: np.ndarray | slice, parameters: Parameters) -> lightgbm.Dataset:
        values = self.values[rows].astype(np.float32, copy=False)
        settings = self._settings(parameters)
        return lightgbm.Dataset(values, self.targets[rows], params=settings).construct()

    def _boost(
        self, binned: lightgbm.Dataset, parameters: Parameters, count: int
    ) -> lightgbm.Booster:
        booster = lightgbm.Booster(self._settings(parameters), binned)
        for _ in range(count):
            if booster.update():
                break
        return booster

    def refit(self, parameters: Parameters) -> None:
        self.binned.clear()
        binned = self._bin(slice(None), parameters)
        self.booster = self._boost(binned, parameters, parameters["n_estimators"])
        del self.values, self.fits

    def predict(self, inputs: Inputs) -> np.ndarray:
        blocks = (take_columns(block, self.columns) for block in prediction_blocks(inputs.features))
        return np.concatenate(
            [self.booster.predict(b.astype(np.float32), num_threads=self.threads) for b in blocks]
        )
