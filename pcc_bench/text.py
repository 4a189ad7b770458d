"""Users' names as text that stays text in a table, a path or a message, and counts."""

import csv
import hashlib
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import IO, Any

import pandas as pd

from pcc_bench.system.files import names_a_device, write_atomically

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
# From 3.1 on, pandas reads every digit by itself, and warns of this option.
_IS_EXACT = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
_EXACT_FLOATS: dict[str, Any] = {} if _IS_EXACT else {"float_precision": "round_trip"}
_LONGEST_FILENAME = 48  # characters: at four bytes each, still within every file system's limit


def escape_cell(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    is_text = isinstance(cell, str) and not re.fullmatch(r"[+-]\d+([.,]\d+)?", cell)
    return f"'{cell}" if is_text and _FORMULA.match(str(cell)) else cell


def unescape_cell(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    write_atomically(path, csv_text(frame))


def csv_text(frame: pd.DataFrame, *, header: bool = True) -> str:
    """The columns of `frame`, without its index. Numbers keep every digit."""
    escaped = frame.rename(columns=escape_cell)
    for place, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            escaped.isetitem(place, frame.iloc[:, place].map(escape_cell).to_numpy())
    content = escaped.to_csv(header=header, index=False, lineterminator="\n")
    if "\r" in content:  # it ends a row for a reader, yet the writer does not quote it
        content = escaped.to_csv(
            header=header, index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC
        )
    return content


def read_csv(path: Path | IO[str], text: Collection[str] = ("dataset", "method")) -> pd.DataFrame:
    """Read what `write_csv` wrote. Only an empty cell is missing; `text` columns stay strings."""
    frame: pd.DataFrame = pd.read_csv(
        path,
        dtype=dict.fromkeys(text, "str"),
        keep_default_na=False,
        na_values=[""],
        **_EXACT_FLOATS,
    )
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        escaped = frame[name].str.startswith("'", na=False)
        if escaped.any():
            frame[name] = frame[name].map(unescape_cell, na_action="ignore")
    return frame.rename(columns=unescape_cell)


def counted(n: int, noun: str) -> str:
    return f"{n} {noun}{'' if n == 1 else 's'}"


def printable(line: str) -> str:
    """A name from a file must not move the terminal's cursor."""
    return "".join(letter if letter.isprintable() else " " for letter in line)


def listed(names: Sequence[str]) -> str:
    """Names for a message; of many, the first and last few."""
    return ", ".join(names if len(names) <= 8 else [*names[:4], "...", *names[-4:]])


def safe_filename(name: str) -> str:
    """One harmless path component. A name that had to change ends in a hash, to stay distinct."""
    safe = re.sub(r"[^\w.-]+", "_", name)[:_LONGEST_FILENAME].strip(".-")
    if names_a_device(safe):
        safe = f"_{safe}"
    if safe and safe == name:
        return name
    return f"{safe or '_'}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
