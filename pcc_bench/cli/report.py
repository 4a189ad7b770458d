"""`pcc report`."""

from pathlib import Path
from typing import Any

import click

from pcc_bench.cli.stats import analysis_parameters, writing_to
from pcc_bench.stats.settings import AnalysisOptions


@click.command(short_help="Write one HTML page, and LaTeX and Markdown tables.")
@analysis_parameters
def report(path: Path, out: Path | None, **options: Any) -> None:
    """Write report.html and the LaTeX and Markdown tables in tables/, and print the page's path.

    PATH is a study folder, a folder of them (default: results), or a table of scores.
    """
    from pcc_bench.report.page import write_page
    from pcc_bench.report.tables.files import write_tables
    from pcc_bench.stats.inputs import analyse_path
    from pcc_bench.stats.per_label import label_scores

    for analysis, root in analyse_path(path, AnalysisOptions(**options), out):
        labels = label_scores(analysis.study)
        with writing_to(root):
            click.echo(f"Tables are in {write_tables(analysis, labels, root)}", err=True)
            page = write_page(analysis, labels, root)
        click.echo(page)
