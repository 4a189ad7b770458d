"""One `pcc run`: give a runner the missing jobs, and store each result as it arrives."""

import contextlib
import functools
import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterator

from pcc_bench.config.own_code import CodeAtStart
from pcc_bench.config.study import Config
from pcc_bench.data.dataset import Dataset, Source
from pcc_bench.data.pinned import DatasetUnavailableError
from pcc_bench.errors import RunError
from pcc_bench.store.exports import write_exports
from pcc_bench.store.folder import claim_folder, sole_use
from pcc_bench.store.journal import Journal, write_journal
from pcc_bench.store.manifest import Invocation, Job, digest, with_history, write_manifest
from pcc_bench.store.records import DNF, FAILED, WITHDRAWN, Record, current_records
from pcc_bench.study.machine import describe_machine, package_versions
from pcc_bench.study.outside import score_file
from pcc_bench.study.plan import Request, StudyPlan
from pcc_bench.study.progress import Progress
from pcc_bench.study.runners.batch import Attempt, Batch, JobSpec, Runner, Work, timestamp
from pcc_bench.study.runners.local import OneAtATime, SideBySide
from pcc_bench.text import counted

_QUICK_EXPORT_JOBS = 1000  # a larger export would hold up Ctrl-C
_CAUSES_SHOWN = 10


def run_study(request: Request, started: float) -> "Run":
    """`started` is when the command began, by `time.monotonic`."""
    claim_folder(request.folder, force=request.force)
    with contextlib.ExitStack() as stack:
        # A second run is refused before it reads anything, and bad input leaves no new folder.
        if existed := request.folder.exists():
            stack.enter_context(sole_use(request.folder))
        plan = StudyPlan(request)
        progress = stack.enter_context(Progress())
        for note in plan.notes:
            progress.say(note)
        code = stack.enter_context(contextlib.closing(CodeAtStart(request.config.code_paths())))
        runner = stack.enter_context(contextlib.closing(_runner(request, code, progress.say)))
        if not existed:
            stack.enter_context(sole_use(request.folder))
        journal = stack.enter_context(write_journal(request.folder))
        plan.contents.move_into(journal, progress.say)
        run = Run(plan, journal, progress, started)
        run.complete(runner)
    return run


def _runner(request: Request, code: CodeAtStart, say: Callable[[str], None]) -> Runner:
    isolated, jobs = _needs_child_process(request.config), request.jobs
    if request.scheduler is None:
        return OneAtATime(code, isolated=isolated) if jobs == 1 else SideBySide(code, jobs)
    try:
        from pcc_bench.study.runners.cluster import Cluster
    except ImportError as error:
        raise RunError(
            f'--scheduler needs Dask ({error}). Install it with: pip install "pcc-bench[dask]"'
        ) from None
    return Cluster(request.scheduler, say, isolated, code.sources)


def _needs_child_process(config: Config) -> bool:
    """Only there can a job be ended at its time limit, or others' code crash without harm."""
    return bool(config.code_paths()) or any(
        config.timeout or each.timeout or each.learner.is_foreign or not each.method.takes_learner
        for each in config.variants()
        if each.kind != "predictions"
    )


class Run:
    """Once it is complete, it tells what it did and what went wrong."""

    def __init__(self, plan: StudyPlan, journal: Journal, progress: Progress, start: float) -> None:
        self._plan, self._request, self._config = plan, plan.request, plan.config
        self._journal, self._progress = journal, progress
        self._start, self._started_at, self._wall_s = start, timestamp(), 0.0
        self._outside = plan.config.outside_predictions()
        self._total = sum(map(plan.n_jobs, plan.config.datasets))
        self._done_before = {s.name: len(plan.workload(s).done) for s in plan.config.datasets}
        self._ran = self._remeasured = self._not_kept = self._never_run = 0
        self._records: dict[Job, Record] = {}  # those that stand at the end
        self._unavailable: list[str] = []
        self._causes_shown: set[tuple[str, str]] = set()
        self.failures: list[tuple[Job, str]] = []

    def complete(self, runner: Runner) -> None:
        self._save(exported=False)
        try:
            self._remeasure()  # a faulty measure shows before any job runs
            self._score_outside()  # and so does a faulty file
            for attempts in runner.run(self._work()):
                self._store(attempts, runner.width)
            self._remeasure()  # for datasets that were only now recognised
        except BaseException as error:
            large = len(self._plan.successes) + self._ran > _QUICK_EXPORT_JOBS
            with contextlib.suppress(OSError, RunError):  # the first error is the one to report
                if large and isinstance(error, KeyboardInterrupt):
                    self._save(exported=False)
                else:
                    self._export()
            raise
        self._records = self._export()

    @property
    def succeeded(self) -> bool:
        return not (self.failures or self._unavailable or self._never_run)

    def summary(self) -> str:
        return (
            f"{self._request.folder}: {self._ran} jobs run in {self._wall_s:.1f} s, "
            f"{len(self.failures)} failed, {sum(self._done_before.values())} already done."
        )

    def problems(self) -> Iterator[str]:
        records, replay = self._records, self._request.replay
        yield from self._unavailable
        if self.failures:
            yield from _by_cause(self.failures, "failed")
            yield (
                "runs.csv has the cause of each failure, and --debug shows the traceback. The next "
                "run tries those jobs again."
            )
        if stopped := [(job, r.cells["error"]) for job, r in records.items() if r.status == DNF]:
            yield from _by_cause(stopped, "did not finish")
            yield (
                "They count as DNF, which ranks last. The next run tries again those that lacked "
                "memory, and with a longer timeout the others."
            )
        if self._remeasured:
            yield f"Note: {self._remeasured} jobs got new measures from their stored predictions."
        if self._never_run:
            yield (
                f"{self._never_run} jobs were left out: {replay} has no finished job with their "
                "data, fold, seed and method."
            )
        if self._not_kept:
            yield f"Note: {self._not_kept} jobs were left out: {replay} does not keep their builds."
        if set_aside := self._plan.successes - {job.job_id for job in records}:
            yield (
                f"Note: {len(set_aside)} finished jobs belong to other settings, data or code. "
                "They stay in the journal, and out of the results."
            )
        timed = (record.cells for record in records.values() if record.cells.get("timing"))
        hosts = {cells.get("host") or "unnamed" for cells in timed}
        if len(hosts) > 1 and self._request.scheduler is None:
            yield (
                f"Warning: the study holds times from {len(hosts)} machines "
                f"({', '.join(sorted(hosts))}), which may not be comparable."
            )

    def _store(self, attempts: list[Attempt], width: int = 1) -> None:
        self._journal.add(attempt.record for attempt in attempts)
        self._ran += len(attempts)
        for attempt in attempts:
            if attempt.record.status == FAILED:
                self._note_failure(attempt.job, attempt.record.cells["error"], attempt.traceback)
        self._progress.advance(len(attempts), sum(each.seconds for each in attempts) / width)

    def _note_failure(self, job: Job, error: str, traceback: str) -> None:
        """The first is shown at once, in case all the rest will fail alike."""
        is_new = (job.method, error) not in self._causes_shown
        if not self.failures or (self._request.debug and is_new):
            self._progress.say(f"{job.method} failed on {job.dataset}: {error}")
            self._causes_shown.add((job.method, error))
            if self._request.debug:
                self._progress.say(traceback)
        self.failures.append((job, error))

    def _remeasure(self) -> None:
        """Of the whole study, whatever --only and --seeds say, since it takes no refit."""
        if self._plan.successes:
            manifest, measures = self._plan.manifest, self._config.measures
            self._remeasured += self._journal.add_measures(manifest, measures)

    def _score_outside(self) -> None:
        """Here, since a cluster's workers do not have the files."""
        for source in self._config.datasets if self._outside else ():
            with contextlib.suppress(DatasetUnavailableError):  # reported when its turn comes
                dataset = self._plan.load(source)
                missing = self._plan.workload(source).missing
                specs = [spec for spec in missing if spec.job.method in self._outside]
                for batch in self._batches(dataset, specs):
                    for spec in batch.specs:
                        folder = self._outside[spec.job.method]
                        self._store([score_file(dataset, batch, spec, folder)])

    def _work(self) -> Work:
        for source in self._config.datasets:
            try:
                dataset = self._plan.load(source)
            except DatasetUnavailableError as error:
                self._unavailable.append(str(error))
                self._total -= self._plan.n_jobs(source) - self._done_before[source.name]
                self._progress.say(f"{source.name}: unavailable; the others go on.")
                continue
            if missing := self._begin(source):
                # The user's own files have had these at the start.
                for warning in () if source.path else self._plan.cautions(dataset):
                    self._progress.say(warning)
                yield from ((dataset, batch) for batch in self._batches(dataset, missing))

    def _begin(self, source: Source) -> list[JobSpec]:
        """The dataset's missing jobs, now that its hash is known."""
        plan, work = self._plan, self._plan.workload(source)
        self._not_kept += len(work.not_kept)
        self._never_run += len(work.never_run)
        self._total -= len(work.not_kept) + len(work.never_run)
        self._done_before[source.name] = len(work.done)
        self._save(exported=False)
        missing = [spec for spec in work.missing if spec.job.method not in self._outside]
        again = [s for s in missing if s.job.job_id in plan.successes and not plan.is_settled(s)]
        if again:
            self._progress.say(
                f"{source.name}: running {counted(len(again), 'job')} again, for a new measure and "
                "with no stored predictions."
            )
        if missing:
            done = sum(self._done_before.values()) + self._ran
            self._progress.begin(source.name, done=done, total=self._total)
        return missing

    def _batches(self, dataset: Dataset, specs: list[JobSpec]) -> Iterator[Batch]:
        config, request = self._config, self._request
        self._withdraw(spec.job for spec in specs if spec.job.method in request.rerun_methods)
        folds = functools.lru_cache(1)(functools.partial(config.splits, dataset))
        groups = itertools.groupby(specs, lambda s: (s.job.repeat, s.job.fold, s.job.seed))
        for turn, ((repeat, fold, _), group) in enumerate(groups):
            together = tuple(group)
            first = turn % len(together)  # methods take turns to go first, into a cold cache
            yield Batch(
                digest(dataset.fingerprint, repeat, fold),
                folds(repeat)[fold][1],
                together[first:] + together[:first],
                config.measures,
                config.keep_predictions,
                config.backend,
                request.oversubscribe,
                alone=request.jobs == 1,
            )

    def _withdraw(self, jobs: Iterator[Job]) -> None:
        """Else a rerun that fails, or is interrupted, would show the old results as its own."""
        cells = {"status": WITHDRAWN, "started_at": self._started_at, "cores": 0}
        self._journal.add(Record(j.job_id, cells) for j in jobs if j.job_id in self._plan.stored)

    def _export(self) -> dict[Job, Record]:
        manifest = self._plan.manifest
        records = current_records(self._journal.records(), manifest)
        write_exports(self._request.folder, self._journal, records, manifest)
        manifest["exported_keys"] = self._config.measure_keys
        self._save(exported=True)
        return records

    def _save(self, *, exported: bool) -> None:
        """Once this run has stored a job, it is in the history and its machine is the study's."""
        manifest, request = self._plan.manifest | {"exported": exported}, self._request
        self._wall_s = round(time.monotonic() - self._start, 2)
        if self._ran:
            manifest |= {"machine": describe_machine(), "versions": package_versions()}
            latest = Invocation(
                started_at=self._started_at,
                wall_s=self._wall_s,
                jobs=self._ran,
                runner="dask" if request.scheduler else f"--jobs {request.jobs}",
                machine=manifest["machine"],
                versions=manifest["versions"],
            )
            manifest = with_history(manifest, [*manifest["history"], latest])
        write_manifest(request.folder, manifest)


def _by_cause(jobs: list[tuple[Job, str]], what: str) -> Iterator[str]:
    causes = Counter((job.method, job.dataset, cause) for job, cause in jobs)
    for (method, dataset, cause), count in causes.most_common(_CAUSES_SHOWN):
        yield f"{method} on {dataset}, {count} {what}: {cause}"
    if len(causes) > _CAUSES_SHOWN:
        yield f"... and {len(causes) - _CAUSES_SHOWN} more of this kind."
