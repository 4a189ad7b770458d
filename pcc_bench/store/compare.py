"""Hold one study's metrics to another's, job by job. Times are not compared."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pcc_bench.store.exports import JOB_COLUMNS
from pcc_bench.store.study import Study
from pcc_bench.text import counted


class Move(NamedTuple):
    """A metric that moved for a method on a dataset, and the job in which it moved most."""

    dataset: str
    method: str
    metric: str
    jobs: int
    repeat: int
    fold: int
    seed: int
    a: float
    b: float

    def __str__(self) -> str:
        a, b = ("undefined" if np.isnan(value) else f"{value:.12g}" for value in (self.a, self.b))
        repeat = f"repeat {self.repeat}, " if self.repeat else ""
        return (
            f"{self.dataset}, {self.method}: {self.metric} moved in {counted(self.jobs, 'job')}; "
            f"most in {repeat}fold {self.fold}, seed {self.seed}, from {a} to {b}"
        )


@dataclass(frozen=True)
class Differences:
    n_jobs: int  # finished in both studies
    n_metrics: int  # stored in both
    moves: list[Move]
    unmatched: list[str]  # what could not be compared
    causes: list[str]  # differences in the setting, which may explain the moves
    not_replayed: int  # jobs of a study that its replay does not cover, which is no difference

    @property
    def same(self) -> bool:
        return self.n_jobs > 0 and not (self.moves or self.unmatched)


def compare_studies(a: Study, b: Study, tolerance: float) -> Differences:
    """A value moved if it differs by more than `tolerance`, or is undefined on one side only."""
    metrics = [name for name in a.info["measures"] if name in b.info["measures"]]
    runs_a, runs_b = _finished(a), _finished(b)
    shared = runs_a.index.intersection(runs_b.index)
    moves = [
        move
        for name in metrics
        for move in _moves(name, runs_a[name].loc[shared], runs_b[name].loc[shared], tolerance)
    ]
    if _replays(a, b):
        a, b = b, a
    if _replays(b, a):
        unmatched, not_replayed = _failures(b) + _extras(b, a), len(_finished(a)) - len(shared)
    else:
        unmatched, not_replayed = (
            [*_unfinished(a), *_extras(a, b), *_unfinished(b), *_extras(b, a)],
            0,
        )
    return Differences(len(shared), len(metrics), moves, unmatched, _causes(a, b), not_replayed)


def _replays(study: Study, other: Study) -> bool:
    replayed = study.info["replay"]
    return replayed is not None and replayed["name"] == other.name and not other.info["replay"]


def _finished(study: Study) -> pd.DataFrame:
    return study.runs[study.runs["status"] == "ok"].set_index(JOB_COLUMNS)


def _moves(metric: str, a: pd.Series, b: pd.Series, tolerance: float) -> list[Move]:
    distance = (a - b).abs().mask(a.isna() != b.isna(), np.inf)
    moved = pd.DataFrame({"a": a, "b": b, "distance": distance})[distance > tolerance].reset_index()
    moves = []
    for _, jobs in moved.groupby(["dataset", "method"], sort=False):
        dataset, method, *largest = jobs.iloc[jobs["distance"].argmax()][[*JOB_COLUMNS, "a", "b"]]
        moves.append(Move(dataset, method, metric, len(jobs), *largest))
    return moves


def _unfinished(study: Study) -> list[str]:
    return [f"{name}: {why} in {study.folder}" for name, why in study.incomplete.items()]


def _failures(study: Study) -> list[str]:
    counts = study.runs.loc[study.runs["status"] == "failed", "dataset"].value_counts(sort=False)
    return [
        f"{name}: {counted(count, 'job')} failed in {study.folder}"
        for name, count in counts.items()
    ]


def _extras(study: Study, other: Study) -> list[str]:
    """What `study` has and `other` lacks."""
    unmatched = []
    if extra := [name for name in study.info["measures"] if name not in other.info["measures"]]:
        unmatched.append(f"{', '.join(extra)}: only in {study.folder}")
    alone = _finished(study).index.difference(_finished(other).index).to_frame(index=False)
    for dataset, jobs in alone.groupby("dataset"):
        methods = ", ".join(jobs["method"].unique())
        n_jobs = counted(len(jobs), "job")
        unmatched.append(f"{dataset}: {n_jobs} of {methods} only in {study.folder}")
    return unmatched


def _causes(a: Study, b: Study) -> list[str]:
    causes = ["the split differs"] if a.info["split"] != b.info["split"] else []
    if a.info["convention"] != b.info["convention"]:
        causes.append("the convention of the measures differs")
    datasets = {dataset["name"]: dataset for dataset in b.info["datasets"]}
    for dataset in a.info["datasets"]:
        other = datasets.get(dataset["name"], dataset)
        if other["hash"] != dataset["hash"]:
            causes.append(f"the data of {dataset['name']} differs")
        if other["folds"] != dataset["folds"]:
            causes.append(f"the number of folds of {dataset['name']} differs")
    keys = {method["name"]: method["key"] for method in b.info["methods"]}
    for method in a.info["methods"]:
        if keys.get(method["name"], method["key"]) != method["key"]:
            causes.append(f"the settings of {method['name']} differ")
    return causes
