"""The one reader: text, parquet and xlsx tables as a stream of batches."""

import csv
import io
import tempfile
import zipfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from snpbench.data.cells import Cells
from snpbench.data.files import blocks_of, damaged, first_bytes, next_line, open_text
from snpbench.data.layout import Headless, Layout, find_layout, is_row, split_line
from snpbench.errors import UserError

HEADER_WITHIN = 200
_PARQUET_BATCH = 2**16
_SEPARATED = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar", " ": "space"}


@dataclass(frozen=True)
class ParquetTable:
    path: Path
    names: list[str]
    container: str = "parquet"
    preamble: str = ""
    has_header: bool = True

    def batches(self, columns: dict[str, int]) -> Iterator[Cells]:
        """The columns at these indexes, under our names."""
        import pyarrow.parquet as pq

        headings = {ours: self.names[index] for ours, index in columns.items()}
        done = 0
        try:
            with pq.ParquetFile(self.path, buffer_size=2**20, pre_buffer=False) as file:
                for batch in file.iter_batches(_PARQUET_BATCH, columns=[*{*headings.values()}]):
                    table = pa.table({ours: batch[theirs] for ours, theirs in headings.items()})
                    yield Cells(self.path, table, done + 1 + np.arange(len(table)), headings)
                    done += len(table)
        except (pa.ArrowInvalid, OSError) as error:
            raise damaged(self.path, error) from error


@dataclass(frozen=True)
class TextTable:
    path: Path
    text_path: Path
    """The file itself, or a sheet written out as text."""
    layout: Layout
    container: str
    preamble: str
    """The first of the lines above the rows."""

    @property
    def names(self) -> list[str]:
        return self.layout.names

    @property
    def has_header(self) -> bool:
        return self.layout.has_header

    def batches(self, columns: dict[str, int]) -> Iterator[Cells]:
        """The columns at these indexes, under our names."""
        headings = {ours: self.names[index] for ours, index in columns.items()}
        wanted = sorted({*columns.values()})
        with open_text(self.text_path) as text:
            for _ in range(self.layout.skip):
                next_line(text, self.path)
            done = self.layout.skip
            for block in blocks_of(text, self.path):
                table = self._read_regular(block, wanted)
                if table is None:
                    table, offsets = self._read_irregular(block, wanted, done)
                    lines, done = done + offsets, done + block.count("\n")
                else:
                    lines, done = done + 1 + np.arange(len(table)), done + len(table)
                table = pa.table({ours: table[str(index)] for ours, index in columns.items()})
                cells = Cells(self.path, table, lines, headings)
                yield cells.where(~_repeats_header_or_is_empty(cells))

    def _read_regular(self, block: str, wanted: list[int]) -> pa.Table | None:
        """The fast way, for a block with a full row on every line; None for any other."""
        separator = self.layout.separator
        if "#" in block and any(start in f"\n{block}" for start in ("\n#", '\n"#')):
            return None
        if separator == " " and any(mark in f"\n{block}" for mark in ("  ", "\t", "\n ", " \n")):
            return None
        keys = [str(index) for index in wanted]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(block.encode()),
                pyarrow.csv.ReadOptions(column_names=list(map(str, range(len(self.names))))),
                pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    include_columns=keys,
                    column_types=dict.fromkeys(keys, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        swallowed = '"' in block and len(table) != block.count("\n") + (block[-1] != "\n")
        return None if swallowed else table

    def _read_irregular(
        self, block: str, wanted: list[int], done: int
    ) -> tuple[pa.Table, np.ndarray]:
        """Line by line: comments, ragged rows, aligned columns and cells that span lines."""
        separator, width = self.layout.separator, len(self.names)
        lines = enumerate(io.StringIO(block), 1)
        rows, offsets = [], []
        for offset, line in lines:
            if not is_row(line):
                continue
            where = f"{self.path}, line {done + offset}"
            row = split_line(line, separator)
            while row and row[-1].endswith("\n"):  # inside quotes
                more = next(lines, (0, ""))[1]
                if not more or ('"' not in more and more.count(separator) >= width - 1):
                    raise UserError(f"{where} opens a quote that it never closes. Remove it.")
                row = split_line(line := line + more, separator)
            short = len(row) < width and (separator == " " or not line.endswith("\n"))
            if (short and len(row) > 1) or "".join(row[width:]).strip():
                raise UserError(
                    f"{where} has {len(row)} cells, where {width} are expected. The file may be "
                    "cut short, or a cell is missing or holds the separator. Correct the line."
                )
            rows.append([row[index] or None if index < len(row) else None for index in wanted])
            offsets.append(offset)
            if row[0] == "[Controls]" and "[Assay]" in self.preamble:
                break  # an Illumina manifest's probes end here, and rows of any width follow
        columns = {
            str(index): pa.array([row[at] for row in rows], pa.string())
            for at, index in enumerate(wanted)
        }
        return pa.table(columns), np.array(offsets, dtype=np.int64)


Table = TextTable | ParquetTable


def _repeats_header_or_is_empty(cells: Cells) -> np.ndarray:
    """Joined files repeat their header, and spreadsheets leave rows of bare separators."""
    found = np.ones(len(cells), dtype=bool)
    for name, heading in cells.headings.items():
        if not found.any():
            break
        column = cells.table[name]
        nothing = pc.or_(pc.equal(column, heading), pc.utf8_is_space(column))
        found &= nothing.fill_null(True).to_numpy(zero_copy_only=False)
    return found


@contextmanager
def open_table(
    path: Path, vocabulary: Collection[str], expected: str, headless: Headless | None = None
) -> Iterator[Table]:
    """Recognise a table by its content. `expected` says what to give if it is not one."""
    magic = first_bytes(path, 4)
    if magic == b"PAR1":
        import pyarrow.parquet as pq

        try:
            names = pq.read_schema(path).names
        except (pa.ArrowInvalid, OSError) as error:
            raise damaged(path, error) from error
        yield ParquetTable(path, names)
        return
    if magic == b"\xd0\xcf\x11\xe0":
        raise UserError(f"{path} is an old .xls or a locked workbook. Save it as .xlsx or CSV.")
    if magic.startswith((b"BZh9", b"\xfd7zX", b"\x28\xb5\x2f\xfd")):
        raise UserError(f"{path} is packed with bzip2, xz or zstd. Unpack it, or use gzip.")
    with ExitStack() as stack:
        if magic == b"PK\x03\x04":
            texts = _sheets_as_text(path, Path(stack.enter_context(tempfile.TemporaryDirectory())))
        else:
            texts = {"": path}
        yield _text_table(path, texts, vocabulary, expected, headless)


def _text_table(
    path: Path,
    texts: dict[str, Path],
    vocabulary: Collection[str],
    expected: str,
    headless: Headless | None,
) -> TextTable:
    found, first_line = {}, ""
    for sheet, text_path in texts.items():
        with open_text(text_path) as text:
            comments, skipped, lines = _head(text, path)
        first_line = first_line or "".join(lines).strip().partition("\n")[0]
        if layout := find_layout(lines, vocabulary, headless):
            preamble = "".join(comments + lines[: layout.skip])
            layout = replace(layout, skip=layout.skip + skipped)
            kind = (
                f'xlsx, sheet "{sheet}"' if sheet else f"{_SEPARATED[layout.separator]}-separated"
            )
            found[sheet] = TextTable(path, text_path, layout, kind, preamble)
    if not first_line:
        raise UserError(f"{path} is empty. Give {expected}.")
    if not found:
        raise UserError(
            f"{path}: no header with known column names in its first {HEADER_WITHIN} lines. "
            f"It starts with {first_line[:80]!r}. Give {expected}."
        )
    if len(sheets := [sheet for sheet, table in found.items() if table.layout.known > 2]) > 1:
        raise UserError(
            f"{path} has a table on each of the sheets {', '.join(sheets)}. "
            "Save the one to read as a file of its own."
        )
    return max(found.values(), key=lambda table: table.layout.known)


def _head(text: TextIO, path: Path) -> tuple[list[str], int, list[str]]:
    """The first of the leading `##` lines, their number (a VCF has thousands), and what follows."""
    comments: list[str] = []
    skipped = 0
    while (line := next_line(text, path)).startswith(("##", '"##')):
        skipped += 1
        if skipped <= HEADER_WITHIN:
            comments.append(line)
    lines: list[str] = []
    size = 0
    while line and len(lines) < HEADER_WITHIN and (size < 2**18 or len(lines) < 3):
        lines.append(line)
        size += len(line)
        line = next_line(text, path)
    return comments, skipped, lines


def _sheets_as_text(path: Path, folder: Path) -> dict[str, Path]:
    import openpyxl

    texts: dict[str, Path] = {}
    try:
        with path.open("rb") as file:
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some writers state them wrongly
                texts[sheet.title] = folder / f"{len(texts)}.tsv"
                with texts[sheet.title].open("w", encoding="utf-8", newline="") as text:
                    csv.writer(text, delimiter="\t").writerows(sheet.values)
    except (KeyError, OSError) as error:
        raise UserError(f"{path} is a zip archive, not a workbook. Unpack it first.") from error
    except (zipfile.BadZipFile, SyntaxError) as error:
        raise damaged(path, error) from error
    return texts
