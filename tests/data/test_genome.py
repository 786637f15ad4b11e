import gzip
import os
import struct
from pathlib import Path

import pysam
import pytest

from snpbench.config.sources import Source
from snpbench.data.genome import Genome, prepare_genome
from snpbench.errors import UserError

FASTA = b">1 first\nacgtN\nRTTGA\nCA\n>MT\nGGCC\n"
BASES = "ACGTNNTTGACA"


def bgzip(path):
    with pysam.BGZFile(str(path), "wb", None) as file:
        file.write(FASTA)


def twobit(path):
    """By UCSC's specification: two bits a base, and a list of runs of N."""
    index, records = b"", b""
    for name, bases, gaps in (("1", BASES, [1, 4, 2]), ("MT", "GGCC", [0])):
        index += bytes([len(name)]) + name.encode() + struct.pack("<I", 16 + 13 + len(records))
        bits = "".join(f"{max('TCAG'.find(base), 0):02b}" for base in bases)
        records += struct.pack(f"<{len(gaps) + 3}I", len(bases), *gaps, 0, 0)
        records += int(bits, 2).to_bytes(len(bases) // 4)
    path.write_bytes(struct.pack("<4I", 0x1A412743, 0, 2, 0) + index + records)


WRITERS = {
    "plain": lambda path: path.write_bytes(FASTA),
    "crlf": lambda path: path.write_bytes(FASTA.replace(b"\n", b"\r\n")),
    "gzip": lambda path: path.write_bytes(gzip.compress(FASTA, mtime=0)),
    "bgzip": bgzip,
    "2bit": twobit,
}


def prepared(path, out):
    prepare_genome(Source(path=str(path)), "toy", Path(out))
    return Genome(out)


@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_gives_the_same_bases_and_leaves_its_folder_alone(tmp_path, kind):
    (folder := tmp_path / "read only").mkdir()
    WRITERS[kind](folder / "genome")
    folder.chmod(0o555)
    genome = prepared(folder / "genome", tmp_path / "out")
    assert genome.fetch("chr1", -2, 15) == f"NN{BASES}NNN"
    assert genome.fetch("1", 20, 23) == "NNN"
    assert genome.window("chrM", 1, 5) == "NNGGC"
    assert genome.bases(["1", "MT", "chr1"], [12, 3, 1]).tolist() == ["A", "C", "A"]
    assert [file.name for file in folder.iterdir()] == ["genome"]
    with pytest.raises(UserError, match='no chromosome "chr2"'):
        genome.fetch("chr2", 0, 1)


@pytest.mark.parametrize("kind", ["plain", "gzip"])
def test_the_working_directory_can_be_moved(tmp_path, monkeypatch, kind):
    (tmp_path / "before").mkdir()
    monkeypatch.chdir(tmp_path / "before")
    WRITERS[kind](Path("genome"))
    prepared("genome", "results/genomes/toy")
    monkeypatch.chdir(tmp_path)
    Path("before").rename("after")
    assert Genome("after/results/genomes/toy").fetch("1", 0, 12) == BASES


def test_a_stale_index_is_not_trusted(tmp_path):
    (path := tmp_path / "genome.fa").write_bytes(b">1\nTTTT\n")
    pysam.faidx(str(path))
    os.utime(f"{path}.fai", (0, 0))
    path.write_bytes(FASTA)
    assert prepared(path, tmp_path / "out").fetch("1", 0, 12) == BASES
    path.write_bytes(b">1\nTTTT\n")
    with pytest.raises(UserError, match="moved or changed"):
        Genome(tmp_path / "out")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(FASTA, mtime=0)[:-9], "damaged or cut short"),
        (b">1\nAC\nACGT\nAC\n", "unequal length"),
        (b"chrom\tpos\n", "is not a genome"),
    ],
)
def test_a_broken_genome_is_a_clear_error(tmp_path, content, message):
    (tmp_path / "genome").write_bytes(content)
    with pytest.raises(UserError, match=message):
        prepared(tmp_path / "genome", tmp_path / "out")
    assert not (tmp_path / "out" / "genome.json").exists()


@pytest.mark.parametrize(("kind", "lost"), [("bgzip", 28), ("2bit", 1)])
def test_a_download_that_was_cut_short_is_noticed(tmp_path, kind, lost):
    WRITERS[kind](path := tmp_path / "genome")
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(UserError, match="cut short"):
        prepared(path, tmp_path / "out")
