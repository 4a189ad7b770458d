"""`pcc plot`."""

from pathlib import Path
from typing import Any

import click

from pcc_bench.cli.stats import analysis_parameters, writing_to
from pcc_bench.stats.settings import AnalysisOptions
from pcc_bench.stats.wording import one_line


@click.command(short_help="Draw the figures as PNG and PDF.")
@analysis_parameters
@click.option("--bare", is_flag=True, help="Draw no title or caption, as for a paper.")
def plot(path: Path, out: Path | None, bare: bool, **options: Any) -> None:
    """Draw the figures into figures/ as PNG and PDF, and print their paths.

    PATH is a study folder, a folder of them (default: results), or a table of scores with a row
    per dataset and a column per method. In a folder of studies, those whose figures are up to
    date are passed over.
    """
    from pcc_bench.report.figures.files import current_figures, write_figures
    from pcc_bench.report.figures.plan import missing_figures
    from pcc_bench.report.notes import failures, measure_remarks, remarks
    from pcc_bench.stats.inputs import analyse_path, holds_studies

    for analysis, root in analyse_path(path, AnalysisOptions(**options), out):
        figures = current_figures(analysis, root, bare) if holds_studies(path) else None
        if figures is None:
            for notes in (failures, remarks, measure_remarks, missing_figures):
                for note in notes(analysis):
                    click.echo(one_line(f"{analysis.path}: {note}"), err=True)
            with writing_to(root):
                figures = write_figures(analysis, root, bare)
        else:
            click.echo(one_line(f"{analysis.path}: the figures are up to date."), err=True)
        for figure in figures:
            click.echo(figure)
