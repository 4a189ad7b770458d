"""Put an object's arrays in memory that several processes map.

The memory is a file without a name, so it ends with its last user, however that one ends, and
the size of /dev/shm does not limit it.
"""

import pickle
from typing import IO, Any, NamedTuple

import cloudpickle

from pcc_bench.errors import RunError
from pcc_bench.system.files import map_file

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
