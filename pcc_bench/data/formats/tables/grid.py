"""A table file of any format as rows of text. A typed cell is given as CSV would have it."""

import csv
import io
import itertools
import json
import math
import re
import unicodedata
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TextIO
from xml.etree import ElementTree

import pandas as pd

from pcc_bench.data.formats import files, limits
from pcc_bench.data.formats.roles import folded
from pcc_bench.data.formats.tables import layout
from pcc_bench.data.formats.tables.layout import SAMPLE_ROWS
from pcc_bench.data.formats.values import number_text
from pcc_bench.errors import InputError

FASTTEXT_COLUMNS = ["labels", "text"]

_FASTTEXT = re.compile(r"(?<!\S)__label__(\S*[^\s,])(?: ?,)?")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_END = "\x1e"  # a line after the last, which only a quote that is left open can reach
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_NO_LIST = "?"  # a null in a column of lists is missing, where an empty list has no tags

_Rows = list[list[str]]


class Grid(NamedTuple):
    rows: Iterator[list[str]]
    notes: Sequence[str] = ()
    separator: str = ","
    may_have_quotes: bool = False
    has_names: bool = False  # the first row is the columns' names, and no row of the file
    strings: frozenset[str] = frozenset()  # the columns that the file declares to hold strings
    is_lines: bool = False


def open_grid(
    path: Path, known: Sequence[str], labels: Sequence[str] = (), only_text: str | None = None
) -> Grid:
    """`labels` are columns that it may lack. If `only_text` is needed, each line may be one."""
    if (suffix := files.format_suffix(path)) in files.PARQUET:
        return _parquet_grid(path, [*known, *labels])
    if suffix in files.WORKBOOKS:
        return _workbook_grid(path, known)
    text = files.open_text(path)
    start = text.read(2**16)
    text.seek(0)
    is_delimited = suffix in files.DELIMITED
    if suffix in files.JSON or (not is_delimited and re.match(r'\s*(\[\s*)?\{\s*"', start)):
        return _json_grid(path, text, [*known, *labels])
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
        return [_tidy(tags), _tidy(_FASTTEXT.sub("", line))][-len(names) :] if line.strip() else []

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
    cells = list(map(_tidy, line.split("\t"))) if line != "\n" else []
    if '"' in line:
        return [_tidy(m[1].replace('""', '"')) if (m := _QUOTED.fullmatch(c)) else c for c in cells]
    return cells


def _quoted_rows(path: Path, text: TextIO, separator: str) -> Iterator[list[str]]:
    rows = layout.records(itertools.chain(text, [_END]), separator)
    number, row = 1, next(rows)
    for following in rows:
        yield list(map(_tidy, row))
        number, row = number + 1, following
    if row != [_END]:
        raise InputError(f"{path}, row {number}: a quote is never closed.")


def _workbook_grid(path: Path, known: Sequence[str]) -> Grid:
    """The first visible sheet that holds the table. A formula gives the value saved with it."""
    import openpyxl  # slow to import

    content, sheets = io.BytesIO(files.read_bytes(path)), {}
    with files.parsing(path, "an Excel workbook"), warnings.catch_warnings(action="ignore"):
        with zipfile.ZipFile(content) as archive:
            limits.check_size(path, sum(member.file_size for member in archive.infolist()))
        book = openpyxl.load_workbook(content, read_only=True, data_only=True)
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible" and (rows := _sheet_rows(path, sheet)):
                sheets[sheet.title] = rows
                if _holds_table(rows, known):
                    break
        if not sheets:
            raise InputError(f"{path}: the workbook is empty.")
        fitting = (t for names in (known, ()) for t in sheets if _holds_table(sheets[t], names))
        title = next(fitting, next(iter(sheets)))
        _fill_merged(sheets[title], _merged_ranges(path, book[title]), known)
    others = ", ".join(f'"{name}"' for name in book.sheetnames if name != title)
    note = f'{path.name}: read the sheet "{title}", and not {others}.'
    return Grid(iter(sheets[title]), [note] if others else [])


def _holds_table(rows: _Rows, known: Sequence[str]) -> bool:
    """A cover sheet lacks the known names or, if none are known, rows of several cells."""
    if known:
        return any(layout.n_known(row, known) == len(known) for row in rows[:SAMPLE_ROWS])
    return sum(len(row) - row.count("") > 1 for row in rows[:SAMPLE_ROWS]) > 1


def _sheet_rows(path: Path, sheet: Any) -> _Rows:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs declare too few rows
    rows, width = [], 0
    for values in sheet.iter_rows(values_only=True):
        texts = list(map(_as_text, values))
        while texts and not texts[-1]:  # cells that are only formatted may reach far
            texts.pop()
        rows.append([_tidy(unescape(t).replace("\r\n", "\n")) if "_x" in t else t for t in texts])
        width = max(width, len(texts))
        limits.check_table(path, len(rows), width)
    return [row + [""] * (width - len(row)) for row in _without_blank_end(rows)]


def _merged_ranges(path: Path, sheet: Any) -> Iterator[tuple[int, ...]]:
    """Also refuses a formula with no value. Unless it loads every cell, openpyxl tells neither."""
    from openpyxl.utils import range_boundaries

    with sheet._get_source() as source:
        for _, node in ElementTree.iterparse(source):
            kind = node.tag.rpartition("}")[2]
            if kind == "mergeCell":
                yield range_boundaries(node.get("ref"))
            elif kind == "row":
                node.clear()
            elif kind == "c" and len(node) and node[0].tag.endswith("}f"):
                value = node.findtext("{*}v")
                if not value and (value is None or node.get("t") != "str"):
                    raise InputError(
                        f"{path}: cell {node.get('r')} is a formula with no saved value. Open the "
                        "workbook in a spreadsheet program, and save it."
                    )


def _fill_merged(rows: _Rows, ranges: Iterator[tuple[int, ...]], known: Sequence[str]) -> None:
    """A merged cell holds for all its rows and, unless it is a title, for all its columns."""
    filled = [number for number, row in enumerate(rows) if any(row)][:SAMPLE_ROWS]
    header = filled[layout.find_header([rows[number] for number in filled], known) or 0]
    for left, top, right, bottom in ranges:
        columns = range(left - 1, min(right if top > header + 1 else left, len(rows[0])))
        for row, column in itertools.product(rows[top - 1 : bottom], columns):
            row[column] = rows[top - 1][left - 1]


def _parquet_grid(path: Path, known: Sequence[str]) -> Grid:
    """A pandas index comes first, as in pandas' CSV, and nested fields are named as in JSON."""
    try:
        from pyarrow import parquet
    except ImportError:
        raise InputError(
            f"{path}: reading Parquet needs pyarrow; run `pip install 'pcc-bench[parquet]'`."
        ) from None
    with files.parsing(path, "Parquet"):
        file = parquet.ParquetFile(io.BytesIO(files.read_bytes(path)))
        about = file.schema_arrow.pandas_metadata or {}
    kinds = {each.get("field_name"): each.get("numpy_type") for each in about.get("columns", ())}
    empty = _arrow_columns(file.schema_arrow.empty_table(), known)
    names = sorted(empty, key=lambda name: name not in about.get("index_columns", ()))
    named = [name for name in names if not _UNNAMED_INDEX.fullmatch(name)]
    unnamed = [name for name in names if _UNNAMED_INDEX.fullmatch(name)][:1]

    def rows() -> Iterator[list[str]]:
        yield [""] * len(unnamed) + list(map(_tidy, named))
        with files.parsing(path, "Parquet"):
            for batch in file.iter_batches(2**12, use_threads=False):
                columns = _arrow_columns(batch, known)
                texts = (_arrow_texts(columns[name], kinds.get(name)) for name in unnamed + named)
                yield from map(list, zip(*texts, strict=True))

    is_string = re.compile(r"(dictionary<values=)?(large_)?string").match
    strings = frozenset(_tidy(name) for name in named if is_string(str(empty[name].type)))
    return Grid(rows(), has_names=True, strings=strings)


def _arrow_columns(table: Any, known: Sequence[str]) -> dict[str, Any]:
    whole = set(map(folded, known))

    def leaves(name: str, column: Any) -> Iterator[tuple[str, Any]]:
        if str(column.type).startswith("struct<") and folded(name) not in whole:
            for field, inner in zip(column.type, column.flatten(), strict=True):
                yield from leaves(f"{name}.{field.name}", inner)
        else:
            yield name, column

    return dict(itertools.chain(*map(leaves, table.schema.names, table.columns)))


def _arrow_texts(column: Any, pandas_type: str | None) -> Iterator[str]:
    if pandas_type and pandas_type.startswith("period["):  # stored as their count since 1970
        counts = getattr(column, "storage", column).fill_null(pd.NaT.value).to_numpy()
        starts = pd.PeriodIndex.from_ordinals(counts, freq=pandas_type[7:-1]).to_timestamp()
        return ("" if pd.isna(start) else _as_text(start) for start in starts)
    if str(column.type) == "float":  # a float32 0.1 is written 0.1, not 0.10000000149
        column = column.cast("string")
    null = _NO_LIST * ("list<" in str(column.type))
    return (_as_text(value, null) for value in column.to_pylist())


def _json_grid(path: Path, text: TextIO, known: Sequence[str]) -> Grid:
    """JSON Lines, or an array of objects. The fields of a nested object are named as meta.id."""
    whole, types = set(map(folded, known)), defaultdict[str, set[type]](set)

    def fields(item: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
        for key, value in item.items():
            if isinstance(value, dict) and folded(prefix + key) not in whole:
                yield from fields(value, f"{prefix}{key}.")
            else:
                yield _tidy(prefix + key), value

    for item in _json_objects(path, text):
        for name, value in fields(item):
            types[name].add(type(value))
    nulls = {name: _NO_LIST * (list in found) for name, found in types.items()}
    items = (dict(fields(item)) for item in _json_objects(path, text))
    rows = ([_as_text(item.get(name), null) for name, null in nulls.items()] for item in items)
    strings = frozenset(name for name, found in types.items() if found <= {str, type(None)})
    notes = files.encoding_notes(path, text)
    return Grid(itertools.chain([list(types)], rows), notes, has_names=True, strings=strings)


def _json_objects(path: Path, text: TextIO) -> Iterator[dict[str, Any]]:
    text.seek(0)
    is_lines = re.match(r"\s*\{.*\}[ \t]*(\n|$)|\s*\{.{999}", text.read(2**16))
    text.seek(0)
    for number, piece in enumerate(text if is_lines else [text.read()], 1):
        try:
            value = json.loads(piece.rstrip()) if piece.strip() else []
        except (ValueError, RecursionError) as error:
            line, cause = number + getattr(error, "lineno", 1) - 1, getattr(error, "msg", error)
            raise InputError(f"{path}, line {line}: this is not JSON ({cause}).") from None
        items: list[Any] = value if isinstance(value, list) else [value] if is_lines else [None]
        if not all(isinstance(item, dict) for item in items):
            raise InputError(
                f"{path}: JSON needs an object for each row, in an array or a line each."
            )
        yield from items


def _as_text(value: object, null: str = "") -> str:
    match value:
        case None:
            return null
        case float():
            return null if math.isnan(value) else number_text(value)
        case datetime():
            return str(value).removesuffix(" 00:00:00")
        case timedelta():  # in days, as in a DataFrame
            return number_text(value / timedelta(days=1))
        case list() | dict():
            return _tidy(json.dumps(value, ensure_ascii=False, default=str))
        case bytes():
            return _tidy(value.decode(errors="backslashreplace"))
    return _tidy(str(value))


@lru_cache(maxsize=2**12)  # so that a value which many cells hold is stored once
def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip().rstrip("\0"))  # fixed widths pad with NUL
