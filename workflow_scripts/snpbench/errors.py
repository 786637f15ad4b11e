"""Errors that are shown without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Bad input. The message names the file, the cause and the way out."""


class Unscorable(Exception):
    """A run that cannot be scored. It is recorded as skipped, with this reason."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence offering the nearest known name, or all of them when none is near."""
    by_folded = {name.lower(): name for name in known}
    if nearest := get_close_matches(word.lower(), by_folded, n=1):
        return f'Did you mean "{by_folded[nearest[0]]}"?'
    return f"Choose from: {', '.join(by_folded.values()) or '(none is defined)'}."
