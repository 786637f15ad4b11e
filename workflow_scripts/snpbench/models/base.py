"""The one interface of all models."""

import pkgutil
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from snpbench.config.models import KINDS, ModelOptions
from snpbench.encoders.matrix import Matrix


@dataclass(frozen=True)
class Inputs:
    """Rows without their slopes, and their features (none wide, for a baseline)."""

    rows: pd.DataFrame
    features: Matrix

    def take(self, index: np.ndarray) -> "Inputs":
        return Inputs(self.rows.iloc[index], self.features.take(index))


@dataclass(frozen=True)
class Training:
    """All that a model may learn from."""

    inputs: Inputs
    targets: np.ndarray  # float64: the slope, or 0 and 1 for sign
    groups: np.ndarray  # linked rows, which inner folds keep together
    validation: np.ndarray  # bool: the rows on which a network stops early
    use_every_row: bool = False  # a network then trains again, validation rows included


@dataclass
class Fit:
    """What `run.json` keeps of one fit."""

    n_train: int
    parameters: dict[str, Any] = field(default_factory=dict)
    candidates: list[dict[str, Any]] = field(default_factory=list)
    at_grid_edge: list[str] = field(default_factory=list)
    learning_curve: list[dict[str, float | None]] = field(default_factory=list)


class Model(ABC):
    """Fitted once, then asked for predictions. Raises `Unscorable` on rows it cannot fit."""

    libraries: tuple[str, ...] = ()  # top-level modules whose versions a run records

    def __init__(self, options: ModelOptions, task: str, seed: int, threads: int) -> None:
        self.options: dict[str, Any] = dict(options)
        self.classifies = task == "sign"
        self.task = task
        self.seed = seed
        self.threads = threads

    @abstractmethod
    def fit(self, training: Training) -> Fit: ...

    @abstractmethod
    def predict(self, inputs: Inputs) -> np.ndarray:
        """(rows,) slopes, or for sign scores from 0 to 1 with 0.5 as the threshold."""

    def hidden_state(self, inputs: Inputs) -> np.ndarray | None:
        """(rows, units): what a network's head reads. None for other models."""
        return None


def model_class(options: ModelOptions) -> type[Model]:
    """Import the implementation, and with it only the libraries that it needs."""
    return pkgutil.resolve_name(f"snpbench.models.{KINDS[str(options.kind)].target}")
