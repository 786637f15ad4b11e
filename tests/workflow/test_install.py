"""The installed package, away from the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pandas as pd
import pytest

from project import ROOT, Project


@pytest.fixture
def source(tmp_path):
    """A git repository of the working tree's files."""
    folder = tmp_path / "source"
    shutil.copytree(
        ROOT,
        folder,
        ignore=shutil.ignore_patterns(
            ".*", "results", "__pycache__", "cache", "downloads", "logs", "resources"
        ),
    )
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "All"]):
        subprocess.run(["git", *command], cwd=folder, check=True)
    return folder


def install(what, folder):
    """A new environment with snpbench from `what`, and our other libraries lent to it."""
    venv.create(folder)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "lent.pth").write_text(sysconfig.get_path("purelib"))
    flags = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed"]
    subprocess.run([folder / "bin/python", "-m", "pip", "install", *flags, what], check=True)
    return folder / "bin/snpbench"


def test_the_demo_runs_from_a_wheel_in_an_empty_folder(tmp_path, source):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", source]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    on_the_jobs_path = {n.split("/")[3] for n in names if "bundled/workflow_scripts/" in n}
    assert on_the_jobs_path == {"snpbench"}
    snpbench = install(wheel, tmp_path / "venv")
    shutil.rmtree(source)

    demo = Project(tmp_path / "empty", {})
    printed = demo.execute([snpbench, "run", "--cores", "2"])
    ending = printed.rpartition("steps (100%) done")[2]
    assert "simulated" in ending.lower() and f"{demo.folder}/results/report.html" in ending

    metrics, summary = demo.table("metrics"), demo.table("summary")
    assert (metrics["status"] == "ok").all() and metrics["simulated"].all()
    assert metrics["model"].nunique() == 9 + 3
    winners = summary.query("split == 'chromosome_cv' and beats_baseline == True")
    assert set(winners["tissue"]) == {"simulated_motif"}
    leak = metrics.query("tissue == 'simulated_linked' and split == 'random'").set_index("model")
    assert leak.loc["anchor_mean", "pcc"] > 0.6
    assert demo.table("encoder_profile").set_index("encoder").loc["onehot", "abundance"] == 4
    scored = pd.read_csv(demo.folder / "results/predict/predictions.tsv", sep="\t")
    assert (scored["prediction"].notna() != scored["reason"].notna()).all()

    demo.execute([snpbench, "run", "--report", "snakemake.zip"])
    reported = {
        n.rpartition("/")[2] for n in zipfile.ZipFile(demo.folder / "snakemake.zip").namelist()
    }
    figures = {file.name for file in demo.folder.glob("results/figures/*.png")}
    assert figures and figures <= reported


def test_a_git_url_installs_the_workflow_too(tmp_path, source):
    snpbench = install(f"git+{source.as_uri()}", tmp_path / "venv")
    shutil.rmtree(source)
    demo = Project(tmp_path / "empty", {})
    only = "only=task=sign encoder=kmer model=knn split=random"
    demo.execute([snpbench, "run", "metrics", "--cores", "2", "--config", only])
    assert demo.table("metrics").query("status == 'ok'")["model"].tolist() == ["knn"]
    demo.execute([snpbench, "init"])
    assert (demo.folder / "slurm/config.yaml").read_text() == (
        ROOT / "slurm/config.yaml"
    ).read_text()
