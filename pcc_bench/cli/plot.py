"""`pcc plot`."""

from pathlib import Path
from typing import Any

import click

from pcc_bench.cli.stats import ALL, analysis_parameters, save


@click.command(short_help="Draw the figures as PNG and PDF.")
@analysis_parameters
@ALL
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
        save(root / "figures", files, force)
        click.echo(f"{root / 'figures'}: {counted(len(files) // 2, 'figure')}, as PNG and PDF")
