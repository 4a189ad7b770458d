"""Finding a table's separator and its header row."""

import csv
import math
from collections import Counter
from collections.abc import Iterable, Iterator

from pcc_bench.data.formats.values import as_number

SAMPLE_ROWS = 200

# On a tie the earlier wins: a comma may be a decimal mark or prose, and the others seldom are.
_SEPARATORS = "\t;,|"


def records(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def find_separator(lines: list[str]) -> str | None:
    """The one that cuts the most lines into the same number of cells."""

    def agreeing_rows(separator: str) -> int:
        widths = Counter(len(row) for row in records(lines, separator) if len(row) > 1)
        return max(widths.values(), default=0)

    best = max(_SEPARATORS, key=agreeing_rows)
    return best if agreeing_rows(best) else None


def find_header(rows: list[list[str]]) -> int | None:
    """Which of a table's first rows names its columns. Those above it are titles and notes."""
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
    header = first if any(map(_is_number, rows[complete][1:])) else complete
    return None if _is_data(rows[header], rows[header + 1 :]) else header


def _is_data(row: list[str], below: list[list[str]]) -> bool:
    """Whether each cell is a number, or a value that its column takes again."""
    cells = [(column, cell) for column, cell in enumerate(row) if cell and column]
    numbered = [int(cell) for _, cell in cells if cell.isdecimal() and len(cell) < 10]
    if len(numbered) == len(cells) > 2 and numbered == sorted(set(numbered)):
        return False  # columns named 0, 1, 2 or 2, 4, 8
    below = [other for other in below if other != row]
    return all(_is_number(cell) or any(r[column] == cell for r in below) for column, cell in cells)


def _is_number(cell: str) -> bool:
    return not math.isnan(as_number(cell.replace(",", ".")))
