"""Telling a stray quote, which joins all the rows up to the next one, from a cell of many lines."""

from pathlib import Path

import numpy as np

from pcc_bench.arrays import Array, Ints
from pcc_bench.data.formats.tables.layout import SAMPLE_ROWS, holds_numbers, is_number, tag_pieces
from pcc_bench.data.formats.values import MISSING
from pcc_bench.errors import InputError


def check_quotes(path: Path, cells: Array, filled: Ints, separator: str, start: int) -> list[str]:
    """Refuse cells that hold rows, and note those that might.

    `filled` rows are not blank, and `start` is the number of the first row.
    """
    spanning = [i for i, cell in enumerate(cells.flat) if "\n" in cell and separator in cell]
    if not spanning:
        return []
    sample = cells[filled[1 : SAMPLE_ROWS + 1] if len(filled) > 1 else filled]
    columns = [_Usual(column) for column in sample.T]
    for index in spanning:
        row, column = divmod(index, cells.shape[1])
        if _holds_rows(cells[row, column], column, columns, separator):
            name = cells[filled[0], column]
            is_named = row != filled[0] and name and (cells[filled[0]] != "").sum() > 1
            subject = f'column "{name}"' if is_named else f"cell {column + 1}"
            raise InputError(
                f"{path}, row {row + start}: {subject} opens a quote that runs on into the next "
                "rows. Close it or remove it."
            )
    return [
        f"{path.name}: took several lines as one quoted cell, first in row "
        f"{spanning[0] // cells.shape[1] + start} ({len(spanning):,} in all)."
    ]


class _Usual:
    """What a column usually holds."""

    def __init__(self, cells: Array) -> None:
        self._is_numeric = holds_numbers(cells)
        self._pieces = set().union(*(tag_pieces(cell) for cell in cells if "\n" not in cell))

    def fit(self, text: str) -> float:
        """1 if the text belongs here, 0 if it might, and minus infinity if it cannot."""
        text = text.strip()
        if text.lower() in MISSING:
            return 0
        if self._is_numeric:
            return 1 if is_number(text) else -np.inf
        return float(bool(tag_pieces(text) & self._pieces))


def _holds_rows(cell: str, column: int, columns: list[_Usual], separator: str) -> bool:
    """Whether the cell's lines would be the end of a row, whole rows, and the start of one."""
    lines = [line.split(separator) for line in cell.split("\n") if line.strip()]
    before, after = columns[:column], columns[column + 1 :]
    pairs: list[tuple[_Usual, str]] = []
    for number, texts in enumerate(lines):
        head = before if number else []
        tail = after if number < len(lines) - 1 else []
        if len(texts) != len(head) + 1 + len(tail):
            return False
        pairs += zip([*head, *tail], texts[: len(head)] + texts[len(head) + 1 :], strict=True)
    # In prose a space follows a comma, so such a piece is weaker evidence.
    return sum(usual.fit(text) / (2 if text.startswith(" ") else 1) for usual, text in pairs) >= 1
