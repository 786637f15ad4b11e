"""Each rule group in a freshly built environment of its own."""

import shutil
import subprocess

import pytest

from project import ROOT, SMALL_GRIDS, Project
from snpbench.config.load import read_config

pytestmark = pytest.mark.conda


def test_every_rule_group_runs_in_its_own_environment(tmp_path, tiny, require):
    require(shutil.which("conda"), "conda is not on PATH")
    config = read_config(ROOT / "config/demo.yaml") | {
        "encoders": ["kmer", "onehot", "nt", "enformer"],
        "encoder_options": {name: tiny[name] for name in ("nt", "enformer")},
        "views": ["diff"],
        "models": ["svm", "xgboost", "lightgbm", "mlp"],
        "model_options": SMALL_GRIDS,
        "splits": ["random"],
        "exclude": [
            {"encoder": ["onehot", "nt", "enformer"], "model": ["xgboost", "lightgbm", "mlp"]}
        ],
    }
    del config["tissues"]["simulated_linked"]
    config["tissues"]["simulated_motif"]["filters"] = {"max_rows": 100}
    cell = {key: value for key, value in config["predict"].items() if key != "variants"}
    config["case_study"] |= cell | {"model": "mlp"}
    project = Project(tmp_path, config)
    try:
        project.run("--sdm", "conda", "--cores", "2")
        assert set(project.table("metrics")["status"]) == {"ok"}
        pythons = list(tmp_path.glob(".snakemake/conda/*/bin/python"))
        assert len(pythons) == 6
        # No job could have leant on our libraries: none of the environments sees Snakemake.
        for python in pythons:
            assert subprocess.run(
                [python, "-c", "import snakemake"], capture_output=True
            ).returncode
    finally:
        shutil.rmtree(tmp_path / ".snakemake/conda", ignore_errors=True)
