"""`pcc run`."""

from __future__ import annotations

import os
import sys
import time
import traceback
from typing import TYPE_CHECKING, Any

import click

from pcc_bench.cli import FAILED, INTERRUPTED, PATH
from pcc_bench.cli.columns import print_columns, print_scores
from pcc_bench.errors import InputError
from pcc_bench.system.console import command_line, stop_on_signal

if TYPE_CHECKING:
    from pcc_bench.study.plan import Request

_MAX_JOBS_AT_ONCE = 1024


@click.command()
@click.argument("config")
@click.option("--out", metavar="DIR", type=PATH, help="Study folder.  [default: results/<name>]")
@click.option(
    "--jobs",
    metavar="N",
    type=click.IntRange(1, _MAX_JOBS_AT_ONCE),
    default=1,
    help="Run N jobs at once. Their times are marked as shared.",
)
@click.option("--only", metavar="DATASET", multiple=True, help="Run this dataset only. Repeatable.")
@click.option("--seeds", metavar="N", type=int, help="Use the first N seeds.")
@click.option("--folds", metavar="N", type=int, help="Use N-fold cross-validation.")
@click.option("--dry-run", is_flag=True, help="List the jobs and downloads, and run nothing.")
@click.option("--oversubscribe", is_flag=True, help="Use k real workers even on fewer cores.")
@click.option("--replay", metavar="STUDY", type=PATH, help="Rebuild that study's models.")
@click.option("--rerun", metavar="METHOD", multiple=True, help="Run its jobs again. Repeatable.")
@click.option("--force", is_flag=True, help="Take a folder that has another study or its files.")
@click.option("--debug", is_flag=True, help="Show the full traceback of each kind of failure.")
@click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler's address or file.")
def run(config: str, dry_run: bool, **flags: Any) -> None:
    """Run the jobs of a study that are not yet done.

    CONFIG is a YAML file, or the name of a packaged config such as demo or paper.
    """
    started = time.monotonic()
    if dry_run:
        _print_plan(_request(config, flags))
        return
    message = (
        "Interrupted. The finished jobs are stored. To resume, run the same command:\n"
        f"  pcc {command_line(sys.argv[1:])}"
    )
    os.environ["OMP_NUM_THREADS"] = "1"  # a limit set later would hold in one thread only
    if flags["debug"]:
        os.environ["PYTHONFAULTHANDLER"] = "1"  # a child process that crashes says where
    with stop_on_signal(message, INTERRUPTED):
        request = _request(config, flags)
        from pcc_bench.study.run import run_study

        outcome = run_study(request, started)
    for problem in outcome.problems():
        click.echo(problem, err=True)
    click.echo(outcome.summary())
    print_scores(request.folder)
    if not outcome.succeeded:
        sys.exit(FAILED)


def _request(config: str, flags: dict[str, Any]) -> Request:
    from pcc_bench.config.study import load_config
    from pcc_bench.study.plan import Request

    if flags["scheduler"] is not None and flags["jobs"] > 1:
        raise InputError("--jobs is for local runs; with --scheduler, start more Dask workers.")
    try:
        return Request(load_config(config), **flags)
    except InputError as error:
        if flags["debug"] and error.__cause__:
            traceback.print_exception(error.__cause__)
        raise


def _print_plan(request: Request) -> None:
    """Nothing is downloaded, and the study's folder is not written to."""
    from rich.filesize import decimal

    from pcc_bench.data.source import pending_downloads
    from pcc_bench.study.plan import StudyPlan

    plan, sources = StudyPlan(request), {each.name: each for each in request.config.datasets}
    rows = [row for source in sources.values() for row in plan.preview(source)]
    for note in plan.notes:
        click.echo(note, err=True)
    print_columns(["Dataset", "Method", "Folds", "Seeds", "Done", "To run"], rows, left=(0, 1))
    done, to_run = sum(row.done for row in rows), sum(row.to_run for row in rows)
    click.echo(f"\n{done + to_run} jobs in {request.folder}: {done} done, {to_run} to run.")
    if to_run and request.config.keep_predictions:
        size = sum(row.to_run * plan.job_bytes(sources[row.dataset]) for row in rows)
        click.echo(
            f"Their predictions need at most {decimal(size)} of disk; those of trees take about a "
            "tenth of that. `keep_predictions: false` stores none."
        )
    urls = [f"  {name}: {url}" for name, each in sources.items() for url in pending_downloads(each)]
    click.echo("\n".join(["To download:", *urls]) if urls else "Nothing to download.")
