"""An analysis as tables in the terminal. Every string goes in as `Text`, never as markup."""

import io
import sys
from collections.abc import Iterator

import rich.box
import rich.table
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from pcc_bench.report import notes
from pcc_bench.report.provenance import datasets_table
from pcc_bench.report.tables import summaries, verdicts
from pcc_bench.report.tables.checks import check_tables
from pcc_bench.report.tables.labels import label_tables
from pcc_bench.report.tables.measures import measure_tables
from pcc_bench.report.tables.table import Strong, TextTable
from pcc_bench.stats.analysis import Analysis
from pcc_bench.stats.per_label import label_scores
from pcc_bench.stats.wording import one_line

_PIPED_WIDTH = 160
_COLUMN_GAP = 2
_SHORT_CELL = 22
_MARK = "*"  # bold alone is lost in a pipe


def print_analysis(analysis: Analysis, full: bool) -> None:
    """Failures first, then the details: what scrolls into view last is the summary."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every locale has χ² and ±
    console = Console()
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    name = "" if analysis.name == analysis.path.stem else f" ({analysis.name})"
    _print_lines(console, [f"── {analysis.path}{name} ──"], "bold")
    _print_lines(console, notes.failures(analysis))
    for table in _tables(analysis, full):
        _print_table(console, table)
    if analysis.study and not analysis.runs.empty:
        tests = summaries.describe_tests(analysis, analysis.settings.control)
        _print_lines(console, ["", f"{tests}:"], "bold")
        _print_lines(console, [f"  {finding}" for finding in summaries.findings(analysis)])
    remarks = notes.remarks(analysis)
    if not analysis.study and not analysis.shown:
        remarks += ["No dataset has a score for every method.", *notes.measure_remarks(analysis)]
    if analysis.study and not full:
        remarks += [*notes.measure_remarks(analysis), "--full adds each dataset and each test."]
    _print_lines(console, ["", *remarks, *verdicts.verdict_summary(analysis, full)])
    for verdict in verdicts.central_verdicts(analysis):
        size = verdicts.describe_size(analysis, verdict)
        _print_lines(
            console, [f"Central claim: {verdict.claim.says}: {verdicts.outcome(verdict)}."], "bold"
        )
        _print_lines(
            console, [f"  Paper: {verdict.claim.paper}. Ours: {verdicts.our_value(verdict)}."]
        )
        _print_lines(console, [f"  Largest effect: {size}."] if size else [])


def _tables(analysis: Analysis, full: bool) -> Iterator[TextTable]:
    """A score table has one measure, so it is always shown in full."""
    if analysis.study and not full:
        if summaries.summary_columns(analysis):
            yield summaries.summary_table(analysis, both_ranks=True)
        return
    for comparison in analysis.headline:
        yield from measure_tables(analysis, comparison)
    if analysis.study:
        yield from label_tables(analysis, label_scores(analysis.study))
        yield from [datasets_table(analysis.study), *check_tables(analysis)]
    if analysis.shown:
        yield summaries.overview_table(analysis)
    yield from verdicts.verdict_tables(analysis)
    yield from summaries.summary_tables(analysis) if analysis.study else []


def _print_lines(console: Console, lines: list[str], style: str = "") -> None:
    for line in lines:
        console.print(Text(one_line(line), style), soft_wrap=True)


def _print_table(console: Console, table: TextTable) -> None:
    _print_lines(console, ["", table.title], "bold")
    for number, panel in enumerate(table.panels(console.width + _COLUMN_GAP, _cell_width)):
        _print_lines(console, [""] if number else [])
        columns = range(len(panel.header))
        headers = [_column(panel, column) for column in columns]
        drawn = rich.table.Table(
            *headers,
            box=rich.box.SIMPLE_HEAD,
            show_edge=False,
            padding=(0, 0, 0, 1),
            pad_edge=False,
        )
        for row in panel.rows:
            drawn.add_row(
                *(_cell(row[c], is_number=c > 0 and c not in table.prose) for c in columns)
            )
        console.print(drawn)
    _print_lines(console, [table.note], "dim")


def _cell_width(text: str) -> int:
    return cell_len(_MARK + text if isinstance(text, Strong) else text) + _COLUMN_GAP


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
