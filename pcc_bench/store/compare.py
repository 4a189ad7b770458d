"""Hold one study's metrics to another's, job by job. Times are not compared."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pcc_bench.store.exports import JOB_COLUMNS
from pcc_bench.store.records import FAILED, OK
from pcc_bench.store.study import Study
from pcc_bench.text import counted


def compare_studies(a: Study, b: Study, tolerance: float) -> tuple[bool, list[str]]:
    """Whether they are the same, and the lines that say so or name each difference."""
    metrics = [name for name in a.info["measures"] if name in b.info["measures"]]
    both = _finished(a).align(_finished(b), join="inner", axis=0)
    moves = {name: list(_moves(name, both[0][name], both[1][name], tolerance)) for name in metrics}
    moved, n_jobs = [name for name in metrics if moves[name]], len(both[0])
    lines, n_not_replayed = [line for name in moved for line in moves[name]], 0
    if _replays(a, b):
        a, b = b, a
    if _replays(b, a):  # it is held only to the jobs that it has
        lines += [*_failures(b), *_extras(b, a)]
        n_not_replayed = len(_finished(a)) - n_jobs
    else:
        lines += [*_unfinished(a), *_extras(a, b), *_unfinished(b), *_extras(b, a)]
    is_same = n_jobs > 0 and not lines
    if moved and (causes := "; ".join(_causes(a, b))):
        lines.append(f"Note that {causes}.")
    if n_not_replayed:
        lines.append(f"Note: {n_not_replayed} other jobs were not replayed.")
    lines.append(
        f"{'Same' if is_same else 'Different'}. Compared {len(metrics)} metrics in {n_jobs} jobs; "
        f"moved by more than {tolerance:g}: {', '.join(moved) or 'none'}."
    )
    return is_same, lines


def _replays(study: Study, other: Study) -> bool:
    replayed = study.info["replay"]
    return replayed is not None and replayed["name"] == other.name and not other.info["replay"]


def _finished(study: Study) -> pd.DataFrame:
    return study.runs[study.runs["status"] == OK].set_index(JOB_COLUMNS)


def _moves(metric: str, a: pd.Series, b: pd.Series, tolerance: float) -> Iterator[str]:
    """A value moved if it differs by more than `tolerance`, or is undefined on one side only."""
    distance = (a - b).abs().mask(a.isna() != b.isna(), np.inf)
    moved = pd.DataFrame({"a": a, "b": b, "distance": distance})[distance > tolerance].reset_index()
    for (dataset, method), jobs in moved.groupby(["dataset", "method"], sort=False):
        most = jobs.iloc[jobs["distance"].argmax()]
        old, new = ("undefined" if np.isnan(v) else f"{v:.12g}" for v in (most["a"], most["b"]))
        repeat = f"repeat {most['repeat']}, " if most["repeat"] else ""
        yield (
            f"{dataset}, {method}: {metric} moved in {counted(len(jobs), 'job')}; "
            f"most in {repeat}fold {most['fold']}, seed {most['seed']}, from {old} to {new}"
        )


def _unfinished(study: Study) -> list[str]:
    return [f"{name}: {why} in {study.folder}" for name, why in study.incomplete.items()]


def _failures(study: Study) -> list[str]:
    counts = study.runs.loc[study.runs["status"] == FAILED, "dataset"].value_counts(sort=False)
    return [f"{name}: {counted(n, 'job')} failed in {study.folder}" for name, n in counts.items()]


def _extras(study: Study, other: Study) -> Iterator[str]:
    """What `study` has and `other` lacks."""
    if extra := [name for name in study.info["measures"] if name not in other.info["measures"]]:
        yield f"{', '.join(extra)}: only in {study.folder}"
    alone = _finished(study).index.difference(_finished(other).index).to_frame(index=False)
    for dataset, jobs in alone.groupby("dataset"):
        methods = ", ".join(jobs["method"].unique())
        yield f"{dataset}: {counted(len(jobs), 'job')} of {methods} only in {study.folder}"


def _causes(a: Study, b: Study) -> Iterator[str]:
    """Differences in the setting, which may explain the moves."""
    if a.info["split"] != b.info["split"]:
        yield "the split differs"
    if a.info["convention"] != b.info["convention"]:
        yield "the convention of the measures differs"
    datasets = {dataset["name"]: dataset for dataset in b.info["datasets"]}
    for dataset in a.info["datasets"]:
        for key, what in (("hash", "data"), ("folds", "number of folds")):
            if datasets.get(dataset["name"], dataset).get(key) != dataset.get(key):
                yield f"the {what} of {dataset['name']} differs"
    keys = {method["name"]: method["key"] for method in b.info["methods"]}
    for method in a.info["methods"]:
        if keys.get(method["name"], method["key"]) != method["key"]:
            yield f"the settings of {method['name']} differ"
