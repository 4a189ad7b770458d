"""The score in a cell, however a paper dresses it."""

import re
from collections.abc import Collection
from dataclasses import replace
from decimal import Decimal
from itertools import product

import numpy as np
import pandas as pd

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


def holds_scores(cells: Collection[str]) -> bool:
    return any(_SCORE.fullmatch(_bare(cell)) for cell in cells)


def read_cells(
    table: CellTable, columns: dict[str, int], lenient: list[int], notes: list[str]
) -> pd.DataFrame:
    """As Decimals, which keep the digits shown. A cell with no digit is a hole, and becomes NaN.

    So does any other text in the `lenient` rows.
    """
    plain, dressed, words = table.cells.copy(), [], []
    by_percent: dict[str, tuple[int, str]] = {}
    for row, column in product(range(len(plain)), columns.values()):
        cell = plain[row, column]
        if match := _SCORE.fullmatch(_bare(cell)):
            plain[row, column] = match["score"]
            if row not in lenient:
                dressed += [f'{match["score"]} of "{cell}"'] if match["rest"] else []
                by_percent.setdefault(match["percent"], (row, cell))
        elif row in lenient or not re.search(r"\d", cell):
            plain[row, column] = ""
            words += [] if row in lenient or cell.lower() in MISSING else [f'"{cell}"']

    table = replace(table, cells=plain)
    for name, column in columns.items():
        for row in np.flatnonzero(abs(table.numbers(column, LAYOUT)) > _LARGEST_SCORE).tolist():
            raise InputError(f'{table.place(row)}: the score of "{name}" is too large.')
    if len(by_percent) > 1:
        row, cell = by_percent["%"]
        raise InputError(
            f'{table.place(row)}: "{cell}" is in per cent, but "{by_percent[""][1]}" is not. '
            "Write all scores in the same way."
        )
    notes += [f"Only the first number of a cell is used: {example}." for example in dressed[:1]]
    notes += [f"Read as no score: {', '.join(dict.fromkeys(words))}."] if words else []
    texts = pd.DataFrame({name: plain[:, column] for name, column in columns.items()})
    return texts.map(lambda text: Decimal(text.replace("−", "-").replace(",", ".") or "NaN"))


def _bare(cell: str) -> str:
    """Without bold type and marks of significance."""
    return _MARKUP.sub("", cell).strip()
