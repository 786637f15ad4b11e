"""A small simulated genome and QTL set, whose right answers are known by construction."""

import numpy as np
import pandas as pd
import pytest

from snpbench.config.sources import Source
from snpbench.config.tissues import Dataset
from snpbench.data.dataset import build_dataset
from snpbench.data.genome import Genome, prepare_genome

KEY = ["chrom", "pos", "ref", "alt", "anchor_id"]
CHROMS = [f"chr{name}" for name in (1, 2, 3, 10, 11, 12, "X")]
ANCHORS = (20_000, 99_950, 104_321)


class World:
    """The genome reads CG at each anchor, and N over each chromosome's first 1,000 bases."""

    def __init__(self, folder):
        rng = np.random.default_rng(7)
        self.sequences, rows = {}, []
        for chrom in CHROMS:
            bases = rng.choice(list("ACGT"), 110_000)
            bases[:1000] = "N"
            for anchor in ANCHORS:
                bases[anchor - 1 : anchor + 1] = ["C", "G"]
            self.sequences[chrom] = "".join(bases)
        for chrom in CHROMS[:-1]:
            for anchor in ANCHORS:
                gene = f"ENSG{len(rows):011}.3"
                for step in (-400, 50, 1000):
                    slope = round(rng.choice([-1, 1]) * rng.uniform(0.1, 2), 3)
                    rows.append(self.row(chrom, anchor + step, gene, anchor, slope))
        self.truth = pd.DataFrame(rows).sort_values(KEY, ignore_index=True)
        self.fasta = folder / "genome.fa"
        self.fasta.write_text("".join(f">{c}\n{s}\n" for c, s in self.sequences.items()))
        self.folder = folder / "genome"
        prepare_genome(Source(path=str(self.fasta)), "toy", self.folder)
        self.genome = Genome(self.folder)

    def row(self, chrom, pos, anchor_id="G", anchor_pos=20_000, slope=0.5):
        ref = self.sequences[chrom][pos - 1]
        alt = {"A": "G", "C": "A", "G": "T", "T": "C", "N": "A"}[ref]
        values = (chrom, pos, ref, alt, anchor_id, anchor_pos, slope)
        return dict(zip([*KEY, "anchor_pos", "slope"], values, strict=True))


class Lab:
    """Writes files to a folder with a space in its name, and builds datasets from them."""

    def __init__(self, world, folder):
        self.world, self.folder = world, folder
        self.table = world.truth.copy()

    def write(self, content, name="table.txt"):
        path = self.folder / name
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(sep="\t", index=False)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    def build(self, table, tissue="heart", **settings):
        if isinstance(table, pd.DataFrame | bytes):
            table = self.write(table)
        built = build_dataset(
            tissue, Dataset(table=table, genome="toy", **settings), self.world.genome
        )
        assert len(built.variants) + built.ledger.table()["count"].sum() == built.ledger.rows_read
        return built

    def assert_truth(self, built, rows=None):
        expected = self.world.truth if rows is None else self.world.truth[rows]
        found = built.variants[list(expected)]
        pd.testing.assert_frame_equal(found, expected.reset_index(drop=True), check_dtype=False)

    @staticmethod
    def dropped(built):
        return dict(built.ledger.table()[["reason", "count"]].to_numpy())

    @staticmethod
    def swap(table, which):
        """The same QTLs, stated for the other allele."""
        swapped = table.assign(ref=table["alt"], alt=table["ref"], slope=-table["slope"])
        return pd.concat([swapped[which], table[~np.asarray(which)]]).loc[table.index]


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("world"))


@pytest.fixture
def lab(world, tmp_path):
    (tmp_path / "my files").mkdir()
    return Lab(world, tmp_path / "my files")
