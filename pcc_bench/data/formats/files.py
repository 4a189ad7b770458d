"""Opening a data file, compressed or not, as text."""

import bz2
import gzip
import hashlib
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from pcc_bench.data.formats import limits
from pcc_bench.errors import InputError

_DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open}
_CHUNK_BYTES = 2**24


def uncompressed(path: Path) -> Path:
    """The name without its `.gz` or `.bz2`."""
    return path.with_suffix("") if path.suffix.lower() in _DECOMPRESSORS else path


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    opener = _DECOMPRESSORS.get(path.suffix.lower(), open)
    with reading(path):
        _check_size(path)
        with opener(path, "rt", encoding="utf-8-sig") as text:
            yield text


def sha256(path: Path) -> str:
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report a failure to read this file as an InputError."""
    try:
        if path.is_fifo():  # a file is read more than once
            raise InputError(f"{path}: this is a pipe; save its contents to a file.")
        yield
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text; save it again as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read: {cause}.") from None


def _check_size(path: Path) -> None:
    size = path.stat().st_size
    if decompress := _DECOMPRESSORS.get(path.suffix.lower()):
        with decompress(path, "rb") as stream:
            size = 0
            while size <= limits.MAX_BYTES and (chunk := stream.read(_CHUNK_BYTES)):
                size += len(chunk)
    if size > limits.MAX_BYTES:
        raise InputError(f"{path}: its text is past the limit of {limits.MAX_BYTES:,} bytes.")
