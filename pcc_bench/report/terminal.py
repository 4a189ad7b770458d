"""An analysis as tables in the terminal. Every string goes in as `Text`, never as markup."""

import io
import sys
from collections.abc import Iterator

import rich.box
import rich.table
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from pcc_bench.report.tables.measures import measure_tables
from pcc_bench.report.tables.summaries import check_tables, overview_table
from pcc_bench.report.tables.table import Strong, TextTable
from pcc_bench.report.tables.verdicts import (
    central_verdicts,
    our_value,
    verdict_summary,
    verdict_tables,
)
from pcc_bench.stats.analysis import Analysis
from pcc_bench.stats.wording import one_line

_PIPED_WIDTH = 160
_COLUMN_GAP = 3
_SHORT_CELL = 22
_MARK = "*"  # bold alone is lost in a pipe


def print_analysis(analysis: Analysis) -> None:
    """Details first: what scrolls into view last is the overview and the verdicts."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every locale has χ² and ±
    console = Console()
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    console.rule(Text(one_line(analysis.name), "bold"))
    tables = [table for c in analysis.headline for table in measure_tables(analysis, c)]
    tables += check_tables(analysis)
    if analysis.study is None or not analysis.runs.empty:
        tables.append(overview_table(analysis))
    for table in [*tables, *verdict_tables(analysis)]:
        _print_table(console, table)
    console.print()
    for sentence in [*analysis.notes, *verdict_summary(analysis)]:
        console.print(Text(one_line(sentence)), soft_wrap=True)
    for verdict in central_verdicts(analysis):
        sentence = f"Central claim: {verdict.claim.says}: {verdict.outcome}."
        values = f"  Paper: {verdict.claim.paper}. Ours: {our_value(verdict)}."
        console.print(Text(one_line(sentence), "bold"), soft_wrap=True)
        console.print(Text(one_line(values)), soft_wrap=True)


def _print_table(console: Console, table: TextTable) -> None:
    console.print(Text(f"\n{table.title}", "bold"))
    for columns in _panels(table, console.width):
        headers = [_column(table, column) for column in columns]
        drawn = rich.table.Table(
            *headers, box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False
        )
        for row in table.rows:
            drawn.add_row(
                *(_cell(row[c], is_number=c > 0 and c not in table.prose) for c in columns)
            )
        console.print(drawn)
    console.print(Text(table.note, "dim"), soft_wrap=True)


def _column(table: TextTable, column: int) -> rich.table.Column:
    """Beside columns of prose, a short one keeps its width and leaves the wrapping to them."""
    is_prose = column in table.prose
    is_short = all(cell_len(row[column]) <= _SHORT_CELL for row in table.rows)
    return rich.table.Column(
        Text(table.header[column]),
        justify="left" if is_prose or column == 0 else "right",
        overflow="fold",
        no_wrap=is_short and bool(table.prose) and not is_prose,
    )


def _cell(text: str, is_number: bool) -> Text:
    if not isinstance(text, Strong):
        return Text(text)
    return Text(_MARK + text if is_number else text, "bold")


def _panels(table: TextTable, width: int) -> Iterator[list[int]]:
    """Split a wide table of numbers into runs of columns that fit, each led by the first."""
    needs = [
        max(map(cell_len, column)) + len(_MARK) + _COLUMN_GAP
        for column in zip(table.header, *table.rows, strict=True)
    ]
    panel = [0]
    for column in range(1, len(needs)):
        too_wide = sum(needs[c] for c in [*panel, column]) - _COLUMN_GAP > width
        if too_wide and len(panel) > 1 and not table.prose:
            yield panel
            panel = [0]
        panel.append(column)
    yield panel
