"""`snakemake --profile slurm` on a real one-node Slurm, judged by Slurm's own records."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from project import ROOT, Project, run_names

pytestmark = [pytest.mark.cluster, pytest.mark.xdist_group("slurm")]

# The test cluster has no accounting database, and nobody else's jobs to be polite to.
PROFILE = [
    *("--profile", "slurm", "--slurm-status-command", "squeue", "--slurm-no-account"),
    *("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"),
]

HUNGRY = """
import time
from sklearn.dummy import DummyRegressor

class Hungry(DummyRegressor):
    def fit(self, X, y):
        ballast = b"x" * {megabytes} * 2**20
        time.sleep(4)  # Slurm looks once a second
        return super().fit(X, y)
"""


@pytest.fixture(scope="module")
def cluster(shared, require):
    """The command that runs another inside the cluster's network."""
    require(shutil.which("slurmctld") and os.geteuid() == 0, "needs Slurm, and root")
    folder = Path("/tmp", f"snpbench-slurm-{os.getpid()}")  # munge wants readable parents
    script = ["env", f"MINISLURM_DIR={folder}", f"MINISLURM_NS={folder.name}"]
    script += ["bash", str(shared / "minislurm.sh")]
    try:
        subprocess.run([*script, "start"], check=True)
        yield [*script, "exec"]
    finally:
        subprocess.run([*script, "stop"], check=False)
        shutil.rmtree(folder, ignore_errors=True)


def on_cluster(folder, config, cluster):
    project = Project(folder, config)
    project.launcher = cluster
    shutil.copytree(ROOT / "slurm", folder / "slurm")
    return project


def slurm_jobs(project):
    """Slurm's record of each of a project's jobs, with the rule or group that it ran."""
    lines = project.execute(["scontrol", "show", "jobs", "--oneliner"]).splitlines()
    jobs = pd.DataFrame(dict(re.findall(r"(\S+?)=(\S*)", line)) for line in lines)
    jobs = jobs[jobs["WorkDir"] == str(project.folder)]
    return jobs.assign(
        rule=jobs["StdOut"].str.extract(r"slurm_logs/(?:rule|group)_([^/-]+)")[0],
        gpus=jobs.get("TresPerJob", pd.Series(index=jobs.index, dtype=str)).fillna(""),
    )


@pytest.fixture
def config(real, tiny):
    config = real("cd4", encoders=["kmer", "hyenadna"], models=["knn", "svm", "mlp"])
    config["tissues"]["cd4"]["lengths"] = [4001]
    return config | {
        "encoder_options": {"hyenadna": tiny["hyenadna"]},
        "exclude": [{"encoder": "hyenadna", "model": ["svm", "mlp"]}],
    }


def test_jobs_land_on_the_right_partitions_and_score_as_they_do_locally(tmp_path, config, cluster):
    project = on_cluster(tmp_path / "cluster", config, cluster)
    project.run(*PROFILE)

    jobs = slurm_jobs(project)
    on_cpu = ["genome", "dataset", "split", "embed", "metrics_table", "summary_tables"]
    on_cpu += ["leakage_table", "report_page", *["small_fits"] * 3]
    expected = [(rule, "cpu", "") for rule in on_cpu]
    expected += [(rule, "gpu", "gres:gpu:1") for rule in ("embed", "fit_neural")]
    placed = jobs[["rule", "Partition", "gpus"]].itertuples(index=False, name=None)
    assert sorted(placed) == sorted(expected)
    assert set(jobs["JobState"]) == {"COMPLETED"}

    local = on_cluster(tmp_path / "local", config, cluster)
    local.run("metrics")
    assert set(local.scores()["status"]) == {"ok"}
    pd.testing.assert_frame_equal(project.scores(), local.scores(), rtol=1e-4)


def test_a_job_killed_for_memory_is_retried_and_a_failure_stops_only_its_group(
    tmp_path, config, cluster
):
    config["use_gpu"] = False
    config["models"].append("hungry")
    config["model_options"] = config["model_options"] | {"hungry": {"estimator": "hungry.Hungry"}}
    config["views"] = ["diff", "ref"]
    config["exclude"] = [
        {"model": ["svm", "mlp", "hungry"], "view": "ref"},
        {"encoder": "hyenadna", "view": "ref"},
        {"encoder": "hyenadna", "model": ["svm", "mlp", "hungry"]},
    ]
    project = on_cluster(tmp_path, config, cluster)
    project.run("features")
    plan = project.run("-n", "metrics", "--config", "only=model=hungry")
    asked = int(re.search(r"rule fit_classical:.*?mem_mb=(\d+)", plan, re.DOTALL)[1])
    (tmp_path / "hungry.py").write_text(HUNGRY.format(megabytes=asked))
    (shard,) = tmp_path.glob("results/features/cd4/4001/kmer/window/*.npz")
    whole, stamp = shard.read_bytes(), shard.stat()

    def rewrite(content):
        shard.write_bytes(content)
        os.utime(shard, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))

    rewrite(whole[:100])
    project.run("metrics", *PROFILE, "--retries", "1", fails=True)

    jobs = slurm_jobs(project)
    hungry = jobs.query("rule == 'fit_classical'")
    attempts = dict(zip(hungry["MinMemoryNode"], hungry["JobState"] == "COMPLETED", strict=True))
    assert attempts == {f"{asked}M": False, f"{2 * asked}M": True}
    logs = "".join(log.read_text() for log in tmp_path.glob(".snakemake/slurm_logs/**/*.log"))
    assert "exceeded memory limit" in logs.lower()
    assert set(jobs["Partition"]) == {"cpu"} and set(jobs["gpus"]) == {""}

    broken = "slope/cd4/4001/kmer/ref/knn/random/17"
    status = project.status()
    assert ", 1 failed," in status and f"log:   logs/runs/{broken}.log" in status
    project.run("metrics", "--config", "existing_only=true")
    missing = run_names(project.table("metrics").query("status != 'ok'"))
    assert (
        {broken}
        <= missing
        <= {broken, *(broken.replace("ref/knn", f"diff/{m}") for m in ("knn", "svm"))}
    )

    rewrite(whole)
    (rerun,) = re.findall(r"rerun: snpbench run (\S+)", status)
    assert project.scheduled(rerun)[1] == {broken}
