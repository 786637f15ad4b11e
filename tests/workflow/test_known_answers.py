"""Real QTLs through Snakemake, against answers computed without this project."""

import numpy as np
import pandas as pd
import pytest

import snpbench
from project import BASELINES, RUN_KEYS, Project

GTEX_ROWS = {
    "Esophagus_Mucosa": [56, 126, 207],
    "Heart_Left_Ventricle": [47, 85, 165],
    "Nerve_Tibial": [82, 141, 266],
}
SCORES = ["accuracy", "precision", "recall", "f1", "auroc", "rmse", "pcc", "spearman", "r2"]


def test_gtex_egenes_files_give_the_known_rows_and_results(tmp_path, real):
    config = real(*GTEX_ROWS, encoders=["onehot"], views=["pair"], splits=["chromosome_cv"])
    project = Project(tmp_path / "a folder with spaces", config)
    project.run("metrics", "--config", "only=length=2001 model=knn")

    for tissue, counts in GTEX_ROWS.items():
        variants = project.variants(tissue)
        assert variants["length"].value_counts().sort_index().tolist() == counts
        dropped = pd.read_csv(project.folder / f"results/data/{tissue}/dropped.tsv", sep="\t")
        read = pd.read_csv(config["tissues"][tissue]["table"], sep="\t", usecols=["gene_id"])
        assert len(variants) + dropped["count"].sum() == len(read)
    assert project.variants("Nerve_Tibial")["slope"].sum() == pytest.approx(5.63, abs=5e-5)

    metrics = project.table("metrics")
    contract = [*RUN_KEYS, "status", "reason", "n_train", "n_test", *SCORES, "fit_seconds"]
    assert list(metrics)[: len(contract)] == contract
    made = metrics.query("status == 'ok'")
    assert len(made) == 6 and set(metrics["status"]) == {"ok", "missing"}
    assert made.query("task == 'sign'")["auroc"].between(0, 1).all()
    assert (made.query("task == 'slope'")["rmse"] > 0).all()

    results = project.folder / "results"
    rows, matrix = snpbench.load_features(results, "Nerve_Tibial", 2001, "onehot", "pair")
    assert matrix.shape == (82, 8 * 2001)
    alleles = matrix.reshape(82, 2, 2001, 4)[
        np.arange(82), :, rows["pos"] - rows["anchor_pos"] + 1000
    ]
    spelt = np.array(list("ATCG"))[alleles.argmax(axis=2)]
    assert spelt.tolist() == rows[["ref", "alt"]].to_numpy().tolist()


def test_a_lookup_table_wins_only_when_cpgs_cross_the_split(tmp_path, real):
    splits, seeds = ["random", "grouped", "chromosome_cv"], [17, 510, 1030]
    project = Project(tmp_path, real("cd4", splits=splits, seeds=seeds))
    project.run("metrics", "--config", "only=model=constant,anchor_mean")

    variants = project.variants("cd4")
    assert (len(variants), variants["anchor_id"].nunique()) == (616, 102)
    metrics = project.table("metrics").set_index(["model", "split"]).sort_index()
    assert metrics.loc[("anchor_mean", "random"), "pcc"].mean() > 0.65
    for split in ("grouped", "chromosome_cv"):
        lookup = metrics.loc[("anchor_mean", split)]
        assert lookup["status"].tolist() == ["ok"] * 3 and lookup["pcc"].isna().all()
        assert lookup["rmse"].tolist() == metrics.loc[("constant", split), "rmse"].tolist()

    for seed in seeds:
        split = pd.read_parquet(tmp_path / f"results/splits/cd4/20001/grouped/{seed}.parquet")
        anchors = split.merge(variants)[["chrom", "anchor_pos", "role"]].drop_duplicates()
        assert anchors["role"].nunique() == 3
        pairs = anchors.merge(anchors, on="chrom").query("role_x != role_y")
        assert ((pairs["anchor_pos_x"] - pairs["anchor_pos_y"]).abs() > 20001).all()


def test_kmer_differences_find_the_real_signal_in_dsqtls(tmp_path, real):
    config = real("dsqtl", models=["svm"], splits=["chromosome_cv"], model_options={})
    project = Project(tmp_path, config)
    project.run("report")

    svm = project.table("metrics").set_index("model").loc["svm"]
    assert svm["auroc"] >= 0.58 and svm["accuracy"] >= 0.55
    (verdict,) = project.table("verdicts").itertuples()
    assert (verdict.verdict, verdict.encoder, verdict.view) == ("winner", "kmer", "diff")


def test_results_depend_on_the_rows_and_the_seed_alone(tmp_path, real):
    config = real("cd4", models=["xgboost"], splits=["grouped"])
    original = config["tissues"]["cd4"]
    table = pd.read_csv(original["table"], sep="\t")
    project = Project(tmp_path, config)
    project.run("metrics")
    first = project.scores()
    runs = [f"slope/{{}}/20001/none/none/{model}/grouped/17" for model in BASELINES]
    runs.append("slope/{}/20001/kmer/diff/xgboost/grouped/17")

    held_out = project.predictions(runs[0].format("cd4"))
    is_test = table["cpg"].isin(held_out["anchor_id"])
    tables = {
        "shuffled": table.sample(frac=1, random_state=0),
        "swapped": table.assign(ref=table["alt"], alt=table["ref"], beta=-table["beta"]),
        "tampered": table.assign(beta=table["beta"].mask(is_test, 3 - 2 * table["beta"])),
    }
    for name, changed in tables.items():
        changed.drop(columns="snp").to_csv(tmp_path / f"{name}.tsv", sep="\t", index=False)
        project.config["tissues"][name] = original | {"table": f"{name}.tsv"}
    project.run("metrics", "--forcerun", "fit_classical", "fit_baseline")

    by_tissue = {
        tissue: rows.assign(tissue="cd4").reset_index(drop=True)
        for tissue, rows in project.scores().groupby("tissue")
    }
    assert (first["status"] == "ok").all()
    for name in ("cd4", "shuffled", "swapped"):
        pd.testing.assert_frame_equal(by_tissue[name], first, check_exact=True)
        pd.testing.assert_frame_equal(project.variants(name), project.variants("cd4"))
        split = str(tmp_path / "results/splits/{}/20001/grouped/17.parquet")
        pd.testing.assert_frame_equal(*(pd.read_parquet(split.format(t)) for t in (name, "cd4")))
    for run in runs:
        before, after = (project.predictions(run.format(t)) for t in ("cd4", "tampered"))
        assert (before["truth"] != after["truth"]).all()
        assert before["prediction"].tolist() == after["prediction"].tolist()


def test_a_cell_that_cannot_be_scored_is_skipped_and_the_rest_finish(tmp_path, real):
    config = real("cd4", splits=["chromosome", "random"])
    config["tissues"]["cd4"]["filters"] = {"chromosomes": [1, 2, 3]}
    project = Project(tmp_path, config)
    project.run("report")

    metrics = project.table("metrics")
    assert metrics.groupby("split")["status"].agg(set).to_dict() == {
        "chromosome": {"skipped"},
        "random": {"ok"},
    }
    assert metrics.query("status == 'skipped'")["reason"].str.contains("test").all()
    assert project.predictions("slope/cd4/20001/kmer/diff/knn/chromosome/17").empty
    assert "4 done, 4 skipped, 0 failed, 0 pending" in project.status()
