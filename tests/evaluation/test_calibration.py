"""Error rates over 200 seeded sets a design. One standard error of a 5% rate is 1.5 points."""

import numpy as np
import pytest
from scipy import stats

from null_predictions import Design, error_rates
from snpbench.evaluation.bootstrap import Bootstrap
from snpbench.evaluation.jackknife import jackknife


@pytest.mark.parametrize(
    ("design", "metric"),
    [
        (Design(20, 1.3, cells=12), "auroc"),
        (Design(20, 1.3, cells=16), "pcc"),
        (Design(60, 0.5, cross_validated=True, cells=8), "pcc"),
    ],
)
def test_no_signal_rarely_gives_a_winner_and_intervals_cover(design, metric):
    winners, coverage = error_rates(design, metric, 200)
    assert winners <= 0.07
    assert 0.935 <= coverage <= 0.99


def test_cross_validation_needs_its_variance_factor():
    design = Design(60, 0.5, cross_validated=True, cells=8)
    _, coverage = error_rates(design, "pcc", 40, cv_variance_factor=1)
    assert coverage < 0.93


@pytest.mark.parametrize("metric", ["auroc", "pcc"])
def test_real_signal_is_found_and_covered(metric):
    winners, coverage = error_rates(Design(80, 0.5, correlation=0.5, cells=6), metric, 50)
    assert winners > 0.9
    assert 0.92 <= coverage <= 0.99


def independent(metric, truth, predicted):
    rows = len(truth)
    return jackknife(metric, truth, predicted, np.zeros(rows), np.arange(rows), rows)


def test_independent_rows_give_the_textbook_interval_and_p_value():
    x, noise = np.random.default_rng(3).normal(size=(2, 1500))
    y = 0.04 * x + noise
    textbook, estimate = stats.pearsonr(x, y), independent("pcc", x, y)
    bootstrap = Bootstrap(2000)
    bounds = bootstrap.score_intervals([estimate], "pcc")[0]
    assert bounds == pytest.approx(tuple(textbook.confidence_interval()), abs=0.005)
    assert bootstrap.adjusted_p([estimate], True)[0] == pytest.approx(textbook.pvalue, abs=0.03)


def test_copies_of_a_cell_cost_no_correction_and_other_cells_do():
    x, *noises = np.random.default_rng(1).normal(size=(21, 300))
    cell = independent("pcc", x, 0.1 * x + noises[0])
    others = [independent("pcc", x, noise) for noise in noises[1:]]
    alone, copied, among = (
        Bootstrap(1000).adjusted_p(family, False)[0]
        for family in ([cell], [cell] * 20, [cell, *others])
    )
    assert copied == alone
    assert among > 3 * alone


@pytest.mark.parametrize("errors", [0, 1])
def test_a_nearly_perfect_auroc_has_a_modest_interval(errors):
    truth, predicted = np.arange(30) >= 15, np.arange(30.0)
    predicted[14] += 1.5 * errors
    low, high = Bootstrap(1000).score_intervals([independent("auroc", truth, predicted)], "auroc")[
        0
    ]
    assert 0.75 < low < 0.97
    assert high > 0.99
