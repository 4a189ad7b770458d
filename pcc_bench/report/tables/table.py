"""A table of plain text, which the terminal, HTML, LaTeX and Markdown each escape and set."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pcc_bench.stats.wording import one_line


class Strong(str):
    """A cell to be marked: the best of its row, or a significant result."""


@dataclass(frozen=True)
class TextTable:
    key: str  # ours, never a user's text: it names files, anchors and LaTeX labels
    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    note: str
    prose: tuple[int, ...]  # columns of sentences, which wrap; the others but the first are numbers


def make_table(
    key: str,
    title: str,
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    notes: Iterable[str] = (),
    prose: tuple[int, ...] = (),
) -> TextTable:
    cells = tuple(tuple(type(cell)(one_line(cell)) for cell in row) for row in rows)
    note = one_line(" ".join(filter(None, notes)))
    return TextTable(key, one_line(title), tuple(map(one_line, header)), cells, note, prose)


def strong_if(condition: bool, text: str) -> str:
    return Strong(text) if condition else text
