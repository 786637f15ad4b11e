"""The fitting step, from a table and a genome to run.json."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV

from fitting import MODELS, build, inputs_of, small_options
from planted import planted_dense
from snpbench.config.models import BASELINES, NETWORKS, ModelOptions, resolve_model
from snpbench.data.rows import KEY
from snpbench.errors import UserError
from snpbench.evaluation import run as step
from snpbench.models.base import Inputs, Training
from snpbench.models.tuning import inner_folds

TESTED = ["chr10", "chr11"]


@pytest.fixture(scope="module")
def permuted(study_of):
    shuffle = np.random.default_rng(1).permutation
    return study_of(lambda table: table.assign(slope=shuffle(table["slope"])))


@pytest.fixture(scope="module")
def tampered(study_of):
    def change(table):
        return table.assign(
            slope=table["slope"].mask(table["chrom"].isin(TESTED), -3 * table["slope"])
        )

    return study_of(change)


@pytest.mark.parametrize(
    ("task", "metric", "chance"), [("sign", "auroc", 0.5), ("slope", "pcc", 0)]
)
@pytest.mark.parametrize("model", MODELS)
def test_learns_on_unseen_chromosomes_and_only_from_training_labels(
    study, permuted, tampered, model, task, metric, chance
):
    record, predictions = study.fit(model, task)
    assert record["metrics"][metric] > (0.9 if task == "sign" else 0.75)
    assert set(predictions["chrom"]) == set(TESTED)
    assert (record["n_train"], record["n_test"]) == (300 if model in NETWORKS else 350, 200)
    (fold,) = record["folds"]
    assert fold["learning_curve" if model in NETWORKS else "candidates"]

    # Three standard errors on 200 rows.
    noise = permuted.fit(model, task)[0]["metrics"][metric] or 0
    assert abs(noise - chance) < (0.125 if task == "sign" else 0.21)

    _, blind = tampered.fit(model, task)
    assert (blind["truth"] != predictions["truth"]).all()
    assert blind["prediction"].tolist() == predictions["prediction"].tolist()


def test_cross_validation_tests_each_row_once_with_its_own_truth(study):
    record, predictions = study.fit("knn", split="chromosome_cv")
    assert list(predictions) == [*KEY, "fold", "truth", "prediction"]
    joined = predictions.merge(study.table, validate="1:1")
    assert len(joined) == len(study.table) == record["n_test"]
    np.testing.assert_allclose(joined["truth"], joined["slope"])
    assert (joined.groupby("chrom")["fold"].nunique() == 1).all()
    assert [fold["n_train"] + fold["n_test"] for fold in record["folds"]] == [550] * 5
    assert (record["status"], record["fingerprint"], record["n_train"]) == ("ok", "f1", 440)
    assert record["simulated"] and not record["constant_prediction"]
    assert {"snpbench", "numpy", "scikit-learn"} <= set(record["versions"])


@pytest.mark.parametrize("task", ["sign", "slope"])
def test_baselines_equal_means_of_the_training_rows(study, task):
    table = study.table.assign(slope=study.table["slope"] > 0) if task == "sign" else study.table
    training = table[~table["chrom"].isin(TESTED)]
    fits = {name: study.fit(name, task) for name in BASELINES}
    for name in ("constant", "anchor_mean"):
        record, predictions = fits[name]
        np.testing.assert_allclose(predictions["prediction"], training["slope"].mean())
        assert record["constant_prediction"] and record["metrics"]["pcc"] is None
    for row in fits["substitution"][1].iloc[::20].itertuples():
        alike = training[(training["ref"] == row.ref) & (training["alt"] == row.alt)]
        assert row.prediction == pytest.approx(alike["slope"].mean())


def test_anchor_mean_looks_up_the_anchor_and_falls_back_on_the_mean():
    rows = pd.DataFrame({"chrom": list("111212"), "anchor_id": list("aabbac")})
    inputs = Inputs(rows, planted_dense(6, 1)[0])
    model = build(resolve_model("anchor_mean", None), "slope")
    first = np.arange(3)
    model.fit(Training(inputs.take(first), np.array([1.0, 2, 9]), first, first < 0))
    assert model.predict(inputs).tolist() == [1.5, 1.5, 9, 4, 1.5, 4]


def test_zero_slopes_are_left_out_of_sign_only(study_of):
    zeros = study_of(
        lambda table: table.assign(slope=table["slope"].mask(table.index % 10 == 0, 0))
    )
    assert [zeros.fit("knn", task)[0]["n_test"] for task in ("sign", "slope")] == [180, 200]


def _positive_on(table, chroms):
    return table.assign(slope=table["slope"].mask(table["chrom"].isin(chroms), 1.0))


@pytest.mark.parametrize(
    ("change", "model", "reason"),
    [
        (lambda t: t[~t["chrom"].isin(TESTED)], "constant", "empty test set"),
        (lambda t: t[t["chrom"].isin(TESTED)], "constant", "empty training set"),
        (lambda t: _positive_on(t, TESTED), "knn", "one class: all 200 test"),
        (lambda t: _positive_on(t, ["chr1", "chr2", "chr3", "chr12"]), "svm", "all 350 training"),
        (lambda t: t.iloc[294:500], "xgboost", "too few rows to tune|one class"),
        (lambda t: t[t["chrom"] != "chr12"], "mlp", "0 validation rows"),
        (lambda t: t.assign(slope=0.0), "knn", "no rows"),
    ],
)
def test_what_cannot_be_scored_is_skipped_with_its_reason(study, study_of, change, model, reason):
    record, predictions = study_of(change).fit(model, "sign", options=resolve_model(model, None))
    assert record["status"] == "skipped" and set(record["metrics"].values()) == {None}
    assert pd.Series([record["reason"]]).str.contains(reason).item()
    scored, typed = study.fit("constant")
    assert predictions.empty and predictions.dtypes.equals(typed.dtypes)
    assert list(record) == list(scored)


def test_a_fit_above_its_limit_is_skipped_before_loading_and_runs_once_allowed(study, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(step, "load_matrix", None)
        patch.setattr(step, "model_class", None)
        record, _ = study.fit("mlp", options=small_options("mlp", max_mem_mb=100))
        crowded, _ = study.fit("svm", options=small_options("svm", max_rows=549))
    assert "550 rows exceed its limit of 549" in crowded["reason"]
    needed = int(record["reason"].split("max_mem_mb: ")[1].split()[0])
    assert study.fit("mlp", options=small_options("mlp", max_mem_mb=needed))[0]["status"] == "ok"


def own(**given):
    return resolve_model("mine", ModelOptions(**given))


def test_an_own_estimator_is_tuned_like_grid_search():
    features, slopes = planted_dense(90, 60)
    folds = inner_folds(slopes, np.arange(90), False, 5, 0)
    options = own(
        estimator="sklearn.linear_model.Ridge",
        grid={"alpha": ["1e-2", 100, 1e5]},
        parameters={"fit_intercept": False},
    )
    model = build(options, "slope")
    fit = model.search(features, slopes, folds)
    grid = {"alpha": [0.01, 100, 1e5]}
    stock = GridSearchCV(
        Ridge(fit_intercept=False), grid, scoring="neg_mean_absolute_error", cv=folds
    )
    stock.fit(features.values, slopes)
    scores = [candidate["score"] for candidate in fit.candidates]
    assert scores == pytest.approx(stock.cv_results_["mean_test_score"])
    assert model.predict(inputs_of(features)) == pytest.approx(stock.predict(features.values))


def test_an_own_pipeline_in_the_working_directory_is_seeded_and_calibrated(
    study, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "elsewhere")  # restores sys.path afterwards
    (tmp_path / "lab_models.py").write_text(
        "from sklearn.linear_model import SGDClassifier\n"
        "from sklearn.pipeline import Pipeline\n"
        "def hinge():\n"
        "    return Pipeline([('sgd', SGDClassifier())])\n"
    )
    options = own(estimator={"sign": "lab_models:hinge"}, grid={"sgd__alpha": [0.01, 0.1]})
    (record, first), (_, second) = (study.fit("mine", "sign", options=options) for _ in range(2))
    assert record["metrics"]["accuracy"] > 0.9 and first["prediction"].between(0, 1).all()
    assert first.equals(second)
    assert "no estimator is named for slope" in study.fit("mine", options=options)[0]["reason"]


def test_a_regressor_is_skipped_for_sign(study):
    record, _ = study.fit("mine", "sign", options=own(estimator="sklearn.linear_model.Ridge"))
    assert "sign needs a classifier" in record["reason"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"estimator": "no_such_module.Model"}, "cannot be imported"),
        ({"estimator": "sklearn.linear_model.Rigde"}, 'Did you mean "Ridge"'),
        ({"estimator": "collections.Counter"}, "not a scikit-learn estimator"),
        ({"grid": {"alfa": [1, 2]}}, 'Did you mean "alpha"'),
        ({"parameters": {"alfa": 1}}, "cannot be built"),
        ({"grid": {"alpha": [-1, 2]}}, "failed to fit"),
    ],
)
def test_a_mistake_in_an_own_estimator_is_an_error(study, given, message):
    with pytest.raises(UserError, match=message):
        study.fit("mine", options=own(**{"estimator": "sklearn.linear_model.Ridge"} | given))
