"""Running and timing jobs, the same on every runner (docs/running.md, "Timing")."""

import functools
import gc
import json
import math
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, cast

from threadpoolctl import threadpool_limits

from pcc_bench.arrays import Ints
from pcc_bench.chain.plan import BuildLog
from pcc_bench.chain.pool import BACKENDS
from pcc_bench.chain.workers import Threads, Workers
from pcc_bench.data.dataset import Dataset
from pcc_bench.errors import RunError, WorkerDiedError
from pcc_bench.features.encoder import Form
from pcc_bench.learners.base import Learner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, few_rows
from pcc_bench.store.predictions import Predictions
from pcc_bench.store.records import MEMORY, TIME
from pcc_bench.study.machine import host_label, versions_cell
from pcc_bench.study.runners.batch import Attempt, Batch, JobSpec
from pcc_bench.text import printable

_LONGEST_CAUSE = 1000


class FoldData:
    """One fold of a dataset, in the form that a learner takes."""

    def __init__(self, dataset: Dataset, test_rows: Ints, form: Form) -> None:
        rows, start = TrainingSet.of_dataset(dataset, test_rows), time.perf_counter()
        encoder, self._train = rows.encoded(form)
        self.words_s = time.perf_counter() - start if dataset.texts else 0.0
        self._prepared: dict[type, TrainingSet] = {}
        self._prepare_s: dict[tuple[type, int], float] = {}
        self.test_X = encoder.transform(dataset.table[test_rows])
        self.test_Y, self.train_means = dataset.Y[test_rows], rows.means
        self.n_rows = len(dataset.Y)

    def unprepared(self) -> TrainingSet:
        """A new set each time, so that no job gains from what another did to it."""
        return replace(self._train)

    def prepared(self, learner: Learner, threads: Threads) -> tuple[TrainingSet, float]:
        """The set that all jobs share, and the seconds that so many threads take to prepare it."""
        if (key := (type(learner), threads.size)) not in self._prepare_s:
            threads.started()
            train, start = self.unprepared(), time.perf_counter()
            learner.prepare(train, threads)
            self._prepare_s[key] = self.words_s + time.perf_counter() - start
            self._prepared.setdefault(type(learner), train)
        return self._prepared[type(learner)], self._prepare_s[key]


class _Placement(NamedTuple):
    """On what a job runs, and so what its time is worth."""

    backend: str
    workers: int
    timing: str


class Executor:
    """Runs one job at a time. Between jobs it keeps its warm workers and one prepared fold."""

    def __init__(self, cores: int, set_limit: Callable[[float], None] = lambda _: None) -> None:
        """`set_limit` is told the seconds that a job has left, as its clock starts and stops."""
        self._cores, self._set_limit, self._fold_key = cores, set_limit, ""
        self._folds: dict[Form, FoldData] = {}
        self._workers: dict[tuple[str, int], Workers] = {}
        self._warm: set[tuple[str, str]] = set()

    def run(self, dataset: Dataset, batch: Batch, spec: JobSpec) -> Attempt:
        backend = self._place(batch, spec).backend
        where = {"host": host_label(), "cores": self._cores, "backend": backend}
        attempt = Attempt(spec, **where, versions=versions_cell(*spec.packages))
        try:
            fold, learner = self._get_ready(dataset, batch, spec)
            start = time.perf_counter()
            try:
                self._measure(fold, learner, batch, spec, attempt)
            except WorkerDiedError:  # the pool starts afresh, and the job gets one more try
                self._measure(fold, learner, batch, spec, attempt)
            attempt.seconds = time.perf_counter() - start
        except MemoryError:
            self._folds = {}
            attempt.run_out_of(MEMORY)
        except (Exception, SystemExit) as error:  # a learner may raise anything
            attempt.fail(_cause(error))
            attempt.traceback = traceback.format_exc()
        return attempt

    def close(self) -> None:
        self._folds = {}
        while self._workers:
            self._workers.popitem()[1].close()

    def _place(self, batch: Batch, spec: JobSpec) -> _Placement:
        wanted = spec.variant.method.workers_wanted(spec.variant.k)
        # A replay waits for the stored finishing order, so its wall time would mean nothing.
        if spec.finish_order or (wanted > self._cores and not batch.oversubscribe):
            return _Placement("virtual", wanted, "simulated")
        timing = "measured" if batch.alone and wanted <= self._cores else "shared"
        backend = spec.variant.backend(batch.backend) if wanted > 1 else "serial"
        return _Placement(backend, wanted, timing)

    def _get_ready(self, dataset: Dataset, batch: Batch, spec: JobSpec) -> tuple[FoldData, Learner]:
        if self._fold_key != batch.fold_key:
            self._fold_key, self._folds = batch.fold_key, {}
        learner = spec.variant.build_learner(spec.job.seed)
        if learner.form not in self._folds:
            self._folds[learner.form] = FoldData(dataset, batch.test_rows, learner.form)
        fold = self._folds[learner.form]
        if (key := (dataset.fingerprint, repr(spec.variant))) not in self._warm:
            spec.variant.warm_up(fold.unprepared(), learner)
            _limit_threads_and_gc(len(sys.modules))
            self._warm.add(key)
        return fold, learner

    def _measure(
        self, fold: FoldData, learner: Learner, batch: Batch, spec: JobSpec, attempt: Attempt
    ) -> None:
        placement = self._place(batch, spec)
        train, prepare_s, workers = self._prepare(fold, learner, spec, placement)
        build = Build(spec.variant.k, spec.job.seed, workers, spec.finish_order)
        seconds_left = spec.timeout - prepare_s if spec.timeout else math.inf
        if spec.timeout:
            self._set_limit(seconds_left)

        start = time.perf_counter()
        fitted = spec.variant.fit(train, learner, build)
        built = time.perf_counter()
        labels, scores = fitted.predict(fold.test_X)
        predict_s, build_s = time.perf_counter() - built, built - start

        if spec.timeout:
            self._set_limit(math.inf)
        if build_s + predict_s > seconds_left:  # it ended before it could be stopped
            return attempt.run_out_of(TIME)
        predictions = Predictions(batch.test_rows, fold.test_Y, labels, scores, fold.train_means)
        attempt.succeed(predictions, batch, fold.n_rows, "".join(_build_lines(fitted.logs)))
        wall_s = None if placement.timing == "simulated" else build_s
        times = _times(prepare_s, wall_s, predict_s, fitted.ideal_s)
        chosen = {"chosen": json.dumps(fitted.chosen)} if fitted.chosen else {}
        attempt.record.cells.update(times, timing=placement.timing, **chosen)

    def _prepare(
        self, fold: FoldData, learner: Learner, spec: JobSpec, placement: _Placement
    ) -> tuple[TrainingSet, float, Workers | None]:
        """The training set, its `prepare_s`, and workers that are started and have the data."""
        if spec.variant.uses_prepared_fold:
            # A job's k workers share the sorting too. Simulated workers cannot.
            size = 1 if placement.timing == "simulated" else placement.workers
            train, prepare_s = fold.prepared(learner, cast(Threads, self._pool("threads", size)))
        else:
            train, prepare_s = fold.unprepared(), fold.words_s
        if placement.backend == "serial":
            return train, prepare_s, None
        workers = self._pool(placement.backend, placement.workers)
        loaded = train if spec.variant.uses_prepared_fold else few_rows(train)
        workers.load(learner.chain_builder(loaded))
        return train, prepare_s, workers

    def _pool(self, backend: str, size: int) -> Workers:
        if (backend, size) not in self._workers:
            self._workers[backend, size] = BACKENDS[backend](size)
        return self._workers[backend, size]


@functools.cache
def _limit_threads_and_gc(_n_modules: int) -> None:
    """Needed again only after new imports."""
    threadpool_limits(1)  # it reaches the BLAS and OpenMP libraries loaded so far
    gc.freeze()  # or a full collection, of a tenth of a second, would land in some build


def _times(prepare: float, build: float | None, predict: float, ideal: float) -> dict[str, float]:
    """Whole nanoseconds: further digits would be noise."""
    times = {"prepare_s": prepare, "predict_s": predict}
    times |= {"ideal_build_s": ideal, "ideal_total_s": ideal + predict}
    if build is not None:
        times |= {"build_s": build, "total_s": build + predict}
    return {name: round(float(seconds), 9) for name, seconds in times.items()}


def _build_lines(logs: Iterable[BuildLog]) -> Iterator[str]:
    for member, log in enumerate(logs):
        columns = (log.label, log.worker, log.start, log.end, log.cpu_s, log.finish_rank)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        for position, (label, worker, start, end, cpu_s, rank) in enumerate(rows):
            yield f"{member},{position},{label},{worker},{start:.7f},{end:.7f},{cpu_s:.7f},{rank}\n"


def _cause(error: BaseException) -> str:
    text = str(error) if isinstance(error, RunError) else f"{type(error).__name__}: {error}"
    return " ".join(printable(text).split())[:_LONGEST_CAUSE]
