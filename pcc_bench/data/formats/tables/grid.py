"""A table's rows as text, one after another, and reading them from delimited or labelled lines."""

import csv
import itertools
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TextIO

from pcc_bench.data.formats import limits
from pcc_bench.data.formats.files import encoding_notes
from pcc_bench.data.formats.tables.layout import SAMPLE_ROWS, find_separator, records
from pcc_bench.errors import InputError

FASTTEXT_TAG = re.compile(r"(?<!\S)__label__(\S*[^\s,])(?: ?,)?")
FASTTEXT_COLUMNS = ["labels", "text"]

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_END = "\x1e"  # a line after the last, which only a quote that is left open can reach


class Grid(NamedTuple):
    rows: Iterator[list[str]]
    notes: Sequence[str] = ()
    separator: str = ","
    may_have_quotes: bool = False
    has_names: bool = False  # the first row is the columns' names, and no row of the file
    strings: frozenset[str] = frozenset()  # the columns that the file declares to hold strings
    is_lines: bool = False


@lru_cache(maxsize=2**12)  # so that a value which many cells hold is stored once
def tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip().rstrip("\0"))  # fixed widths pad with NUL


def delimited_grid(path: Path, text: TextIO, known: Sequence[str]) -> Grid:
    csv.field_size_limit(limits.MAX_BYTES)  # a column may hold whole documents
    sample = list(itertools.islice(text, SAMPLE_ROWS))
    if not "".join(sample).strip():
        raise InputError(f"{path}: the file is empty.")
    if (separator := find_separator(sample, known)) is None:
        raise InputError(f"{path}: no comma, semicolon or tab separates its columns.")
    is_plain = separator == "\t" and _has_even_tabs(itertools.chain(sample, text))
    text.seek(0)
    rows = map(_split_at_tabs, text) if is_plain else _quoted_rows(path, text, separator)
    return Grid(without_blank_end(rows), encoding_notes(path, text), separator, not is_plain)


def lines_grid(path: Path, text: TextIO, names: list[str]) -> Grid:
    """Each line is a text, among whose words fastText's __label__NAME marks a tag."""

    def row(line: str) -> list[str]:
        tags = json.dumps(FASTTEXT_TAG.findall(line), ensure_ascii=False)
        return [tidy(tags), tidy(FASTTEXT_TAG.sub("", line))][-len(names) :] if line.strip() else []

    rows = itertools.chain([names], without_blank_end(map(row, text)))
    notes = [f'{path.name}: read each line as a "{names[0]}".'] if len(names) == 1 else []
    return Grid(rows, [*encoding_notes(path, text), *notes], has_names=True, is_lines=True)


def without_blank_end(rows: Iterable[list[str]]) -> Iterator[list[str]]:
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
    rows = itertools.pairwise(
        itertools.chain(records(itertools.chain(text, [_END]), separator), [None])
    )
    for number, (row, following) in enumerate(rows, 1):
        if following is None and row != [_END]:
            raise InputError(f"{path}, row {number}: a quote is never closed.")
        if following is not None:
            yield list(map(tidy, row or ()))
