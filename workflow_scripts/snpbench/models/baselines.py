"""Predictions made without any sequence: the bar that an encoder has to clear."""

import numpy as np
import pandas as pd

from snpbench.models.base import Fit, Inputs, Model, Training


class Constant(Model):
    """The training mean. For sign that is the share of positives, so the majority wins."""

    def fit(self, training: Training) -> Fit:
        self.mean = float(training.targets.mean())
        return Fit(len(training.targets))

    def predict(self, inputs: Inputs) -> np.ndarray:
        return np.full(len(inputs.rows), self.mean)


class GroupMean(Constant):
    """The mean of the training rows that agree on `columns`, else the constant."""

    columns: tuple[str, ...]

    def fit(self, training: Training) -> Fit:
        targets = pd.Series(training.targets, index=self._keys(training.inputs))
        self.means = targets.groupby(level=self.columns).mean()
        return super().fit(training)

    def predict(self, inputs: Inputs) -> np.ndarray:
        return self.means.reindex(self._keys(inputs), fill_value=self.mean).to_numpy()

    def _keys(self, inputs: Inputs) -> pd.MultiIndex:
        return pd.MultiIndex.from_frame(inputs.rows[list(self.columns)])


class AnchorMean(GroupMean):
    columns = ("chrom", "anchor_id")


class Substitution(GroupMean):
    columns = ("ref", "alt")
