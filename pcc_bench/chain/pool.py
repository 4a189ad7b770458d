"""Warm worker processes that build from shared memory, and the program that each of them runs.

The memory is a file without a name, so it ends with its last user, however that one ends, and
the size of /dev/shm does not limit it.

A message is either a worker's number, to do that part of a build, or a new assignment. The reply
is the pieces that were built, or the exception that stopped them.
"""

import contextlib
import pickle
import sys
import traceback
from collections.abc import Iterator, Sequence
from typing import IO, Any, NamedTuple

import cloudpickle

from pcc_bench.chain.workers import Assignment, Builder, Threads, VirtualClock, Workers
from pcc_bench.errors import RunError
from pcc_bench.system.child import Channel, Child, receive_file, serve_parent, wait_for_any
from pcc_bench.system.files import map_file, nameless_file

_ALIGNMENT = 64


class Packed(NamedTuple):
    """An object without the contents of its arrays, and where those lie in the file."""

    skeleton: bytes
    spans: list[tuple[int, int]]

    def open(self, descriptor: int) -> Any:
        memory = map_file(descriptor)
        return pickle.loads(self.skeleton, buffers=[memory[start:end] for start, end in self.spans])


def pack(value: object, file: IO[bytes]) -> Packed:
    """Writing, unlike mapping, reports a lack of space as an error and not as SIGBUS."""
    buffers: list[pickle.PickleBuffer] = []
    packed = Packed(cloudpickle.dumps(value, protocol=5, buffer_callback=buffers.append), [])
    try:
        for buffer in buffers:
            file.write(bytes(-file.tell() % _ALIGNMENT))
            packed.spans.append((file.tell(), file.tell() + file.write(buffer.raw())))
        file.flush()
    except OSError as error:
        cause = f"cannot share the training data with the workers ({error.strerror})"
        raise RunError(f"{cause}; free some memory, or use `backend: threads`.") from error
    return packed


class Processes(Workers):
    """After a death or an interrupt, all are ended; they start afresh on their next use.

    For a compiled builder the calling process is worker 0, so that a build starts at once. Any
    other learner stays out of it, since it may crash or never return.
    """

    backend = "processes"

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self._children: list[Child] = []
        self._caller_works = False
        self._loaded: tuple[Builder, Assignment] | None = None

    def load(self, builder: Builder) -> Assignment:
        if not (self._loaded and self._loaded[0] is builder):
            self._loaded = None  # frees the old memory first
            self._loaded = builder, self._share(builder)
        return self._loaded[1]

    def run(self, assignment: Assignment, n_workers: int) -> list[Any]:
        children, pieces = self._children[: n_workers - self._caller_works], []

        def stop_if_one_died() -> None:
            if any(child.process.poll() is not None for child in children):
                assignment.state.stop()

        with self._ending_all_on_failure():
            for worker, child in enumerate(children, self._caller_works):
                child.send(worker)
            if self._caller_works:
                pieces = assignment.work(0, stop_if_one_died)
            replies = _receive(children)
        return pieces + [piece for reply in _checked(replies) for piece in reply]

    def close(self) -> None:
        self._loaded = None
        while self._children:
            self._children.pop().end()

    def _share(self, builder: Builder) -> Assignment:
        builder.warm_up()  # else each child compiles the same kernels
        self._caller_works = builder.is_compiled
        n_children = self.size - self._caller_works
        with nameless_file() as file:
            packed = pack(Assignment.of(builder), file)
            with self._ending_all_on_failure():
                while len(self._children) < n_children:
                    self._children.append(Child(__name__))
                for child in self._children[:n_children]:
                    child.send((packed, sys.path), file)
                _checked(_receive(self._children[:n_children]))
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
        for child in wait_for_any(pending) if len(pending) > 1 else pending[:]:
            replies.append(child.receive())
            pending.remove(child)
    return replies


def _checked(replies: list[Any]) -> list[Any]:
    for reply in replies:
        if isinstance(reply, BaseException):
            raise reply
    return replies


def _serve(connection: Channel) -> None:
    assignment: Any = None
    while True:
        message = pickle.loads(connection.recv_bytes())
        try:
            if isinstance(message, int):
                pieces = assignment.work(message)
            else:
                assignment, pieces = _take_assignment(connection, *message), []
            reply = cloudpickle.dumps(pieces)
        except Exception as error:
            reply = _pickled_error(error)
        connection.send_bytes(reply)


def _take_assignment(connection: Channel, packed: Packed, import_path: list[str]) -> Assignment:
    sys.path[:] = import_path
    with receive_file(connection) as file:
        assignment: Assignment = packed.open(file.fileno())
    assignment.builder.warm_up()
    return assignment


def _pickled_error(error: Exception) -> bytes:
    error.add_note("In a worker process:\n" + "".join(traceback.format_tb(error.__traceback__)))
    try:
        pickled: bytes = cloudpickle.dumps(error)
        pickle.loads(pickled)
    except Exception:  # an exception with arguments of its own often cannot be rebuilt
        return pickle.dumps(RunError(f"{type(error).__name__}: {error}"))
    return pickled


if __name__ == "__main__":
    serve_parent(_serve)
