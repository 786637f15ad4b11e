import re

import pytest
import yaml

from project import ROOT
from snpbench.cli.main import main
from snpbench.config.load import read_config, validate
from snpbench.config.reference import SECTIONS, with_reference
from snpbench.errors import UserError
from snpbench.fingerprints import Fingerprints
from snpbench.grid import all_runs, selected_runs

TEXT = """\
# Größe
genomes: {g: g.fa}
tissues:
  heart:
    table: Müller/heart.tsv
    genome: g
    lengths: [501, 2001]
models: [svm, knn]
"""
CONFIG = yaml.safe_load(TEXT)
CELL = {"task": "sign", "tissue": "heart", "length": 501, "encoder": "kmer", "model": "svm"}


def shipped(name):
    return validate(read_config(ROOT / "config" / f"{name}.yaml"), name)


def heart(**changes):
    return {"tissues": {"heart": CONFIG["tissues"]["heart"] | changes}}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            heart(filters={"max_qvalue": 1}),
            'heart.filters: unknown key "max_qvalue". Did you mean "max_qval"',
        ),
        (heart(genome="G"), 'unknown genome "G". Did you mean "g"'),
        (heart(lengths=[2000]), "Use 2001, not 2000"),
        (heart(table={"url": "ftp://127.0.0.1/x"}), "must start with http"),
        ({"tissues": {"heart": None}}, "tissues.heart.table is required"),
        ({"tissues": {"a/b": CONFIG["tissues"]["heart"]}}, '"a/b" cannot be a folder name'),
        ({"encoders": ["x; rm"]}, "cannot be a folder name"),
        ({"encoders": ["hyena"]}, 'Did you mean "hyenadna"'),
        ({"encoders": []}, "at least 1"),
        ({"splits": ["chromosomes"]}, 'Did you mean "chromosome"'),
        ({"model_options": {"smv": {"threads": 2}}}, 'Did you mean "svm"'),
        ({"exclude": [{"modle": "svm"}]}, 'Did you mean "model"'),
        ({"exclude": [{"model": "constant"}]}, "needs the baselines"),
        ({"exclude": [{}]}, "would exclude every run"),
        ({"only": "model=svn"}, 'only: unknown model "svn". Did you mean "svm"'),
        ({"only": "svm"}, 'cannot read "svm"'),
        ({"predict": CELL | {"variants": "v.vcf", "view": "diff"}}, 'unknown view "diff"'),
        ({"case_study": CELL, "exclude": [{"model": "svm"}]}, "is under exclude"),
    ],
)
def test_a_mistake_is_named_with_its_fix(change, message):
    with pytest.raises(UserError, match=re.escape(message)):
        validate(CONFIG | change, "c.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_config_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "c.yaml").write_text(TEXT, encoding=encoding, newline=newline)
    assert read_config(tmp_path / "c.yaml") == CONFIG


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT + "models: [mlp]\n", 'line 9: .*"models" is given twice'),
        (TEXT.replace("  heart", "\theart"), "line 4: .*spaces, not tabs"),
        ("", "holds no `key: value` lines"),
    ],
)
def test_broken_yaml_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(UserError, match=message):
        read_config(tmp_path / "c.yaml")


def test_an_emptied_section_means_its_defaults():
    emptied = CONFIG | heart(filters=None, columns=None) | {"model_options": None, "exclude": None}
    assert validate(emptied, "") == validate(CONFIG, "")


def test_only_narrows_by_any_key():
    settings = validate(CONFIG | {"only": "encoder = kmer, none  length=501 seed=17 task=sign"}, "")
    assert {(run.encoder, run.model) for run in selected_runs(settings)} == {
        ("kmer", "svm"),
        ("kmer", "knn"),
        *(("none", model) for model in ("constant", "anchor_mean", "substitution")),
    }
    assert len(selected_runs(settings)) == 5 * 2
    with pytest.raises(UserError, match="matches no run"):
        selected_runs(validate(CONFIG | {"only": "encoder=none model=svm"}, ""))


def test_the_recommended_config_reuses_every_run_of_the_papers():
    paper, recommended = shipped("paper"), shipped("recommended")
    runs = all_runs(paper)
    assert sum(run.encoder != "none" for run in runs) == 6480
    assert set(runs) < set(all_runs(recommended))
    assert list(map(Fingerprints(paper).run, runs)) == list(
        map(Fingerprints(recommended).run, runs)
    )


@pytest.mark.parametrize("example", ["template", "demo", "gtex_quickstart"])
def test_init_writes_a_valid_config_and_overwrites_nothing(tmp_path, monkeypatch, example):
    monkeypatch.chdir(tmp_path)
    assert main(["init", example]) == main(["init", "paper"]) == 0
    assert validate(read_config(tmp_path / "snpbench.yaml"), "") == shipped(example)
    assert read_config(tmp_path / "slurm/config.yaml")["executor"] == "slurm"


def test_the_config_reference_is_current_and_complete():
    page = (ROOT / "config/README.md").read_text(encoding="utf-8")
    assert page == with_reference(page), "run `make docs`"
    rows = [line for line in page.splitlines() if line.startswith("| `")]
    assert len(rows) == sum(len(section.model_fields) for section in SECTIONS.values())
    assert not [row for row in rows if row.endswith("|  |")]
