"""An analysis as tables in the terminal. Every string goes in as `Text`, never as markup."""

import io
import sys
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pcc_bench.report import notes
from pcc_bench.report.tables import verdicts
from pcc_bench.report.tables.measures import bayes_table, measure_tables, summary_tables
from pcc_bench.report.tables.plan import plan_tables
from pcc_bench.report.tables.table import Strong, TextTable
from pcc_bench.stats.analysis import Analysis
from pcc_bench.text import printable

_PIPED_WIDTH = 160
_SPACING: dict[str, Any] = {"show_edge": False, "padding": (0, 0, 0, 1), "pad_edge": False}
_MARK = "*"  # bold alone is lost in a pipe


def print_analysis(analysis: Analysis) -> None:
    """Failures first, then the details: what scrolls into view last is the summary."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every locale has χ² and ±
    console = Console()
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    name = "" if analysis.name == analysis.path.stem else f" ({analysis.name})"
    _print(console, Strong(f"── {analysis.path}{name} ──"), *notes.failures(analysis))
    full = analysis.settings.everything
    is_alone = len(analysis.comparisons) == 1  # a score table's one measure needs no summary
    for table in _tables(analysis, is_alone):
        _print_table(console, table)
    if findings := notes.findings(analysis):
        heading = Strong(f"{notes.describe_tests(analysis)}:")
        _print(console, "", heading, *(f"  {finding}" for finding in findings))
    remarks = notes.remarks(analysis, with_measures=not (analysis.measures and (full or is_alone)))
    if not analysis.study and not analysis.measures:
        remarks.insert(0, "No dataset has a score for every method.")
    remarks += [] if full or is_alone else ["--full adds each dataset and each test."]
    _print(console, "", *remarks, *verdicts.verdict_summary(analysis, full))
    for verdict in (v for v in analysis.verdicts if v.claim.central):
        claim, size = verdict.claim, verdicts.describe_size(analysis, verdict)
        _print(console, Strong(f"Central claim: {claim.says}: {verdicts.outcome(verdict)}."))
        _print(console, f"  Paper: {claim.paper}. Ours: {verdicts.our_value(verdict)}.")
        if size:
            _print(console, f"  Largest effect: {size}.")


def _tables(analysis: Analysis, is_alone: bool) -> list[TextTable]:
    if is_alone:
        return [t for c in analysis.measures for t in measure_tables(c, all_tests=True)]
    if not analysis.settings.everything:
        bayes = [bayes_table(c) for c in analysis.headline if c.bayes]
        return bayes + summary_tables(analysis)
    subjects = plan_tables(analysis)
    last = subjects.pop("claims", []) + subjects.pop("summary", [])
    return [table for tables in (*subjects.values(), last) for table in tables]


def _print(console: Console, *lines: str, style: str = "") -> None:
    for line in lines:
        text = Text(printable(line), "bold" if isinstance(line, Strong) else style)
        console.print(text, soft_wrap=True)


def _print_table(console: Console, table: TextTable) -> None:
    _print(console, "", Strong(table.title))
    # The last column has no space after it.
    panels = table.panels(console.width + 2, lambda text: _cell(text, is_number=True).cell_len)
    for number, panel in enumerate(panels):
        if number:
            console.line()
        drawn = Table(box=box.SIMPLE_HEAD, **_SPACING)
        are_numbers = [column > 0 and not table.is_prose for column in range(len(panel.header))]
        for title, is_number in zip(panel.header, are_numbers, strict=True):
            drawn.add_column(Text(title), justify="right" if is_number else "left", overflow="fold")
        for row in panel.rows:
            drawn.add_row(*map(_cell, row, are_numbers))
        console.print(drawn)
    _print(console, table.note, style="dim")


def _cell(text: str, is_number: bool) -> Text:
    if not isinstance(text, Strong):
        return Text(text)
    return Text(_MARK + text if is_number else text, "bold")
