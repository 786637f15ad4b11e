"""Mistakes stop the workflow with their cause, and with no traceback."""

import pytest

from project import BIN, Project

CONFIG = {"genomes": {"g": "g.fa"}, "tissues": {"heart": {"table": "heart.tsv", "genome": "g"}}}


def refusal(project, *args):
    text = project.run(*args, fails=True)
    assert "Traceback" not in text
    return text


def test_the_wrong_build_is_named(tmp_path, real):
    config = real("pooled")
    config["tissues"]["pooled"]["genome"] = "hg19"
    ending = refusal(Project(tmp_path, config), "datasets")[-800:]
    assert "wrong genome build" in ending and "tissues.pooled.genome" in ending


@pytest.mark.parametrize(
    ("change", "hint"),
    [({"modles": ["svm"]}, 'Did you mean "models"?'), ({"models": ["xgbost"]}, '"xgboost"?')],
)
def test_a_misspelling_stops_before_any_job(tmp_path, change, hint):
    text = refusal(Project(tmp_path, CONFIG | change))
    assert hint in text and len(text.splitlines()) < 5
    assert not (tmp_path / "logs").exists()


def test_a_file_to_bring_is_named_with_its_origin_and_place(tmp_path):
    table = {"path": "in/heart.tsv", "obtain": "the heart consortium"}
    project = Project(tmp_path, CONFIG | {"tissues": {"heart": {"table": table, "genome": "g"}}})
    assert project.scheduled()[0]["missing_file"] == 2
    ending = refusal(project, "download", "--keep-going")[-900:]
    assert "in/heart.tsv is missing. Get it from the heart consortium" in ending
    assert "g.fa: no such file" in ending

    (tmp_path / "g.fa").write_text(">1\nACGT\n")
    status = project.status()
    assert "in/heart.tsv is missing" in status and "g.fa" not in status


def test_a_target_without_its_section_says_so(tmp_path):
    assert "needs a `predict:` section" in refusal(Project(tmp_path, CONFIG), "-n", "predict")


def test_snpbench_run_reads_a_config_saved_as_utf16(tmp_path):
    project = Project(tmp_path, CONFIG | {"seeds": [5]})
    project.command()
    own = tmp_path / "snpbench.yaml"
    (tmp_path / "wide.yaml").write_text(own.read_text(), encoding="utf-16", newline="\r\n")
    own.unlink()
    project.execute([BIN / "snpbench", "run", "matrix", "--configfile", "wide.yaml"])
    assert set(project.table("matrix")["seed"]) == {5}
