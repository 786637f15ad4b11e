"""Settings of the models."""

from pathlib import Path
from typing import Any

from pydantic import PositiveInt

from snpbench.config.base import Strict

BASELINES = ("constant", "anchor_mean", "substitution")
CLASSICAL = ("xgboost", "lightgbm", "random_forest", "knn", "svm")
NETWORKS = ("mlp", "cnn", "rnn", "transformer")


class ModelOptions(Strict):
    """One entry of `model_options`."""

    kind: str | None = None
    """Which implementation. A built-in name is its own kind."""
    grid: dict[str, list[Any]] = {}
    """Candidates of each tuned parameter."""
    max_mem_mb: PositiveInt = 16000
    """A fit estimated to need more is recorded as skipped."""
    threads: PositiveInt = 1
    """Threads of one fit."""

    @property
    def group(self) -> str:
        """The kind of rule: baseline, classical or neural."""
        if self.kind in BASELINES:
            return "baseline"
        return "neural" if self.kind in NETWORKS else "classical"

    def deciding(self) -> dict[str, Any]:
        """The options that can change a run's outcome."""
        return self.model_dump(mode="json", exclude={"threads"})

    def local_files(self) -> list[Path]:
        """The user's files that decide the fit: the source of their own estimator."""
        return []


def resolve_model(name: str, given: ModelOptions | None) -> ModelOptions:
    """A model's options with its kind and that kind's defaults filled in."""
    options = given or ModelOptions()
    return options.model_copy(update={"kind": options.kind or name})
