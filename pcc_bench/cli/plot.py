"""`pcc plot`."""

from pathlib import Path
from typing import Any

import click

from pcc_bench.cli.stats import analysis_parameters, writing_to
from pcc_bench.stats.settings import AnalysisOptions
from pcc_bench.stats.wording import one_line


@click.command(short_help="Draw the figures as PNG and PDF.")
@analysis_parameters
def plot(path: Path, out: Path | None, **options: Any) -> None:
    """Draw the figures into figures/ as PNG and PDF, and print their paths.

    PATH is a study folder, a folder of them (default: results), or a CSV of scores with a row
    per dataset and a column per method.
    """
    from pcc_bench.report.figures.files import missing_figures, write_figures
    from pcc_bench.stats.inputs import analyse_path

    for analysis, root in analyse_path(path, AnalysisOptions(**options), out):
        for note in [*analysis.notes, *missing_figures(analysis)]:
            click.echo(one_line(f"{analysis.name}: {note}"), err=True)
        with writing_to(root):
            figures = write_figures(analysis, root)
        for figure in figures:
            click.echo(figure)
