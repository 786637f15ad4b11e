import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk

from snpbench.evaluation.metrics import METRICS, SIGN_METRICS, SLOPE_METRICS, score


def frame(truth, prediction, fold=0):
    return pd.DataFrame({"truth": truth, "prediction": prediction, "fold": fold})


def reference(task, rows):
    truth, predicted = rows.truth, rows.prediction
    if task == "sign":
        called = predicted > 0.5
        return {
            "accuracy": sk.accuracy_score(truth, called),
            "precision": sk.precision_score(truth, called),
            "recall": sk.recall_score(truth, called),
            "f1": sk.f1_score(truth, called),
            "auroc": sk.roc_auc_score(truth, predicted),
        }
    return {
        "rmse": sk.root_mean_squared_error(truth, predicted),
        "pcc": stats.pearsonr(truth, predicted)[0],
        "spearman": stats.spearmanr(truth, predicted)[0],
        "r2": sk.r2_score(truth, predicted),
    }


@pytest.mark.parametrize("task", ["sign", "slope"])
@pytest.mark.parametrize("shares", [[1.0], [0.6, 0.3, 0.1]])
def test_scores_equal_the_libraries_averaged_by_fold_size(task, shares):
    rng = np.random.default_rng(1)
    slope = rng.normal(size=400).round(1)
    tied = (0.5 + 0.1 * slope + rng.normal(0, 0.2, 400)).round(1)
    truth = (slope > 0).astype(int) if task == "sign" else slope
    rows = frame(truth, tied, rng.choice(len(shares), 400, p=shares))
    expected = sum(pd.Series(reference(task, part)) * len(part) for _, part in rows.groupby("fold"))

    got = score(task, rows)

    assert tuple(got) == METRICS
    assert {name: got[name] for name in expected.index} == pytest.approx(dict(expected / 400))
    assert all(got[name] is None for name in (SLOPE_METRICS if task == "sign" else SIGN_METRICS))
    json.dumps(got, allow_nan=False)


def test_a_constant_prediction_has_no_correlation_even_if_folds_differ():
    got = score("slope", frame([1, 2, 3, 4.0], [0.1, 0.1, 0.3, 0.3], [0, 0, 1, 1]))
    assert got["pcc"] is None
    assert got["spearman"] is None
    assert got["rmse"] > 0


def test_a_constant_fold_counts_as_zero_in_the_average():
    got = score("slope", frame([1, 2, 3, 4, 5.0], [1, 2, 3, 7, 7.0], [0, 0, 0, 1, 1]))
    assert got["pcc"] == pytest.approx(3 / 5)


def test_undefined_sign_scores_stay_empty():
    got = score("sign", frame([0, 0, 0], [0.1, 0.2, 0.3]))
    assert [got[name] for name in SIGN_METRICS] == [1.0, None, None, None, None]


def test_a_fold_with_one_class_is_left_out_of_auroc():
    got = score("sign", frame([0, 1, 1, 1], [0.1, 0.9, 0.2, 0.3], [0, 0, 1, 1]))
    assert got["auroc"] == 1.0


@pytest.mark.parametrize("task", ["sign", "slope"])
def test_no_rows_give_no_scores(task):
    assert score(task, frame([], [])) == dict.fromkeys(METRICS)
