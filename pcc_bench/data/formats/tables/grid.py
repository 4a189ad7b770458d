"""Opening a table of any format as rows of text, and splitting delimited or labelled lines."""

import csv
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

from pcc_bench.data.formats import files, limits
from pcc_bench.data.formats.tables import layout, typed
from pcc_bench.data.formats.tables.layout import SAMPLE_ROWS, Grid, tidy
from pcc_bench.errors import InputError

_FASTTEXT = re.compile(r"(?<!\S)__label__(\S*[^\s,])(?: ?,)?")
FASTTEXT_COLUMNS = ["labels", "text"]

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_END = "\x1e"  # a line after the last, which only a quote that is left open can reach


def open_grid(
    path: Path, known: Sequence[str], labels: Sequence[str] = (), only_text: str | None = None
) -> Grid:
    """`labels` are columns that it may lack. If `only_text` is needed, each line may be one."""
    if (suffix := files.format_suffix(path)) in files.PARQUET:
        return typed.parquet_grid(path)
    if suffix in files.WORKBOOKS:
        return typed.workbook_grid(path, known)
    text = files.open_text(path)
    start = text.read(2**16)
    text.seek(0)
    is_delimited = suffix in files.DELIMITED
    if suffix in files.JSON or (not is_delimited and re.match(r'\s*(\[\s*)?\{\s*"', start)):
        return typed.json_grid(path, text, [*known, *labels])
    if not is_delimited and _FASTTEXT.search(start):
        return _lines_grid(path, text, [*labels[:1], only_text] if only_text else FASTTEXT_COLUMNS)
    if only_text and _is_plain_text(start, suffix, only_text):
        return _lines_grid(path, text, [only_text])
    return _delimited_grid(path, text, known)


def _is_plain_text(start: str, suffix: str, name: str) -> bool:
    lines = start.strip("\n").split("\n")[:SAMPLE_ROWS]
    has_header = layout.n_known(re.split(r'[\t;,|"]', lines[0]), [name])
    if has_header or 2 * sum("\t" in line for line in lines) > len(lines):
        return False
    if suffix not in files.DELIMITED:
        return True
    is_one_column = suffix != ".csv" or layout.find_separator(lines, ()) is None
    return is_one_column and layout.are_positions([name])  # it has a header if training had one


def _delimited_grid(path: Path, text: TextIO, known: Sequence[str]) -> Grid:
    csv.field_size_limit(limits.MAX_BYTES)  # a column may hold whole documents
    sample = list(itertools.islice(text, SAMPLE_ROWS))
    if not "".join(sample).strip():
        raise InputError(f"{path}: the file is empty.")
    if (separator := layout.find_separator(sample, known)) is None:
        raise InputError(f"{path}: no comma, semicolon or tab separates its columns.")
    is_plain = separator == "\t" and _has_even_tabs(itertools.chain(sample, text))
    text.seek(0)
    rows = map(_split_at_tabs, text) if is_plain else _quoted_rows(path, text, separator)
    return Grid(_without_blank_end(rows), files.encoding_notes(path, text), separator, not is_plain)


def _lines_grid(path: Path, text: TextIO, names: list[str]) -> Grid:
    """Each line is a text, among whose words fastText's __label__NAME marks a tag."""

    def row(line: str) -> list[str]:
        tags = json.dumps(_FASTTEXT.findall(line), ensure_ascii=False)
        return [tidy(tags), tidy(_FASTTEXT.sub("", line))][-len(names) :] if line.strip() else []

    rows = itertools.chain([names], _without_blank_end(map(row, text)))
    notes = [f'{path.name}: read each line as a "{names[0]}".'] if len(names) == 1 else []
    return Grid(rows, [*files.encoding_notes(path, text), *notes], has_names=True, is_lines=True)


def _without_blank_end(rows: Iterable[list[str]]) -> Iterator[list[str]]:
    n_blank = 0
    for row in rows:
        if row:
            yield from itertools.repeat([], n_blank)
            yield row
        n_blank = 0 if row else n_blank + 1


def _has_even_tabs(lines: Iterable[str]) -> bool:
    """Then each line is a row, and a quote that opens a cell need not close it."""
    counts = (line.count("\t") for line in lines if line.strip())
    return len(set(itertools.dropwhile(lambda count: not count, counts))) == 1  # past any title


def _split_at_tabs(line: str) -> list[str]:
    cells = list(map(tidy, line.split("\t"))) if line != "\n" else []
    if '"' in line:
        return [tidy(m[1].replace('""', '"')) if (m := _QUOTED.fullmatch(c)) else c for c in cells]
    return cells


def _quoted_rows(path: Path, text: TextIO, separator: str) -> Iterator[list[str]]:
    rows = layout.records(itertools.chain(text, [_END]), separator)
    number, row = 1, next(rows)
    for following in rows:
        yield list(map(tidy, row))
        number, row = number + 1, following
    if row != [_END]:
        raise InputError(f"{path}, row {number}: a quote is never closed.")
