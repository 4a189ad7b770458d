"""The program that each process of the pool runs.

A message is either a worker number, to do that part of a build, or a new assignment. The reply
is the pieces that were built, or the exception that stopped them.
"""

import pickle
import sys
import traceback
from typing import Any

import cloudpickle

from pcc_bench.chain.assignment import Assignment
from pcc_bench.chain.shared_memory import Packed
from pcc_bench.errors import RunError
from pcc_bench.system.child import Channel, receive_file, serve_parent


class _Server:
    assignment: Assignment

    def __init__(self, connection: Channel) -> None:
        self.connection = connection

    def serve(self) -> None:
        while True:
            message = pickle.loads(self.connection.recv_bytes())
            try:
                reply = cloudpickle.dumps(self._handle(message))
            except Exception as error:
                reply = _pickled_error(error)
            self.connection.send_bytes(reply)

    def _handle(self, message: int | tuple[Packed, list[str]]) -> list[Any]:
        if isinstance(message, int):
            return self.assignment.work(message)
        packed, sys.path[:] = message
        with receive_file(self.connection) as file:
            self.assignment = packed.open(file.fileno())
        self.assignment.builder.warm_up()
        return []


def _pickled_error(error: Exception) -> bytes:
    error.add_note("In a worker process:\n" + "".join(traceback.format_tb(error.__traceback__)))
    try:
        pickled: bytes = cloudpickle.dumps(error)
        pickle.loads(pickled)
    except Exception:  # an exception with arguments of its own often cannot be rebuilt
        return pickle.dumps(RunError(f"{type(error).__name__}: {error}"))
    return pickled


if __name__ == "__main__":
    serve_parent(lambda connection: _Server(connection).serve())
