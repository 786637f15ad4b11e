import shutil

import numpy as np
import pytest

from encoder_bench import options_of
from snpbench.data.rows import load_rows
from snpbench.encoders import store
from snpbench.encoders.job import Encoded
from snpbench.errors import UserError
from snpbench.storage import read_parquet, write_parquet

ROWS = {anchor: [-700, 0, 12] for anchor in range(2000, 20_000, 3000)}


@pytest.mark.parametrize("kind", ["onehot", "kmer"])
def test_rows_are_joined_by_key_in_any_order_and_from_a_moved_folder(bench, kind, monkeypatch):
    data = bench.dataset(ROWS)
    whole = bench.vectors(options_of(kind), data, "pair")
    manifest = bench.manifest(options_of(kind, shards=20), data, "pair")  # most are empty
    moved = shutil.move(manifest.parent, bench.folder / "moved") / manifest.name
    monkeypatch.setattr(store, "_READ_BYTES", 1)
    chosen = [17, 2, 9, 2, 0]
    matrix = store.load_matrix(moved, load_rows(data, 2001).iloc[chosen])
    np.testing.assert_array_equal(matrix.dense(), whole[chosen])


@pytest.mark.parametrize("view", ["pair", "diff"])
@pytest.mark.parametrize("kind", ["onehot", "kmer", "hyenadna", "enformer"])
def test_a_dataset_with_no_rows_gives_a_matrix_with_none(bench, kind, view):
    options = options_of(kind, **({} if kind in ("onehot", "kmer") else {"weights": "random"}))
    assert len(bench.vectors(options, bench.dataset({}), view)) == 0


def test_a_row_that_no_shard_holds_is_an_error(bench):
    manifest = bench.manifest(options_of("kmer"), bench.dataset({2000: [0]}), "pair")
    with pytest.raises(UserError, match="lacks 1 of 2 rows, such as chr1 2005"):
        store.load_matrix(manifest, load_rows(bench.dataset({2000: [0, 5]}), 2001))


def test_a_dataset_from_another_genome_is_an_error(bench):
    data = bench.dataset({2000: [0]})
    rows = read_parquet(data / "variants.parquet")
    write_parquet(data / "variants.parquet", rows.assign(ref=rows["alt"], alt=rows["ref"]))
    with pytest.raises(UserError, match="at chr1:2000, and the genome has"):
        bench.manifest(options_of("kmer"), data, "pair")


def test_too_few_vectors_leave_no_shard(bench):
    rows = load_rows(bench.dataset({2000: [0, 5]}), 2001)
    with pytest.raises(RuntimeError, match="do not fill"):
        store.save_shard(bench.folder / "out" / "0.npz", rows, Encoded([{"diff": np.ones((1, 3))}]))
    assert not list((bench.folder / "out").iterdir())


def test_a_shard_opens_with_numpy_alone(bench):
    data = bench.dataset({2000: [0, 5]})
    manifest = bench.manifest(options_of("kmer"), data, "diff")
    with np.load(manifest.parent / "0.npz") as shard:
        assert shard["pos"].tolist() == [2000, 2005]
        assert shard["values"].shape == (2, 2080)
