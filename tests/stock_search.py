"""The same searches as ours, done the usual way: GridSearchCV with the stock estimators.

Tests compare answers with it, and benchmarks/tuning.py compares times.
"""

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC, SVR
from xgboost import XGBClassifier, XGBRegressor


def stock_estimator(kind, task, rows, seed, threads=1):
    sign = task == "sign"
    seeded = {"random_state": seed, "n_jobs": threads}
    if kind == "xgboost":
        return (XGBClassifier if sign else XGBRegressor)(**seeded)
    if kind == "lightgbm":
        least = max(1, min(20, rows // 10))
        return (LGBMClassifier if sign else LGBMRegressor)(
            min_child_samples=least, verbosity=-1, force_col_wise=True, **seeded
        )
    if kind == "random_forest":
        forest = RandomForestClassifier if sign else RandomForestRegressor
        return forest(max_features="sqrt", **seeded)
    if kind == "knn":
        return (KNeighborsClassifier if sign else KNeighborsRegressor)(n_jobs=threads)
    return SVC() if sign else SVR()


def stock_search(estimator, grid, task, values, targets, folds):
    """Each stage's mean scores, each stage's chosen index, and the refitted estimator."""
    grid = dict(grid)
    if "k" in grid:
        room = min(len(fitted) for fitted, _ in folds)
        grid = {"n_neighbors": [k for k in grid["k"] if k <= room]}
    if isinstance(estimator, SVC | SVR):
        mean_squared_distance = 2 * values.var(axis=0, ddof=1, dtype=np.float64).sum()
        grid["gamma"] = [gamma / mean_squared_distance for gamma in grid["gamma"]]
    scoring = "roc_auc" if task == "sign" else "neg_mean_absolute_error"
    estimator.set_params(**{name: only[0] for name, only in grid.items() if len(only) == 1})
    scores, choices = [], []
    for name, candidates in grid.items():
        if len(candidates) > 1:
            search = GridSearchCV(
                estimator, {name: candidates}, scoring=scoring, cv=folds, refit=False
            ).fit(values, targets)
            estimator.set_params(**search.best_params_)
            scores.append(search.cv_results_["mean_test_score"])
            choices.append(int(search.best_index_))
    return scores, choices, estimator.fit(values, targets)
