"""Each encoder and each model, on real QTLs through Snakemake."""

import re

import snpbench
from project import SMALL_GRIDS, Project


def test_all_nine_models_run_on_real_eqtls_and_meqtls(tmp_path, real):
    models = [*SMALL_GRIDS, "knn"]
    config = real("pooled", "cd4", models=models, exclude=[{"tissue": "pooled", "task": "slope"}])
    project = Project(tmp_path, config)
    project.run("metrics", "--config", f"only=model={','.join(models)}")

    made = project.table("metrics").query("encoder == 'kmer'")
    assert len(made) == 18 and (made["status"] == "ok").all()
    assert made["auroc"].fillna(made["rmse"]).notna().all()


def test_the_cd4_set_runs_with_all_five_pretrained_encoders(tmp_path, real, tiny):
    options = tiny | {"real_size": {"kind": "hyenadna", "weights": "random"}}
    options["hyenadna"] = options["hyenadna"] | {"shards": 2}
    config = real("cd4", encoders=list(options), views=["pair", "diff"], encoder_options=options)
    # At real size, whole windows would take minutes.
    config["exclude"] = [
        {"encoder": "real_size", "view": "pair"},
        {"encoder": list(tiny), "view": "diff"},
    ]
    project = Project(tmp_path, config)
    project.run("datasets")
    assert re.search(r"real_size: [1-9],\d{3}\n", project.status())
    project.run("metrics", "--config", "only=model=knn")

    made = project.table("metrics").query("model == 'knn'").set_index("encoder")
    assert (made["status"] == "ok").all() and set(made.index) == set(options)
    assert made.query("untrained").index.tolist() == ["real_size"]
    _, matrix = snpbench.load_features(tmp_path / "results", "cd4", 20001, "real_size", "diff")
    assert matrix.shape == (616, 128) and matrix.any(axis=1).all()
    status = project.status()
    assert all(f"  {name}: 0\n" in status for name in options)


def test_the_report_and_case_study_see_through_the_cd4_leak(tmp_path, real, shared):
    annotation = shared / "data/annotation"
    states = str(annotation / "hg19.E116_18_core_K27ac_mnemonics.bed.gz")
    config = real("cd4", encoders=["onehot"], views=["pair"], splits=["chromosome_cv", "random"])
    config["case_study"] = {
        **{"task": "slope", "tissue": "cd4", "length": 20001, "split": "random"},
        **{"encoder": "onehot", "model": "knn"},
        **{"promoters": states, "promoter_states": ["1_TssA"]},
        **{"enhancers": states, "enhancer_states": ["9_EnhA1", "10_EnhA2"]},
        "genes": str(annotation / "hg19.lrg_genes.bed"),
        "gene_sets": str(annotation / "go_bp.symbols.gmt.gz"),
    }
    project = Project(tmp_path, config)
    printed = project.run()

    assert (
        project.table("metrics").query("split == 'random' and model == 'knn'")["pcc"].item() > 0.6
    )
    assert not project.table("summary").query("split == 'chromosome_cv'")["beats_baseline"].any()
    (verdict,) = project.table("verdicts").itertuples()
    assert verdict.verdict == "no_winner" and verdict.locus_share > 0.8
    assert "shared CpGs explain" in " ".join(printed.split())
    assert len(list((tmp_path / "results/case_study").glob("*.png"))) >= 7
