import pandas as pd
import pytest

from snpbench.config.sources import Source
from snpbench.config.tissues import Dataset, SplitOptions
from snpbench.data.dataset import build_dataset
from snpbench.data.genome import Genome, prepare_genome
from snpbench.data.rows import KEY
from snpbench.data.simulate import LINKED_LENGTH, MOTIF_LENGTH, write_demo
from snpbench.data.splits import assign


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    write_demo(folder := tmp_path_factory.mktemp("demo"))
    prepare_genome(Source(path=str(folder / "genome.fa.gz")), "simulated", folder / "genome")
    return folder


def rows_of(demo, table, anchor, length):
    settings = Dataset(table=demo / table, genome="simulated", anchor=anchor, lengths=length)
    built = build_dataset("simulated", settings, Genome(demo / "genome"))
    assert built.ledger.table().empty
    assert (
        len(set(zip(built.variants["chrom"], built.variants["anchor_pos"] // 10**6, strict=True)))
        > 60
    )
    return built.variants


def test_the_simulation_is_the_same_every_time(demo, tmp_path):
    write_demo(tmp_path)
    same = [file.read_bytes() == (demo / file.name).read_bytes() for file in tmp_path.iterdir()]
    assert same == [True] * 7


def test_motif_effects_carry_to_other_chromosomes(demo):
    rows, genome = rows_of(demo, "motif.tsv", "variant", MOTIF_LENGTH), Genome(demo / "genome")
    change = rows["alt"] + [genome.window(row.chrom, row.pos, 5) for row in rows.itertuples()]
    seen = rows["chrom"].str[3:].astype(int) <= 16
    guess = change[~seen].map(rows["slope"][seen].groupby(change).mean()).fillna(0)
    assert guess.corr(rows["slope"]) > 0.6


def test_linked_snps_reveal_each_others_slope_under_a_random_split(demo):
    rows = rows_of(demo, "linked.tsv", "cpg", LINKED_LENGTH)
    rows = pd.merge(rows, assign(rows, LINKED_LENGTH, "random", 17, SplitOptions()), on=KEY)
    test = rows["role"] == "test"
    guess = rows["anchor_id"][test].map(rows[~test].groupby("anchor_id")["slope"].mean())
    assert guess.fillna(0).corr(rows["slope"]) > 0.9
