"""The unit of work that every runner takes: the methods of one dataset, fold and seed."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple, Protocol

from pcc_bench.arrays import Ints
from pcc_bench.config.methods import Variant
from pcc_bench.data.dataset import Dataset
from pcc_bench.measures.catalog import Measure
from pcc_bench.store.records import DNF, FAILED, MEMORY, TIME, Record


class JobSpec(NamedTuple):
    job_id: str
    variant: Variant
    timeout: float | None = None  # seconds
    packages: tuple[str, ...] = ()  # those that define its classes
    finish_order: tuple[int, ...] | None = None  # set to replay an eager build


@dataclass(frozen=True)
class Batch:
    """It travels without its dataset, which a worker is sent only once."""

    fold_key: str  # equal for batches that can share a prepared fold
    test_rows: Ints
    seed: int
    specs: tuple[JobSpec, ...]
    measures: tuple[Measure, ...]
    keep_predictions: bool
    backend: str
    oversubscribe: bool


class Result(NamedTuple):
    record: Record
    seconds: float = 0.0  # that the job took, less importing and compiling
    traceback: str = ""


Work = Iterator[tuple[Dataset, Batch]]


class Runner(Protocol):
    @property
    def width(self) -> int:
        """How many jobs it runs at once."""

    def run(self, work: Work) -> Iterator[list[Result]]:
        """A result for every job, as they finish. Each list is committed as a whole."""

    def close(self) -> None: ...


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def failed(spec: JobSpec, cause: str, **cells: Any) -> Record:
    """Where no worker lived to report, `cores` is 0."""
    known = {"cores": 0, "started_at": timestamp()} | cells
    return Record(spec.job_id, known | {"status": FAILED, "error": cause})


def did_not_finish(spec: JobSpec, *, out_of_memory: bool = False, **cells: Any) -> Record:
    message = "out of memory" if out_of_memory else f"past its time limit of {spec.timeout:g} s"
    cause = {"status": DNF, "dnf_cause": MEMORY if out_of_memory else TIME, "limit_s": spec.timeout}
    return Record(spec.job_id, failed(spec, message, **cells).cells | cause)
