"""What a run would do. Nothing is downloaded, and the study folder is not written to."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from pcc_bench.data.source import DatasetUnavailableError, Source, pending_downloads
from pcc_bench.store.study import stored_jobs
from pcc_bench.study.plan import StudyPlan
from pcc_bench.study.request import Request


class Planned(NamedTuple):
    """The jobs of one method on one dataset."""

    dataset: str
    method: str
    folds: int
    seeds: int
    done: int
    to_run: int


def plan_study(request: Request) -> tuple[list[Planned], dict[str, list[str]]]:
    """The jobs, and by dataset the URLs that would be requested."""
    plan, config = StudyPlan(request), request.config
    with stored_jobs(request.folder) as journal:
        stored = journal.finished([measure.key for measure in config.measures])
    planned, downloads = list[Planned](), {}
    for source in config.datasets:
        if urls := pending_downloads(source):
            downloads[source.name] = urls
        elif (stored or request.replay) and not source.path:  # own files have been read already
            with contextlib.suppress(DatasetUnavailableError):
                plan.load(source)
        planned += _plan_dataset(plan, source, stored)
    return planned, downloads


def _plan_dataset(plan: StudyPlan, source: Source, stored: set[str]) -> Iterator[Planned]:
    tasks, folds, seeds = plan.tasks(source), plan.n_folds(source), len(plan.config.seeds)
    done = Counter(job.method for job in tasks if job.job_id in stored)
    left_out = Counter(job.method for job in plan.jobs(source) if job not in tasks)
    for method in (variant.name for variant in plan.config.variants()):
        to_run = folds * seeds - done[method] - left_out[method]
        yield Planned(source.name, method, folds, seeds, done[method], to_run)
