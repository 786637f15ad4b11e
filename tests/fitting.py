"""Small models and rows, shared by the tests of models and of the steps that fit them."""

import numpy as np
import pandas as pd

from snpbench.config.models import CLASSICAL, NETWORKS, ModelOptions, resolve_model
from snpbench.models.base import Inputs, Training, model_class

MODELS = CLASSICAL + NETWORKS
_QUICK = {"max_epochs": 25, "patience": 4}
SMALL = {
    "xgboost": {"grid": {"n_estimators": [5, 15], "max_depth": [2, 3]}, "inner_folds": 2},
    "lightgbm": {"grid": {"max_depth": [1, 3], "num_leaves": 4, "n_estimators": 25}},
    "random_forest": {"grid": {"n_estimators": [8, 16], "max_depth": [3, 6]}, "inner_folds": 2},
    "svm": {"grid": {"gamma": [0.1, 1], "C": [1, 10]}, "inner_folds": 2},
    "mlp": {**_QUICK, "hidden": [32, 16], "learning_rate": 0.01},
    "cnn": {**_QUICK, "filters": [8, 8], "learning_rate": 0.01},
    "rnn": {**_QUICK, "max_steps": 4},
    "transformer": {
        **_QUICK,
        **{"units": 16, "layers": 1, "heads": 2, "max_steps": 2, "learning_rate": 0.005},
    },
}


def small_options(kind, **changes):
    return resolve_model(kind, ModelOptions(**SMALL.get(kind, {}) | changes))


def build(options, task, seed=17, threads=1):
    return model_class(options)(options, task, seed, threads)


def inputs_of(features):
    return Inputs(pd.DataFrame(index=range(features.shape[0])), features)


def training_of(features, targets, **extra):
    """Every fifth row validates, and no two rows are linked."""
    rows = np.arange(len(targets))
    return Training(inputs_of(features), targets, rows, rows % 5 == 0, **extra)
