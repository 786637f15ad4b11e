"""The encodings in which people save text."""

import math

from charset_normalizer import from_bytes

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]  # in order of preference


def encoding_of(sample: bytes) -> str:
    """The codec that reads these bytes, and drops their byte-order mark."""
    # No threshold: a table of IDs and numbers is unlike any language.
    fitting = from_bytes(sample, threshold=math.inf, cp_isolation=_ENCODINGS)
    best = min((fit.encoding for fit in fitting), key=_ENCODINGS.index)
    return best.replace("utf_8", "utf_8_sig")
