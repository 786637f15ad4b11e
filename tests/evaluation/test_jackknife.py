import numpy as np
import pandas as pd
import pytest

from snpbench.evaluation.jackknife import jackknife, mean
from snpbench.evaluation.metrics import CHANCE, MAIN_METRIC, score


def scored(task, rows):
    value = score(task, rows)[MAIN_METRIC[task]]
    return CHANCE[MAIN_METRIC[task]] if value is None else value


@pytest.mark.parametrize("task", ["sign", "slope"])
@pytest.mark.parametrize("folds", [1, 5])
@pytest.mark.parametrize("seed", range(4))
def test_influences_equal_rescoring_without_each_block(task, folds, seed):
    rng = np.random.default_rng(seed)
    block = rng.geometric(0.2, 60).clip(max=12)
    slope = rng.normal(size=60)
    # Ties, and with the last seed a prediction that varies in one block only.
    predicted = (slope + rng.normal(size=60)).round() * (block == 2 if seed == 3 else 1)
    truth = (slope > 0).astype(float) if task == "sign" else slope
    rows = pd.DataFrame({"truth": truth, "prediction": predicted, "fold": block % folds})

    got = jackknife(MAIN_METRIC[task], truth, predicted, block % folds, block, 14)

    without = [scored(task, rows[block != left_out]) for left_out in range(14)]
    assert got.value == pytest.approx(scored(task, rows))
    assert got.value - got.influence == pytest.approx(without, abs=1e-9)
    assert got.share.sum() == pytest.approx(1)


def test_one_class_gives_no_estimate():
    zeros = np.zeros(6, dtype=int)
    assert jackknife("auroc", np.ones(6), np.arange(6.0), zeros, np.arange(6), 6) is None


def test_repeating_a_run_adds_no_evidence():
    rng = np.random.default_rng(0)
    run = jackknife("pcc", *rng.normal(size=(2, 30)), np.zeros(30), np.arange(30), 40)
    thrice = mean([run] * 3)
    assert thrice.influence == pytest.approx(run.influence)
    assert thrice.blocks == 30
