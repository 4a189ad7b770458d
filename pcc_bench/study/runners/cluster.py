"""The runner that hands batches to a Dask scheduler (docs/running.md)."""

import asyncio
import contextlib
import functools
import itertools
import json
import logging
import math
import pickle
import queue
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import dask.config
from dask.utils import parse_timedelta
from distributed import Client, Future, KilledWorker, Security, rpc

from pcc_bench.errors import InputError, RunError
from pcc_bench.study.runners import cluster_worker
from pcc_bench.study.runners.batch import Attempt, Batch, Work
from pcc_bench.study.runners.cluster_worker import Location, Report, RunSetup, find_location
from pcc_bench.version import VERSION

_PACKAGE = "pcc-bench"
_BATCHES_PER_THREAD = 4  # enough in flight to hide the round trips
_CHECK_EVERY_S = 1.0


class Cluster:
    def __init__(
        self, scheduler: str, say: Callable[[str], None], isolated: bool, sources: dict[str, bytes]
    ) -> None:
        self._address, self._say = _address(scheduler), say
        self._note = functools.cache(lambda message: say(f"Note: {message}"))  # each only once
        self._wait_s = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
        self._client = _connect(self._address, self._wait_s)
        self._setup = RunSetup(f"run-{uuid.uuid4().hex}", isolated, sources)
        self._in_flight: dict[Future[Any], tuple[Batch, float]] = {}  # with when it was sent
        self._finished: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        self._locations: dict[str, Location] = {}  # by worker, as are the next two
        self._last_seen: dict[str, float] = {}
        self._paused: set[str] = set()
        self._asked_at = -math.inf  # which workers are paused
        self._unable_since: float | None = None
        self.width = 1

    def run(self, work: Work) -> Iterator[list[Attempt]]:
        """A batch is one task: its methods share a worker, and are stored all or none."""
        with self._reporting_loss():
            self._check_workers()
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
            release = functools.partial(cluster_worker.release, self._setup.key)
            self._client.run(release, on_error="ignore", callback_timeout=self._wait_s)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._client.close(timeout=1)

    def _share(self, value: object, key: str) -> Any:
        """As a task, unlike scattered data, the scheduler can restore it when a worker is lost."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(pickle.loads, pickle.dumps(value, 5), key=key)

    def _submit(self, setup: Any, dataset: Any, batch: Batch) -> None:
        task = functools.partial(cluster_worker.run_batch, batch=batch)  # Dask must not unpack it
        future = self._client.submit(task, setup, dataset, key=f"batch-{uuid.uuid4().hex}")
        self._in_flight[future] = batch, time.monotonic()
        future.add_done_callback(self._finished.put)

    def _collect(self) -> Iterator[list[Attempt]]:
        """The next batch to finish; or nothing, after a check that there is still hope of one."""
        future = None
        with contextlib.suppress(queue.Empty):
            future = self._finished.get(timeout=_CHECK_EVERY_S)
        with self._reporting_loss():
            self._check_workers()  # first, so that no result comes from an unchecked worker
            if future is not None:
                yield self._attempts(future, *self._in_flight.pop(future))

    def _attempts(self, future: "Future[Report]", batch: Batch, sent_at: float) -> list[Attempt]:
        try:
            worker, location, attempts = future.result(timeout=self._wait_s)
        except KilledWorker:
            attempts = [Attempt(spec) for spec in batch.specs]
            for attempt in attempts:
                attempt.fail("the Dask workers that ran this fold and seed kept dying.")
            return attempts
        others = (w for w in self._locations if w != worker and self._last_seen[w] >= sent_at)
        if any(location.overlaps(self._locations[other]) for other in others):
            self._note("workers share cores, so their times are shared; pin each to its own.")
            for cells in (attempt.record.cells for attempt in attempts):
                if cells.get("timing") == "measured":
                    cells["timing"] = "shared"
        return attempts

    def _check_workers(self) -> None:
        threads = self._client.nthreads(callback_timeout=self._wait_s)
        self.width = max(1, sum(threads.values()))
        self._last_seen |= dict.fromkeys(threads, time.monotonic())
        if threads.keys() - self._paused_workers():
            self._unable_since = None
        elif self._unable_since is None:
            self._unable_since = time.monotonic()
            self._say(f"Waiting up to {self._wait_s:g} s for a Dask worker.")
        elif time.monotonic() - self._unable_since > self._wait_s:
            had = "only paused workers" if threads else "no workers"
            raise RunError(
                f"the Dask scheduler has had {had} for {self._wait_s:g} s. Start some with `dask "
                "worker ADDRESS --nthreads 1 --memory-limit 0`; the same command then resumes."
            )
        if newcomers := [worker for worker in threads if worker not in self._locations]:
            self._check_new(newcomers)
        if any(count > 1 for count in threads.values()):
            self._note("a worker has several threads, so its times are shared; use --nthreads 1.")

    def _paused_workers(self) -> set[str]:
        """Dask pauses a worker that nears its memory limit, and its tasks wait without a word."""
        if time.monotonic() - self._asked_at > _CHECK_EVERY_S:
            ask = self._client.scheduler.identity
            workers = self._client.sync(ask, callback_timeout=self._wait_s)["workers"]
            self._asked_at = time.monotonic()
            self._paused = {name for name, w in workers.items() if w["status"] == "paused"}
        for worker in self._paused:
            self._note(f"the worker {worker} is paused for lack of memory; raise --memory-limit.")
        return self._paused

    def _check_new(self, workers: list[str]) -> None:
        # Asked through the standard library, which any worker has.
        for worker, theirs in self._ask(workers, metadata.version, _PACKAGE).items():
            if theirs != VERSION:
                has = f"{_PACKAGE} {theirs}" if isinstance(theirs, str) else f"no {_PACKAGE}"
                raise RunError(
                    f"the Dask worker {worker} has {has}, but this is {_PACKAGE} {VERSION}. "
                    "Install the same version on every worker."
                )
        for worker, location in self._ask(workers, find_location).items():
            if isinstance(location, Exception):
                raise RunError(f"the Dask worker {worker} cannot run {_PACKAGE}: {location!r}")
            self._locations[worker] = location

    def _ask(self, workers: list[str], function: Callable[..., Any], *args: Any) -> dict[str, Any]:
        """Each worker's answer or exception, leaving out those that have just died."""
        answers = self._client.run(
            function, *args, workers=workers, on_error="return", callback_timeout=3 * self._wait_s
        )
        return {w: answer for w, answer in answers.items() if not isinstance(answer, OSError)}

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


def _connect(address: str, wait_s: float) -> Any:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # failures get our own message
    try:
        asyncio.run(asyncio.wait_for(_check_scheduler(address, wait_s), wait_s))
        return Client(address, timeout=wait_s, set_as_default=False)  # type: ignore[no-untyped-call]
    except (ValueError, TypeError, RuntimeError, FileNotFoundError) as error:
        raise InputError(
            f"--scheduler {address} is not usable ({error}); "
            "give an address such as tcp://host:8786, or a scheduler file."
        ) from None
    except OSError as error:
        raise RunError(
            f"no Dask scheduler answered at {address} within {wait_s:g} s. Check that "
            "`dask scheduler` is running on that port, and that this host can reach it."
        ) from error


async def _check_scheduler(address: str, wait_s: float) -> None:
    """A Client hangs if its address or TLS settings are faulty, or if no scheduler is there."""
    settings = Security().get_connection_args("client")  # type: ignore[no-untyped-call]
    peer = rpc(address, connection_args=settings, timeout=wait_s)  # type: ignore[no-untyped-call]
    async with peer:
        if (kind := (await peer.identity())["type"]) != "Scheduler":
            raise ValueError(f"it is the address of a {kind}")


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
