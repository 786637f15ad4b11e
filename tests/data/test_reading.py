"""However a table was saved, it gives the clean file's rows or an error that names the cause."""

import csv
import gzip
import io
import lzma

import openpyxl
import pandas as pd
import pytest

from snpbench.data import files, stream
from snpbench.errors import UserError


def tsv(table, **options):
    return table.to_csv(**{"sep": "\t", "index": False, **options})


def with_line(table, number, line):
    lines = tsv(table).splitlines(keepends=True)
    return "".join([*lines[:number], line, *lines[number:]])


def binary(save):
    save(buffer := io.BytesIO())
    return buffer.getvalue()


def positions(table, spell):
    return table.assign(pos=table["pos"].map(spell), anchor_pos=table["anchor_pos"].map(spell))


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return binary(book.save)


def cells(table):
    return [list(table), *table.to_numpy().tolist()]


SAVED = {
    "commas": lambda t: tsv(t, sep=","),
    "commas and spaces": lambda t: tsv(t, sep=",").replace(",", ", "),
    "spaces": lambda t: tsv(t, sep=" "),
    "aligned": lambda t: t.to_string(index=False),
    "semicolons and decimal commas": lambda t: tsv(t, sep=";", decimal=","),
    "quoted decimal commas": lambda t: tsv(t, sep=",", decimal=","),
    "gzip": lambda t: gzip.compress(tsv(t).encode()),
    "parquet": lambda t: binary(t.astype({"chrom": "category", "pos": float}).to_parquet),
    "xlsx": lambda t: workbook(notes=[["gene", "what it means"]], qtls=[["S1"], [], *cells(t)]),
    "BOM": lambda t: tsv(t).encode("utf-8-sig"),
    "UTF-16 and CRLF": lambda t: tsv(t, lineterminator="\r\n").encode("utf-16"),
    "Windows-1252": lambda t: tsv(t.assign(note="Zürich")).encode("cp1252"),
    "Chinese notes": lambda t: tsv(t.assign(note="泊介涵嘿")),
    "CR": lambda t: tsv(t, lineterminator="\r"),
    "no last line end": lambda t: tsv(t).rstrip(),
    "write.csv": lambda t: tsv(t, sep=",", index=True, quoting=csv.QUOTE_NONNUMERIC),
    "write.table": lambda t: tsv(t, sep=" ", index=True, index_label=False, quoting=csv.QUOTE_ALL),
    "header case and padding": lambda t: tsv(t.rename(columns=lambda name: f" {name.upper()} ")),
    "commented header": lambda t: "#" + tsv(t),
    "commented header with spaces": lambda t: "# " + tsv(t, sep=" "),
    "title": lambda t: "Table S1: chrom, pos and slope of each gene\n\n" + tsv(t),
    "comment that lists the columns": lambda t: f"# {' '.join(t)}\n" + tsv(t),
    "comment row": lambda t: with_line(t, 5, "#" + tsv(t.head(1), header=False)),
    "empty rows": lambda t: with_line(t, 3, "\n   \n\t\t\t\t\t\t\n") + "\n\n",
    "joined files": lambda t: tsv(t[:9]) + tsv(t[9:]),
    "header sorted among the rows": lambda t: tsv(t[:9], header=False) + tsv(t[9:]),
    "separator after each row": lambda t: tsv(t[:0]) + tsv(t.assign(x=""), header=False),
    "empty last cells left out": lambda t: tsv(t[:0].assign(note="")) + tsv(t, header=False),
    "line break in a note": lambda t: tsv(t.assign(note='see\n"Methods"')),
    "inch mark in a note": lambda t: tsv(t.assign(note="5'")).replace("'", '"'),
    "no chr": lambda t: tsv(t.assign(chrom=t["chrom"].str[3:])),
    "chromosomes as floats": lambda t: tsv(t.assign(chrom=t["chrom"].str[3:].astype(float))),
    "lower case": lambda t: tsv(t.assign(ref=t["ref"].str.lower(), alt=t["alt"].str.lower())),
    "R's exponents": lambda t: tsv(t).replace("\t100000\t", "\t1e+05\t"),
    "numpy's exponents": lambda t: tsv(positions(t, "{:.18e}".format)),
    "whole numbers with a point": lambda t: tsv(positions(t, float)),
    "thousands commas": lambda t: tsv(positions(t, "{:,}".format)),
    "thousands points": lambda t: tsv(positions(t, lambda p: f"{p:,}".replace(",", "."))),
    "typographic minus": lambda t: tsv(t).replace("-", "\N{MINUS SIGN}"),
}


@pytest.mark.parametrize("way", SAVED)
def test_ordinary_ways_of_saving_give_the_clean_rows(lab, way):
    built = lab.build(lab.write(SAVED[way](lab.table)))
    lab.assert_truth(built)
    assert lab.dropped(built) == {}


def with_cell(table, column, value):
    table = table.astype({column: object})
    table.loc[3, column] = value
    return tsv(table)


REFUSED = {
    "two slopes": (lambda t: tsv(t.assign(Beta=1)), '"slope" .* "Beta" .* `columns: {slope'),
    "no slope": (lambda t: tsv(t.drop(columns="slope")), "no slope column. Its columns are: chrom"),
    "no anchor": (lambda t: tsv(t.drop(columns="anchor_pos")), "no TSS positions.*`anchors`"),
    "no alleles": (lambda t: tsv(t.drop(columns=["ref", "alt"])), "no allele columns.*`variants`"),
    "numbered alleles": (
        lambda t: tsv(t.rename(columns={"ref": "A2", "alt": "A1"})),
        "effect_allele: A1, other_allele: A2",
    ),
    "rounded position": (
        lambda t: with_cell(t, "pos", "1.04E+05"),
        'line 5, column "pos": "1.04E.05" has lost its last digits',
    ),
    "six digits kept": (lambda t: with_cell(t, "pos", "1.19039e+07"), "line 5.*lost its last"),
    "float32 position": (
        lambda t: binary(t.assign(pos=(t["pos"] + 2**25).astype("float32")).to_parquet),
        "32-bit float",
    ),
    "thousands or decimals": (lambda t: with_cell(t, "pos", "100.000"), "line 5.*thousands or"),
    "fractional position": (lambda t: with_cell(t, "pos", "20050.5"), "line 5.*not a whole"),
    "mixed decimal marks": (lambda t: with_cell(t, "slope", "1,234"), "line 5.*mixes decimal"),
    "word for a number": (
        lambda t: "Title\n\n" + with_cell(t, "slope", "about 1").replace("\n", "\n\n", 1),
        'line 8, column "slope": "about 1" is not a number',
    ),
    "log p-values": (lambda t: tsv(t.assign(p=7.5)), 'column "p".*not between 0 and 1'),
    "extra cell": (lambda t: with_line(t, 4, "x\t" * 8 + "\n"), "line 5 has 9 cells, where 7"),
    "missing cell between spaces": (
        lambda t: tsv(t, sep=" ") + "chr1 20050 A G 20000 0.5\n",
        "line 56 has 6 cells",
    ),
    "cut short": (lambda t: tsv(t)[:-20], "line 55 has 5 cells.*cut short"),
    "unclosed quote": (
        lambda t: tsv(t.assign(note="x")).replace("\tx\n", '\t"x\n', 1),
        "line 2 opens a quote",
    ),
    "truncated gzip": (lambda t: gzip.compress(tsv(t).encode())[:-30], "damaged or cut short"),
    "truncated parquet": (lambda t: binary(t.to_parquet)[:-30], "damaged or cut short"),
    "truncated xlsx": (lambda t: workbook(a=cells(t))[:-300], "damaged or cut short"),
    "xz": (lambda t: lzma.compress(tsv(t).encode()), "Unpack it, or use gzip"),
    "two sheets": (lambda t: workbook(heart=cells(t), lung=cells(t)), "sheets heart, lung"),
    "empty": (lambda t: "", "is empty"),
    "header only": (lambda t: tsv(t[:0]), "a header and no rows"),
    "no header": (lambda t: tsv(t, header=False), "no header with known column names"),
    "binary": (lambda t: bytes(range(256)) * 9, "no header with known column names"),
    "endless line": (lambda t: tsv(t) * 9 + "A" * (files.MAX_LINE + 1), "line of over 4 MB"),
}


@pytest.mark.parametrize("way", REFUSED)
def test_what_cannot_be_read_safely_stops_with_its_cause(lab, way):
    save, message = REFUSED[way]
    with pytest.raises(UserError, match=f"table.txt.*{message}"):
        lab.build(lab.write(save(lab.table)))


def test_columns_names_what_is_not_recognised_and_settles_a_choice(lab):
    table = lab.table.rename(columns={"pos": "where", "slope": "My Beta"}).assign(beta=9, qval=1)
    lab.assert_truth(lab.build(table, columns={"pos": "where", "slope": "my_beta", "qval": None}))
    with pytest.raises(UserError, match=r'no column "were".*Did you mean "where"'):
        lab.build(table, columns={"pos": "were"})


def test_a_row_of_nothing_but_na_is_counted(lab):
    built = lab.build(lab.write(with_line(lab.table, 4, "NA\t" * 6 + "NA\n")))
    assert lab.dropped(built) == {"missing_slope": 1}


def test_a_missing_file_and_a_folder_are_named(lab):
    with pytest.raises(UserError, match=r"tissues\.heart\.table: .*absent\.tsv"):
        lab.build(str(lab.folder / "absent.tsv"))
    with pytest.raises(UserError, match="is a folder"):
        lab.build(str(lab.folder))


def test_a_glob_reads_its_files_as_one_table(lab):
    for chrom, part in lab.table.groupby("chrom"):
        lab.write(part[part.columns[::-1]] if chrom == "chr2" else part, f"part_{chrom}.tsv")
    lab.assert_truth(lab.build(str(lab.folder / "part_*.tsv")))
    lab.write(lab.table.assign(qval=0.5), "part_z.tsv")
    with pytest.raises(UserError, match="only one has qval"):
        lab.build(str(lab.folder / "part_*.tsv"))


def test_block_boundaries_change_neither_rows_nor_line_numbers(lab, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE", 157)
    table = lab.table.assign(note=["two\nlines", "", "x"] * 18)
    lab.assert_truth(lab.build(lab.write(tsv(table))))
    text = tsv(table) + "chr1\t20001\tA\tG\tG\t20000\toops\t\n"
    with pytest.raises(UserError, match=f"line {text.count(chr(10))}, "):
        lab.build(lab.write(text))


def test_too_many_rows_are_refused_before_the_rest_is_read(lab, monkeypatch):
    monkeypatch.setattr(stream, "MAX_ROWS_HELD", 60)
    tables = [lab.write(lab.table, "a.tsv"), lab.write(lab.table, "b.tsv"), lab.write("", "c.tsv")]
    with pytest.raises(UserError, match=r"b\.tsv: over 60 rows .* `max_pval`"):
        lab.build(tables)
    filtered = pd.concat([lab.table.assign(p=1e-9), *[lab.table.assign(p=0.5)] * 5])
    lab.assert_truth(lab.build(filtered, filters={"max_pval": 1e-5}))
