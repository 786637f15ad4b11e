import numpy as np
import pandas as pd
import pytest

from made_up_results import settings_for, write_runs
from snpbench import paths
from snpbench.data.rows import KEY
from snpbench.evaluation.leakage import distance_to_training, share_in_training, write_leakage
from snpbench.storage import read_parquet


def test_shares_equal_a_search_of_every_pair(tmp_path):
    settings = settings_for(
        {"liver": {"lengths": [5001]}},
        views=["pair", "diff"],
        seeds=[1, 2],
        encoders=["kmer"],
        models=["svm"],
    )
    store = write_runs(tmp_path, settings, size=(40, 2))
    write_leakage(settings, tmp_path)
    variants, table = store.rows("liver", 5001), store.table("leakage")

    assert len(table) == 2 * 3
    for row in table.itertuples():
        found = []
        centre = "pos" if row.view == "diff" else "anchor_pos"
        for seed in settings.seeds:
            path = store.path(paths.SPLIT, tissue="liver", length=5001, split=row.split, seed=seed)
            for _, fold in read_parquet(path).merge(variants, on=KEY).groupby("fold"):
                rows = fold.to_dict("records")
                seen = [other for other in rows if other["role"] != "test"]
                for test in (other for other in rows if other["role"] == "test"):
                    near = [other for other in seen if other["chrom"] == test["chrom"]]
                    anchor = any(other["anchor_id"] == test["anchor_id"] for other in near)
                    window = any(abs(other[centre] - test[centre]) < row.span for other in near)
                    found.append((anchor, window))
        assert (row.anchor_in_training, row.window_in_training) == pytest.approx(np.mean(found, 0))
    worst = table.groupby("split").window_in_training.agg(["min", "max"])
    assert worst.loc["chromosome_cv", "max"] == 0
    assert 0 < worst.loc["random", "min"] < worst.loc["random", "max"]


def test_a_snp_leaks_through_another_anchor_and_through_validation_rows():
    rows = pd.DataFrame(
        [("1", 100, "test"), ("1", 100, "validation"), ("2", 100, "test"), ("1", 130, "test")],
        columns=["chrom", "pos", "role"],
    ).assign(seed=1, fold=0)
    assert share_in_training(rows, ["chrom", "pos"]) == pytest.approx(1 / 3)
    same, other_chromosome, near = distance_to_training(rows, "pos")
    assert (same, near) == (0, 30)
    assert other_chromosome > 10**10
