"""Opening a user's files."""

from pathlib import Path

from snpbench.config.sources import Source
from snpbench.errors import UserError

GZIP_MAGIC = b"\x1f\x8b"


def existing_files(source: Source, key: str) -> list[Path]:
    """The files of the source at config key `key`, all of which must exist."""
    files = source.files()
    for path in files:
        if path.is_dir():
            raise UserError(f"{key}: {path} is a folder. Name a file, or a glob such as {path}/*.")
        if not path.exists():
            fix = "Run `snpbench run download` first." if source.url else "Check the path."
            raise UserError(f"{key}: {path} does not exist. {source.obtain or fix}")
    return files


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
