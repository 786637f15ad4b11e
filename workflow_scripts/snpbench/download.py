"""Downloads that resume, and archives' members. A file has its final name only once it is whole."""

import logging
import shutil
import tarfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

import requests
import urllib3

from snpbench.errors import UserError, suggest
from snpbench.storage import atomic, sha256_of

log = logging.getLogger(__name__)

TRIES = 5  # in a row that bring nothing new
FIRST_PAUSE = 1.0  # seconds; doubles with each such try
_TIMEOUT = 60
_PROGRESS_EVERY = 5
_WORTH_RETRYING = (408, 416, 429, 500, 502, 503, 504)


def download(url: str, out: Path, sha256: str | None = None) -> None:
    """Fetch `url`, carrying on from whatever an earlier try left."""
    out.parent.mkdir(parents=True, exist_ok=True)
    partial = out.with_name(f".{out.name}.part")
    furthest, fruitless = _size(partial), 0
    while True:
        try:
            _transfer(url, partial)
            break
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            response = getattr(error, "response", None)
            refused = response is not None and response.status_code not in _WORTH_RETRYING
            fruitless = 0 if _size(partial) > furthest else fruitless + 1
            furthest = max(furthest, _size(partial))
            if refused or fruitless >= TRIES:
                raise UserError(
                    f"Cannot download {url}: {error}\nRun target `download` again on a machine "
                    f"with a network, or fetch the file yourself and save it as {out}."
                ) from None
            log.info("Interrupted at %d bytes (%s); trying again", _size(partial), error)
            time.sleep(FIRST_PAUSE * 2**fruitless)
    _version_note(partial).unlink(missing_ok=True)
    if sha256 and (found := sha256_of(partial)) != sha256.lower():
        partial.unlink()
        raise UserError(
            f"{url} has SHA-256 {found}, and the config expects {sha256}. The download was "
            "discarded. Try again, and if the file has changed at its source, correct sha256."
        )
    partial.replace(out)
    log.info("Saved %s (%.1f MB)", out, _size(out) / 1e6)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _version_note(partial: Path) -> Path:
    return partial.with_suffix(".version")


def _transfer(url: str, partial: Path) -> None:
    note = _version_note(partial)
    headers = {"Accept-Encoding": "identity"}
    if _size(partial) and note.exists():
        headers["Range"] = f"bytes={_size(partial)}-"
        if version := note.read_text():
            # The server starts over if its file has changed, so two versions are never joined.
            headers["If-Range"] = version
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT) as response:
        if response.status_code == 416:
            partial.unlink(missing_ok=True)
        response.raise_for_status()
        with partial.open("ab" if response.status_code == 206 else "wb") as file:
            etag = response.headers.get("ETag", "W/")
            weak = etag.startswith("W/")
            note.write_text(response.headers.get("Last-Modified", "") if weak else etag)
            length = response.headers.get("Content-Length")
            total = f"{(file.tell() + int(length)) / 1e6:.1f}" if length else "?"
            start, started, reported = file.tell(), time.monotonic(), 0.0
            # Undecoded: some servers label a .gz file as gzip-encoded.
            while block := response.raw.read1(1 << 20, decode_content=False):
                file.write(block)
                if (now := time.monotonic()) - reported > _PROGRESS_EVERY:
                    rate = (file.tell() - start) / 1e6 / max(now - started, 1e-3)
                    log.info("%s: %.1f of %s MB, %.1f MB/s", url, file.tell() / 1e6, total, rate)
                    reported = now
            if length and file.tell() - start < int(length):
                raise requests.ConnectionError("the connection closed early")


def extract(archive: Path, member: str, out: Path) -> None:
    """Copy one member of a tar or zip archive to `out`."""
    try:
        with _open_member(archive, member) as source, atomic(out) as scratch:  # noqa: SIM117
            with scratch.open("wb") as target:
                shutil.copyfileobj(source, target, 1 << 20)
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise UserError(
            f"{archive} is not a whole tar or zip archive ({str(error).splitlines()[0]}). Delete "
            "it to download it again, or remove `member` if the address is the file itself."
        ) from None


@contextmanager
def _open_member(archive: Path, member: str) -> Iterator[IO[bytes]]:
    # Tar first: a tar that ends with a zipped member would pass for a zip.
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            names = [entry.name for entry in tar if not entry.isdir()]
            file = tar.extractfile(_find(member, names, archive))
            assert file is not None
            yield file
    else:
        with zipfile.ZipFile(archive) as zipped:
            yield zipped.open(_find(member, zipped.namelist(), archive))


def _find(member: str, names: list[str], archive: Path) -> str:
    for name in names:
        if PurePosixPath(name) == PurePosixPath(member):
            return name
    raise UserError(f'{archive} has no member "{member}". {suggest(member, names)}')


def explain_missing(message: str) -> None:
    """Stop with what the user must bring, from where, and where to put it."""
    raise UserError(message)
