"""A study on a Dask cluster of two local workers, against `--jobs 2`."""

import contextlib
import logging
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from distributed import LocalCluster

from benchmarks.cases import STAND_INS, Settings
from benchmarks.commands import paper_run, run_pcc
from benchmarks.tables import Target, duration, print_section, times
from benchmarks.timing import timed
from pcc_bench.store.study import load_study

_ROUNDS = 3

_METHOD = f"""
    Wall time of the whole `pcc run` with the paper's six methods, as the median of {_ROUNDS}
    alternating rounds. The scheduler, two workers of one thread and the client share the machine
    and talk over loopback. Each round has a new cluster, started before the clock, whose workers
    have yet to load the kernels.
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
    seconds: dict[object, list[float]] = {_two_lanes: [], _two_dask_workers: []}
    for runner in [_two_lanes, _two_dask_workers] * _ROUNDS:
        with tempfile.TemporaryDirectory() as scratch, runner() as flags:
            arguments = paper_run(Path(scratch, "study"), datasets, **changes)
            seconds[runner].append(timed(partial(run_pcc, arguments + flags))[0])
            n_jobs = len(load_study(Path(scratch, "study")).runs)
    local_s, dask_s = map(median, seconds.values())
    return {
        "Study": title,
        "Jobs": f"{n_jobs:,}",
        "`--jobs 2`": duration(local_s),
        "Dask": duration(dask_s),
        "Ratio": times(dask_s / local_s),
        "Overhead a job": duration((dask_s - local_s) / n_jobs),
    }


def run(settings: Settings) -> list[Target]:
    datasets = [name for name in settings.datasets if name not in STAND_INS] or ["digits"]
    rows = [
        _compare(f"{len(datasets)} datasets, one seed", datasets),
        _compare("Small jobs: generated-wide, 100 seeds", ["generated-wide"], seeds=100),
    ]
    print_section("Dask against `--jobs 2`", _METHOD, rows)
    return []
