"""What every model must do. A kind added to the registry is covered at once."""

import json
import time
from dataclasses import asdict

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from fitting import MODELS, build, inputs_of, small_options, training_of
from planted import planted_bases, planted_dense, targets_of
from snpbench.config.models import NETWORKS
from snpbench.config.runs import Run
from snpbench.encoders.matrix import DenseMatrix
from snpbench.errors import Unscorable
from snpbench.evaluation.run import new_model

pytestmark = pytest.mark.parametrize("kind", MODELS)
both_tasks = pytest.mark.parametrize("task", ["sign", "slope"])


@both_tasks
def test_learns_dense_features_and_keeps_a_plain_record(kind, task):
    features, slopes = planted_dense(400, 48, noise=0.3)
    targets = targets_of(task, slopes)
    before = features.values.copy()
    model = build(small_options(kind), task)
    fit = model.fit(training_of(features.take(np.arange(250)), targets[:250]))
    unseen = inputs_of(features.take(np.arange(250, 400)))
    predicted = model.predict(unseen)

    assert predicted.shape == (150,)
    if task == "sign":
        assert ((predicted >= 0) & (predicted <= 1)).all()
        assert roc_auc_score(targets[250:], predicted) > 0.8
        assert np.mean((predicted > 0.5) == targets[250:]) > 0.7
    else:
        assert np.mean((predicted - targets[250:]) ** 2) < 0.6 * targets[250:].var()
    assert json.loads(json.dumps(asdict(fit), allow_nan=False)) == asdict(fit)
    assert (features.values == before).all()
    hidden = model.hidden_state(unseen)
    assert len(hidden) == 150 if kind in NETWORKS else hidden is None
    one_by_one = [model.predict(unseen.take(np.array([row])))[0] for row in range(3)]
    assert one_by_one == pytest.approx(predicted[:3], abs=1e-4)


@both_tasks
def test_bases_give_what_their_expansion_gives(kind, task):
    features, slopes = planted_bases(100, 8, anchors=40, n_share=0.05)
    predictions = []
    for matrix in (features, DenseMatrix(features.dense())):
        model = build(small_options(kind), task)
        model.fit(training_of(matrix.take(np.arange(80)), targets_of(task, slopes)[:80]))
        predictions.append(model.predict(inputs_of(matrix.take(np.arange(80, 100)))))
    assert np.ptp(predictions[0]) > 0
    np.testing.assert_allclose(*predictions, atol=1e-4)


def test_the_seed_decides_the_fit(kind):
    features, slopes = planted_dense(80, 12)
    outcomes = []
    for seed in (1, 1, 2):
        model = build(small_options(kind), "slope", seed)
        fit = model.fit(training_of(features, slopes))
        outcomes.append((asdict(fit), model.predict(inputs_of(features)).tolist()))
    assert outcomes[0] == outcomes[1] != outcomes[2]


@both_tasks
def test_features_that_never_vary_give_a_constant(kind, task):
    features = DenseMatrix(np.ones((60, 1), dtype=np.float32))
    model = build(small_options(kind), task)
    model.fit(training_of(features, targets_of(task, planted_dense(60, 1)[1])))
    assert np.ptp(model.predict(inputs_of(features))) < 1e-6


def test_two_rows_are_unscorable(kind):
    features, slopes = planted_dense(2, 4)
    with pytest.raises(Unscorable, match="too few rows"):
        build(small_options(kind), "slope").fit(training_of(features, slopes))


def test_one_thread_means_one_thread(kind):
    from threadpoolctl import threadpool_limits

    features, slopes = planted_dense(200, 300)
    options = small_options(kind)
    build(options, "slope")  # loads its libraries, so that they can be given more threads
    run = Run("slope", "t", 1, "e", "pair", kind, "random", 17)
    with threadpool_limits(4), new_model(run, options, threads=1) as model:
        time.sleep(0.2)  # a new pool spins before it sleeps
        everyone, ours = time.process_time(), time.thread_time()
        model.fit(training_of(features, slopes))
        model.predict(inputs_of(features))
        everyone, ours = time.process_time() - everyone, time.thread_time() - ours
    on_gpu = getattr(model, "device", None) and model.device.type == "cuda"
    assert on_gpu or everyone - ours < 0.05 * everyone + 0.002
