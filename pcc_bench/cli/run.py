"""`pcc run`."""

from __future__ import annotations

import os
import sys
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pcc_bench.cli import FAILED, INTERRUPTED, PATH
from pcc_bench.cli.columns import print_columns, print_scores
from pcc_bench.cli.signals import stop_on_signal
from pcc_bench.errors import InputError
from pcc_bench.system.console import command_line

if TYPE_CHECKING:
    from pcc_bench.store.jobs import Job
    from pcc_bench.study.request import Outcome, Request

_MAX_JOBS_AT_ONCE = 1024
_CAUSES_SHOWN = 10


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
        _print_plan(_request(config, **flags))
        return
    message = (
        "Interrupted. The finished jobs are stored. To resume, run the same command:\n"
        f"  pcc {command_line(sys.argv[1:])}"
    )
    os.environ["OMP_NUM_THREADS"] = "1"  # a limit set later would hold in one thread only
    if flags["debug"]:
        os.environ["PYTHONFAULTHANDLER"] = "1"  # a child process that crashes says where
    with stop_on_signal(message, INTERRUPTED):
        request = _request(config, **flags)
        from pcc_bench.study.run import run_study

        outcome = run_study(request, started)
    _print_outcome(outcome, request)
    print_scores(request.folder)
    if not outcome.succeeded:
        sys.exit(FAILED)


def _request(
    name: str,
    *,
    out: Path | None,
    only: tuple[str, ...],
    seeds: int | None,
    folds: int | None,
    rerun: tuple[str, ...],
    **flags: Any,
) -> Request:
    from pcc_bench.config.study import load_config
    from pcc_bench.study.request import Request
    from pcc_bench.text import safe_filename

    if flags["scheduler"] is not None and flags["jobs"] > 1:
        raise InputError("--jobs is for local runs; with --scheduler, start more Dask workers.")
    try:
        config = load_config(name)
    except InputError as error:
        if flags["debug"] and error.__cause__:
            traceback.print_exception(error.__cause__)
        raise
    folder = out or Path("results", safe_filename(config.name))
    narrowed, methods = config.narrowed(only, seeds, folds), config.named_methods(rerun)
    flags |= {"seeds_given": seeds is not None, "folder_given": out is not None}
    return Request(narrowed, config, folder, rerun=methods, **flags)


def _print_plan(request: Request) -> None:
    from rich.filesize import decimal

    from pcc_bench.study.dry_run import dry_run

    found = dry_run(request)
    planned, downloads = found.planned, found.downloads
    for note in found.notes:
        click.echo(note, err=True)
    print_columns(["Dataset", "Method", "Folds", "Seeds", "Done", "To run"], planned, left=(0, 1))
    done, to_run = sum(row.done for row in planned), sum(row.to_run for row in planned)
    click.echo(f"\n{done + to_run} jobs in {request.folder}: {done} done, {to_run} to run.")
    if size := found.prediction_bytes:
        click.echo(
            f"Their predictions need at most {decimal(size)} of disk; those of trees take about a "
            "tenth of that. `keep_predictions: false` stores none."
        )
    click.echo("To download:" if downloads else "Nothing to download.")
    for dataset, urls in downloads.items():
        for url in urls:
            click.echo(f"  {dataset}: {url}")


def _print_outcome(outcome: Outcome, request: Request) -> None:
    for problem in _problems(outcome, request):
        click.echo(problem, err=True)
    click.echo(
        f"{request.folder}: {outcome.ran} jobs run in {outcome.wall_s:.1f} s, "
        f"{len(outcome.failures)} failed, {outcome.done_before} already done."
    )


def _problems(outcome: Outcome, request: Request) -> Iterator[str]:
    yield from outcome.unavailable.values()
    yield from _by_cause(outcome.failures, "failed")
    if outcome.failures:
        yield (
            "runs.csv has the cause of each failure, and --debug shows the traceback. The next run "
            "tries those jobs again."
        )
    yield from _by_cause(outcome.not_finished, "did not finish")
    if outcome.not_finished:
        yield (
            "They count as DNF, which ranks last. The next run tries again those that lacked "
            "memory, and with a longer timeout the others."
        )
    if outcome.remeasured:
        yield f"Note: {outcome.remeasured} jobs got new measures from their stored predictions."
    if outcome.never_run:
        yield (
            f"{outcome.never_run} jobs were left out: {request.replay} has no finished job with "
            "their data, fold, seed and method."
        )
    if not_kept := outcome.left_out - outcome.never_run:
        yield f"Note: {not_kept} jobs were left out: {request.replay} does not keep their builds."
    if outcome.set_aside:
        yield (
            f"Note: {outcome.set_aside} finished jobs belong to other settings, data or code. "
            "They stay in the journal, and out of the results."
        )
    if len(outcome.hosts) > 1 and request.scheduler is None:
        yield (
            f"Warning: the study holds times from {len(outcome.hosts)} machines "
            f"({', '.join(sorted(outcome.hosts))}), which may not be comparable."
        )


def _by_cause(jobs: list[tuple[Job, str]], what: str) -> Iterator[str]:
    causes = Counter((job.method, job.dataset, cause) for job, cause in jobs)
    for (method, dataset, cause), count in causes.most_common(_CAUSES_SHOWN):
        yield f"{method} on {dataset}, {count} {what}: {cause}"
    if len(causes) > _CAUSES_SHOWN:
        yield f"... and {len(causes) - _CAUSES_SHOWN} more of this kind."
