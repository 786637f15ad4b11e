"""The demo's data: a small simulated genome with one real signal and one leak. Seeded."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd

from snpbench.storage import atomic, write_text, write_tsv

SEED = 20250101
MOTIF_LENGTH = 101
LINKED_LENGTH = 501

# Each site has a megabase to itself, so that it is its own block in the bootstrap.
_CHROMOSOMES = [f"chr{number}" for number in range(1, 23)]
_BLOCKS = 4
_BLOCK = 1_000_000
_ISLAND = 12_000
_MOTIF_SITES = 4
_SNPS_PER_CPG = 4
_ACTIVATOR, _REPRESSOR = "GTGACTCATC", "CCTTATCTGA"
_BASES = "ACGT"


def write_demo(out: Path) -> None:
    """Write the genome, both QTL sets, their annotation and some new variants."""
    rng = np.random.default_rng(SEED)
    islands: dict[str, list[str]] = {}
    genes: list[tuple] = []
    motif, linked, states, new = [], [], [], []
    for chrom in _CHROMOSOMES:
        for block in range(_BLOCKS):
            island = list(rng.choice(list(_BASES), _ISLAND, p=[0.3, 0.2, 0.2, 0.3]))
            start = block * _BLOCK
            *sites, unlabelled = (
                _plant_motif(rng, island, 1000 * (site + 1), start)
                for site in range(_MOTIF_SITES + 1)
            )
            motif += [{"chrom": chrom, **site} for site in sites]
            new.append({"chrom": chrom, **unlabelled})
            cpg = f"cg_sim{len(genes) + 1:03}"
            snps = _plant_cpg(rng, island, 9000, start)
            linked += [{"cpg": cpg, "chrom": chrom, **snp} for snp in snps]
            strand = "+-"[block % 2]
            genes.append((chrom, start + 6500, start + 8500, f"SIM{len(genes) + 1}", 0, strand))
            for offset in (*range(1000, 6000, 1000), 9000):
                state = str(rng.choice(["promoter", "enhancer", "quiescent"]))
                states.append((chrom, start + offset - 300, start + offset + 300, state))
            islands.setdefault(chrom, []).append("".join(island))

    _write_fasta(out / "genome.fa.gz", islands)
    write_tsv(out / "motif.tsv", pd.DataFrame(motif))
    write_tsv(out / "linked.tsv", pd.DataFrame(linked))
    _write_lines(out / "genes.bed", genes)
    _write_lines(out / "states.bed", states)
    names = [gene[3] for gene in genes]
    gene_sets = [
        (f"SIMSET{number}", f"simulated gene set {number}", *rng.choice(names, 12, replace=False))
        for number in range(1, 11)
    ]
    _write_lines(out / "gene_sets.gmt", gene_sets)
    _write_vcf(out / "new_variants.vcf", new[::_BLOCKS])


def _plant_motif(rng: np.random.Generator, island: list[str], offset: int, start: int) -> dict:
    """A SNP that makes or breaks a binding site: the same rule on every chromosome."""
    activates, breaks = rng.random(2) < 0.5
    motif = _ACTIVATOR if activates else _REPRESSOR
    hit = int(rng.integers(3, len(motif) - 3))
    other = _other_base(rng, motif[hit])
    ref, alt = (motif[hit], other) if breaks else (other, motif[hit])
    island[offset - hit : offset - hit + len(motif)] = motif
    island[offset] = ref
    slope = (0.6 if activates != breaks else -0.6) + rng.normal(0, 0.4)
    return {"pos": start + offset + 1, "ref": ref, "alt": alt, "slope": round(slope, 4)}


def _plant_cpg(rng: np.random.Generator, island: list[str], offset: int, start: int) -> list[dict]:
    """SNPs in linkage: they share their CpG's effect, which the sequence says nothing about."""
    island[offset : offset + 2] = "CG"
    effect = rng.choice([-1, 1]) * rng.uniform(0.4, 1.6)
    reach = LINKED_LENGTH // 2
    steps = rng.choice([*range(-reach, 0), *range(2, reach + 1)], _SNPS_PER_CPG, replace=False)
    return [
        {
            "cpg_pos": start + offset + 1,
            "pos": start + offset + step + 1,
            "ref": island[offset + step],
            "alt": _other_base(rng, island[offset + step]),
            "slope": round(effect + rng.normal(0, 0.15), 4),
        }
        for step in sorted(steps)
    ]


def _other_base(rng: np.random.Generator, base: str) -> str:
    return str(rng.choice([other for other in _BASES if other != base]))


def _write_fasta(path: Path, islands: dict[str, list[str]]) -> None:
    """Sequence where there are sites, and N between."""
    with (
        atomic(path) as scratch,
        scratch.open("wb") as file,
        gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as fasta,
    ):
        for chrom, pieces in islands.items():
            bases = ("N" * (_BLOCK - _ISLAND)).join(pieces)
            lines = (bases[at : at + 1000] for at in range(0, len(bases), 1000))
            fasta.write("\n".join([f">{chrom} simulated", *lines, ""]).encode())


def _write_lines(path: Path, rows: list) -> None:
    write_text(path, "".join("\t".join(map(str, row)) + "\n" for row in rows))


def _write_vcf(path: Path, variants: list[dict]) -> None:
    """Unlabelled motif SNPs, and an insertion to show a row that cannot be scored."""
    first = variants[0]
    variants = [first | {"alt": first["ref"] + "TT"}, *variants]
    header = [
        ["##fileformat=VCFv4.2"],
        ["##source=snpbench simulated demo"],
        ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO"],
    ]
    records = [
        [row["chrom"], row["pos"], f"sim{number}", row["ref"], row["alt"], ".", ".", "."]
        for number, row in enumerate(variants, 1)
    ]
    _write_lines(path, header + records)
