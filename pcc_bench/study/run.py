"""One `pcc run`: give a runner the missing jobs, and store each result as it arrives."""

import contextlib
import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import filelock

from pcc_bench.data.dataset import Dataset
from pcc_bench.data.folds import make_folds
from pcc_bench.data.source import DatasetUnavailableError, Source
from pcc_bench.errors import InputError, RunError
from pcc_bench.jit import has_cached_kernels
from pcc_bench.store import exports
from pcc_bench.store.jobs import Job, digest
from pcc_bench.store.journal import Entry, Journal, write_journal
from pcc_bench.store.manifest import Invocation, write_manifest
from pcc_bench.study.machine import describe_machine, package_versions
from pcc_bench.study.plan import StudyPlan
from pcc_bench.study.progress import Progress
from pcc_bench.study.request import Request
from pcc_bench.study.runners.batch import Batch, Runner, Task, Work, timestamp
from pcc_bench.study.runners.local import OneAtATime, SideBySide

_LOCK = ".lock"
_QUICK_EXPORT_JOBS = 1000  # a larger export would hold up Ctrl-C


@dataclass
class Outcome:
    ran: int = 0
    done_before: int = 0
    set_aside: int = 0  # finished under another config, data file or flags
    left_out: int = 0  # of a replay, for want of a finishing order
    never_run: int = 0  # those of them that the replayed study does not have at all
    failures: list[tuple[Job, str]] = field(default_factory=list)
    unavailable: dict[str, str] = field(default_factory=dict)
    hosts: set[str] = field(default_factory=set)
    wall_s: float = 0.0

    @property
    def succeeded(self) -> bool:
        return not (self.failures or self.unavailable or self.never_run)


def run_study(request: Request, started: float) -> Outcome:
    """`started` is when the command began, by `time.monotonic`."""
    with contextlib.ExitStack() as stack:
        # A second run is refused before it reads anything, and bad input leaves no new folder.
        if existed := request.folder.exists():
            stack.enter_context(_sole_use(request.folder))
        plan = StudyPlan(request)
        progress = stack.enter_context(Progress())
        runner = stack.enter_context(contextlib.closing(_runner(request, progress)))
        if not existed:
            stack.enter_context(_sole_use(request.folder))
        journal = stack.enter_context(write_journal(request.folder))
        if journal.is_empty():
            journal.add(exports.exported_records(request.folder))
        return _Run(request, plan, journal, progress, started).complete(runner)


@contextlib.contextmanager
def _sole_use(folder: Path) -> Iterator[None]:
    if folder.is_file():
        raise InputError(f"{folder} is a file, but a study needs a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise RunError(
            f"another `pcc run` is writing to {folder}. Wait for it, or give another --out."
        ) from None
    with held:
        yield


def _runner(request: Request, progress: Progress) -> Runner:
    if request.scheduler is None:
        if not has_cached_kernels():
            progress.say("The first jobs compile the kernels, which takes about a minute, once.")
        return OneAtATime() if request.jobs == 1 else SideBySide(request.jobs)
    try:
        from pcc_bench.study.runners.cluster import Cluster
    except ImportError as error:
        raise RunError(
            f'--scheduler needs Dask ({error}). Install it with: pip install "pcc-bench[dask]"'
        ) from None
    return Cluster(request.scheduler, progress.say)


class _Run:
    def __init__(
        self, request: Request, plan: StudyPlan, journal: Journal, progress: Progress, start: float
    ) -> None:
        self._request, self._plan, self._journal = request, plan, journal
        self._progress, self._start = progress, start
        self._outcome = Outcome()
        self._history = plan.manifest["history"]
        self._started_at = timestamp()
        self._stored = journal.finished([measure.key for measure in request.config.measures])
        self._in_flight: dict[str, Job] = {}
        sources = request.config.datasets
        self._total = {source.name: plan.n_jobs(source) for source in sources}
        self._done_before = {source.name: self._count_stored(source) for source in sources}

    def complete(self, runner: Runner) -> Outcome:
        self._save(exported=False)
        try:
            for records in runner.run(self._work()):
                self._journal.add(records)
                self._outcome.ran += len(records)
                for job_id, cells, _ in records:
                    self._note(self._in_flight.pop(job_id), cells.get("error"))
                self._progress.advance(len(records))
        except BaseException as error:
            large = len(self._stored) + self._outcome.ran > _QUICK_EXPORT_JOBS
            with contextlib.suppress(OSError, RunError):  # the first error is the one to report
                if large and isinstance(error, KeyboardInterrupt):
                    self._save(exported=False)
                else:
                    self._export()
            raise
        entries = self._export()
        self._outcome.hosts = {entry.cells["host"] for entry in entries.values() if entry.ok}
        self._outcome.set_aside = len(self._stored - {job.job_id for job in entries})
        self._outcome.done_before = sum(self._done_before.values())
        self._outcome.never_run = len(self._plan.never_run)
        return self._outcome

    def _note(self, job: Job, error: str | None) -> None:
        if error:
            if not self._outcome.failures:  # at once, in case all the rest will fail alike
                self._progress.say(f"{job.method} failed on {job.dataset}: {error}")
            self._outcome.failures.append((job, error))

    def _work(self) -> Work:
        for source in self._request.config.datasets:
            try:
                dataset = self._plan.load(source)
            except DatasetUnavailableError as error:
                self._outcome.unavailable[source.name] = str(error)
                self._total[source.name] = self._done_before[source.name]
                self._progress.say(f"{source.name}: unavailable; the others go on.")
                continue
            if missing := self._begin(source):
                yield from ((dataset, batch) for batch in self._batches(dataset, missing))

    def _begin(self, source: Source) -> dict[Job, Task]:
        """The dataset's missing jobs, now that its hash is known."""
        tasks = self._plan.tasks(source)
        missing = {job: task for job, task in tasks.items() if job.job_id not in self._stored}
        self._outcome.left_out += self._total[source.name] - len(tasks)
        self._total[source.name] = len(tasks)
        self._done_before[source.name] = len(tasks) - len(missing)
        self._save(exported=False)
        if missing:
            done = sum(self._done_before.values()) + self._outcome.ran
            self._progress.begin(source.name, done=done, total=sum(self._total.values()))
        return missing

    def _batches(self, dataset: Dataset, missing: dict[Job, Task]) -> Iterator[Batch]:
        config = self._request.config
        folds = make_folds(dataset, config.folds, config.split_seed, config.split)
        groups = itertools.groupby(missing, lambda job: (job.fold, job.seed))
        for turn, ((fold, seed), group) in enumerate(groups):
            jobs = list(group)
            self._in_flight.update((job.job_id, job) for job in jobs)
            first = turn % len(jobs)  # methods take turns to go first, into a cold cache
            yield Batch(
                digest(dataset.fingerprint, config.split, config.split_seed, len(folds), fold),
                folds[fold][1],
                seed,
                tuple(missing[job] for job in jobs[first:] + jobs[:first]),
                config.measures,
                config.backend,
                self._request.oversubscribe,
            )

    def _count_stored(self, source: Source) -> int:
        return sum(job.job_id in self._stored for job in self._plan.jobs(source))

    def _export(self) -> dict[Job, Entry]:
        entries = exports.write_exports(self._request.folder, self._journal, self._plan.manifest)
        self._save(exported=True)
        return entries

    def _save(self, *, exported: bool) -> None:
        manifest = self._plan.manifest
        self._outcome.wall_s = round(time.monotonic() - self._start, 2)
        if self._outcome.ran:
            latest = self._invocation()
            manifest["history"] = [*self._history, latest]
            manifest["wall_s"] = round(sum(each["wall_s"] for each in manifest["history"]), 2)
            manifest["machine"], manifest["versions"] = latest["machine"], latest["versions"]
        manifest["exported"] = exported
        write_manifest(self._request.folder, manifest)

    def _invocation(self) -> Invocation:
        return {
            "started_at": self._started_at,
            "wall_s": self._outcome.wall_s,
            "jobs": self._outcome.ran,
            "runner": "dask" if self._request.scheduler else f"--jobs {self._request.jobs}",
            "machine": describe_machine(),
            "versions": package_versions(),
        }
