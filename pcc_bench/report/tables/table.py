"""A table of plain text, which the terminal, HTML, LaTeX and Markdown each escape and set."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from pcc_bench.stats.analysis import Analysis
from pcc_bench.stats.scores import Scores
from pcc_bench.stats.wording import one_line


class Strong(str):
    """A cell to be marked: the best of its row, or a significant result."""


@dataclass(frozen=True)
class TextTable:
    key: str  # safe as a file name: it names anchors and LaTeX labels
    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    note: str
    prose: tuple[int, ...]  # columns of sentences, which wrap; the others but the first are numbers
    n_footer: int = 0  # the last rows sum up the others

    def panels(self, width: int, length: Callable[[str], int]) -> Iterator["TextTable"]:
        """Split a wide table of numbers into runs of columns that fit, each led by the first."""
        needs = [max(map(length, cells)) for cells in zip(self.header, *self.rows, strict=True)]
        panels = [list(range(len(needs)))] if self.prose else _panels(needs, width)
        # The narrowest width that takes no more panels makes them about equal.
        while len(panels) > 1 and width > 0 and len(_panels(needs, width - 1)) == len(panels):
            width -= 1
            panels = _panels(needs, width)
        for columns in panels:
            header, *rows = (tuple(row[c] for c in columns) for row in (self.header, *self.rows))
            yield replace(self, header=header, rows=tuple(rows))


def _panels(needs: list[int], width: int) -> list[list[int]]:
    panels = [[0]]
    for column in range(1, len(needs)):
        if len(panels[-1]) > 1 and sum(needs[c] for c in [*panels[-1], column]) > width:
            panels.append([0])
        panels[-1].append(column)
    return panels


def make_table(
    key: str,
    title: str,
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    notes: Iterable[str] = (),
    prose: tuple[int, ...] = (),
    footer: Sequence[Sequence[str]] = (),
) -> TextTable:
    cells = tuple(tuple(type(cell)(one_line(cell)) for cell in row) for row in (*rows, *footer))
    note = one_line(" ".join(filter(None, notes)))
    return TextTable(
        key, one_line(title), tuple(map(one_line, header)), cells, note, prose, len(footer)
    )


def strong_if(condition: bool, text: str) -> str:
    return Strong(text) if condition else text


@dataclass(frozen=True)
class NumberFormat:
    unit: int  # times are shown in milliseconds
    decimals: int

    def __call__(self, value: float, deviation: float = math.nan) -> str:
        shown = [self.unit * each for each in (value, deviation) if not math.isnan(each)]
        return " ± ".join(f"{each:.{self.decimals}f}" for each in shown).replace("-", "−")


def split_deviation(cell: str) -> tuple[str, str, str]:
    """For instance: `0.5`, ` ± 0.1` and ` (2)`."""
    found = re.fullmatch(r"(−?[\d.]+)( ± [\d.]+)(.*)", cell)
    return (found[1], found[2], found[3]) if found else (cell, "", "")


def number_format(analysis: Analysis, scores: Scores, values: Iterable[float]) -> NumberFormat:
    """Four decimals for shares; otherwise enough for three or four digits of the smallest value."""
    unit = 1000 if scores.timing else 1
    sizes = [unit * abs(value) for value in values if value and not math.isnan(value)] or [1]
    if analysis.settings.digits is not None:
        return NumberFormat(unit, analysis.settings.digits)
    if not scores.timing and 0.001 <= scores.all_means.abs().max().max() <= 1:
        return NumberFormat(unit, 4)
    digits = 3 if scores.timing else 4
    return NumberFormat(unit, min(max(digits - 1 - math.floor(math.log10(min(sizes))), 0), 12))
