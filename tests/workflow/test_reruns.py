"""Exactly which jobs a change schedules, on simulated QTLs."""

import os
import shutil
import signal
import subprocess
import time

import pandas as pd
import pytest
from safetensors.numpy import load_file, save_file

from project import BASELINES, BIN, ROOT, SMALL_GRIDS, Project, run_names
from snpbench.data.simulate import write_demo

pytestmark = pytest.mark.xdist_group("reruns")

TABLES = dict.fromkeys(
    ["metrics_table", "summary_tables", "leakage_table", "report_page", "all"], 1
)
TABLES_AND_PLAN = TABLES | {"matrix_table": 1}
METHODS = [f"none/none/{model}" for model in BASELINES] + [
    f"{encoder}/diff/{model}" for encoder in ("kmer", "lm") for model in ("knn", "svm")
]


def runs(tissue="a", seed=17, having=""):
    return {f"sign/{tissue}/101/{m}/random/{seed}" for m in METHODS if having in m}


@pytest.fixture(scope="module")
def finished(tmp_path_factory, shared):
    """A checkout of its own, in which a small grid has run to the end."""
    folder = tmp_path_factory.mktemp("reruns") / "checkout"
    for name in ("rules", "envs", "config", "workflow_scripts"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "Snakefile", folder)
    write_demo(folder / "in")
    (folder / "in/lm").mkdir()
    for name in ("config.json", "model.safetensors"):
        shutil.copyfile(shared / "checkpoints/tiny/hyenadna" / name, folder / "in/lm" / name)
    tissue = {"table": "in/motif.tsv", "genome": "g", "anchor": "variant", "lengths": [101]}
    config = {
        "genomes": {"g": "in/genome.fa.gz"},
        "tissues": {"a": tissue | {"tasks": ["sign"], "simulated": True}},
        "encoders": ["kmer", "lm"],
        "views": ["diff"],
        "models": ["knn", "svm"],
        "splits": ["random"],
        "seeds": [17],
        "encoder_options": {"lm": {"kind": "hyenadna", "checkpoint": "in/lm"}},
        "model_options": SMALL_GRIDS,
    }
    project = Project(folder, config, checkout=folder)
    project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    """That checkout, moved: every test here also shows that moving it reruns nothing."""
    folder = shutil.copytree(finished.folder, tmp_path / "moved here", symlinks=True)
    return Project(folder, finished.config, checkout=folder)


def test_an_unchanged_config_runs_nothing(project):
    assert project.scheduled() == ({}, set())


def test_how_a_job_runs_is_no_reason_to_rerun_it(project):
    project.config |= {"use_gpu": False, "cache_dir": "elsewhere"}
    project.config["encoder_options"]["lm"] |= {"batch_size": 3, "resources": {"mem_mb": 900}}
    project.config["model_options"]["svm"] |= {"threads": 2, "max_mem_mb": 9000}
    project.config["genomes"]["g"] = {"path": "in/genome.fa.gz", "obtain": "the simulator"}
    assert project.scheduled() == (TABLES_AND_PLAN, set())


def test_one_more_seed(project):
    project.config["seeds"].append(18)
    new = {"split": 1, "fit_baseline": 3, "fit_classical": 4}
    assert project.scheduled() == (TABLES_AND_PLAN | new, runs(seed=18))


def test_one_more_model(project):
    project.config["models"].append("mlp")
    expected = {run.replace("knn", "mlp") for run in runs(having="knn")}
    assert project.scheduled() == (TABLES_AND_PLAN | {"fit_neural": 2}, expected)


def test_one_more_tissue(project):
    project.config["tissues"]["b"] = project.config["tissues"]["a"]
    new = {"dataset": 1, "split": 1, "embed": 2, "gather": 2, "fit_baseline": 3, "fit_classical": 4}
    assert project.scheduled() == (TABLES_AND_PLAN | new, runs("b"))


def test_one_more_view(project):
    project.config["views"] += ["pair", "ref"]
    rules, scheduled = project.scheduled()
    assert rules == TABLES_AND_PLAN | {"embed": 2, "gather": 4, "fit_classical": 8}
    assert not scheduled & runs()


def test_one_models_grid(project):
    project.config["model_options"]["svm"]["grid"]["C"] = [1, 10]
    assert project.scheduled() == (TABLES_AND_PLAN | {"fit_classical": 2}, runs(having="svm"))


def test_a_raised_memory_limit_reruns_only_the_fits_that_it_lets_in(project):
    project.config["model_options"]["svm"]["max_mem_mb"] = 1
    # As on a first run, when the features' size is not known until they have been made.
    for folder in ("features/a/101/kmer", "runs/sign/a/101/kmer"):
        shutil.rmtree(project.folder / "results" / folder)
    project.run("metrics", "--config", "only=encoder=kmer")
    (refused,) = runs(having="kmer/diff/svm")
    assert run_names(project.table("metrics").query("status == 'skipped'")) == {refused}
    assert "max_mem_mb" in project.record(refused)["reason"]
    assert project.scheduled("metrics", "--config", "only=encoder=kmer") == ({}, set())

    project.config["model_options"]["svm"]["max_mem_mb"] = 5000
    assert project.scheduled()[1] == {refused}


def test_target_features_remakes_a_deleted_shard(project):
    (project.folder / "results/features/a/101/kmer/variant/0-of-1.npz").unlink()
    assert project.scheduled("features")[0] == {"embed": 1, "gather": 1, "features": 1}


def test_stale_runs_are_pointed_out_when_snakemakes_record_is_lost(project):
    shutil.rmtree(project.folder / ".snakemake")
    assert "--forcerun" not in project.run("-n")
    project.config["tissues"]["a"]["filters"] = {"min_abs_slope": 0.1}
    assert "--forcerun dataset" in project.run("-n")
    assert project.scheduled("--forcerun", "dataset")[1] == runs()


def test_a_changed_filter(project):
    project.config["tissues"]["a"]["filters"] = {"min_abs_slope": 0.1}
    rules, scheduled = project.scheduled()
    assert (rules["genome"], rules["dataset"], rules["embed"], scheduled) == (0, 1, 2, runs())


def test_a_changed_table_even_with_its_old_date(project):
    table = project.folder / "in/motif.tsv"
    stamp = table.stat()
    table.write_text("".join(table.read_text().splitlines(keepends=True)[:-1]))
    os.utime(table, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    rules, scheduled = project.scheduled()
    assert (rules["genome"], rules["dataset"], rules["embed"], scheduled) == (0, 1, 2, runs())


def test_a_changed_checkpoint(project):
    weights = project.folder / "in/lm/model.safetensors"
    save_file({name: tensor * 1.01 for name, tensor in load_file(weights).items()}, weights)
    new = {"embed": 1, "gather": 1, "fit_classical": 2}
    assert project.scheduled() == (TABLES | new, runs(having="lm/"))


def test_a_runs_path_is_a_target(project):
    (run,) = runs(having="lm/diff/svm")
    target = f"results/runs/{run}/predictions.parquet"
    assert project.scheduled("--force", target) == ({"fit_classical": 1}, {run})


def test_only_narrows_the_work_and_keeps_the_other_results(project, finished):
    project.config["model_options"]["svm"]["grid"]["C"] = [3]
    only = ["--config", "only=encoder=kmer model=svm,knn seed=17"]
    assert project.scheduled(*only)[1] == runs(having="kmer/diff/svm")
    project.run("metrics", *only)

    scores = project.scores()
    assert run_names(scores.query("status == 'stale'")) == runs(having="lm/diff/svm")
    assert scores.query("status == 'stale'")["auroc"].isna().all()
    untouched = "model != 'svm'"
    pd.testing.assert_frame_equal(
        *(t.query(untouched).drop(columns="reason") for t in (scores, finished.scores())),
        check_dtype=False,
    )
    assert project.scheduled()[1] == runs(having="lm/diff/svm")


def test_exclude_removes_runs_from_the_plan_and_the_tables(project):
    project.config["exclude"] = [{"encoder": "lm", "model": "svm"}]
    project.run("metrics", "matrix")
    left = runs() - runs(having="lm/diff/svm")
    assert run_names(project.table("metrics")) == run_names(project.table("matrix")) == left


def test_existing_only_reports_what_exists_and_says_what_is_missing(project):
    project.config["tissues"]["b"] = project.config["tissues"]["a"]
    existing = ["--config", "existing_only=true"]
    assert project.scheduled(*existing) == (TABLES_AND_PLAN, set())
    assert "missing" in project.run(*existing).rpartition("steps (100%) done")[2]
    assert run_names(project.table("metrics").query("status == 'missing'")) == runs("b")


def test_a_run_killed_mid_grid_resumes_to_the_same_results(project, finished):
    for name in ("results/runs", "results/tables"):
        shutil.rmtree(project.folder / name)
    process = subprocess.Popen(
        project.command("metrics"),
        cwd=project.folder,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    while len(list(project.folder.glob("results/runs/**/run.json"))) < 3:
        assert process.poll() is None
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    assert len(list(project.folder.glob("results/runs/**/run.json"))) < len(METHODS)

    assert "--unlock" in project.status()
    project.run("--unlock")
    project.execute([BIN / "snpbench", "run", "metrics", "--cores", "1"])
    pd.testing.assert_frame_equal(project.scores(), finished.scores(), check_exact=True)
