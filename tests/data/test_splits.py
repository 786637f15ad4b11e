import numpy as np
import pandas as pd
import pytest

from snpbench.config.tissues import SplitOptions
from snpbench.data.rows import KEY
from snpbench.data.splits import assign

SPLITS = ["chromosome", "random", "grouped", "chromosome_cv"]
LENGTH = 2001


@pytest.fixture(scope="module")
def rows():
    """300 anchors, crowded enough that many windows overlap, on chromosomes of unequal size."""
    rng = np.random.default_rng(1)
    chroms = rng.choice(np.arange(1, 23), 300, p=np.arange(30, 8, -1) / 429)
    lines = [
        (f"chr{chrom}", anchor + step, "A", "G", f"gene{number}", anchor, rng.normal())
        for number, (chrom, anchor) in enumerate(
            zip(chroms, rng.integers(2e3, 8e4, size=300), strict=True)
        )
        for step in range(rng.integers(1, 6))
    ]
    return pd.DataFrame(lines, columns=[*KEY, "anchor_pos", "slope"])


def roles(rows, split, seed=17, **options):
    return assign(rows, LENGTH, split, seed, SplitOptions(**options)).merge(rows, on=KEY)


@pytest.mark.parametrize("split", SPLITS)
def test_a_split_ignores_row_order_and_slopes(rows, split):
    other = rows.sample(frac=1, random_state=0).assign(slope=0.0)
    first, second = (assign(frame, LENGTH, split, 17, SplitOptions()) for frame in (rows, other))
    assert first.equals(second)
    assert set(first.groupby("fold").size()) == {len(rows)}


@pytest.mark.parametrize("split", ["random", "grouped"])
def test_each_seed_holds_out_its_own_tenths(rows, split):
    first, second = (roles(rows, split, seed)["role"] for seed in (17, 510))
    for role in ("test", "validation"):
        assert (first == role).mean() == pytest.approx(0.1, abs=0.005)
    assert ((first == "test") & (second == "test")).sum() < (first == "test").sum() / 2


@pytest.mark.parametrize("seed", range(3))
def test_no_neighbouring_anchors_cross_a_grouped_split(rows, seed):
    for split, crosses in (("grouped", False), ("random", True)):
        anchors = roles(rows, split, seed)[["chrom", "anchor_pos", "role", "group"]]
        pairs = anchors.merge(anchors, on="chrom")
        pairs = pairs[(pairs["anchor_pos_x"] - pairs["anchor_pos_y"]).abs() <= LENGTH + 500]
        assert (pairs["role_x"] != pairs["role_y"]).any() == crosses
        assert (pairs["group_x"] != pairs["group_y"]).any() == crosses


def test_the_margin_is_inclusive_and_chains(rows):
    chain = rows[:4].assign(chrom="chr1", pos=range(4), anchor_pos=[0, 2501, 5002, 7504])
    assert roles(chain, "grouped")["group"].tolist() == [0, 0, 0, 1]
    assert roles(chain, "grouped", group_margin=499)["group"].nunique() == 4


def test_the_chromosome_split_is_the_papers_unless_configured(rows):
    held = roles(rows, "chromosome").groupby("role")["chrom"].agg(set)
    assert (held["test"], held["validation"]) == ({"chr10", "chr11"}, {"chr12", "chr13"})
    held = roles(rows, "chromosome", test_chromosomes=["chr1"]).groupby("role")["chrom"].agg(set)
    assert held["test"] == {"chr1"}


def test_chromosome_cv_tests_every_row_once_in_balanced_folds_of_whole_chromosomes(rows):
    folds = roles(rows, "chromosome_cv")
    test = folds[folds["role"] == "test"]
    assert len(test) == len(test.drop_duplicates(KEY)) == len(rows)
    assert (test["fold"].value_counts(normalize=True) - 0.2).abs().max() < 0.02
    assert set(folds.groupby(["fold", "chrom"])["role"].nunique()) == {1}
    assert folds.groupby("fold")["role"].nunique().tolist() == [3] * 5
    assert roles(rows, "chromosome_cv", 510)["role"].eq("test").equals(folds["role"].eq("test"))


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("count", [0, 1, 2])
def test_too_few_rows_are_no_error(rows, split, count):
    found = assign(rows[:count], LENGTH, split, 17, SplitOptions())
    assert list(found) == [*KEY, "fold", "role", "group"]
    assert len(found.drop_duplicates(KEY)) == count
