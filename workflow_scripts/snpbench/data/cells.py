"""A batch of a table's cells, and how they become text, numbers and positions."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpbench.errors import UserError

_MISSING = ["", ".", "NA", "na", "N/A", "n/a", "NaN", "nan", "-nan", "NULL", "null", "None", "<NA>"]
_MISSING += ["#N/A", "#DIV/0!", "#NUM!", "#VALUE!", "#REF!", "#NAME?", "#NULL!"]

_PADDING = " \t\n\0\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\"'"
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)$"
_THOUSANDS = r"^[+-]?[1-9]\d{0,2}([,.'\x{2019} \x{a0}\x{202f}]\d{3})+$"
_SCIENTIFIC = r"^[+-]?(?P<whole>\d+)[.,]?(?P<decimals>\d*)(?P<e>[eE])"


@dataclass(frozen=True)
class Cells:
    """Rows of one file. Columns go by our names, and are converted only when asked for."""

    path: Path
    table: pa.Table
    lines: np.ndarray
    """Each row's line in the file, from 1."""
    headings: dict[str, str]
    """The file's own name for each column."""

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return name in self.headings

    def where(self, keep: np.ndarray) -> "Cells":
        if keep.all():
            return self
        return replace(self, table=self.table.filter(keep), lines=self.lines[keep])

    def text(self, name: str) -> pa.ChunkedArray:
        """Trimmed text; empty where the value is missing."""
        text = pc.utf8_trim(self.table[name].cast(pa.string()), _PADDING)
        return pc.if_else(pc.is_in(text, pa.array(_MISSING)), "", text).fill_null("")

    def number(self, name: str) -> np.ndarray:
        """Float64; NaN where the value is missing."""
        if (values := self._plain(name, pa.float64())) is not None:
            return values
        text = self.text(name)
        if name in ("pval", "qval"):
            text = pc.utf8_ltrim(text, "< ")  # R prints "< 2.2e-16"
        commas = matches(text, "^[^.]*,[^.]*$")
        if matches(text, r"\.").any():
            self.refuse(name, commas, "mixes decimal commas with decimal points. Use one of them.")
        return self._parse(name, pc.replace_substring(text, ",", "."))

    def fraction(self, name: str) -> np.ndarray:
        values = self.number(name)
        problem = f"is not between 0 and 1, as {name} must be. Correct it, or rename the column."
        self.refuse(name, (values < 0) | (values > 1 + 1e-6), problem)
        return values

    def position(self, name: str) -> np.ndarray:
        """Whole numbers of bases as float64; NaN where the value is missing."""
        column = self.table[name]
        if pa.types.is_floating(column.type):
            values = self.number(name)
            if column.type != pa.float64():
                problem = "was rounded: it is stored as a 32-bit float. Store it as an integer."
                self.refuse(name, np.abs(values) > 2**24, problem)
        else:
            plain = self._plain(name, pa.int64())
            values = self._written_position(name) if plain is None else plain.astype(float)
        whole = (values == np.round(values)) & (np.abs(values) < 2**53)
        self.refuse(name, ~whole & ~np.isnan(values), "is not a whole number of bases.")
        return values

    def refuse(self, name: str, bad: np.ndarray, problem: str) -> None:
        """Stop at the first bad cell."""
        if bad.any():
            row = int(bad.argmax())
            value = str(self.table[name][row].as_py())[:60]
            raise UserError(
                f'{self.path}, line {self.lines[row]}, column "{self.headings[name]}": '
                f'"{value}" {problem}'
            )

    def _plain(self, name: str, kind: pa.DataType) -> np.ndarray | None:
        """The fast way, if each cell is a plain number or missing."""
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return self.table[name].cast(kind).to_numpy()
        text = self.text(name)
        with suppress(pa.ArrowInvalid):
            return pc.if_else(pc.equal(text, ""), None, text).cast(kind).to_numpy()
        return None

    def _parse(self, name: str, text: pa.ChunkedArray) -> np.ndarray:
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "\N{MINUS SIGN}", "-")
        text = pc.if_else(pc.equal(text, ""), "nan", text)
        problem = "is not a number. Correct it, write NA, or delete the line."
        self.refuse(name, ~matches(text, _NUMBER), problem)
        return text.cast(pa.float64()).to_numpy()

    def _written_position(self, name: str) -> np.ndarray:
        text = self.text(name)
        grouped = matches(text, _THOUSANDS)
        either = matches(text, r"^[+-]?[1-9]\d{0,2}[.,]000$")
        if not (grouped & ~either).any():
            self.refuse(name, either, "may hold thousands or decimals. Write plain digits.")
        digits = pc.replace_substring_regex(text, r"[^\d+-]", "")
        values = self._parse(
            name, pc.if_else(grouped, digits, pc.replace_substring(text, ",", "."))
        )
        self.refuse(
            name,
            _rounded(text, values),
            "has lost its last digits, as when a spreadsheet rounds it. "
            "Export the table again with positions as whole numbers.",
        )
        return values


def gathered(batches: Iterable[Cells], rows: int = 100_000) -> Iterator[Cells]:
    """One file's batches joined up to about `rows` each: every batch has a fixed cost later."""
    held: list[Cells] = []
    for cells in chain(batches, [None]):
        if cells:
            held.append(cells)
        if held and (cells is None or sum(map(len, held)) >= rows):
            table = pa.concat_tables(part.table for part in held).combine_chunks()
            yield replace(held[0], table=table, lines=np.concatenate([part.lines for part in held]))
            held = []


def matches(text: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(text, pattern).to_numpy(zero_copy_only=False)


def _rounded(text: pa.ChunkedArray, values: np.ndarray) -> np.ndarray:
    """Which positions in exponent notation cannot be trusted down to the base."""
    parts = pc.extract_regex(text, _SCIENTIFIC)
    shown = pc.add(
        *(pc.utf8_length(pc.struct_field(parts, part)) for part in ("whole", "decimals"))
    )
    shown = shown.fill_null(0).to_numpy()
    needed = np.floor(np.log10(np.abs(values).clip(1))) + 1
    # R writes 1e+05 or 1.2e+07 only when that is exact and shorter than the digits.
    as_r_writes = (pc.utf8_length(text).to_numpy() < needed) & (matches(text, "e") | (shown == 1))
    return (shown > 0) & (needed > shown.max(initial=0)) & ~as_r_writes
