"""The two encoders that need no model, against counting by hand."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

from encoder_bench import GAP, options_of, other_strand
from snpbench.data.rows import load_rows
from snpbench.encoders.matrix import OneHotMatrix
from snpbench.encoders.store import load_matrix

# Past both ends of the chromosome, in lower case, beside N, and on a window's first and last base.
ROWS = {40: [-39, 0, 100], 10_500: [-100, -99, 0, 3, 100], GAP.start - 5: [0, 5], 59_990: [10]}


def onehot(sequence):
    return np.array([base == channel for base in sequence for channel in "ATCG"], dtype=float)


def kmers(sequence, k=6):
    def canonical(word):
        return min(word, other_strand(word))

    counts = Counter(canonical(sequence[i : i + k]) for i in range(len(sequence) - k + 1))
    words = sorted({canonical("".join(word)) for word in product("ACGT", repeat=k)})
    return np.array([counts[word] for word in words], dtype=float)


@pytest.mark.parametrize("length", [201, 1001])
@pytest.mark.parametrize(
    ("kind", "given", "plain"),
    [("onehot", {}, onehot), ("kmer", {}, kmers), ("kmer", {"k": 3}, lambda s: kmers(s, 3))],
)
def test_every_view_equals_encoding_whole_windows(bench, kind, given, plain, length):
    data = bench.dataset(ROWS, [length])
    options = options_of(kind, shards=3, **given)
    pairs = np.array([[plain(ref), plain(alt)] for ref, alt in bench.alleles(data, length)])
    near = bench.alleles(data, min(length, 501), centre="pos")
    expected = {
        "pair": pairs.reshape(len(pairs), -1),
        "ref": pairs[:, 0],
        "diff": np.array([plain(alt) - plain(ref) for ref, alt in near]),
    }
    for view, values in expected.items():
        np.testing.assert_array_equal(bench.vectors(options, data, view, length), values)
        assert bench.facts(options, data, view, length)["width"] == values.shape[1]


def test_a_window_shorter_than_k_counts_nothing(bench):
    vectors = bench.vectors(options_of("kmer"), bench.dataset({500: [0]}, [3]), "pair", 3)
    assert vectors.shape == (1, 2 * 2080)
    assert not vectors.any()


def test_onehot_keeps_one_byte_a_base_for_each_anchor(bench):
    data = bench.dataset({20_000: range(300), 40_000: [1]}, [20_001])
    manifest = bench.manifest(options_of("onehot"), data, "pair", 20_001)
    matrix = load_matrix(manifest, load_rows(data, 20_001))
    assert isinstance(matrix, OneHotMatrix)
    assert matrix.shape == (301, 8 * 20_001)
    assert matrix.windows.nbytes == 2 * 20_001
