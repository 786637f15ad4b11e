"""Our searches against GridSearchCV with the stock estimators, on the same folds."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

from fitting import build, inputs_of
from planted import planted_bases, planted_dense, targets_of
from snpbench.config.models import ModelOptions, resolve_model
from snpbench.encoders.matrix import DenseMatrix
from snpbench.errors import Unscorable
from snpbench.models import columns, distances, lgbm
from snpbench.models.calibration import Calibration
from snpbench.models.forest import outputs_by_depth
from snpbench.models.tuning import inner_folds
from stock_search import stock_estimator, stock_search

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")
both_tasks = pytest.mark.parametrize("task", ["sign", "slope"])
both_storages = pytest.mark.parametrize("storage", ["dense", "onehot"])

ROWS = 150
# Each has caps that bind, caps that bind in some trees only, and caps that never do.
EXACT = {
    "svm": {},
    "xgboost": {"grid": {"n_estimators": [2, 8, 20], "max_depth": [1, 3, 5, 6, 9, 30]}},
    "lightgbm": {
        "grid": {
            "max_depth": [2, 5, 7, 9, 50],
            "num_leaves": [2, 4, 16, 50],
            "n_estimators": 15,
            "min_child_samples": 5,
        }
    },
    "random_forest": {
        "grid": {"n_estimators": [2, 6], "max_depth": [2, 8, 40]},
        "regrow_depths": True,
    },
}


class Searches:
    """One search done both ways, and 30 rows that neither has seen."""

    def __init__(self, kind, task, storage, seed=17, rows=ROWS, **given):
        if storage == "dense":
            features, slopes = planted_dense(rows + 30, 20)
        else:
            features, slopes = planted_bases(rows + 30, 15, anchors=rows - 40, n_share=0.03)
        self.features, self.unseen = (
            features.take(r) for r in np.split(np.arange(rows + 30), [rows])
        )
        self.targets = targets_of(task, slopes)[:rows]
        self.folds = inner_folds(self.targets, np.arange(rows), task == "sign", 3, 0)
        self.options = resolve_model(kind, ModelOptions(**given))
        self.model = build(self.options, task, seed)
        self.fit = self.model.search(self.features, self.targets, self.folds)
        self.scores = np.array([candidate["score"] for candidate in self.fit.candidates])
        self.chosen = [
            values.index(self.fit.parameters[name])
            for name, values in self.options.grid.items()
            if len(values) > 1
        ]
        stages, self.stock_chosen, self.stock = stock_search(
            stock_estimator(kind, task, rows, seed),
            *(self.options.grid, task, self.features.dense(), self.targets, self.folds),
        )
        self.stock_scores = np.concatenate(stages)

    def assert_equal(self, tolerance=1e-7):
        np.testing.assert_allclose(self.scores, self.stock_scores, rtol=0, atol=tolerance)
        assert self.chosen == self.stock_chosen
        ours, values = self.model.predict(inputs_of(self.unseen)), self.unseen.dense()
        if isinstance(self.stock, SVC):
            ours, stock = self.model.decisions(self.unseen), self.stock.decision_function(values)
        elif self.model.classifies:
            stock = self.stock.predict_proba(values)[:, 1]
        else:
            stock = self.stock.predict(values)
        np.testing.assert_allclose(ours, stock, rtol=0, atol=1e-6)


@both_tasks
@both_storages
@pytest.mark.parametrize("kind", EXACT)
def test_scores_choice_and_predictions_equal_grid_search(kind, task, storage):
    # One-hot distances are whole numbers, so decision values can tie, and rounding ranks them.
    tolerance = 1e-3 if (kind, task, storage) == ("svm", "sign", "onehot") else 1e-7
    Searches(kind, task, storage, **EXACT[kind]).assert_equal(tolerance)


@pytest.mark.parametrize(
    ("kind", "grid"),
    [
        ("xgboost", {"n_estimators": [3, 9], "max_depth": 3, "learning_rate": [0.1, 0.3, 1]}),
        ("lightgbm", {"max_depth": 3, "n_estimators": [9, 3], "min_child_samples": [30, 2, 70]}),
        ("random_forest", {"n_estimators": 4, "max_depth": 3, "max_features": ["sqrt", 0.8]}),
        ("svm", {"gamma": 1, "C": [10, 1], "epsilon": [0, 0.1, 5]}),
    ],
)
def test_further_parameters_equal_grid_search(kind, grid):
    Searches(kind, "slope", "dense", grid=grid).assert_equal()


def test_lightgbm_gives_the_same_without_bundling(monkeypatch):
    monkeypatch.setattr(lgbm, "MOST_COLUMNS_BUNDLED", 0)
    Searches("lightgbm", "slope", "onehot", **EXACT["lightgbm"]).assert_equal()


def test_xgboost_gives_the_same_when_trees_outgrow_its_histogram_cache():
    grid = {"n_estimators": 4, "max_depth": [9, 12]}
    Searches("xgboost", "slope", "dense", rows=600, grid=grid).assert_equal()


@both_tasks
def test_knn_equals_grid_search_and_drops_what_a_fold_cannot_hold(task):
    searches = Searches("knn", task, "dense")
    searches.assert_equal()
    assert [each["parameters"]["k"] for each in searches.fit.candidates] == [3, 10, 30, 100]


@both_tasks
def test_knn_on_bases_differs_from_grid_search_by_its_ties_alone(task):
    ties = Searches("knn", task, "onehot")
    np.testing.assert_allclose(ties.scores, ties.stock_scores, atol=0.05)

    # A column for each row, growing with its number, breaks the stock estimator's ties our way.
    nudged = np.hstack([ties.features.dense(), np.diag(np.sqrt(np.arange(ROWS) / 1000))])
    estimator = stock_estimator("knn", task, ROWS, 0)
    stages, chosen, _ = stock_search(
        estimator, ties.options.grid, task, nudged, ties.targets, ties.folds
    )
    np.testing.assert_allclose(ties.scores, stages[0], atol=1e-9)
    assert ties.chosen == chosen


@both_tasks
@both_storages
def test_a_forest_cut_short_scores_like_one_grown_short(task, storage):
    cut = Searches(
        "random_forest", task, storage, grid={"n_estimators": 60, "max_depth": [2, 4, 9]}
    )
    np.testing.assert_allclose(cut.scores, cut.stock_scores, atol=0.05 if task == "sign" else 0.02)
    stock = cut.stock.set_params(**cut.fit.parameters).fit(cut.features.dense(), cut.targets)
    values = cut.unseen.dense()
    expected = stock.predict_proba(values)[:, 1] if task == "sign" else stock.predict(values)
    assert (cut.model.predict(inputs_of(cut.unseen)) == expected).all()


def test_with_no_random_draw_a_cut_tree_is_the_short_tree():
    features, slopes = planted_dense(100, 1)
    values = features.values
    outputs = outputs_by_depth(DecisionTreeRegressor().fit(values[:70], slopes[:70]), values)
    for depth in range(1, len(outputs)):
        short = DecisionTreeRegressor(max_depth=depth).fit(values[:70], slopes[:70])
        np.testing.assert_allclose(outputs[depth], short.predict(values), atol=1e-12)


@pytest.mark.parametrize(
    ("kind", "method", "grid", "fits_a_fold"),
    [
        ("xgboost", "_boost", {"n_estimators": [2, 4, 6], "max_depth": [6, 40, 50, 60]}, 2),
        ("lightgbm", "_boost", {"max_depth": [20, 30, 50], "num_leaves": [26, 50]}, 1),
        ("random_forest", "_grow", {"n_estimators": [2, 4, 6]}, 1),
    ],
)
def test_candidates_that_cannot_differ_are_fitted_once(kind, method, grid, fits_a_fold):
    features, slopes = planted_dense(ROWS, 5)
    model = build(resolve_model(kind, ModelOptions(grid=grid)), "slope")
    calls, original = [], getattr(model, method)
    setattr(model, method, lambda *given: calls.append(1) or original(*given))
    model.search(features, slopes, inner_folds(slopes, np.arange(ROWS), False, 3, 0))
    assert len(calls) == 3 * fits_a_fold + 1


def test_a_choice_at_the_edge_of_the_grid_is_noted():
    features, slopes = planted_dense(ROWS, 20)
    folds = inner_folds(slopes, np.arange(ROWS), False, 3, 0)
    for counts, edge in (([1, 10, 99], []), ([60, 10, 99], ["k"])):
        model = build(resolve_model("knn", ModelOptions(grid={"k": counts})), "slope")
        fit = model.search(features, slopes, folds)
        assert (fit.parameters, fit.at_grid_edge) == ({"k": 10}, edge)


def test_knn_keeps_apart_rows_that_differ_in_their_last_digits():
    rng = np.random.default_rng(0)
    values = (5 + 1e-4 * rng.normal(size=(60, 40))).astype(np.float32)
    slopes = rng.normal(size=50)
    model = build(resolve_model("knn", ModelOptions(grid={"k": 3})), "slope")
    model.search(DenseMatrix(values[:50]), slopes, inner_folds(slopes, np.arange(50), False, 2, 0))
    exact = KNeighborsRegressor(3, algorithm="kd_tree").fit(values[:50], slopes)
    ours = model.predict(inputs_of(DenseMatrix(values[50:])))
    np.testing.assert_allclose(ours, exact.predict(values[50:]))


@pytest.mark.parametrize("pair", [True, False])
def test_distances_between_bases_equal_those_of_their_expansion(pair, monkeypatch):
    monkeypatch.setattr(distances, "_SLAB", 1)
    monkeypatch.setattr(distances, "_LEAST_COLUMNS", 3)
    bases, _ = planted_bases(90, 7, anchors=12, pair=pair, n_share=0.2)
    others, _ = planted_bases(40, 7, seed=1, anchors=9, pair=pair, n_share=0.2)
    for left, right in ((bases, bases), (others, bases), (bases.take(np.arange(5, 9)), bases)):
        expected = cdist(left.dense(), right.dense(), "sqeuclidean")
        assert (distances.squared_distances(left, right) == expected).all()
        dense = DenseMatrix(left.dense()), DenseMatrix(right.dense())
        assert (distances.squared_distances(*dense) == expected).all()


def test_boosters_see_the_first_of_each_distinct_varying_column(monkeypatch):
    monkeypatch.setattr(columns, "_SLAB", 500)
    bases, _ = planted_bases(21, 40, anchors=4, n_share=0.1)
    dense = bases.dense()
    first = np.sort(np.unique(dense, axis=1, return_index=True)[1])
    expected = first[dense[:, first].std(axis=0) > 0]
    assert columns.informative_columns(bases).tolist() == expected.tolist()
    assert (columns.take_columns(bases, expected) == dense[:, expected]).all()


@pytest.mark.parametrize("noise", [0, 3])
def test_calibration_is_a_logistic_fit_to_standardised_decisions(noise):
    rng = np.random.default_rng(0)
    signal = rng.normal(size=300)
    labels = (signal + noise * rng.normal(size=300) > 0.7).astype(float)
    decisions = -1 + 1e-6 * signal
    stock = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10))
    expected = stock.fit(decisions[:, None], labels).predict_proba(decisions[:, None])[:, 1]
    np.testing.assert_allclose(Calibration(decisions, labels)(decisions), expected, atol=1e-5)


@both_tasks
def test_inner_folds_keep_groups_whole_and_hold_out_each_row_once(task):
    groups = np.random.default_rng(0).integers(30, size=200)
    targets = targets_of(task, planted_dense(200, 1)[1])
    folds = inner_folds(targets, groups, task == "sign", 5, 0)
    assert sorted(np.concatenate([fold.held_out for fold in folds])) == list(range(200))
    assert not any(set(groups[fitted]) & set(groups[held_out]) for fitted, held_out in folds)


def test_inner_folds_with_one_sign_are_left_out():
    groups = np.arange(60) // 6
    assert len(inner_folds((np.arange(60) < 18).astype(float), groups, True, 5, 0)) == 3
    with pytest.raises(Unscorable, match="both signs"):
        inner_folds((np.arange(60) < 6).astype(float), groups, True, 5, 0)
    with pytest.raises(Unscorable, match="60 training rows in 3 groups"):
        inner_folds(np.arange(60.0), groups % 3, False, 5, 0)
