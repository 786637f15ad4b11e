import numpy as np
import pytest
import torch
from sklearn.preprocessing import StandardScaler
from torch import nn

from fitting import build, inputs_of, small_options, training_of
from planted import planted_bases, planted_dense
from snpbench.config.models import NETWORKS, ModelOptions, resolve_model
from snpbench.encoders.matrix import DenseMatrix
from snpbench.errors import Unscorable, UserError
from snpbench.models.architectures import Convolutions, Patches
from snpbench.models.batches import Standardiser
from snpbench.models.network import Adam


def fitted(options, features, slopes, **extra):
    model = build(options, "slope")
    return model, model.fit(training_of(features, slopes, **extra))


@pytest.mark.parametrize("make", [planted_dense, planted_bases])
def test_batches_equal_standard_scaler_fitted_on_training_rows(make):
    features, _ = make(30, 9)
    training, others = features.take(np.arange(6)), np.arange(6, 30)
    expected = StandardScaler().fit(training.dense()).transform(features.dense()[others])
    batch = Standardiser(training, torch.device("cpu"))(features, others)
    np.testing.assert_allclose(batch, expected, atol=1e-5)


def test_our_layout_and_optimiser_train_like_stock_layers_with_stock_adam():
    torch.manual_seed(0)
    ours, layers = Convolutions([4, 6]), []
    for convolution in ours.layers[::3]:
        layer = nn.Conv1d(convolution.in_channels, convolution.out_channels, 3, padding=1)
        layer.load_state_dict({"weight": convolution.weight[:, :, 0], "bias": convolution.bias})
        layers += [layer, nn.ReLU(), nn.MaxPool1d(2, ceil_mode=True)]
    stock = nn.Sequential(*layers)
    optimisers = Adam(ours, 0.02), torch.optim.Adam(stock.parameters(), 0.02)
    for batch in torch.randn(6, 5, 21):
        outputs = ours(batch), stock(batch[:, None]).transpose(1, 2).flatten(1)
        torch.testing.assert_close(*outputs, atol=1e-4, rtol=0)
        optimisers[1].zero_grad()
        for output, optimiser in zip(outputs, optimisers, strict=True):
            (output - 1).square().sum().backward()
            optimiser.step()


def test_stops_after_patience_and_restores_the_best_weights():
    features, slopes = planted_dense(100, 30, noise=3)
    model, fit = fitted(small_options("mlp", max_epochs=200), features, 100 + 50 * slopes)
    losses = [epoch["validation_loss"] for epoch in fit.learning_curve]
    assert fit.parameters["epochs"] == np.argmin(losses) + 1 == len(losses) - 4
    validation = np.arange(100) % 5 == 0
    errors = (model.predict(inputs_of(features)) - (100 + 50 * slopes))[validation]
    assert np.mean(errors**2) / np.var(50 * slopes[~validation]) == pytest.approx(min(losses), 1e-4)
    assert (fit.n_train, fit.at_grid_edge) == (80, [])


def test_validation_rows_only_decide_when_to_stop():
    features, slopes = planted_dense(100, 10)
    validation = np.arange(100) % 5 == 0
    changed = DenseMatrix(features.values + 9 * validation[:, None].astype(np.float32))
    options = small_options("mlp", max_epochs=1)
    first, fit = fitted(options, features, slopes)
    second, _ = fitted(options, changed, slopes + 9 * validation)
    assert (first.predict(inputs_of(features)) == second.predict(inputs_of(features))).all()
    assert fit.at_grid_edge == ["max_epochs"]

    refitted, fit = fitted(options, features, slopes + 9 * validation, use_every_row=True)
    assert fit.n_train == 100
    assert refitted.predict(inputs_of(features)).mean() > slopes.mean() + 1


def test_splitting_a_batch_into_passes_changes_nothing(monkeypatch):
    features, slopes = planted_dense(60, 20)
    options = small_options("cnn", max_epochs=2)
    whole, _ = fitted(options, features, slopes)
    expected = whole.predict(inputs_of(features))
    monkeypatch.setattr(type(whole), "rows_a_pass", lambda self, width: 5)
    split, _ = fitted(options, features, slopes)
    np.testing.assert_allclose(split.predict(inputs_of(features)), expected, atol=2e-3)


@pytest.mark.parametrize(
    ("kind", "weights", "hidden"),
    [
        ("mlp", 65 * 1024 + 1025 * 512 + 513 * 128 + 129, 128),
        ("cnn", 4 * 16 + 49 * 32 + 32 * 16 + 1, 32 * 16),
        ("rnn", 8 * (1 + 8 + 2) + 64 * 8 + 1, 64 * 8),
        ("transformer", 3 * 128 + 32 * 128 + 6 * (12 * 128**2 + 13 * 128) + 129, 128),
    ],
)
def test_default_shapes(kind, weights, hidden):
    features, slopes = planted_dense(10, 64)
    model, fit = fitted(resolve_model(kind, ModelOptions(max_epochs=1)), features, slopes)
    assert fit.parameters["weights"] == weights
    assert model.hidden_state(inputs_of(features)).shape == (10, hidden)


def test_patches_are_consecutive_and_start_on_a_base():
    bases, _ = planted_bases(1, 11)
    batch = torch.arange(88.0)[None]
    assert Patches(bases, 1)(batch).shape == (1, 1, 88)
    assert Patches(bases, 1000)(batch).shape == (1, 88, 1)
    patches = Patches(bases, 10)(batch)
    assert patches.shape == (1, 8, 12)
    assert patches.flatten().tolist() == [*range(88), *[0] * 8]


def test_divergence_is_unscorable():
    with pytest.raises(Unscorable, match="learning_rate"):
        fitted(small_options("mlp", learning_rate=1e30), *planted_dense(100, 10))


def test_asking_for_an_absent_gpu_is_an_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(UserError, match="device: auto"):
        fitted(small_options("mlp", device="cuda"), *planted_dense(20, 4))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("kind", NETWORKS)
def test_a_gpu_is_taken_and_agrees_with_the_cpu(kind):
    features, slopes = planted_bases(100, 11)
    gpu, fit = fitted(small_options(kind, max_epochs=2), features, slopes)
    cpu, _ = fitted(small_options(kind, max_epochs=2, device="cpu"), features, slopes)
    assert fit.parameters["device"] == "cuda"
    on_gpu, on_cpu = (model.predict(inputs_of(features)) for model in (gpu, cpu))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=0.02)
