"""A user's own scikit-learn estimator, named by its import path."""

import importlib
import sys
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor

from snpbench.config.models import ModelOptions, split_import_path
from snpbench.encoders.matrix import Matrix
from snpbench.errors import Unscorable, UserError, suggest
from snpbench.models.base import Inputs
from snpbench.models.calibration import Calibration
from snpbench.models.columns import prediction_blocks
from snpbench.models.tuning import Parameters, TunedModel


def import_estimator(path: str) -> Any:
    """The class or function at `path`, from the working directory or an installed package."""
    module_name, name = split_import_path(path)
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, here)
    try:
        module = importlib.import_module(module_name)
    except ImportError as error:
        raise UserError(
            f'estimator "{path}" cannot be imported: {error}. Put its module in the working '
            "directory, or install it in the environment that runs the fit."
        ) from error
    if not hasattr(module, name):
        public = [known for known in dir(module) if not known.startswith("_")]
        raise UserError(f'estimator "{path}": {module_name} has no {name}. {suggest(name, public)}')
    return getattr(module, name)


def _as_number(value: Any) -> Any:
    # YAML reads 1e-3 as text.
    if isinstance(value, str) and "e" in value.lower():
        try:
            return float(value)
        except ValueError:
            pass
    return value


class OwnEstimator(TunedModel):
    """Fits every candidate on every fold: nothing is known about what they could share."""

    def __init__(self, options: ModelOptions, task: str, seed: int, threads: int) -> None:
        super().__init__(options, task, seed, threads)
        # Imported now, so that its libraries are loaded by the time threads are limited.
        self.template = self._template()

    def usable_grid(self) -> dict[str, list[Any]]:
        return {name: [*map(_as_number, values)] for name, values in self.options["grid"].items()}

    def prepare(self, features: Matrix) -> None:
        self.values = features.dense()

    def _template(self) -> Any:
        named = self.options["estimator"]
        self.path = named.get(self.task) if isinstance(named, dict) else named
        advice = "Name one for each task: estimator: {sign: ..., slope: ...}."
        if self.path is None:
            raise Unscorable(f"no estimator is named for {self.task}. {advice}")
        make = import_estimator(self.path)
        self.libraries = ("sklearn", self.path.replace(":", ".").partition(".")[0])
        given = {name: _as_number(value) for name, value in self.options["parameters"].items()}
        try:
            estimator = make(**given)
        except TypeError as error:
            raise UserError(
                f'estimator "{self.path}" cannot be built: {error}. Check its parameters.'
            ) from error
        if not hasattr(estimator, "__sklearn_tags__"):
            raise UserError(
                f'"{self.path}" is not a scikit-learn estimator. Derive it from BaseEstimator, '
                "with ClassifierMixin or RegressorMixin."
            )
        if not (is_classifier if self.classifies else is_regressor)(estimator):
            needed = "classifier" if self.classifies else "regressor"
            raise Unscorable(f"{self.task} needs a {needed}, and {self.path} is none. {advice}")
        known = estimator.get_params()
        for name in self.options["grid"]:
            if name not in known:
                raise UserError(f'{self.path} has no parameter "{name}". {suggest(name, known)}')
        for name, value in known.items():  # those of a pipeline's steps too
            if name.rpartition("__")[2] == "random_state" and value is None:
                estimator.set_params(**{name: self.seed})
            if name.rpartition("__")[2] == "n_jobs" and (value is not None or self.threads > 1):
                estimator.set_params(**{name: self.threads})
        return estimator

    def _fitted(self, rows: np.ndarray | slice, parameters: Parameters) -> Any:
        targets = self.targets[rows].astype(int if self.classifies else float)
        try:
            return clone(self.template).set_params(**parameters).fit(self.values[rows], targets)
        except ValueError as error:
            raise UserError(f"{self.path} failed to fit with {parameters}: {error}") from error

    def _outputs(self, estimator: Any, values: np.ndarray) -> np.ndarray:
        if self.classifies and hasattr(estimator, "predict_proba"):
            return estimator.predict_proba(values)[:, 1]
        if self.classifies and hasattr(estimator, "decision_function"):
            return estimator.decision_function(values)
        return np.ravel(estimator.predict(values))

    def held_out(self, fold: int, candidates: list[Parameters]) -> list[np.ndarray]:
        fitted, held_out = self.folds[fold]
        values = self.values[held_out]
        return [self._outputs(self._fitted(fitted, each), values) for each in candidates]

    def refit(self, parameters: Parameters) -> None:
        self.estimator = self._fitted(slice(None), parameters)
        self.calibration = None
        if self.classifies and not hasattr(self.estimator, "predict_proba"):
            self.calibration = Calibration(self._outputs(self.estimator, self.values), self.targets)
        del self.values

    def predict(self, inputs: Inputs) -> np.ndarray:
        blocks = prediction_blocks(inputs.features)
        outputs = [self._outputs(self.estimator, block.dense()) for block in blocks]
        joined = np.concatenate(outputs, dtype=np.float64)
        return self.calibration(joined) if self.calibration else joined
