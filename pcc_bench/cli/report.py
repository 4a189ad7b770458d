"""`pcc report`."""

from pathlib import Path
from typing import Any

import click

from pcc_bench.cli.stats import ALL, analysis_parameters, save, table_parameters


@click.command(short_help="Write one HTML page, and LaTeX and Markdown tables.")
@analysis_parameters
@table_parameters
@ALL
def report(path: Path, out: Path | None, force: bool, **options: Any) -> None:
    """Write report.html and the LaTeX and Markdown tables in tables/, and print the page's path.

    PATH is a study folder, a folder of them (default: results), or a table of scores.
    """
    from pcc_bench.report.page import render_page
    from pcc_bench.report.tables.details import label_scores
    from pcc_bench.report.tables.plan import table_files
    from pcc_bench.stats.analysis import analyse_path

    for analysis, root in analyse_path(path, out, **options):
        labels = label_scores(analysis)
        save(root / "tables", table_files(analysis, labels), force, render_page(analysis, labels))
        click.echo(f"Tables are in {root / 'tables'}", err=True)
        click.echo(root / "report.html")
