"""Today's code against the first release, which is taken from git and run in turn with it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import pandas as pd
import yaml

from benchmarks.cases import Settings
from benchmarks.commands import build_seconds, check_status
from benchmarks.paths import FIVE
from benchmarks.tables import Target, duration, print_section, times
from benchmarks.timing import timed
from pcc_bench.paths import cache_dir

_COMMIT = "b92c555"
_ROOT = Path(__file__).parents[1]
_WEAKEST = ("reuters_k500", "cal500")
_EIGHT = ("yeast", "plantpseaac", "enron", "stackex_chess", "corel5k", "bibtex", *_WEAKEST)
_ROUNDS = 2
_TITLE = "Against the first release"

_COMPILING = """
    Each side starts with no compiled kernels. It runs CC on a small generated dataset, then the
    first release's demo config. Compiling is the wall time of those runs less that of a repeat.
"""
_BUILDING = f"""
    `prepare_s + build_s` from `pcc run` on five folds: the mean over the folds, and the lower of
    {_ROUNDS} alternating rounds. Both sides build the same trees, so the speed-up is the factor
    by which CC's ratio against scikit-learn has risen.
"""


class _Side(NamedTuple):
    code: Path
    scratch: Path

    @classmethod
    def of(cls, code: Path, scratch: Path) -> "_Side":
        """Its cache shares only the downloads with the user's."""
        (scratch / "cache").mkdir(parents=True)
        if (downloads := cache_dir() / "datasets").exists():
            (scratch / "cache" / "datasets").symlink_to(downloads)
        return cls(code, scratch)

    def run(self, config: dict[str, Any]) -> tuple[float, Path]:
        """The wall time, and the study's folder."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch), "study")
        folder.with_suffix(".yaml").write_text(yaml.safe_dump(config))
        command = [sys.executable, "-m", "pcc_bench", "run", f"{folder}.yaml", "--out", str(folder)]
        environment = os.environ | {"PCC_CACHE_DIR": str(self.scratch / "cache")}
        seconds, done = timed(
            lambda: subprocess.run(command, cwd=self.code, env=environment, capture_output=True)
        )
        check_status(done.returncode, done.stderr)
        return seconds, folder

    def compiling_s(self, config: dict[str, Any]) -> float:
        return self.run(config)[0] - self.run(config)[0]


def _compiling(sides: list[_Side]) -> list[Target]:
    tiny = {"datasets": ["generated-wide"], "methods": ["cc"], "folds": 2, "seeds": 1}
    demo = yaml.safe_load((sides[0].code / "configs" / "demo.yaml").read_text())
    tree_s = [side.compiling_s(tiny) for side in sides]
    demo_s = [seconds + side.compiling_s(demo) for side, seconds in zip(sides, tree_s, strict=True)]
    stages = {"Compiling before the first tree": tree_s, "Compiling for the whole demo": demo_s}
    rows = [
        {"What": what, "First release": duration(old), "Now": duration(new)}
        for what, (old, new) in stages.items()
    ]
    print_section(f"{_TITLE}: compiling", _COMPILING, rows)
    return [
        Target(f"{what}, against the first release", "half", f"{new / old:.0%}", new <= old / 2)
        for what, (old, new) in stages.items()
    ]


def _seconds(sides: list[_Side], datasets: list[str], methods: list[str], rounds: int) -> list[Any]:
    """For each side, a table by dataset and method."""
    config = {"datasets": datasets, "methods": methods, "folds": 5, "seeds": 1}
    found = [[build_seconds(side.run(config)[1]) for side in sides] for _ in range(rounds)]
    return [pd.concat(tables).groupby(level=0).min() for tables in zip(*found, strict=True)]


def _chains(sides: list[_Side], datasets: list[str]) -> list[Target]:
    old, new = (table["CC"] for table in _seconds(sides, datasets, ["cc"], _ROUNDS))
    gain = old / new
    rows = [
        {
            "Dataset": name,
            "First release": duration(old[name]),
            "Now": duration(new[name]),
            "Speed-up": times(gain[name]),
        }
        for name in datasets
    ]
    print_section(f"{_TITLE}: CC", _BUILDING, rows)
    goals = {f"geometric mean of {len(datasets)}": (geometric_mean(gain), 1.5)}
    goals |= {name: (gain[name], 2.0) for name in _WEAKEST if name in datasets}
    return [
        Target(f"CC against the first release, {what}", f"{goal:g}×", times(found), found >= goal)
        for what, (found, goal) in goals.items()
    ]


def _ensembles(sides: list[_Side], datasets: list[str]) -> Target:
    tables = _seconds(sides, datasets, ["cc", "ecc"], rounds=1)
    old, new = (geometric_mean(table["ECC"] / table["CC"]) for table in tables)
    what = f"ECC, in CC builds, against the first release's, geometric mean of {len(datasets)}"
    return Target(what, f"at most {times(old)}", times(new), new <= old)


def run(settings: Settings) -> list[Target]:
    archive = subprocess.run(["git", "archive", _COMMIT], cwd=_ROOT, capture_output=True)
    if archive.returncode:
        print_section(_TITLE, f"Skipped: this needs a git clone that has commit {_COMMIT}.", [])
        return []
    with tempfile.TemporaryDirectory() as scratch:
        old = _Side.of(Path(scratch, "old"), Path(scratch, "old"))
        subprocess.run(["tar", "-x"], input=archive.stdout, cwd=old.code, check=True)
        sides = [old, _Side.of(_ROOT, Path(scratch, "new"))]
        targets = _compiling(sides)
        if datasets := [name for name in _EIGHT if name in settings.datasets]:
            targets += _chains(sides, datasets)
        if datasets := [name for name in FIVE if name in settings.datasets]:
            targets.append(_ensembles(sides, datasets))
    return targets
