"""`pcc compare`."""

import math
from pathlib import Path

import click

from pcc_bench.cli import FAILED, PATH


@click.command()
@click.argument("a", type=PATH)
@click.argument("b", type=PATH)
@click.option(
    "--tolerance",
    type=click.FloatRange(min=0),
    default=1e-9,
    show_default=True,
    metavar="T",
    help="The largest absolute difference that still counts as equal.",
)
def compare(a: Path, b: Path, tolerance: float) -> None:
    """Name each metric that differs between two studies.

    A and B are study folders. Jobs are matched by dataset, method, fold and seed; times are not
    compared. The exit status is 1 if a metric moved, or if a job or a metric is missing.

    An eager PCC depends on timing: compare it with a replay, which is held to the jobs that it has.
    """
    from pcc_bench.store.compare import compare_studies
    from pcc_bench.store.study import load_study

    if not math.isfinite(tolerance):
        raise click.BadParameter("it must be a finite number.", param_hint="--tolerance")
    is_same, lines = compare_studies(load_study(a), load_study(b), tolerance)
    click.echo("\n".join(lines))
    if not is_same:
        raise SystemExit(FAILED)
