"""A tiny project, made by the real steps, in which ALT bases G and C raise the trait."""

import itertools

import numpy as np
import pandas as pd
import pytest

from fitting import small_options
from snpbench.config.encoders import resolve_encoder
from snpbench.config.runs import Run
from snpbench.config.sources import Source
from snpbench.config.tissues import Dataset, SplitOptions
from snpbench.data.dataset import write_dataset
from snpbench.data.genome import prepare_genome
from snpbench.data.splits import write_split
from snpbench.encoders.embed import write_shard
from snpbench.encoders.store import write_manifest
from snpbench.evaluation.run import write_run
from snpbench.storage import read_json, read_parquet

LENGTH = 7
STRONG = {"A": 0, "T": 0, "C": 1, "G": 1}


class Study:
    """One table, prepared up to its one-hot features."""

    def __init__(self, folder, genome, table):
        self.folder, self.genome, self.table = folder, genome, table
        self.names = itertools.count()
        table.to_csv(folder / "qtl.tsv", sep="\t", index=False)
        self.settings = Dataset(
            table=str(folder / "qtl.tsv"),
            genome="tiny",
            anchor="variant",
            lengths=[LENGTH],
            simulated=True,
        )
        self.data = folder / "data"
        write_dataset("tiny", self.settings, genome, self.data)
        self.features = self.encode(self.data)

    def encode(self, data):
        shard, manifest = data / "shard.npz", data / "pair.json"
        options = resolve_encoder("onehot", None)
        write_shard(data, self.genome, LENGTH, options, "window", 0, 1, self.folder, 1, shard)
        write_manifest([shard], "pair", manifest)
        return manifest

    def split(self, name):
        path = self.folder / f"{name}.parquet"
        if not path.exists():
            write_split(self.data, LENGTH, name, 17, SplitOptions(), path)
        return path

    def fit(self, model, task="slope", split="chromosome", options=None):
        """The record and the predictions. Keeps `run`, `options` and `out` for later steps."""
        self.options = options or small_options(model)
        self.run = Run(task, "tiny", LENGTH, "onehot", "pair", model, split, 17)
        self.out = self.folder / f"run{next(self.names)}"
        features = None if self.options.group == "baseline" else self.features
        write_run(self.run, self.data, self.split(split), self.options, "f1", 1, self.out, features)
        return read_json(self.out / "run.json"), read_parquet(self.out / "predictions.parquet")


@pytest.fixture(scope="session")
def study_of(tmp_path_factory):
    """Makes a study of the planted table, as changed by a function."""
    folder, rng = tmp_path_factory.mktemp("genome"), np.random.default_rng(0)
    rows, fasta = [], ""
    for chrom, count in {"1": 100, "2": 100, "3": 100, "10": 100, "11": 100, "12": 50}.items():
        bases = rng.choice(list(STRONG), size=600 * count)
        fasta += f">chr{chrom}\n{''.join(bases)}\n"
        for pos in range(300, len(bases), 600):
            ref = bases[pos - 1]
            alt = rng.choice([base for base in STRONG if STRONG[base] != STRONG[ref]])
            slope = STRONG[alt] - STRONG[ref] + 0.5 * rng.normal()
            rows.append((f"chr{chrom}", pos, ref, alt, slope))
    table = pd.DataFrame(rows, columns=["chrom", "pos", "ref", "alt", "slope"])
    (folder / "tiny.fa").write_text(fasta)
    prepare_genome(Source(path=str(folder / "tiny.fa")), "tiny", folder / "tiny")
    return lambda change: Study(tmp_path_factory.mktemp("study"), folder / "tiny", change(table))


@pytest.fixture(scope="session")
def study(study_of):
    return study_of(lambda table: table)
