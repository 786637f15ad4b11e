"""Where a text table starts, what separates its cells and what its columns are called."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

# A space stands for any run of blanks. On a tie the earlier one wins.
SEPARATORS = ("\t", ",", ";", "|", " ")
_ROWS_SAMPLED = 20
# A spreadsheet's error values, such as #N/A, start no comment.
_NO_ROW = re.compile(r'[\s,;|"\x1a]*$|[ "]*#(?!N/A|[A-Z/0]+[!?])|```')

Headless = Callable[[list[str]], list[str] | None]
"""Names the columns of a format that has no header, given a row; None if it is not that format."""


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    """A name for each cell of a row, as the file spells it; empty for a nameless column."""
    skip: int
    """Lines before the first row."""
    has_header: bool
    known: int
    """How many of the names we know."""


def folded(name: str) -> str:
    """A column name without its case, padding and punctuation."""
    return re.sub(r"[\W_]", "", name.lower())


def split_line(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [line]


def is_row(line: str) -> bool:
    """False for comments and for lines with nothing but separators."""
    return not _NO_ROW.match(line)


def find_layout(
    lines: list[str], vocabulary: Collection[str], headless: Headless | None = None
) -> Layout | None:
    """The layout of a table that starts with these lines, given the folded names that we know."""
    vocabulary = set(vocabulary)
    headers: list[tuple[tuple, Layout]] = []
    for number, line in enumerate(lines):
        for rank, separator in enumerate(SEPARATORS):
            if separator not in line and (separator != " " or not line.strip()):
                continue
            cells = split_line(line, separator)
            names = headless(cells) if headless and is_row(line) else None
            if names and not any(merit[0] or layout.known > 2 for merit, layout in headers):
                layout = Layout(separator, names, number, has_header=False, known=len(names))
                return _with_rows_above(layout, lines)
            if known := len({folded(cell) for cell in cells} & vocabulary):
                names, fits = _fit_to_rows(cells, lines[number + 1 :], separator)
                # A title or a comment can name columns too, but the rows do not fit under it.
                merit = (fits and known > 1, known, not line.startswith("# "), -number, -rank)
                headers.append((merit, Layout(separator, names, number + 1, True, known)))
    return _with_rows_above(max(headers, key=lambda pair: pair[0])[1], lines) if headers else None


def _with_rows_above(layout: Layout, lines: list[str]) -> Layout:
    """Rows are not titles: `sort` leaves some above the header, and a first row may be odd."""

    def shape(line: str) -> tuple[bool, ...]:
        cells = split_line(line, layout.separator) if is_row(line) else []
        return tuple(bool(re.fullmatch(r"\s*-?\d[\d.,eE+-]*\s*", cell)) for cell in cells)

    below = set(map(shape, lines[layout.skip : layout.skip + _ROWS_SAMPLED]))
    for number, above in enumerate(map(shape, lines[: layout.skip])):
        if any(above) and (above in below if layout.has_header else len(above) == layout.known):
            return replace(layout, skip=number)
    return layout


def _fit_to_rows(header: list[str], below: list[str], separator: str) -> tuple[list[str], bool]:
    """The header padded to the rows' width, and whether the rows fit it."""
    names = [name.strip() for name in header]
    rows = [split_line(line, separator) for line in below[: 5 * _ROWS_SAMPLED] if is_row(line)]
    rows = rows[:_ROWS_SAMPLED]
    if not rows:
        return names, not below
    width = Counter(map(len, rows)).most_common(1)[0][0]
    usual = [row for row in rows if len(row) == width]
    if width > len(names):
        if not any("".join(row[len(names) :]).strip() for row in usual):
            names += [""] * (width - len(names))
        elif width == len(names) + 1 and len({row[0] for row in usual}) == len(usual):
            names.insert(0, "")  # R's row names have no heading
    elif width < len(names) and names[0] == "#" and separator == " ":
        names.pop(0)
    while len(names) > width and not names[-1]:
        names.pop()
    # Only a real separator lets a row leave out its empty last cells.
    fits = len(names) == width or (separator != " " and 1 < width < len(names))
    return names, fits
