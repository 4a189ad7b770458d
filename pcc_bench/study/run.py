"""One `pcc run`: give a runner the missing jobs, and store each result as it arrives."""

import contextlib
import functools
import itertools
import time
from collections.abc import Callable, Iterator

from pcc_bench.config.own_code import CodeAtStart
from pcc_bench.config.study import Config
from pcc_bench.data.dataset import Dataset
from pcc_bench.data.pinned import DatasetUnavailableError
from pcc_bench.data.source import Source
from pcc_bench.errors import RunError
from pcc_bench.store import exports
from pcc_bench.store.contents import claim_folder
from pcc_bench.store.folder import sole_use
from pcc_bench.store.jobs import Job, digest
from pcc_bench.store.journal import Journal, write_journal
from pcc_bench.store.manifest import measure_keys, write_manifest
from pcc_bench.store.records import DNF, FAILED, WITHDRAWN, Record
from pcc_bench.store.remeasure import add_measures
from pcc_bench.study.describe import with_invocation
from pcc_bench.study.outside import score_file
from pcc_bench.study.plan import StoredJobs, StudyPlan
from pcc_bench.study.progress import Progress
from pcc_bench.study.request import Outcome, Request
from pcc_bench.study.runners.batch import Batch, JobSpec, Result, Runner, Work, timestamp
from pcc_bench.study.runners.local import OneAtATime, SideBySide
from pcc_bench.text import counted

_QUICK_EXPORT_JOBS = 1000  # a larger export would hold up Ctrl-C


def run_study(request: Request, started: float) -> Outcome:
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
        runner = stack.enter_context(contextlib.closing(_choose_runner(request, progress.say)))
        if not existed:
            stack.enter_context(sole_use(request.folder))
        journal = stack.enter_context(write_journal(request.folder))
        plan.contents.move_into(journal, progress.say)
        return _Run(request, plan, journal, progress, started).complete(runner)


def _choose_runner(request: Request, say: Callable[[str], None]) -> Runner:
    isolated, code = _needs_child_process(request.config), CodeAtStart(request.config.code_paths())
    if request.scheduler is None:
        jobs = request.jobs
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
        config.timeout_of(variant) or variant.learner.is_foreign or not variant.method.takes_learner
        for variant in config.variants()
        if variant.kind != "predictions"
    )


class _Run:
    def __init__(
        self, request: Request, plan: StudyPlan, journal: Journal, progress: Progress, start: float
    ) -> None:
        self._request, self._plan, self._journal = request, plan, journal
        self._progress, self._start = progress, start
        self._outcome, self._outside = Outcome(), request.config.outside_predictions()
        self._started_at = timestamp()
        self._in_flight: dict[str, Job] = {}
        self._causes_shown: set[tuple[str, str]] = set()
        keys = [measure.key for measure in request.config.measures]
        self._stored = StoredJobs(journal.records(), keys, journal.numbers_with_predictions())
        sources = request.config.datasets
        self._total = {source.name: plan.n_jobs(source) for source in sources}
        self._done_before = {source.name: self._count_done(source) for source in sources}

    def complete(self, runner: Runner) -> Outcome:
        self._save(exported=False)
        try:
            self._remeasure()  # a faulty measure shows before any job runs
            self._score_outside()  # and so does a faulty file
            for results in runner.run(self._work()):
                self._store(results, runner.width)
            self._remeasure()  # for datasets that were only now recognised
        except BaseException as error:
            large = len(self._stored.successes) + self._outcome.ran > _QUICK_EXPORT_JOBS
            with contextlib.suppress(OSError, RunError):  # the first error is the one to report
                if large and isinstance(error, KeyboardInterrupt):
                    self._save(exported=False)
                else:
                    self._export()
            raise
        return self._summed_up(self._export())

    def _summed_up(self, records: dict[Job, Record]) -> Outcome:
        outcome = self._outcome
        finished = (record.cells for record in records.values() if record.cells.get("timing"))
        outcome.hosts = {cells.get("host") or "unnamed" for cells in finished}
        outcome.not_finished = [
            (j, r.cells["error"]) for j, r in records.items() if r.status == DNF
        ]
        outcome.set_aside = len(self._stored.successes - {job.job_id for job in records})
        outcome.done_before = sum(self._done_before.values())
        outcome.never_run = len(self._plan.never_run)
        return outcome

    def _store(self, results: list[Result], width: int) -> None:
        self._journal.add(result.record for result in results)
        self._outcome.ran += len(results)
        for record, _, traceback in results:
            job = self._in_flight.pop(record.job_id)
            if record.status == FAILED:
                self._note_failure(job, record.cells["error"], traceback)
        self._progress.advance(len(results), sum(result.seconds for result in results) / width)

    def _note_failure(self, job: Job, error: str, traceback: str) -> None:
        """The first is shown at once, in case all the rest will fail alike."""
        is_new = (job.method, error) not in self._causes_shown
        if not self._outcome.failures or (self._request.debug and is_new):
            self._progress.say(f"{job.method} failed on {job.dataset}: {error}")
            self._causes_shown.add((job.method, error))
            if self._request.debug:
                self._progress.say(traceback)
        self._outcome.failures.append((job, error))

    def _remeasure(self) -> None:
        """Of the whole study, whatever --only and --seeds say, since it takes no refit."""
        if self._stored.successes:
            manifest, measures = self._plan.manifest, self._request.config.measures
            self._outcome.remeasured += add_measures(self._journal, manifest, measures)

    def _score_outside(self) -> None:
        """Here, since a cluster's workers do not have the files."""
        config = self._request.config
        for source in config.datasets if self._outside else ():
            with contextlib.suppress(DatasetUnavailableError):  # reported when its turn comes
                dataset = self._plan.load(source)
                splits = functools.lru_cache(1)(functools.partial(config.splits, dataset))
                for job, spec in self._plan.specs(source).items():
                    if (folder := self._outside.get(job.method)) and not self._is_done(job, spec):
                        rows = splits(job.repeat)[job.fold][1]
                        self._in_flight[job.job_id] = job
                        self._withdraw([job] if job.method in self._request.rerun else [])
                        self._store([Result(score_file(job, folder, dataset, rows, config))], 1)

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
                # The user's own files have had these at the start.
                for warning in () if source.path else self._plan.cautions(dataset):
                    self._progress.say(warning)
                yield from ((dataset, batch) for batch in self._batches(dataset, missing))

    def _begin(self, source: Source) -> dict[Job, JobSpec]:
        """The dataset's missing jobs, now that its hash is known."""
        specs = self._plan.specs(source)
        missing = {job: spec for job, spec in specs.items() if not self._is_done(job, spec)}
        self._outcome.left_out += self._total[source.name] - len(specs)
        self._total[source.name] = len(specs)
        self._done_before[source.name] = len(specs) - len(missing)
        missing = {job: spec for job, spec in missing.items() if job.method not in self._outside}
        self._save(exported=False)
        self._withdraw([job for job in missing if job.method in self._request.rerun])
        if n_lacking := sum(map(self._stored.lacks_measures, missing.values())):
            self._progress.say(
                f"{source.name}: running {counted(n_lacking, 'job')} again, for a new measure and "
                "with no stored predictions."
            )
        if missing:
            done = sum(self._done_before.values()) + self._outcome.ran
            self._progress.begin(source.name, done=done, total=sum(self._total.values()))
        return missing

    def _withdraw(self, jobs: list[Job]) -> None:
        """Else a rerun that fails, or is interrupted, would show the old results as its own."""
        cells = {"status": WITHDRAWN, "started_at": self._started_at, "cores": 0}
        self._journal.add(Record(job.job_id, cells) for job in jobs if job.job_id in self._stored)

    def _batches(self, dataset: Dataset, missing: dict[Job, JobSpec]) -> Iterator[Batch]:
        config = self._request.config
        folds = functools.lru_cache(1)(lambda repeat: config.splits(dataset, repeat))
        groups = itertools.groupby(missing, lambda job: (job.repeat, job.fold, job.seed))
        for turn, ((repeat, fold, seed), group) in enumerate(groups):
            jobs, test_rows = list(group), folds(repeat)[fold][1]
            self._in_flight.update((job.job_id, job) for job in jobs)
            first = turn % len(jobs)  # methods take turns to go first, into a cold cache
            yield Batch(
                digest(dataset.fingerprint, repeat, fold),
                test_rows,
                seed,
                tuple(missing[job] for job in jobs[first:] + jobs[:first]),
                config.measures,
                config.keep_predictions,
                config.backend,
                self._request.oversubscribe,
            )

    def _is_done(self, job: Job, spec: JobSpec) -> bool:
        return job.method not in self._request.rerun and self._stored.is_done(spec)

    def _count_done(self, source: Source) -> int:
        return sum(itertools.starmap(self._is_done, self._plan.specs(source).items()))

    def _export(self) -> dict[Job, Record]:
        manifest = self._plan.manifest
        records = exports.current_records(self._journal.records(), manifest)
        exports.write_exports(self._request.folder, self._journal, records, manifest)
        manifest["exported_keys"] = measure_keys(manifest)
        self._save(exported=True)
        return records

    def _save(self, *, exported: bool) -> None:
        outcome, request = self._outcome, self._request
        outcome.wall_s = round(time.monotonic() - self._start, 2)
        manifest = self._plan.manifest | {"exported": exported}
        if outcome.ran:
            runner = "dask" if request.scheduler else f"--jobs {request.jobs}"
            manifest = with_invocation(manifest, self._started_at, outcome, runner)
        write_manifest(request.folder, manifest)
