"""A study on a Dask cluster of two local workers, against `--jobs 2`."""

import contextlib
import logging
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from distributed import LocalCluster

from benchmarks.cases import Settings
from benchmarks.commands import paper_run, run_pcc
from benchmarks.tables import Target, duration, print_section, times
from benchmarks.timing import timed
from pcc_bench.store.study import load_study

_METHOD = """
    Wall time of one whole `pcc run` with the paper's six methods. The scheduler, two workers of one
    thread and the client share the machine and talk over loopback. The cluster is started before
    the clock, but its workers have yet to load the kernels.
"""


@contextlib.contextmanager
def _two_lanes() -> Iterator[list[str]]:
    yield ["--jobs", "2"]


@contextlib.contextmanager
def _two_dask_workers() -> Iterator[list[str]]:
    with LocalCluster(  # type: ignore[no-untyped-call]
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=logging.ERROR,
    ) as cluster:
        yield ["--scheduler", cluster.scheduler_address]


def _compare(title: str, datasets: Sequence[str], **changes: Any) -> dict[str, object]:
    seconds = []
    for runner in _two_lanes, _two_dask_workers:
        with tempfile.TemporaryDirectory() as scratch, runner() as flags:
            arguments = paper_run(Path(scratch, "study"), datasets, **changes)
            seconds.append(timed(partial(run_pcc, arguments + flags))[0])
            n_jobs = len(load_study(Path(scratch, "study")).runs)
    local_s, dask_s = seconds
    return {
        "Study": title,
        "Jobs": f"{n_jobs:,}",
        "`--jobs 2`": duration(local_s),
        "Dask": duration(dask_s),
        "Ratio": times(dask_s / local_s),
        "Overhead a job": duration((dask_s - local_s) / n_jobs),
    }


def run(settings: Settings) -> list[Target]:
    rows = [_compare("1,500 small jobs on generated data", ["generated-wide"], seeds=50)]
    if settings.full and (datasets := settings.real_datasets):
        rows.append(_compare(f"{len(datasets)} datasets, one seed", datasets))
    print_section("Dask against `--jobs 2`", _METHOD, rows)
    return [
        Target(f"Dask against `--jobs 2`, {row['Study']}", "", str(row["Ratio"]), None)
        for row in rows
    ]
