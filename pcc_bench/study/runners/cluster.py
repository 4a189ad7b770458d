"""The runner that hands batches to a Dask scheduler (docs/running.md)."""

import asyncio
import contextlib
import functools
import itertools
import json
import logging
import pickle
import queue
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import dask.config
import dask.utils
from distributed import Client, Future, KilledWorker, Security, rpc

from pcc_bench.errors import InputError, RunError
from pcc_bench.study.runners import cluster_worker
from pcc_bench.study.runners.batch import Batch, Result, Work, failed
from pcc_bench.study.runners.cluster_members import ClusterMembers

_BATCHES_PER_THREAD = 4  # enough in flight to hide the round trips
_CHECK_EVERY_S = 1.0


class _Sent(NamedTuple):
    batch: Batch
    at: float


class Cluster:
    def __init__(
        self,
        scheduler: str,
        say: Callable[[str], None],
        isolated: bool,
        own_sources: dict[str, bytes],
    ) -> None:
        self._address = _address(scheduler)
        self._wait_s = dask.utils.parse_timedelta(
            dask.config.get("distributed.comm.timeouts.connect")
        )
        self._in_flight: dict[Future[Any], _Sent] = {}
        self._finished: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        self._client = self._connect()
        self._members = ClusterMembers(self._client, self._wait_s, say)
        self._setup = cluster_worker.RunSetup(f"run-{uuid.uuid4().hex}", isolated, own_sources)

    @property
    def width(self) -> int:
        return max(1, self._members.threads)

    def run(self, work: Work) -> Iterator[list[Result]]:
        """A batch is one task: its methods share a worker, and are stored all or none."""
        self._check_workers()
        with self._reporting_loss():
            setup = self._share(self._setup, self._setup.key)
        for _, items in itertools.groupby(work, lambda item: item[0].name):
            handle = None
            for dataset, batch in items:
                with self._reporting_loss():
                    handle = handle or self._share(dataset, f"dataset-{uuid.uuid4().hex}")
                    self._submit(setup, handle, batch)
                while len(self._in_flight) >= _BATCHES_PER_THREAD * self.width:
                    yield from self._collect()
        while self._in_flight:
            yield from self._collect()
        with contextlib.suppress(OSError):
            self._client.run(
                cluster_worker.release,
                self._setup.key,
                on_error="ignore",
                callback_timeout=self._wait_s,
            )

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._client.close(timeout=1)

    def _connect(self) -> Any:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # failures get our own message
        try:
            asyncio.run(
                asyncio.wait_for(_check_scheduler(self._address, self._wait_s), self._wait_s)
            )
            return Client(  # type: ignore[no-untyped-call]
                self._address, timeout=self._wait_s, set_as_default=False
            )
        except (ValueError, TypeError, RuntimeError, FileNotFoundError) as error:
            raise InputError(
                f"--scheduler {self._address} is not usable ({error}); "
                "give an address such as tcp://host:8786, or a scheduler file."
            ) from None
        except OSError as error:
            raise RunError(
                f"no Dask scheduler answered at {self._address} within {self._wait_s:g} s. "
                "Check that `dask scheduler` is running on that port, and that this host can "
                "reach it."
            ) from error

    def _share(self, value: object, key: str) -> Any:
        """As a task, unlike scattered data, the scheduler can restore it when a worker is lost."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(pickle.loads, pickle.dumps(value, 5), key=key)

    def _submit(self, setup: Any, dataset: Any, batch: Batch) -> None:
        task = functools.partial(cluster_worker.run_batch, batch=batch)  # Dask must not unpack it
        future = self._client.submit(task, setup, dataset, key=f"batch-{uuid.uuid4().hex}")
        self._in_flight[future] = _Sent(batch, time.monotonic())
        future.add_done_callback(self._finished.put)

    def _collect(self) -> Iterator[list[Result]]:
        """The next batch to finish; or nothing, after a check that there is still hope of one."""
        try:
            future = self._finished.get(timeout=_CHECK_EVERY_S)
        except queue.Empty:
            future = None
        self._check_workers()
        if future is not None:
            with self._reporting_loss():
                results = self._results(future, self._in_flight.pop(future))
            yield results

    def _results(self, future: Any, sent: _Sent) -> list[Result]:
        try:
            report: cluster_worker.Report = future.result(timeout=self._wait_s)
        except KilledWorker:
            cause = "the Dask workers that ran this fold and seed kept dying."
            return [Result(failed(spec, cause)) for spec in sent.batch.specs]
        if not self._members.had_neighbour(report.worker, report.location, since=sent.at):
            return report.results
        return [_as_shared(result) for result in report.results]

    def _check_workers(self) -> None:
        with self._reporting_loss():
            self._members.refresh()

    @contextlib.contextmanager
    def _reporting_loss(self) -> Iterator[None]:
        try:
            yield
        except RunError:
            raise
        except Exception as error:  # Dask has many ways to say that a connection is gone
            raise RunError(
                f"lost the Dask scheduler at {self._address} ({type(error).__name__}). "
                "The finished jobs are stored, and the same command resumes."
            ) from error


async def _check_scheduler(address: str, wait_s: float) -> None:
    """A Client hangs if its address or TLS settings are faulty, or if no scheduler is there."""
    settings = Security().get_connection_args("client")  # type: ignore[no-untyped-call]
    peer = rpc(address, connection_args=settings, timeout=wait_s)  # type: ignore[no-untyped-call]
    async with peer:
        if (kind := (await peer.identity())["type"]) != "Scheduler":
            raise ValueError(f"it is the address of a {kind}")


def _as_shared(result: Result) -> Result:
    record = result.record
    if record.cells.get("timing") != "measured":
        return result
    return result._replace(record=record._replace(cells=record.cells | {"timing": "shared"}))


def _address(scheduler: str) -> str:
    path = Path(scheduler)
    if not (path.suffix == ".json" or path.is_file()):
        return scheduler
    try:
        return str(json.loads(path.read_bytes())["address"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{path} is no scheduler file. `dask scheduler --scheduler-file {path}` writes one."
        ) from None
