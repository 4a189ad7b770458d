"""Finding a table's separator, its header row, and any stray quote."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from pcc_bench.arrays import Array, Ints
from pcc_bench.data.formats.roles import folded
from pcc_bench.data.formats.values import MISSING, as_number, is_number
from pcc_bench.errors import InputError

SAMPLE_ROWS = 200

# On a tie the earlier wins: a comma may be a decimal mark or prose, and the others seldom are.
_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\x1f"  # a control character, under which each line is one cell
_BETWEEN_TAGS = re.compile(r"""[,;|<>\[\](){}'"]+""")


def are_positions(names: Sequence[str]) -> bool:
    return bool(names) and all(re.fullmatch(r"(?i)column\d+", name) for name in names)


def records(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def find_separator(lines: list[str], known: Sequence[str]) -> str | None:
    """Of those that give a header with the known names, the one that cuts most lines alike."""

    def agreeing_rows(separator: str) -> int:
        # A tab is seldom quoted, and a quote in TSV is often left open.
        rows = (
            (line.split("\t") for line in lines) if separator == "\t" else records(lines, separator)
        )
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(widths.values(), default=0)

    def gives_header(separator: str) -> bool:
        rows = (r for r in records(lines, separator) if len(r) > 1 or separator == _NO_SEPARATOR)
        return bool(known) and any(n_known(row, known) == len(known) for row in rows)

    fitting = [separator for separator in _SEPARATORS if gives_header(separator)]
    if not fitting and gives_header(_NO_SEPARATOR):
        return _NO_SEPARATOR
    best = max(fitting or _SEPARATORS, key=agreeing_rows)
    if agreeing_rows(best):
        return best
    is_lone_column = any(n_known(row, known) for row in records(lines, _NO_SEPARATOR))
    return _NO_SEPARATOR if is_lone_column else None


def find_header(rows: list[list[str]], known: Sequence[str], is_sure: bool = False) -> int | None:
    """Which of a table's first rows names its columns. Those above it are titles and notes."""
    guess = _first_full_row(rows)
    counts = [n_known(row, known) for row in rows]
    if any(counts) and (guess is None or counts[guess] < max(counts)):
        best = counts.index(max(counts))
        # One name alone, below a likely header, is more probably a cell's value.
        if guess is None or best < guess or counts[best] > 1:
            return best
    if is_sure:
        return guess or 0
    if guess is None or counts[guess]:
        return guess
    return None if _is_data(rows[guess], rows[guess + 1 :]) else guess


def n_known(row: Sequence[str], known: Sequence[str]) -> int:
    cells = {folded(cell) for cell in row} if known else set()
    return sum(folded(name) in cells for name in known) if cells else 0


def _first_full_row(rows: list[list[str]]) -> int | None:
    body = zip(*rows[len(rows) // 2 :], strict=True)
    in_use = [column for column, cells in enumerate(body) if 2 * cells.count("") < len(cells)]
    # The first column may hold row names, and then often has no name itself.
    gaps = [sum(not row[column] for column in in_use[1:]) for row in rows]
    candidates = [i for i, row in enumerate(rows) if gaps[i] <= 1 and any(row[1:])]
    if not candidates:
        return None
    # A row with one gap is a note if a full row of words follows, else a header that lacks a name.
    first = candidates[0]
    complete = next((i for i in candidates if not gaps[i]), first)
    return first if any(map(is_number, rows[complete][1:])) else complete


def _is_data(row: list[str], below: list[list[str]]) -> bool:
    """Whether the row is of a kind with those below it."""
    cells = [(column, cell) for column, cell in enumerate(row) if cell and column]
    numbered = [int(cell) for _, cell in cells if cell.isdecimal() and len(cell) < 10]
    if len(numbered) == len(cells) > 2 and numbered == sorted(set(numbered)):
        return False  # columns named 0, 1, 2 or 2, 4, 8
    below = [other for other in below if other != row]
    if all(is_number(cell) or any(r[column] == cell for r in below) for column, cell in cells):
        return True
    numbers, is_like_below = [], False
    for cell, column in zip(row, zip(*below, strict=True), strict=False):
        if not _holds_numbers(column):
            is_like_below |= bool(cell) and _resembles(cell, column)
        elif is_number(cell):
            numbers.append(as_number(cell.replace(",", ".")))
        elif cell.lower() not in MISSING:
            return False  # a word above numbers is a name
    if not numbers:
        return is_like_below and any(len(_tag_pieces(cell)) > 1 for cell in row)
    return is_like_below or not _are_names(numbers)


def _are_names(numbers: list[float]) -> bool:
    """Columns may be named by rising numbers: positions, years or wavelengths."""
    is_rising = numbers == sorted(set(numbers))
    is_counting = numbers == [numbers[0] + i for i in range(len(numbers))] and numbers[0] % 1 == 0
    return is_rising and (
        len(numbers) > 2 or (is_counting and (len(numbers) > 1 or not numbers[0]))
    )


def _resembles(cell: str, column: Sequence[str]) -> bool:
    """Whether the column has one of this cell's tags, or this text with other digits."""
    shape = re.sub(r"\d+", "0", cell)
    pieces = _tag_pieces(cell)
    return any(
        re.sub(r"\d+", "0", other) == shape or pieces & _tag_pieces(other) for other in column
    )


def _tag_pieces(cell: str) -> set[str]:
    return {piece.strip() for piece in _BETWEEN_TAGS.split(cell)} - {""}


def _holds_numbers(cells: Iterable[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in MISSING]
    return 2 * sum(map(is_number, filled)) > len(filled)


def check_quotes(path: Path, cells: Array, filled: Ints, separator: str, start: int) -> list[str]:
    """Refuse a stray quote, which joins rows into one cell, and note cells that might be such.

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
        self._is_numeric = _holds_numbers(cells)
        self._pieces = set().union(*(_tag_pieces(cell) for cell in cells if "\n" not in cell))

    def fit(self, text: str) -> float:
        """1 if the text belongs here, 0 if it might, and minus infinity if it cannot."""
        text = text.strip()
        if text.lower() in MISSING:
            return 0
        if self._is_numeric:
            return 1 if is_number(text) else -np.inf
        return float(bool(_tag_pieces(text) & self._pieces))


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
