"""Running and timing jobs, the same on every runner (docs/running.md, "Timing")."""

import functools
import gc
import json
import math
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, cast

from threadpoolctl import threadpool_limits

from pcc_bench.chain.plan import BuildLog
from pcc_bench.chain.pool import BACKENDS
from pcc_bench.chain.workers import Threads, Workers
from pcc_bench.config.methods import Variant
from pcc_bench.data.dataset import Dataset
from pcc_bench.errors import RunError, WorkerDiedError
from pcc_bench.features.encoder import Form
from pcc_bench.learners.base import Learner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, few_rows
from pcc_bench.store.predictions import Predictions, pack
from pcc_bench.store.records import OK, Record, versions_cell
from pcc_bench.store.remeasure import measure
from pcc_bench.study.machine import host_label, package_versions
from pcc_bench.study.runners.batch import Batch, JobSpec, Result, did_not_finish, failed, timestamp
from pcc_bench.study.runners.fold import FoldData

_LONGEST_CAUSE = 1000


class Placement(NamedTuple):
    """On what a job runs, and so what its time is worth."""

    backend: str
    workers: int
    timing: str


def place(spec: JobSpec, batch: Batch, cores: int, alone: bool) -> Placement:
    wanted = spec.variant.method.workers_wanted(spec.variant.k)
    # A replay waits for the stored finishing order, so its wall time would mean nothing.
    if spec.finish_order or (wanted > cores and not batch.oversubscribe):
        return Placement("virtual", wanted, "simulated")
    timing = "measured" if alone and wanted <= cores else "shared"
    backend = spec.variant.backend(batch.backend) if wanted > 1 else "serial"
    return Placement(backend, wanted, timing)


class Executor:
    """Runs one job at a time. Between jobs it keeps its warm workers and one prepared fold."""

    def __init__(self, cores: int) -> None:
        self._cores, self._host = cores, host_label()
        self._fold_key, self._n_rows = "", 0
        self._folds: dict[Form, FoldData] = {}
        self._workers: dict[tuple[str, int], Workers] = {}
        self._warm: set[tuple[str, str]] = set()

    def run(self, dataset: Dataset, batch: Batch, *, alone: bool) -> Iterator[Result]:
        return (self.run_job(dataset, batch, spec, alone) for spec in batch.specs)

    def run_job(
        self,
        dataset: Dataset,
        batch: Batch,
        spec: JobSpec,
        alone: bool,
        set_limit: Callable[[float], None] = lambda seconds_left: None,
    ) -> Result:
        """`set_limit` is told the seconds that the job has left, as its clock starts and stops."""
        if self._fold_key != batch.fold_key:
            self._fold_key, self._folds, self._n_rows = batch.fold_key, {}, len(dataset.Y)
        placement = place(spec, batch, self._cores, alone)
        where: dict[str, Any] = {"host": self._host, "cores": self._cores}
        where |= {"backend": placement.backend, "started_at": timestamp()}
        where["versions"] = versions_cell(package_versions(*spec.packages))
        try:
            fold, learner = self._get_ready(dataset, batch, spec.variant)
            start = time.perf_counter()
            try:
                record = self._measure(fold, learner, batch, spec, placement, set_limit)
            except WorkerDiedError:  # the pool starts afresh, and the job gets one more try
                record = self._measure(fold, learner, batch, spec, placement, set_limit)
        except MemoryError:
            self._folds = {}
            return Result(did_not_finish(spec, out_of_memory=True, **where))
        except (Exception, SystemExit) as error:  # a learner may raise anything
            return Result(failed(spec, _cause(error), **where), 0, traceback.format_exc())
        return Result(record._replace(cells=record.cells | where), time.perf_counter() - start)

    def close(self) -> None:
        self._folds = {}
        while self._workers:
            self._workers.popitem()[1].close()

    def _get_ready(
        self, dataset: Dataset, batch: Batch, variant: Variant
    ) -> tuple[FoldData, Learner]:
        learner = variant.build_learner(batch.seed)
        if learner.form not in self._folds:
            self._folds[learner.form] = FoldData(dataset, batch.test_rows, learner.form)
        fold = self._folds[learner.form]
        if (key := (dataset.fingerprint, repr(variant))) not in self._warm:
            variant.warm_up(fold.unprepared(), learner)
            _limit_threads_and_gc(len(sys.modules))
            self._warm.add(key)
        return fold, learner

    def _measure(
        self,
        fold: FoldData,
        learner: Learner,
        batch: Batch,
        spec: JobSpec,
        placement: Placement,
        set_limit: Callable[[float], None],
    ) -> Record:
        if spec.variant.uses_prepared_fold:
            train, prepare_s = fold.prepared(learner, self._preparing_threads(placement))
            workers = self._loaded_workers(placement, train, learner)
        else:
            train, prepare_s = fold.unprepared(), fold.words_s
            workers = self._loaded_workers(placement, few_rows(train), learner)
        build = Build(spec.variant.k, batch.seed, workers, spec.finish_order)
        seconds_left = spec.timeout - prepare_s if spec.timeout else math.inf
        if spec.timeout:
            set_limit(seconds_left)

        start = time.perf_counter()
        fitted = spec.variant.fit(train, learner, build)
        built = time.perf_counter()
        labels, scores = fitted.predict(fold.test_X)
        predict_s = time.perf_counter() - built

        if spec.timeout:
            set_limit(math.inf)
        if built + predict_s - start > seconds_left:  # it ended before it could be stopped
            return did_not_finish(spec)
        build_s = None if placement.timing == "simulated" else built - start
        cells: dict[str, Any] = {"status": OK, "timing": placement.timing}
        cells |= _times(prepare_s, build_s, predict_s, fitted.ideal_s)
        if fitted.chosen:
            cells["chosen"] = json.dumps(fitted.chosen)
        predictions = Predictions(batch.test_rows, fold.test_Y, labels, scores, fold.train_means)
        cells |= measure(predictions, batch.measures, self._n_rows)
        packed = pack(predictions) if batch.keep_predictions else b""
        return Record(spec.job_id, cells, "".join(_build_lines(fitted.logs)), packed)

    def _preparing_threads(self, placement: Placement) -> Threads:
        """A job's k workers share the sorting too. Simulated workers cannot."""
        size = 1 if placement.timing == "simulated" else placement.workers
        return cast(Threads, self._workers.setdefault((Threads.backend, size), Threads(size)))

    def _loaded_workers(
        self, placement: Placement, data: TrainingSet, learner: Learner
    ) -> Workers | None:
        """Starting them and handing them the data is no part of a build's time."""
        if placement.backend == "serial":
            return None
        if (key := (placement.backend, placement.workers)) not in self._workers:
            self._workers[key] = BACKENDS[placement.backend](placement.workers)
        self._workers[key].load(learner.chain_builder(data))
        return self._workers[key]


@functools.cache
def _limit_threads_and_gc(_n_modules: int) -> None:
    """Needed again only after new imports."""
    threadpool_limits(1)  # it reaches the BLAS and OpenMP libraries loaded so far
    gc.freeze()  # or a full collection, of a tenth of a second, would land in some build


def _times(
    prepare_s: float, build_s: float | None, predict_s: float, ideal_s: float
) -> dict[str, Any]:
    """Whole nanoseconds: further digits would be noise."""
    times = {
        "prepare_s": prepare_s,
        "predict_s": predict_s,
        "ideal_build_s": ideal_s,
        "ideal_total_s": ideal_s + predict_s,
    }
    if build_s is not None:
        times |= {"build_s": build_s, "total_s": build_s + predict_s}
    return {name: round(float(seconds), 9) for name, seconds in times.items()}


def _build_lines(logs: Iterable[BuildLog]) -> Iterator[str]:
    for member, log in enumerate(logs):
        columns = (log.label, log.worker, log.start, log.end, log.cpu_s, log.finish_rank)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        for position, (label, worker, start, end, cpu_s, rank) in enumerate(rows):
            yield f"{member},{position},{label},{worker},{start:.7f},{end:.7f},{cpu_s:.7f},{rank}\n"


def _cause(error: BaseException) -> str:
    text = str(error) if isinstance(error, RunError) else f"{type(error).__name__}: {error}"
    return " ".join(text.split())[:_LONGEST_CAUSE]
