"""`pcc stats`, `pcc plot` and `pcc report`, which show one analysis in three ways."""

import errno
import functools
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from pcc_bench.cli import PATH, force_option
from pcc_bench.errors import RunError
from pcc_bench.stats.settings import POSTHOC_TITLES


def _finite(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise click.BadParameter(f"{value} is not a finite number.")
    return value


def _together(*parameters: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda command: functools.reduce(lambda c, add: add(c), reversed(parameters), command)


_analysis_options = _together(
    click.argument("path", type=PATH, default="results"),
    click.option(
        "--alpha",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        callback=_finite,
        help="Significance level. Default: the study's, or 0.01.",
    ),
    click.option(
        "--posthoc",
        type=click.Choice(list(POSTHOC_TITLES), case_sensitive=False),
        default="shaffer",
        show_default=True,
        help="The test on pairs of methods.",
    ),
    click.option(
        "--baseline",
        metavar="METHOD",
        help="What variations refer to. Default: the study's, or CC or RC, or the first method.",
    ),
    click.option(
        "--control",
        metavar="METHOD",
        help="Test each method against this one alone. It becomes the default baseline.",
    ),
    click.option(
        "--without",
        metavar="NAME",
        multiple=True,
        help="Leave out this method or dataset. May be repeated.",
    ),
    click.option("--digits", type=click.IntRange(0, 12), help="Decimals of the scores in tables."),
    click.option(
        "--margin",
        type=click.FloatRange(0, min_open=True),
        callback=_finite,
        help="Differences up to this count as equivalent. Default: the study's, or 0.01.",
    ),
    click.option("--lower-is-better", is_flag=True, help="For a table of losses or times."),
    click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        help="Where to write. Default: the study's folder, or NAME-results/ beside NAME.csv.",
    ),
    force_option,
)
_table_options = _together(
    click.option("--bayes", is_flag=True, help="Add the Bayesian signed-rank test."),
    click.option("--no-deviations", is_flag=True, help="Leave the deviations out of tables."),
    click.option("--no-ranks", is_flag=True, help="Leave the ranks in brackets out of tables."),
)
_all_option = click.option("--all", "everything", is_flag=True, help="Every figure and table.")


def _save(folder: Path, files: Mapping[str, str | bytes], force: bool, page: str = "") -> None:
    """Write the files, and any page beside their folder, and drop our outdated ones from it."""
    from pcc_bench.migrations.reports import is_earlier_output
    from pcc_bench.outputs import Outputs

    outputs = Outputs(force, is_earlier_output)
    contents = {folder / name: content for name, content in files.items()}
    contents |= {folder.parent / "report.html": page} if page else {}
    try:
        outputs.check(*contents)
        for path, content in contents.items():
            outputs.write(path, content)
        outputs.prune(folder, contents)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
        message = f"cannot write to {folder} ({error.strerror}); name another folder with --out."
        raise RunError(message) from error


@click.command(short_help="Rank the methods, test them and judge the paper's claims.")
@_analysis_options
@_table_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
@click.option(
    "--full", "everything", is_flag=True, help="Print each dataset and each test, not one screen."
)
def stats(path: Path, out: Path | None, force: bool, as_json: bool, **options: Any) -> None:
    """Rank the methods, test their differences and judge the paper's claims.

    PATH is a study folder, a folder of them (default: results), or a table of scores with a
    row per dataset and a column per method. The numbers are also saved in stats/ as CSV and JSON.
    """
    from pcc_bench.report import export
    from pcc_bench.report.terminal import print_analysis
    from pcc_bench.stats.analysis import analyse_path

    printed = {}
    for analysis, root in analyse_path(path, out, **options):
        try:
            _save(root / "stats", export.stats_files(analysis), force)
            click.echo(f"Saved in {root / 'stats'}", err=True)
        except RunError as error:
            if out:
                raise
            click.echo(f"Not saved: {error}", err=True)
        if not as_json:
            print_analysis(analysis)
        elif path.is_dir() and analysis.path != path:  # a folder of studies
            printed[root.name] = export.as_json(analysis)
        else:
            printed = export.as_json(analysis)
    if as_json:
        click.echo(export.dump_json(printed))


@click.command(short_help="Draw the figures as PNG and PDF.")
@_analysis_options
@_all_option
@click.option("--bare", is_flag=True, help="Draw no title or caption, as for a paper.")
def plot(path: Path, out: Path | None, force: bool, bare: bool, **options: Any) -> None:
    """Draw the figures into figures/ as PNG and PDF.

    PATH is a study folder, a folder of them (default: results), or a table of scores with a row
    per dataset and a column per method.
    """
    from pcc_bench.report import notes
    from pcc_bench.report.figures.plan import figure_files
    from pcc_bench.stats.analysis import analyse_path
    from pcc_bench.text import counted, printable

    for analysis, root in analyse_path(path, out, **options):
        for note in notes.failures(analysis) + notes.remarks(analysis) + notes.undrawn(analysis):
            click.echo(printable(f"{analysis.path}: {note}"), err=True)
        files = figure_files(analysis, bare)
        _save(root / "figures", files, force)
        click.echo(f"{root / 'figures'}: {counted(len(files) // 2, 'figure')}, as PNG and PDF")


@click.command(short_help="Write one HTML page, and LaTeX and Markdown tables.")
@_analysis_options
@_table_options
@_all_option
def report(path: Path, out: Path | None, force: bool, **options: Any) -> None:
    """Write report.html and the LaTeX and Markdown tables in tables/, and print the page's path.

    PATH is a study folder, a folder of them (default: results), or a table of scores.
    """
    from pcc_bench.report.page import render_page
    from pcc_bench.report.tables.plan import table_files
    from pcc_bench.stats.analysis import analyse_path

    for analysis, root in analyse_path(path, out, **options):
        _save(root / "tables", table_files(analysis), force, render_page(analysis))
        click.echo(f"Tables are in {root / 'tables'}", err=True)
        click.echo(root / "report.html")
