"""A table of plain text, which the terminal, HTML, LaTeX and Markdown each escape and set."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from pcc_bench.stats.analysis import Comparison
from pcc_bench.stats.wording import number
from pcc_bench.text import printable


class Strong(str):
    """A cell to be marked: the best of its row, or a significant result."""


@dataclass
class TextTable:
    key: str  # safe as a file name: it names anchors and LaTeX labels
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    n_footer: int = 0  # the last rows sum up the others
    is_prose: bool = False  # its cells wrap; otherwise all columns but the first are numbers

    def __post_init__(self) -> None:
        self.title, self.note, *self.header = map(printable, (self.title, self.note, *self.header))
        self.rows = [[type(cell)(printable(cell)) for cell in row] for row in self.rows]

    def widths(self, length: Callable[[str], int] = len) -> list[int]:
        """Of each column, with the space between two."""
        return [max(map(length, cells)) + 2 for cells in zip(self.header, *self.rows, strict=True)]

    def panels(self, width: int, length: Callable[[str], int] = len) -> Iterator["TextTable"]:
        """Split a wide table of numbers into runs of columns that fit, each led by the first."""
        needs = self.widths(length)
        splits = [_panels(needs, each) for each in range(width + 1)]
        # The narrowest width that takes no more panels makes them about equal.
        panels = next(split for split in splits if len(split) == len(splits[-1]))
        for columns in [list(range(len(needs)))] if self.is_prose else panels:
            header, *rows = ([row[c] for c in columns] for row in (self.header, *self.rows))
            yield replace(self, header=header, rows=rows)


def _panels(needs: list[int], width: int) -> list[list[int]]:
    panels = [[0]]
    for column in range(1, len(needs)):
        if len(panels[-1]) > 1 and sum(needs[c] for c in [*panels[-1], column]) > width:
            panels.append([0])
        panels[-1].append(column)
    return panels


def strong_if(condition: object, text: str) -> str:
    return Strong(text) if condition else text


def split_deviation(cell: str) -> tuple[str, str, str]:
    """For instance: `0.5`, ` ± 0.1` and ` (2)`."""
    found = re.fullmatch(r"(−?[\d.]+)( ± [\d.]+)(.*)", cell)
    return (found[1], found[2], found[3]) if found else (cell, "", "")


def number_format(c: Comparison, values: Iterable[float], sign: str = "") -> Callable[[float], str]:
    """Four decimals for shares; otherwise enough for three or four digits of the smallest value."""
    unit, digits = (1000, 3) if c.scores.timing else (1, 4)  # times are shown in milliseconds
    smallest = min((unit * abs(value) for value in values if abs(value) > 0), default=1)
    decimals = min(max(digits - 1 - math.floor(math.log10(smallest)), 0), 12)
    if c.settings.digits is not None:
        decimals = c.settings.digits
    elif not c.scores.timing and 0.001 <= c.scores.all_means.abs().max().max() <= 1:
        decimals = 4
    return partial(number, decimals=decimals, unit=unit, sign=sign)
