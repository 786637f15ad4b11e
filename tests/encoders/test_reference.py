"""Each built-in network against the makers' outputs and the real checkpoints' tensor lists."""

import json
import pkgutil
import re

import numpy as np
import pytest
import torch

from encoder_bench import FOLDERS, options_of, random_dna
from snpbench.encoders import enformer
from snpbench.encoders.job import load_encoder
from snpbench.encoders.pieces import to_numpy
from snpbench.encoders.tracks import PUBLISHED_INPUT, PUBLISHED_SIZES

LANGUAGE_MODELS = [kind for kind in FOLDERS if kind != "enformer"]
SPECIAL = {"dnabert2": slice(1, -1), "gpn": slice(None), "hyenadna": slice(-1)}


def reference(folder):
    cases = json.loads((folder / "expected.json").read_text())["cases"]
    return cases, dict(np.load(folder / "expected.npz"))


@pytest.mark.parametrize("kind", LANGUAGE_MODELS)
def test_outputs_match_the_makers_code(tiny, kind):
    cases, expected = reference(tiny / FOLDERS[kind])
    model = load_encoder(options_of(kind, checkpoint=str(tiny / FOLDERS[kind])))
    for name, case in cases.items():
        states = model.forward(torch.tensor([case["input_ids"]], device=model.device))[0]
        np.testing.assert_allclose(to_numpy(states), expected[name], atol=1e-4, rtol=0)
        upper = name if case["sequence"].isupper() else "len48"
        assert list(model.tokenize(case["sequence"].upper())) == cases[upper]["input_ids"]
        bases_only = expected[upper][SPECIAL.get(kind, slice(1, None))]
        embedded = to_numpy(model.embed([case["sequence"]])[0])
        np.testing.assert_allclose(embedded, bases_only, atol=1e-4, rtol=0)


def test_enformer_matches_the_makers_code_in_full_and_spliced(tiny):
    cases, expected = reference(tiny / "enformer")
    model = load_encoder(options_of("enformer", checkpoint=str(tiny / "enformer")))
    for name, case in cases.items():
        tracks = to_numpy(model.embed([case["sequence"]])[0])
        np.testing.assert_allclose(tracks, expected[name], atol=1e-5, rtol=0)
    ref, alt = cases["ref"]["sequence"], cases["snp"]["sequence"]
    (variant,) = [(n, base) for n, base in enumerate(alt) if base != ref[n]]
    spliced = to_numpy(model.predict(model.read(ref), variant))
    np.testing.assert_allclose(spliced, expected["snp"], atol=1e-5, rtol=0)


def real(shared, kind, name):
    return json.loads((shared / "checkpoints/real-configs" / FOLDERS[kind] / name).read_text())


@pytest.mark.parametrize("kind", LANGUAGE_MODELS)
def test_real_size_has_the_real_checkpoints_tensors(shared, kind):
    options = options_of(kind)
    network = pkgutil.resolve_name(f"snpbench.encoders.{options.spec.encoder}")
    sizes = network.published_sizes(options)
    assert sizes == {key: real(shared, kind, "config.json")[key] for key in sizes}
    unused = r"^(cls|lm_head|esm\.contact_head)\.|inv_freq$"
    stored = real(shared, kind, "state_dict_shapes.json")
    ours = {network.prefix + name: list(shape) for name, shape in network.shapes(sizes).items()}
    assert ours == {name: shape for name, shape in stored.items() if not re.search(unused, name)}
    spare = {name for name in stored if name.startswith(network.prefix)} - set(ours)
    assert all(re.search(network.extras, name.removeprefix(network.prefix)) for name in spare)


def test_real_size_enformer_has_the_real_tensors_and_tensorflows_positions(shared):
    config = real(shared, "enformer", "config.json")
    assert {key: config[key] for key in PUBLISHED_SIZES} == PUBLISHED_SIZES
    modules = enformer.build(PUBLISHED_SIZES, PUBLISHED_INPUT)
    ours = {name: list(tensor.shape) for name, tensor in modules.state_dict().items()}
    assert ours == real(shared, "enformer", "state_dict_shapes.json")
    assert modules.use_tf_gamma


@pytest.mark.parametrize("layer", [0, 1, 2, -1, -2])
def test_nt_layers_are_numbered_as_in_transformers(tiny, layer):
    from transformers import EsmModel

    ours = load_encoder(options_of("nt", checkpoint=str(tiny / "nt_v1"), layer=layer))
    theirs = EsmModel.from_pretrained(tiny / "nt_v1", add_pooling_layer=False).eval()
    sequence = random_dna(100)
    ids = torch.tensor([ours.tokenize(sequence)])
    output = theirs(ids, attention_mask=torch.ones_like(ids), output_hidden_states=True)
    states = [*output.hidden_states[:-1], output.last_hidden_state]
    np.testing.assert_allclose(
        to_numpy(ours.embed([sequence])[0]), to_numpy(states[layer][0, 1:]), atol=1e-4
    )


def test_the_published_nt_gives_layer_20(monkeypatch):
    from snpbench.encoders.nt import NucleotideTransformer

    monkeypatch.setattr(NucleotideTransformer, "untrained_tensors", lambda self: {})
    assert load_encoder(options_of("nt", weights="random")).depth == 20
    assert load_encoder(options_of("nt", weights="random", layer=-1)).depth == 24
    assert load_encoder(options_of("nt_v2", weights="random")).depth == 12


def test_principal_components_equal_scikit_learns():
    from sklearn.decomposition import PCA

    tracks = np.random.default_rng(0).gamma(1, size=(40, 90))
    expected = PCA(10, svd_solver="full").fit_transform(tracks)
    np.testing.assert_allclose(enformer.principal_components(torch.tensor(tracks), 10), expected)


@pytest.mark.parametrize("kind", ["gpn", "nt", "nt_v2"])
def test_tokens_by_rule_equal_the_tokenizer_files(copy_of, tiny_options, kind):
    options = options_of(kind, checkpoint=str(copy_of(kind)))
    (options.folder / options.spec.tokenizer).unlink()
    dna = random_dna(3000) + "NACGTN"
    by_file = load_encoder(tiny_options(kind)).tokenize(dna)
    assert list(load_encoder(options).tokenize(dna)) == list(by_file)
