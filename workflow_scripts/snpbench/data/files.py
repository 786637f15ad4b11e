"""Opening a user's files."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import IO, TextIO, cast

from snpbench.config.base import as_list
from snpbench.config.sources import Source
from snpbench.errors import UserError
from snpbench.text import encoding_of

GZIP_MAGIC = b"\x1f\x8b"
MAX_LINE = 2**22


def existing_files(sources: Source | list[Source], key: str) -> list[Path]:
    """The files that config key `key` names, once each. All must exist."""
    files = {path: source for source in as_list(sources) for path in source.files()}
    for path, source in files.items():
        if path.is_dir():
            raise UserError(f"{key}: {path} is a folder. Name a file, or a glob such as {path}/*.")
        if not path.exists():
            waiting = f"{source.url} is not downloaded yet. Run `snpbench run download` first."
            raise UserError(f"{key}: {waiting if source.url else source.missing_message()}")
    return list(files)


def single_file(source: Source, key: str) -> Path:
    """The one file of a source."""
    first, *others = existing_files(source, key)
    if others:
        raise UserError(f"{key}: {source.path} matches {len(others) + 1} files. Name one.")
    return first


def first_bytes(path: Path, count: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(count)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error


def damaged(path: Path, error: Exception | str) -> UserError:
    return UserError(f"{path} is damaged or cut short ({error}). Download or copy it again.")


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """A file's content, unpacked if it is gzip."""
    packed = first_bytes(path, 2) == GZIP_MAGIC
    try:
        with gzip.open(path) if packed else path.open("rb") as stream:
            yield cast("IO[bytes]", stream)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise damaged(path, error) from error


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """A plain or gzip text file, with no byte-order mark and with `\\n` as its line end."""
    with open_bytes(path) as stream:
        head = stream.read(2**16)
        whole_lines = head[: head.rfind(b"\n") // 2 * 2] or head
        stream.seek(0)
        yield TextIOWrapper(stream, encoding_of(whole_lines), "replace")


def blocks_of(text: TextIO, path: Path) -> Iterator[str]:
    """The rest of a text in blocks of whole lines, a few megabytes each."""
    while block := text.read(MAX_LINE):
        rest = text.readline(MAX_LINE)
        if len(block) - block.rfind("\n") + len(rest) > MAX_LINE:
            raise line_too_long(path)
        block += rest
        # An odd number of quotes may be a cell that goes on in the next line.
        if '"' in block and block.count('"') % 2:
            for _ in range(20):
                block += (line := next_line(text, path))
                if line.count('"') % 2:
                    break
        yield block


def next_line(text: TextIO, path: Path) -> str:
    """The next line; empty at the end."""
    line = text.readline(MAX_LINE)
    if len(line) == MAX_LINE:
        raise line_too_long(path)
    return line


def line_too_long(path: Path) -> UserError:
    return UserError(
        f"{path} has a line of over {MAX_LINE // 2**20} MB, the limit. Check that it is a table "
        "with a row a line. For a VCF, leave out the genotypes (`bcftools view -G`)."
    )
