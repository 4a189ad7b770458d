"""`pcc stats`, and the arguments that it shares with `pcc plot` and `pcc report`."""

import contextlib
import errno
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from pcc_bench.errors import RunError
from pcc_bench.stats.settings import POSTHOC_TITLES, AnalysisOptions


def _finite(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise click.BadParameter(f"{value} is not a finite number.")
    return value


_PARAMETERS = [
    click.argument("path", type=click.Path(path_type=Path), default="results"),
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
        help="Also test each method against this one alone. It becomes the default baseline.",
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
        help="Absolute margin of the equivalence test. Default: the study's, or 0.01.",
    ),
    click.option("--lower-is-better", is_flag=True, help="For a table of losses or times."),
    click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        help="Where to write. Default: the study's folder, or NAME-results/ beside NAME.csv.",
    ),
]


def analysis_parameters(command: Callable[..., None]) -> Callable[..., None]:
    for parameter in reversed(_PARAMETERS):
        command = parameter(command)
    return command


@contextlib.contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
        message = f"cannot write to {folder} ({error.strerror}); name another folder with --out."
        raise RunError(message) from error


@click.command(short_help="Rank the methods, test them and judge the paper's claims.")
@analysis_parameters
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
@click.option("--full", is_flag=True, help="Print each dataset and each test, not one screen.")
def stats(path: Path, out: Path | None, as_json: bool, full: bool, **options: Any) -> None:
    """Rank the methods, test their differences and judge the paper's claims.

    PATH is a study folder, a folder of them (default: results), or a table of scores with a
    row per dataset and a column per method. The numbers are also saved in stats/ as CSV and JSON.
    """
    from pcc_bench.report import export
    from pcc_bench.report.terminal import print_analysis
    from pcc_bench.stats.inputs import analyse_path, holds_studies

    printed = {}
    for analysis, root in analyse_path(path, AnalysisOptions(**options), out):
        try:
            with writing_to(root):
                click.echo(f"Saved in {export.write_stats(analysis, root)}", err=True)
        except RunError as error:
            if out:
                raise
            click.echo(f"Not saved: {error}", err=True)
        if not as_json:
            print_analysis(analysis, full)
        elif holds_studies(path):
            printed[root.name] = export.as_json(analysis)
        else:
            printed = export.as_json(analysis)
    if as_json:
        click.echo(export.dump_json(printed))
