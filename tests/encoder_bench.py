"""A small genome and datasets on it, to run the embedding steps without Snakemake."""

from itertools import count

import numpy as np
import pandas as pd

from snpbench.config.encoder_kinds import KINDS
from snpbench.config.encoders import EncoderOptions, resolve_encoder
from snpbench.config.sources import Source
from snpbench.data.genome import prepare_genome
from snpbench.data.rows import KEY, load_rows
from snpbench.encoders.embed import write_shard
from snpbench.encoders.pending import passes_to_do
from snpbench.encoders.store import load_matrix, write_manifest
from snpbench.storage import read_json, write_json, write_parquet

FOLDERS = {
    kind: "nt_v1" if kind == "nt" else kind for kind, spec in KINDS.items() if spec.published
}
GAP = range(30_000, 30_620)  # 0-based; a run of N that is longer than a piece


def options_of(name, **given):
    return resolve_encoder(name, EncoderOptions(**given))


def random_dna(length, seed=0):
    return "".join(np.random.default_rng(seed).choice(list("ACGT"), length))


def other_strand(sequence):
    return "".join("TGCAN"["ACGTN".index(base)] for base in reversed(sequence))


class Bench:
    def __init__(self, folder):
        self.folder, self.genome, self.cache = folder, folder / "genome", folder / "cache"
        self._names = count()
        dna = random_dna(60_000)
        self.dna = dna[: GAP.start] + "N" * len(GAP) + dna[GAP.stop :]
        masked = self.dna[:10_200] + self.dna[10_200:10_900].lower() + self.dna[10_900:]
        (folder / "genome.fa").write_text(f">chr1\n{masked}\n")
        prepare_genome(Source(path=str(folder / "genome.fa")), "test", self.genome)

    def dataset(self, offsets_by_anchor, lengths=(2001,)):
        """Rows at these distances from these 1-based anchors."""
        lines = [
            ("chr1", pos, ref, "CGTA"["ACGT".index(ref)], f"at{anchor}", anchor, 1.0, min(lengths))
            for anchor, offsets in offsets_by_anchor.items()
            for pos in (anchor + offset for offset in offsets)
            for ref in self.dna[pos - 1]
        ]
        rows = pd.DataFrame(lines, columns=[*KEY, "anchor_pos", "slope", "length"])
        data = self.folder / f"data{next(self._names)}"
        write_parquet(data / "variants.parquet", rows.sort_values(KEY))
        write_json(data / "dataset.json", {"lengths": list(lengths), "length_sets": "matched"})
        return data

    def manifest(self, options, data, view, length=2001):
        out = self.folder / f"features{next(self._names)}"
        shards = [out / f"{shard}.npz" for shard in range(options.shards)]
        for shard, path in enumerate(shards):
            where = (options.part_of(view), shard, options.shards, self.cache, 1, path)
            write_shard(data, self.genome, length, options, *where)
        write_manifest(shards, view, out / f"{view}.json")
        return out / f"{view}.json"

    def facts(self, options, data, view, length=2001):
        return read_json(self.manifest(options, data, view, length))

    def vectors(self, options, data, view, length=2001):
        manifest = self.manifest(options, data, view, length)
        return load_matrix(manifest, load_rows(data, length)).dense()

    def pending(self, options, *datasets, view="pair", length=2001):
        jobs = [(data, self.genome, length, options.part_of(view)) for data in datasets]
        return passes_to_do(options, jobs, self.cache)

    def alleles(self, data, length, centre="anchor_pos"):
        """Each row's two whole windows, cut from the text that the genome was written from."""
        for row in load_rows(data, read_json(data / "dataset.json")["lengths"][0]).itertuples():
            first = getattr(row, centre) - length // 2
            spots = range(first, first + length)
            ref = [self.dna[pos - 1] if 0 < pos <= len(self.dna) else "N" for pos in spots]
            alt = [
                row.alt if pos == row.pos else base for pos, base in zip(spots, ref, strict=True)
            ]
            yield "".join(ref), "".join(alt)
