"""What a run would do. Nothing is downloaded, and the study folder is not written to."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pcc_bench.config.datasets import declared_shape
from pcc_bench.data.pinned import DatasetUnavailableError
from pcc_bench.data.source import Source, pending_downloads
from pcc_bench.store.journal import read_journal
from pcc_bench.study.plan import StoredJobs, StudyPlan
from pcc_bench.study.request import Request

_BYTES_PER_SCORE = 8  # scores that are all distinct hardly compress
_BYTES_PER_JOB = 1000


class Planned(NamedTuple):
    """The jobs of one method on one dataset."""

    dataset: str
    method: str
    folds: int  # over all repeats
    seeds: int
    done: int
    to_run: int


@dataclass
class DryRun:
    notes: list[str]
    planned: list[Planned] = field(default_factory=list)
    downloads: dict[str, list[str]] = field(default_factory=dict)  # URLs, by dataset
    prediction_bytes: int = 0  # at most, for the jobs to run


def dry_run(request: Request) -> DryRun:
    plan, config = StudyPlan(request), request.config
    with read_journal(request.folder) as journal:
        measurable = journal.numbers_with_predictions()
    records, found = plan.contents.records, DryRun(plan.notes)
    stored = StoredJobs(records, [measure.key for measure in config.measures], measurable)
    for source in config.datasets:
        if urls := pending_downloads(source):
            found.downloads[source.name] = urls
        elif (records or request.replay) and not source.path:  # own files have been read already
            with contextlib.suppress(DatasetUnavailableError):
                plan.load(source)
        rows = list(_plan_dataset(plan, source, stored, request.rerun))
        found.planned += rows
        if config.keep_predictions:
            found.prediction_bytes += sum(row.to_run for row in rows) * _job_bytes(plan, source)
    return found


def _plan_dataset(
    plan: StudyPlan, source: Source, stored: StoredJobs, rerun: frozenset[str]
) -> Iterator[Planned]:
    specs, folds, seeds = plan.specs(source), plan.config.n_splits(source), len(plan.config.seeds)
    kept = (job for job in specs if job.method not in rerun)
    done = Counter(job.method for job in kept if stored.is_done(specs[job]))
    left_out = Counter(job.method for job in plan.jobs(source) if job not in specs)
    for method in (variant.name for variant in plan.config.variants()):
        to_run = folds * seeds - done[method] - left_out[method]
        yield Planned(source.name, method, folds, seeds, done[method], to_run)


def _job_bytes(plan: StudyPlan, source: Source) -> int:
    """A given test split is counted as if it held every row."""
    loaded = {each["name"]: (each["rows"], each["labels"]) for each in plan.manifest["datasets"]}
    rows, labels = loaded.get(source.name) or declared_shape(source) or (0, 0)
    tables = 3 if plan.config.task == "regression" else 1  # 0/1 tables take next to nothing
    cells = (
        tables * round(rows * (plan.config.holdout or 1)) * labels // plan.config.n_folds(source)
    )
    return _BYTES_PER_JOB + _BYTES_PER_SCORE * cells
