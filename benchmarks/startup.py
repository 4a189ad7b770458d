"""How long `pcc` takes to start."""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from unittest import mock

from benchmarks.cases import Settings
from benchmarks.commands import paper_run, run_pcc
from benchmarks.tables import Target, duration, print_section
from benchmarks.timing import timed

_ROUNDS = 3

_METHOD = f"""
    Wall time of the whole command. The first run has an empty cache, so it compiles the tree. The
    others are medians of {_ROUNDS} rounds. A warm start is an upper bound: it runs two jobs of a
    few milliseconds to the end, exports included. PCC-2 adds the start of the process pool.
"""


def _study_seconds(method: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "study")
        arguments = paper_run(folder, ["generated-wide"], methods=[method], k=2, folds=2)
        return timed(partial(run_pcc, arguments))[0]


def run(settings: Settings) -> list[Target]:
    sides: dict[tuple[str, float], Callable[[], float]] = {
        ("`pcc --help`", 0.3): lambda: timed(partial(run_pcc, ["--help"]))[0],
        ("Warm start, CC", 3): partial(_study_seconds, "cc"),
        ("Warm start, PCC-2", 3): partial(_study_seconds, "pcc"),
    }
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, PCC_CACHE_DIR=cache):
        first_s = _study_seconds("cc")
        targets = [Target("First run after an install, CC", "", duration(first_s), None)]
        for (what, limit), side in sides.items():
            seconds = median(side() for _ in range(_ROUNDS))
            targets.append(Target(what, f"under {limit} s", duration(seconds), seconds < limit))
    print_section("Start-up", _METHOD, [])
    return targets
