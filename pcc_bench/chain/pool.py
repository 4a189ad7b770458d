"""Warm worker processes that build from shared memory."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from pcc_bench.chain.assignment import Assignment, Builder
from pcc_bench.chain.shared_memory import pack
from pcc_bench.chain.workers import Threads, VirtualClock, Workers
from pcc_bench.system.child import Child, wait_for_any
from pcc_bench.system.files import nameless_file


class Processes(Workers):
    """After a death or an interrupt, all are ended; they start afresh on their next use."""

    backend = "processes"

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self._children: list[Child] = []
        self._loaded: tuple[Builder, Assignment] | None = None

    @property
    def pids(self) -> list[int]:
        return [child.process.pid for child in self._children]

    def load(self, builder: Builder) -> Assignment:
        if not (self._loaded and self._loaded[0] is builder):
            self._loaded = None  # frees the old memory first
            self._loaded = builder, self._share(builder)
        return self._loaded[1]

    def run(self, assignment: Assignment, n_workers: int) -> list[Any]:
        children = self._children[:n_workers]
        with self._ending_all_on_failure():
            for worker, child in enumerate(children):
                child.send(worker)
            replies = _receive(children)
        return [piece for pieces in _checked(replies) for piece in pieces]

    def close(self) -> None:
        self._loaded = None
        while self._children:
            self._children.pop().end()

    def _share(self, builder: Builder) -> Assignment:
        builder.warm_up()  # else each child compiles the same kernels
        with nameless_file() as file:
            packed = pack(Assignment.of(builder), file)
            with self._ending_all_on_failure():
                while len(self._children) < self.size:
                    self._children.append(Child("pcc_bench.chain.pool_worker"))
                for child in self._children:
                    child.send((packed, sys.path), file)
                _checked(_receive(self._children))
            assignment: Assignment = packed.open(file.fileno())
        return assignment

    @contextlib.contextmanager
    def _ending_all_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.close()
            raise


BACKENDS = {kind.backend: kind for kind in (Threads, Processes, VirtualClock)}


def _receive(children: Sequence[Child]) -> list[Any]:
    """Listen to all at once: one may be waiting for a label of another that has died."""
    pending, replies = list(children), []
    while pending:
        for child in wait_for_any(pending):
            replies.append(child.receive())
            pending.remove(child)
    return replies


def _checked(replies: list[Any]) -> list[Any]:
    for reply in replies:
        if isinstance(reply, BaseException):
            raise reply
    return replies
