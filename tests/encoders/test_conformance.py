"""What every encoder must do. A new line in the registry is covered by all of it."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

from encoder_bench import GAP, options_of, other_strand, random_dna
from snpbench.config.encoder_kinds import KINDS
from snpbench.encoders import pooled
from snpbench.encoders.job import load_encoder
from snpbench.encoders.pieces import piece_bounds, to_numpy

EMBEDDING = [kind for kind, spec in KINDS.items() if spec.encoder]
IN_PIECES = [kind for kind, spec in KINDS.items() if spec.route == "pooled"]
EDGES = [-1000, -751, -750, -251, -250, 0, 250, 251, 750, 751, 1000]  # of each piece at 2,001 bp
ROWS = {10_500: EDGES, GAP.start - 250: [-3, 250, 900], 300: [-299]}
OWN = """
import numpy as np

class Running:
    def embed(self, sequences):
        return [np.cumsum([[b == c for c in "ACGTN"] for b in s], 0) / 32 for s in sequences]
"""


@pytest.fixture
def options(bench, tiny_options):
    def make(kind, **given):
        if kind == "python":
            (bench.folder / "running.py").write_text(OWN)
            return options_of(kind, import_path="running:Running", **given)
        return (options_of if KINDS[kind].group == "data" else tiny_options)(kind, **given)

    return make


def alone(encoder, sequence):
    return to_numpy(encoder.embed([sequence])[0]).astype(float)


def plain_mean(encoder, window, sizes):
    """Every piece embedded by itself, with nothing shared."""
    ends = np.cumsum(sizes)
    assert ends[-1] == len(window)
    pieces = [window[end - size : end] for size, end in zip(sizes, ends, strict=True)]
    return np.vstack([alone(encoder, piece) for piece in pieces]).mean(0)


@pytest.mark.parametrize("kind", EMBEDDING)
def test_batching_order_and_letter_case_change_nothing(options, kind):
    encoder = load_encoder(options(kind))
    dna = [random_dna(200, seed) for seed in range(4)]
    sequences = [*dna, dna[0][:90] + "NNN" + dna[0][93:], "N" * 200]
    expected = [alone(encoder, sequence) for sequence in sequences]
    assert not np.array_equal(expected[0], expected[4])
    messy = [sequence.replace("N", "r").lower() for sequence in reversed(sequences)]
    for batch, wanted in ((sequences, expected), (dna, expected[:4]), (messy, expected[::-1])):
        for values, single in zip(encoder.embed(batch), wanted, strict=True):
            np.testing.assert_allclose(to_numpy(values), single, atol=1e-4, rtol=0)


@pytest.mark.parametrize("kind", IN_PIECES)
def test_cached_pieces_equal_embedding_both_windows_in_full(bench, options, kind, monkeypatch):
    monkeypatch.setattr(pooled, "_PIECES_AT_ONCE", 10)
    data, chosen = bench.dataset(ROWS), options(kind, shards=2)
    encoder, sizes = load_encoder(chosen), [250, 500, 501, 500, 250]
    pair = np.array(
        [[plain_mean(encoder, one, sizes) for one in both] for both in bench.alleles(data, 2001)]
    )
    near = bench.alleles(data, 501, centre="pos")
    diff = [alone(encoder, alt).mean(0) - alone(encoder, ref).mean(0) for ref, alt in near]

    fresh = bench.vectors(chosen, data, "pair")
    np.testing.assert_allclose(fresh, pair.reshape(len(pair), -1), atol=1e-5, rtol=0)
    assert (np.abs(pair[:, 1] - pair[:, 0]).max(1) > 1e-5).all()  # every variant shows
    np.testing.assert_array_equal(bench.vectors(chosen, data, "pair"), fresh)
    np.testing.assert_array_equal(bench.vectors(chosen, data, "ref"), np.hsplit(fresh, 2)[0])
    np.testing.assert_allclose(bench.vectors(chosen, data, "diff"), diff, atol=1e-5, rtol=0)


@pytest.mark.parametrize("kind", IN_PIECES)
@pytest.mark.parametrize(("piece", "sizes"), [("window", [701]), (200, [50, 200, 201, 200, 50])])
def test_piece_length_and_both_strands(bench, options, kind, piece, sizes):
    data = bench.dataset({10_500: [-350, 100, 101]}, [701])
    chosen = options(kind, piece_length=piece, strands="both")
    encoder = load_encoder(chosen)
    expected = [
        plain_mean(encoder, one, sizes) + plain_mean(encoder, other_strand(one), sizes)
        for both in bench.alleles(data, 701)
        for one in both
    ]
    found = bench.vectors(chosen, data, "pair", 701)
    np.testing.assert_allclose(found, np.reshape(expected, (3, -1)) / 2, atol=1e-5, rtol=0)


@pytest.mark.parametrize(("length", "count"), [(1, 1), (501, 1), (503, 3), (200_001, 401)])
def test_pieces_tile_the_window(length, count):
    bounds = piece_bounds(length)
    assert len(bounds) == count
    assert [base for start, end in bounds for base in range(start, end)] == list(range(length))


@pytest.mark.parametrize("strands", ["plus", "both"])
def test_spliced_enformer_equals_the_packages_full_pass(bench, options, strands, monkeypatch):
    import torch
    from enformer_pytorch import str_to_one_hot

    from snpbench.encoders import enformer
    from snpbench.encoders.device import arithmetic

    monkeypatch.setattr(enformer, "_BINS_AT_ONCE", dict.fromkeys(["cpu", "cuda", "mps"], 12))
    chosen = options("enformer", input_length=8192, strands=strands)
    offsets = [-4097, -4096, -129, -128, -1, 0, 127, 128, 700, 4095, 4096]
    data = bench.dataset({GAP.start - 2000: offsets, 300: [5]}, [20_001])
    model = load_encoder(chosen)

    def full(sequence):
        with arithmetic(model.device, "float32"):
            onehot = str_to_one_hot(sequence).to(model.device)
            return to_numpy(model.modules(onehot, head="human")).astype(float)

    def tracks(sequence):
        if strands == "plus":
            return full(sequence)
        return (full(sequence) + full(other_strand(sequence))[::-1]) / 2

    outputs = np.array([[tracks(one) for one in both] for both in bench.alleles(data, 8192)])
    change = np.log1p(outputs[:, 1, 3:6]).sum(1) - np.log1p(outputs[:, 0, 3:6]).sum(1)
    diff = bench.vectors(chosen, data, "diff", 20_001)
    np.testing.assert_allclose(diff, change, atol=2e-6, rtol=0)
    assert np.abs(change).max() > 1e-4
    assert not diff[[1, -1]].any()  # beyond its reach

    scores = np.array([PCA(7).fit_transform(one) for both in outputs for one in both])
    pair = bench.vectors(chosen, data, "pair", 20_001).reshape(-1, 8, 8)
    np.testing.assert_allclose(pair[..., :7], scores, atol=1e-5, rtol=0)
    assert not pair[..., 7].any()  # eight centred bins have only seven axes
    facts = bench.facts(chosen, data, "pair", 20_001)
    assert (facts["unseen_variants"], facts["span"], facts["passes_run"]) == (2, 8192, 0)

    # The outputs barely feel a far variant, so the convolutions are compared too.
    ref, alt = list(bench.alleles(data, 8192))[9]
    with arithmetic(model.device, "float32"):
        onehot = str_to_one_hot(alt).to(model.device).T[None]
        whole = model.modules.conv_tower(model.modules.stem(onehot))[0].T
        spliced = model._splice(model.read(ref)[0], (4796, alt[4796]))
    torch.testing.assert_close(spliced, whole, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "weights" in KINDS[kind].options])
def test_random_weights_are_seeded_labelled_and_feel_a_variant(bench, options, kind):
    data = bench.dataset({10_500: [0, 900]})

    def vectors(**given):
        bench.cache = bench.cache.with_name(bench.cache.name + "_")
        return bench.vectors(options(kind, **given), data, "diff")

    first = vectors(weights="random")
    assert first.any(1).all()
    np.testing.assert_array_equal(vectors(weights="random"), first)
    assert not np.array_equal(vectors(weights="random", seed=1), first)
    assert not np.array_equal(vectors(), first)
    assert bench.facts(options(kind, weights="random"), data, "diff")["untrained"] is True


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "precision" in KINDS[kind].options])
def test_lower_precision_is_measured_and_cached_apart(bench, options, kind):
    data = bench.dataset({10_500: [0, 90]})
    assert bench.facts(options(kind), data, "diff")["precision_error"] is None
    rough = bench.facts(options(kind, precision="bfloat16"), data, "diff")
    assert rough["passes_run"] == rough["passes"] > 0
    exact = bench.vectors(options(kind), data, "diff")
    error = bench.vectors(options(kind, precision="bfloat16"), data, "diff") - exact
    found = np.linalg.norm(error) / np.linalg.norm(exact)
    assert found / 3 < rough["precision_error"] < found * 3
