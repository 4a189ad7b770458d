"""The score in a cell, however a paper dresses it."""

import re
from collections.abc import Collection
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Floats
from pcc_bench.data.formats.tables.table import CellTable
from pcc_bench.data.formats.values import MISSING
from pcc_bench.errors import InputError

LAYOUT = " A score table has a row per dataset and a column of numbers per method."

_LARGEST_SCORE = 1e100  # its square must not overflow
_NUMBER = r"[+−-]?[\d.,]*\d\.?(?:[eE][+−-]?\d+)?"
_MARKUP = re.compile(r"\\(?!pm)[a-zA-Z]+|\\[,;! ]|\\(?=%)|[${}^_*†‡•◦●○↑↓▲▼△▽]")
_SCORE = re.compile(
    rf"(?P<score>{_NUMBER})\s*(?P<percent>%?)"
    rf"(?P<rest>(?:\s*(?:(?:±|\+\s*/?\s*[−-]|\\pm)\s*{_NUMBER}\s*%?|[(\[][^()\[\]]*[)\]]))*)"
)


class Cells(NamedTuple):
    values: Floats  # NaN for a hole
    steps: Floats  # the value of the last digit shown
    notes: list[str]


def holds_scores(cells: Collection[str]) -> bool:
    return any(_SCORE.fullmatch(_bare(cell)) for cell in cells)


def read_cells(table: CellTable, columns: list[int], lenient: Collection[int]) -> Cells:
    """A cell with no digit is a hole. So is any other text in the `lenient` rows."""
    plain, steps = table.cells.copy(), np.full(table.cells.shape, np.nan)
    dressed, words = [], []
    by_percent: dict[str, tuple[int, str]] = {}
    for row, column in ((row, column) for row in range(len(plain)) for column in columns):
        cell = plain[row, column]
        if match := _SCORE.fullmatch(_bare(cell)):
            plain[row, column], steps[row, column] = match["score"], _step(match["score"])
            if row not in lenient:
                dressed += [(cell, match["score"])] if match["rest"] else []
                by_percent.setdefault(match["percent"], (row, cell))
        elif row in lenient or not re.search(r"\d", cell):
            plain[row, column] = ""
            words += [] if row in lenient or cell.lower() in MISSING else [f'"{cell}"']

    table = replace(table, cells=plain)
    values = np.column_stack([table.numbers(column, LAYOUT) for column in columns])
    for row, place in np.argwhere(np.abs(values) > _LARGEST_SCORE)[:1]:
        method = table.names[columns[place]]
        raise InputError(f'{table.place(row)}: the score of "{method}" is too large.')
    if len(by_percent) > 1:
        row, cell = by_percent["%"]
        raise InputError(
            f'{table.place(row)}: "{cell}" is in per cent, but "{by_percent[""][1]}" is not. '
            "Write all scores in the same way."
        )
    notes = [f'Only the first number of a cell is used: {s} of "{c}".' for c, s in dressed[:1]]
    notes += [f"Read as no score: {', '.join(dict.fromkeys(words))}."] if words else []
    return Cells(values, steps[:, columns], notes)


def _bare(cell: str) -> str:
    """Without bold type and marks of significance."""
    return _MARKUP.sub("", cell).strip()


def _step(number: str) -> float:
    digits = number.replace("−", "-").replace(",", ".")
    if digits.count(".") > 1:  # the table's reader refuses it
        return np.nan
    return float(f"1e{Decimal(digits).as_tuple().exponent}")
