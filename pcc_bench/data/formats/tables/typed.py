"""Files whose cells have types: workbooks, Parquet and JSON. Each cell is given as CSV has it."""

import io
import itertools
import json
import math
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, TextIO
from xml.etree import ElementTree

from pcc_bench.data.formats import limits
from pcc_bench.data.formats.files import encoding_notes, parsing, read_bytes
from pcc_bench.data.formats.roles import folded
from pcc_bench.data.formats.tables.layout import SAMPLE_ROWS, Grid, find_header, n_known, tidy
from pcc_bench.data.formats.values import number_text
from pcc_bench.errors import InputError

_Rows = list[list[str]]
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_NO_LIST = "?"  # a null in a column of lists is missing, where an empty list has no tags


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
        fitting = (t for names in (known, ()) for t in sheets if _holds_table(sheets[t], names))
        title = next(fitting, next(iter(sheets)))
        _fill_merged(sheets[title], _merged_ranges(path, book[title]), known)
    others = ", ".join(f'"{name}"' for name in book.sheetnames if name != title)
    note = f'{path.name}: read the sheet "{title}", and not {others}.'
    rows = sheets[title]
    while not any(rows[-1]):
        rows.pop()
    return Grid(iter(rows), [note] if others else [])


def _holds_table(rows: _Rows, known: Sequence[str]) -> bool:
    """A cover sheet lacks the known names or, if none are known, rows of several cells."""
    if known:
        return any(n_known(row, known) == len(known) for row in rows[:SAMPLE_ROWS])
    return sum(len(row) - row.count("") > 1 for row in rows[:SAMPLE_ROWS]) > 1


def _sheet_rows(path: Path, sheet: Any) -> _Rows:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs declare too few rows
    rows, width = [], 0
    for values in sheet.iter_rows(values_only=True):
        texts = map(_as_text, values)
        rows.append([tidy(unescape(t).replace("\r\n", "\n")) if "_x" in t else t for t in texts])
        width = max(width, len(values))
        limits.check_table(path, len(rows), width)
    return [row + [""] * (width - len(row)) for row in rows]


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
    header = filled[find_header([rows[number] for number in filled], known) or 0]
    for left, top, right, bottom in ranges:
        columns = range(left - 1, min(right if top > header + 1 else left, len(rows[0])))
        for row, column in itertools.product(rows[top - 1 : bottom], columns):
            row[column] = rows[top - 1][left - 1]


def parquet_grid(path: Path) -> Grid:
    """A pandas index comes first, as it does in pandas' CSV."""
    try:
        from pyarrow import parquet
    except ImportError:
        raise InputError(
            f"{path}: reading Parquet needs pyarrow; run `pip install 'pcc-bench[parquet]'`."
        ) from None
    with parsing(path, "Parquet"):
        file = parquet.ParquetFile(io.BytesIO(read_bytes(path)))
        index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    types = {field.name: str(field.type) for field in file.schema_arrow}
    names = sorted(types, key=lambda name: name not in index)
    named = [name for name in names if not _UNNAMED_INDEX.fullmatch(name)]
    unnamed = [name for name in names if _UNNAMED_INDEX.fullmatch(name)][:1]

    def rows() -> Iterator[list[str]]:
        yield [""] * len(unnamed) + list(map(tidy, named))
        with parsing(path, "Parquet"):
            for batch in file.iter_batches(2**12, use_threads=False):
                columns = (_arrow_texts(batch.column(name)) for name in unnamed + named)
                yield from map(list, zip(*columns, strict=True))

    is_string = re.compile(r"(dictionary<values=)?(large_)?string").match
    strings = frozenset(tidy(name) for name in named if is_string(types[name]))
    return Grid(rows(), has_names=True, strings=strings)


def _arrow_texts(column: Any) -> Iterator[str]:
    if str(column.type) == "float":  # a float32 0.1 is written 0.1, not 0.10000000149
        column = column.cast("string")
    null = _NO_LIST * ("list<" in str(column.type))
    return (_as_text(value, null) for value in column.to_pylist())


def json_grid(path: Path, text: TextIO, known: Sequence[str]) -> Grid:
    """JSON Lines, or an array of objects. The fields of a nested object are named as meta.id."""
    whole, types = set(map(folded, known)), defaultdict[str, set[type]](set)

    def fields(item: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
        for key, value in item.items():
            if isinstance(value, dict) and folded(prefix + key) not in whole:
                yield from fields(value, f"{prefix}{key}.")
            else:
                yield tidy(prefix + key), value

    for item in _json_objects(path, text):
        for name, value in fields(item):
            types[name].add(type(value))
    nulls = {name: _NO_LIST * (list in found) for name, found in types.items()}
    items = (dict(fields(item)) for item in _json_objects(path, text))
    rows = ([_as_text(item.get(name), null) for name, null in nulls.items()] for item in items)
    strings = frozenset(name for name, found in types.items() if found <= {str, type(None)})
    notes = encoding_notes(path, text)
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
        case list() | dict():
            return tidy(json.dumps(value, ensure_ascii=False, default=str))
        case bytes():
            return tidy(value.decode(errors="backslashreplace"))
    return tidy(str(value))
