"""Small operations on DNA text."""

import numpy as np

from snpbench.encoders.matrix import BASES, N_CODE

_CLEAN = bytes(
    ord(letter) if (letter := chr(byte).upper()) in tuple(BASES) else ord("N")
    for byte in range(256)
)
_CODES = bytes(BASES.find(chr(byte)) % (N_CODE + 1) for byte in _CLEAN)
_COMPLEMENT = str.maketrans("ACGT", "TGCA")


def clean(sequence: str) -> str:
    """Upper case, with every letter but A, C, G and T as N."""
    return sequence.encode("ascii", "replace").translate(_CLEAN).decode()


def to_codes(sequence: str) -> np.ndarray:
    """(bases,) uint8: A, T, C and G in either case are 0-3, and all else is 4."""
    return np.frombuffer(sequence.encode("ascii", "replace").translate(_CODES), dtype=np.uint8)


def reverse_complement(sequence: str) -> str:
    """The other strand of a clean sequence."""
    return sequence.translate(_COMPLEMENT)[::-1]


def substitute(sequence: str, offset: int, base: str) -> str:
    return sequence[:offset] + base + sequence[offset + 1 :]
