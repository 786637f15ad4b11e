import re
from pathlib import Path

import yaml

from snpbench.cli.check import check
from snpbench.config.settings import Settings


def test_check_says_what_it_understood_and_goes_on_past_a_problem(lab, capsys, monkeypatch):
    monkeypatch.chdir(lab.folder)
    table = lab.swap(lab.table, lab.table.index < 5).rename(columns={"slope": "Beta"})
    table.loc[53, "alt"] = "AT"
    lab.write(table)
    tissues = {
        "lung": {"table": "absent.tsv", "genome": "toy"},
        "heart": {"table": "table.txt", "genome": "toy", "lengths": [3, 2001]},
    }
    settings = Settings(genomes={"toy": lab.world.fasta}, tissues=tissues, splits="chromosome")
    assert check(settings) == 1
    said = capsys.readouterr().out
    test = lab.table[lab.table["chrom"].isin(["chr10", "chr11"])]
    for pattern in (
        r"Error: tissues\.lung\.table: absent\.tsv",
        r"slope=Beta",
        r"54 read, 53 kept, 1 dropped\n +1  not_a_snp",
        r"swaps +5 ",
        rf"2,001 +chromosome +53 .* 9 \(\d+%\) +18 \({(test['slope'] > 0).mean():.0%}\)\n",
        r"3 bp, chromosome: no train rows",
    ):
        assert re.search(pattern, said), said
    assert [file.name for file in lab.folder.iterdir()] == ["table.txt"]


def test_the_demo_can_be_checked_before_its_files_exist(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    demo = yaml.safe_load((Path(__file__).parents[2] / "config" / "demo.yaml").read_text())
    assert check(Settings(**demo)) == 0
    assert capsys.readouterr().out.count("(simulated)") == 2
    assert not list(tmp_path.iterdir())
