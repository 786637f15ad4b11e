"""Embedded pieces, keyed by content, in files that many jobs share with no lock.

A job appends to one pair of files of its own, and nothing once written is changed:

    NAME.keys      a 16-byte digest of each sequence
    NAME.vectors   a header (magic, width), then for each key: CRC-32, tokens, float32 values

A record counts only if it is whole and its checksum holds. So a killed job, a cut file or a
reader that overtakes a writer costs some recomputing, and never gives a wrong vector.
"""

import hashlib
import logging
import struct
import uuid
import zlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

import numpy as np

from snpbench.config.encoders import EncoderOptions
from snpbench.storage import digest

log = logging.getLogger(__name__)

_MAGIC = b"snpbench pieces 1\n"  # another version's files are passed over
_WIDTH = struct.Struct("<I")
_HEADER_BYTES = len(_MAGIC) + _WIDTH.size
_KEY_BYTES = 16
_LINE_BITS = 40  # a place is a file's number above these bits, and a record's below
_UNSORTED_AT_MOST = 20_000
# Which pieces are cut, and where a checkpoint lies, do not change any piece's vector.
_NOT_OF_A_PIECE = ("piece_length", "checkpoint", "revision")


class Pooled(NamedTuple):
    """The mean over a sequence's tokens, and their number."""

    mean: np.ndarray  # (width,) float32
    tokens: int


def key_of(sequence: str) -> bytes:
    return hashlib.blake2b(sequence.encode(), digest_size=_KEY_BYTES).digest()


def short_keys(keys: bytes | bytearray) -> np.ndarray:
    """The first halves of keys laid end to end: enough to count and to find records."""
    return np.frombuffer(keys, "<u8", len(keys) // _KEY_BYTES * 2)[::2].copy()


def cache_folder(cache_dir: Path, options: EncoderOptions, checkpoint: str | None) -> Path:
    """The folder of everything but the sequence that decides a vector."""
    # A piece's other strand is a piece of its own, but Enformer's strands are joined first.
    left_out = (*_NOT_OF_A_PIECE, *(["strands"] if options.spec.route == "pooled" else []))
    chosen = {key: value for key, value in options.deciding().items() if key not in left_out}
    return cache_dir.expanduser() / f"{options.kind}-{digest([chosen, checkpoint])}"


class PieceCache:
    """What the folder held at the start, and what was put since. Memory: 16 bytes a piece."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: list[tuple[Path, int]] = []  # with their widths
        self._keys = np.empty(0, dtype=np.uint64)  # sorted
        self._places = np.empty(0, dtype=np.int64)
        self._unsorted: dict[bytes, int] = {}
        self._writing = ExitStack()
        self._own: tuple[BinaryIO, BinaryIO] | None = None
        self._next_place = 0
        found = [self._scan(path) for path in sorted(folder.glob("*.vectors"))]
        self._index([keys for keys, _ in found], [places for _, places in found])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._writing.close()

    def holds(self, short: np.ndarray) -> np.ndarray:
        """Which of these short keys have a whole record. Checksums are not read."""
        self._sort()
        return np.isin(short, self._keys)

    def get(self, keys: list[bytes]) -> dict[bytes, Pooled]:
        """The sound records among these keys."""
        short = short_keys(b"".join(keys))
        spans = (np.searchsorted(self._keys, short, side).tolist() for side in ("left", "right"))
        wanted = defaultdict(list)
        for key, start, stop in zip(keys, *spans, strict=True):
            own = self._unsorted.get(key)
            for place in self._places[start:stop].tolist() if own is None else [own]:
                wanted[place >> _LINE_BITS].append((place % 2**_LINE_BITS, key))
        found: dict[bytes, Pooled] = {}
        for number, lines in wanted.items():
            with suppress(FileNotFoundError):  # the cache may be deleted at any time
                found |= _read(*self._files[number], sorted(lines))
        return found

    def put(self, pieces: dict[bytes, Pooled]) -> None:
        """Append records. They outlive this process from the moment that this returns."""
        keys, vectors = self._own or self._start(len(next(iter(pieces.values())).mean))
        for key, (mean, tokens) in pieces.items():
            body = _WIDTH.pack(tokens) + mean.astype("<f4").tobytes()
            vectors.write(_checksum(key, body) + body)
            self._unsorted[key] = self._next_place
            self._next_place += 1
        vectors.flush()
        keys.write(b"".join(pieces))
        keys.flush()
        if len(self._unsorted) > _UNSORTED_AT_MOST:
            self._sort()

    def _start(self, width: int) -> tuple[BinaryIO, BinaryIO]:
        self._folder.mkdir(parents=True, exist_ok=True)
        path = self._folder / f"{uuid.uuid4().hex}.vectors"
        keys = self._writing.enter_context(path.with_suffix(".keys").open("xb"))
        vectors = self._writing.enter_context(path.open("xb"))
        vectors.write(_MAGIC + _WIDTH.pack(width))
        self._next_place = len(self._files) << _LINE_BITS
        self._files.append((path, width))
        self._own = keys, vectors
        return self._own

    def _scan(self, path: Path) -> tuple[np.ndarray, np.ndarray]:
        keys = short_keys(b"")
        first_place = len(self._files) << _LINE_BITS
        with suppress(FileNotFoundError, PermissionError), path.open("rb") as file:
            header = file.read(_HEADER_BYTES)
            if len(header) == _HEADER_BYTES and header.startswith(_MAGIC):
                (width,) = _WIDTH.unpack_from(header, len(_MAGIC))
                whole = (path.stat().st_size - _HEADER_BYTES) // _record_bytes(width)
                keys = short_keys(path.with_suffix(".keys").read_bytes())[:whole]
                self._files.append((path, width))
        return keys, first_place + np.arange(len(keys))

    def _sort(self) -> None:
        if self._unsorted:
            places = np.fromiter(self._unsorted.values(), np.int64)
            self._index([short_keys(b"".join(self._unsorted))], [places])
            self._unsorted = {}

    def _index(self, keys: list[np.ndarray], places: list[np.ndarray]) -> None:
        joined = np.concatenate([self._keys, *keys])
        order = np.argsort(joined, kind="stable")
        self._keys, self._places = joined[order], np.concatenate([self._places, *places])[order]


def _record_bytes(width: int) -> int:
    return 8 + 4 * width


def _checksum(key: bytes, body: bytes) -> bytes:
    return _WIDTH.pack(zlib.crc32(body, zlib.crc32(key)))


def _read(path: Path, width: int, lines: Iterable[tuple[int, bytes]]) -> dict[bytes, Pooled]:
    size, found, damaged = _record_bytes(width), {}, 0
    with path.open("rb") as file:
        for line, key in lines:
            file.seek(_HEADER_BYTES + line * size)
            checksum, body = file.read(4), file.read(size - 4)
            if checksum == _checksum(key, body):
                found[key] = Pooled(np.frombuffer(body, "<f4", offset=4), *_WIDTH.unpack(body[:4]))
            else:
                damaged += 1
    if damaged:
        log.warning("%s: passed over %d damaged records", path, damaged)
    return found
