"""Every cell of a table file as text, before anything is known of its header."""

import csv
import io
import itertools
import json
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
import pandas as pd

from pcc_bench.arrays import Array, Ints
from pcc_bench.data.formats import limits
from pcc_bench.data.formats.files import encoding_notes, open_text, parsing, read_bytes
from pcc_bench.data.formats.tables.layout import SAMPLE_ROWS, find_separator, n_known, records
from pcc_bench.data.formats.values import number_text
from pcc_bench.errors import InputError

WORKBOOKS = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")


class Grid(NamedTuple):
    cells: Array  # stripped strings, with short rows padded
    widths: Ints  # each row's number of cells before that
    notes: Sequence[str]
    separator: str = ","
    is_text: bool = False


def text_grid(path: Path, known: Sequence[str]) -> Grid:
    with open_text(path) as text:
        separator, widths = _outline(path, text, known)
        text.seek(0)
        try:
            frame = pd.read_csv(
                text,
                sep=separator,
                header=None,
                names=range(widths.max()),
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
        except pd.errors.ParserError:
            raise InputError(f"{path}, row {len(widths)}: a quote is never closed.") from None
        cells = np.frompyfunc(_tidy, 1, 1)(frame.to_numpy())
        return Grid(cells, widths, encoding_notes(path, text), separator, is_text=True)


def _outline(path: Path, text: TextIO, known: Sequence[str]) -> tuple[str, Ints]:
    """The separator, and each row's number of cells: pandas pads a short row without a word."""
    with _cells_of_any_length():
        sample = list(itertools.islice(text, SAMPLE_ROWS))
        if not "".join(sample).strip():
            raise InputError(f"{path}: the file is empty.")
        if (separator := find_separator(sample, known)) is None:
            raise InputError(f"{path}: no comma, semicolon or tab separates its columns.")
        rows = records(itertools.chain(sample, text), separator)
        widths = [len(row) for row in itertools.islice(rows, limits.MAX_ROWS + 1)]
    _check_shape(path, len(widths), max(widths))
    return separator, np.array(widths)


@contextmanager
def _cells_of_any_length() -> Iterator[None]:
    """A column may hold whole documents. The limit is the process's own."""
    usual = csv.field_size_limit(limits.MAX_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def workbook_grid(path: Path, known: Sequence[str]) -> Grid:
    """The first visible sheet that holds the table. A formula gives the value saved with it."""
    import openpyxl  # slow to import

    content, sheets = io.BytesIO(read_bytes(path)), {}
    with parsing(path, "an Excel workbook"), warnings.catch_warnings(action="ignore"):
        with zipfile.ZipFile(content) as archive:
            limits.check_size(path, sum(member.file_size for member in archive.infolist()))
        book = openpyxl.load_workbook(content, read_only=True, data_only=True)
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible" and any(map(any, rows := _sheet_rows(path, sheet))):
                sheets[sheet.title] = rows
                if _holds_table(rows, known):
                    break
    if not sheets:
        raise InputError(f"{path}: the workbook is empty.")
    fitting = (
        t for names in (known, ()) for t, rows in sheets.items() if _holds_table(rows, names)
    )
    title = next(fitting, next(iter(sheets)))
    others = ", ".join(f'"{name}"' for name in book.sheetnames if name != title)
    note = f'{path.name}: read the sheet "{title}", and not {others}.'
    return _padded(sheets[title], [note] if others else [])


def _holds_table(rows: list[list[str]], known: Sequence[str]) -> bool:
    """A cover sheet lacks the known names or, if none are known, rows of several cells."""
    if known:
        return any(n_known(row, known) == len(known) for row in rows[:SAMPLE_ROWS])
    return sum(len(row) - row.count("") > 1 for row in rows[:SAMPLE_ROWS]) > 1


def _sheet_rows(path: Path, sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # some programs declare too few rows
    rows, width = [], 0
    for values in sheet.iter_rows(values_only=True):
        rows.append([_as_text(value) for value in values])
        width = max(width, len(values))
        _check_shape(path, len(rows), width)
    return rows


def parquet_grid(path: Path) -> Grid:
    """The names, then the rows. A pandas index comes first, as it does in pandas' CSV."""
    try:
        from pyarrow import parquet
    except ImportError:
        raise InputError(
            f"{path}: reading Parquet needs pyarrow; run `pip install 'pcc-bench[parquet]'`."
        ) from None
    with parsing(path, "Parquet"):
        file = parquet.ParquetFile(io.BytesIO(read_bytes(path)))
        _check_shape(path, file.metadata.num_rows, file.metadata.num_columns)
        table = file.read(use_threads=False)
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
        named = sorted(
            zip(table.column_names, table.columns, strict=True), key=lambda c: c[0] not in index
        )
        columns = [
            ["" if name == "__index_level_0__" else _tidy(name), *_arrow_texts(column)]
            for name, column in named
        ]
    if not any(column[0] for column in columns):
        raise InputError(f"{path}: it has no named column.")
    return _padded(list(zip(*columns, strict=True)), [])


def _arrow_texts(column: Any) -> Iterator[str]:
    if str(column.type) == "float":  # a float32 0.1 is written 0.1, not 0.10000000149
        column = column.cast("string")
    return map(_as_text, column.to_pylist())


def _as_text(value: object) -> str:
    """A typed cell as a CSV file would have it."""
    match value:
        case None:
            return ""
        case float():
            return number_text(value)
        case datetime():
            return str(value).removesuffix(" 00:00:00")
        case list() | dict():
            return _tidy(json.dumps(value, ensure_ascii=False, default=str))
        case bytes():
            return _tidy(value.decode(errors="backslashreplace"))
    return _tidy(str(value))


def _tidy(cell: str) -> str:
    return unicodedata.normalize(
        "NFC", cell.strip().rstrip("\0")
    )  # fixed-width exports pad with NUL


def _padded(rows: Sequence[Sequence[str]], notes: list[str]) -> Grid:
    cells = np.full((len(rows), max(map(len, rows))), "", object)
    for number, row in enumerate(rows):
        cells[number, : len(row)] = row
    return Grid(cells, np.full(len(rows), cells.shape[1]), notes)


def _check_shape(path: Path, rows: int, columns: int) -> None:
    limits.check_shape(path, rows=rows, columns=columns, cells=rows * columns)
