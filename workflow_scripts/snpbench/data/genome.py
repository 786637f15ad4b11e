"""Random access to a reference genome, which is never written to and seldom copied."""

import logging
import os
import shutil
from pathlib import Path
from typing import Any, Literal

import numpy as np

from snpbench.config.sources import Source
from snpbench.data.contigs import bare
from snpbench.data.files import GZIP_MAGIC, damaged, first_bytes, open_bytes, single_file
from snpbench.errors import UserError
from snpbench.storage import atomic, read_json, write_json

log = logging.getLogger(__name__)

_TWOBIT_MAGIC = (bytes.fromhex("4327411a"), bytes.fromhex("1a412743"))
_BGZIP_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_TO_ACGTN = bytes(byte if byte in b"ACGT" else ord("N") for byte in bytes(range(256)).upper())
_BLOCK = 2**14
_BUILD_BY_CHR1_LENGTH = {249_250_621: "GRCh37", 248_956_422: "GRCh38"}


class Genome:
    """A prepared genome. Chromosomes may be named with or without `chr`."""

    def __init__(self, folder: Path | str) -> None:
        folder = Path(folder)
        record = read_json(folder / "genome.json")
        self.name: str = record["name"]
        self.path: Path = folder / record["path"]
        self.lengths: dict[str, int] = record["lengths"]
        self._by_bare_name = {bare(name): name for name in reversed(self.lengths)}
        if not self.path.is_file() or self.path.stat().st_size != record["bytes"]:
            raise UserError(
                f'Genome "{self.name}" was indexed from {os.path.normpath(self.path)}, which has '
                f"moved or changed. Delete {folder} and run again."
            )
        self._fetch = _open(self.path, record["format"], folder)[1]

    @staticmethod
    def is_prepared(folder: Path, path: Path) -> bool:
        """Whether `folder` was prepared from this very file."""
        record = folder / "genome.json"
        return record.is_file() and read_json(record).get("source") == _identity(path)

    @property
    def build(self) -> str | None:
        """`GRCh37` or `GRCh38`, if it is one of them."""
        return _BUILD_BY_CHR1_LENGTH.get(self.lengths.get(self.contig("1") or "", 0))

    def contig(self, chrom: str) -> str | None:
        """The genome's own name for a chromosome, if it has it."""
        return chrom if chrom in self.lengths else self._by_bare_name.get(bare(chrom))

    def fetch(self, chrom: str, start: int, end: int) -> str:
        """Bases `start` to `end` (0-based, half-open) as ACGTN, with N past either end."""
        contig = self.contig(chrom)
        if contig is None:
            raise UserError(f'Genome "{self.name}" has no chromosome "{chrom}".')
        start, end = int(start), int(end)
        first, last = max(start, 0), min(end, self.lengths[contig])
        if first >= last:
            return "N" * (end - start)
        bases = self._fetch(contig, first, last).encode().translate(_TO_ACGTN).decode()
        return "N" * (first - start) + bases + "N" * (end - last)

    def window(self, chrom: str, centre: int, length: int) -> str:
        """The `length` bases (odd) around the 1-based position `centre`."""
        start = centre - 1 - length // 2
        return self.fetch(chrom, start, start + length)

    def bases(self, chroms: Any, positions: Any) -> np.ndarray:
        """The base at each 1-based position. Neighbours share one read."""
        chroms, offsets = np.asarray(chroms, dtype=str), np.asarray(positions, dtype=np.int64) - 1
        found = np.empty(len(offsets), dtype="S1")
        for chrom in np.unique(chroms):
            rows = np.flatnonzero(chroms == chrom)
            rows = rows[np.argsort(offsets[rows])]
            for near in np.split(rows, np.flatnonzero(np.diff(offsets[rows] // _BLOCK)) + 1):
                start = offsets[near[0]]
                text = self.fetch(str(chrom), start, offsets[near[-1]] + 1)
                found[near] = np.frombuffer(text.encode(), dtype="S1")[offsets[near] - start]
        return found.astype(str)


def prepare_genome(source: Source, name: str, out: Path) -> None:
    """Index a FASTA or .2bit file into `out`. Only plain gzip, which has no index, is copied."""
    path = single_file(source, f"genomes.{name}")
    kind = _format(path)
    if _is_cut_short(path, kind):
        raise damaged(path, "its end is missing")
    out.mkdir(parents=True, exist_ok=True)
    if kind == "gzip":
        log.info("%s is plain gzip: writing a bgzip copy, which can be indexed", path)
        _recompress(path, out / "genome.fa.gz")
        fasta, kind = out / "genome.fa.gz", "bgzip"
    else:
        fasta = path
    if kind != "2bit":
        _index(fasta, kind, out, shown=path)
    # A relative link survives moving the working directory with the genome inside it.
    travels = fasta != path or not path.is_absolute()
    link = os.path.relpath(fasta.parent.resolve() / fasta.name, out.resolve()) if travels else path
    record = {"name": name, "path": str(link), "format": kind, "bytes": fasta.stat().st_size}
    write_json(
        out / "genome.json",
        record | {"source": _identity(path), "lengths": _open(fasta, kind, out)[0]},
    )


def is_quick_to_prepare(path: Path) -> bool:
    """False for a large file that must be read from end to end."""
    kind = _format(path)
    indexed = kind == "2bit" or (kind != "gzip" and _has_fresh_index(path, kind))
    return indexed or path.stat().st_size < 2**25


def _identity(path: Path) -> list[str | int]:
    return [str(path), path.stat().st_size, path.stat().st_mtime_ns]


def _format(path: Path) -> str:
    """`2bit`, `fasta`, `bgzip` or `gzip`, by content."""
    head = first_bytes(path, 16)
    if head.startswith(_TWOBIT_MAGIC):
        return "2bit"
    if head.startswith(GZIP_MAGIC):
        return "bgzip" if head[12:14] == b"BC" else "gzip"
    if head.lstrip().startswith(b">"):
        return "fasta"
    raise UserError(f"{path} is not a genome. Give a FASTA (plain, gzip or bgzip) or .2bit file.")


def _is_cut_short(path: Path, kind: str) -> bool:
    """The libraries only warn of this, or read bases that are not there."""
    size = path.stat().st_size
    with path.open("rb") as file:
        if kind == "bgzip":
            file.seek(max(size - len(_BGZIP_END), 0))
            return file.read() != _BGZIP_END
        if kind != "2bit":
            return False
        order: Literal["little", "big"] = "little" if file.read(4) == _TWOBIT_MAGIC[0] else "big"

        def number(width: int = 4, skip: int = 0) -> int:
            file.seek(skip, os.SEEK_CUR)
            return int.from_bytes(file.read(width), order)

        count = min(number(skip=4), size)
        file.seek(16)
        file.seek(max((number(skip=number(1)) for _ in range(count)), default=size))
        bases, gaps = number(), number()
        masks = number(skip=8 * gaps)
        return file.tell() + 8 * masks + 4 + (bases + 3) // 4 > size


def _has_fresh_index(path: Path, kind: str) -> bool:
    """Whether an index lies beside the FASTA that is not older than it."""
    indexes = [Path(f"{path}{suffix}") for suffix in _index_suffixes(kind)]
    written = int(path.stat().st_mtime)
    return all(index.is_file() and index.stat().st_mtime >= written for index in indexes)


def _index_suffixes(kind: str) -> list[str]:
    return [".fai", ".gzi"] if kind == "bgzip" else [".fai"]


def _open(path: Path, kind: str, folder: Path) -> tuple[dict[str, int], Any]:
    """Chromosome lengths, and a function of chromosome, start and end."""
    try:
        if kind == "2bit":
            import py2bit

            packed = py2bit.open(str(path))
            return packed.chroms(), packed.sequence
        import pysam

        blocks = str(folder / "index.gzi") if kind == "bgzip" else None
        fasta = pysam.FastaFile(str(path), str(folder / "index.fai"), blocks)
        return dict(zip(fasta.references, fasta.lengths, strict=True)), fasta.fetch
    except (OSError, RuntimeError, ValueError) as error:
        raise damaged(path, error) from error


def _recompress(path: Path, out: Path) -> None:
    import pysam

    with (
        atomic(out) as scratch,
        open_bytes(path) as plain,
        pysam.BGZFile(str(scratch), "wb1", None) as blocks,  # type: ignore[arg-type]  # level 1
    ):
        shutil.copyfileobj(plain, blocks, 2**22)


def _index(fasta: Path, kind: str, out: Path, shown: Path) -> None:
    import pysam

    if _has_fresh_index(fasta, kind):
        for suffix in _index_suffixes(kind):
            with atomic(out / f"index{suffix}") as scratch:
                shutil.copyfile(f"{fasta}{suffix}", scratch)
        return
    with atomic(out / "index.fai") as lines, atomic(out / "index.gzi") as blocks:
        blocks.touch()  # a plain FASTA has no blocks
        try:
            pysam.faidx("--fai-idx", str(lines), "--gzi-idx", str(blocks), str(fasta.absolute()))
        except pysam.SamtoolsError as error:
            raise UserError(
                f"{shown} cannot be indexed. It is cut short, is not FASTA, or has lines of "
                "unequal length within a sequence. Download it again, or rewrap it."
            ) from error
