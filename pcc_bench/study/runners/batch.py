"""What every runner takes, the jobs of one dataset, fold and seed, and what it gives back."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple, Protocol

from pcc_bench.arrays import Ints
from pcc_bench.config.methods import Variant
from pcc_bench.data.dataset import Dataset
from pcc_bench.measures.catalog import Measure
from pcc_bench.store.manifest import Job
from pcc_bench.store.predictions import Predictions, measure, pack
from pcc_bench.store.records import DNF, FAILED, MEMORY, OK, Record


class JobSpec(NamedTuple):
    job: Job
    variant: Variant
    timeout: float | None  # seconds
    packages: tuple[str, ...]  # those that define its classes
    finish_order: tuple[int, ...] | None = None  # set to replay an eager build


class Batch(NamedTuple):
    """It travels without its dataset, which a worker is sent only once."""

    fold_key: str  # equal for batches that can share a prepared fold
    test_rows: Ints
    specs: tuple[JobSpec, ...]
    measures: tuple[Measure, ...]
    keep_predictions: bool
    backend: str
    oversubscribe: bool
    alone: bool  # whether no other job runs beside it


class Attempt:
    """Made as a job starts, and filled in by the way that it ends."""

    def __init__(self, spec: JobSpec, **cells: Any) -> None:
        self.job, self._limit_s = spec.job, spec.timeout
        # Where no worker lived to report, `cores` is 0.
        self.record = Record(spec.job.job_id, {"cores": 0, "started_at": timestamp()} | cells)
        self.seconds = 0.0  # that the job took, less importing and compiling
        self.traceback = ""

    def succeed(self, made: Predictions, batch: Batch, n_rows: int, builds: str = "") -> None:
        cells = self.record.cells | {"status": OK} | measure(made, batch.measures, n_rows)
        packed = pack(made) if batch.keep_predictions else b""
        self.record = Record(self.job.job_id, cells, builds, packed)

    def fail(self, cause: str) -> None:
        self.record.cells.update(status=FAILED, error=cause)

    def run_out_of(self, what: str) -> None:
        """TIME or MEMORY."""
        limit_s = self._limit_s
        error = "out of memory" if what == MEMORY else f"past its time limit of {limit_s:g} s"
        self.record.cells.update(status=DNF, error=error, dnf_cause=what, limit_s=limit_s)


Work = Iterator[tuple[Dataset, Batch]]


class Runner(Protocol):
    width: int  # how many jobs it runs at once

    def run(self, work: Work) -> Iterator[list[Attempt]]:
        """An attempt at every job, as they end. Each list is committed as a whole."""

    def close(self) -> None: ...


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
