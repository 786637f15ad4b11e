"""The encoder profile, the values behind Figure S2, and the resources that jobs ask for."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from encoder_bench import options_of
from snpbench.config.sources import Source
from snpbench.encoders.base_values import write_base_values
from snpbench.encoders.cost import embed_resources
from snpbench.encoders.profile import COLUMNS, differentiation, write_profile, write_profile_table
from snpbench.storage import read_parquet


def test_the_profile_gives_the_known_answers(bench, tiny_options):
    data = bench.dataset({anchor: [0, 7] for anchor in range(2000, 20_000, 3000)})
    encoders = {
        "onehot": options_of("onehot"),
        "kmer": options_of("kmer"),
        "control": options_of("hyenadna", weights="random"),
        "elsewhere": options_of("precomputed", vectors="unread.tsv"),
        **{kind: tiny_options(kind) for kind in ("gpn", "nt", "enformer", "huggingface")},
    }
    for name, options in encoders.items():
        write_profile(name, options, data, bench.genome, 1, Path(f"{name}.json"))
    write_profile_table([Path(f"{name}.json") for name in encoders], Path("profile.tsv"))
    table = pd.read_csv("profile.tsv", sep="\t")
    assert list(table) == COLUMNS
    table = table.set_index("encoder")
    nt = 86 * 32 / 501  # 83 six-mers and 3 single bases
    expected = [4, 2080 / 501, 128, np.nan, 24, nt, 8 * 11 / 501, nt]
    np.testing.assert_allclose(table["abundance"], expected)
    assert table.loc["onehot", "differentiation"] == pytest.approx(2 / 501)
    assert (table.drop("elsewhere")[["differentiation", "cpu_seconds_per_base"]] > 0).all(axis=None)
    assert list(table.index[table["positional"].eq(True)]) == ["onehot", "control", "gpn"]
    assert list(table.index[table["functional"].eq(True)]) == ["enformer"]
    assert list(table.index[table["untrained"]]) == ["control"]


def test_differentiation_scales_each_allele_and_then_pads_the_shorter():
    ref, alt = np.array([[2.0, 4.0]]), np.array([[0.0, 5.0], [10.0, 1.0]])
    assert differentiation(ref, alt) == pytest.approx(0 + 0.5 + 1 + 0.1)


def test_base_values_come_from_the_right_side_of_a_regions_edges(bench, monkeypatch):
    from snpbench.encoders.onehot import OneHot

    # Each base's value is its 0-based place in the genome.
    def places(self, sequences):
        return [bench.dna.index(s) + np.arange(len(s))[:, None] for s in sequences]

    monkeypatch.setattr(OneHot, "embed", places)
    Path("states.bed").write_text("1\t5000\t5010\tenhancer\n1\t4900\t4990\tother\n")
    where = (bench.dataset({5000: [0]}, [101]), bench.genome, 101)
    regions = (Source(path="states.bed"), ["enhancer"])
    write_base_values("mine", options_of("onehot"), *where, *regions, 1, Path("values.parquet"))
    values = read_parquet(Path("values.parquet")).groupby("inside")["value"]
    assert set(values.get_group(True)) == set(range(5000, 5010))
    assert set(values.get_group(False)) == set(range(4949, 5050)) - set(range(5000, 5010))
    assert values.size().max() <= 50_000


def test_runtime_follows_the_passes_of_one_shard():
    def minutes(part="window", **given):
        return embed_resources(options_of("nt", **given), 20_001, part, 4000, 500)["runtime"] - 10

    assert minutes("variant") < minutes() / 2
    assert minutes(shards=4) == pytest.approx(minutes() / 4, abs=1)
    assert minutes(strands="both") == pytest.approx(2 * minutes(), abs=1)
