"""Replacing, naming and mapping files."""

import contextlib
import glob
import mmap
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import psutil

_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_WAIT_FOR_READERS_S = 3.0


def replace_file(new: Path, old: Path) -> None:
    """Windows refuses while the old file is open. A reader or a virus scanner soon lets go."""
    deadline = time.monotonic() + _WAIT_FOR_READERS_S
    while True:
        try:
            new.replace(old)
            return
        except PermissionError as error:
            if sys.platform != "win32":
                raise
            if time.monotonic() > deadline:
                advice = "it is read-only, or open in another program. Close it, and try again."
                raise PermissionError(error.errno, advice) from error
        time.sleep(0.02)


def names_a_device(name: str) -> bool:
    """On Windows, what is written to a file such as nul.csv or Aux.png goes to a device."""
    return sys.platform == "win32" and bool(_DEVICE.fullmatch(name))


def sqlite_uri(path: Path) -> str:
    """SQLite refuses a host's name, as in a Windows share, unless it is part of the path."""
    return re.sub("^file://(?!/)", "file:////", path.as_uri())


def nameless_file() -> IO[bytes]:
    """It ends with its last user, however that one ends."""
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("pcc-fold"), "r+b")
    return tempfile.TemporaryFile()


def map_file(descriptor: int) -> memoryview:
    """The whole file, shared with others who map it, and paged in so that no build waits for it."""
    if sys.platform == "linux":
        return memoryview(mmap.mmap(descriptor, 0, mmap.MAP_SHARED | mmap.MAP_POPULATE))
    else:
        memory = memoryview(mmap.mmap(descriptor, 0))
        memory[:: mmap.PAGESIZE].tobytes()
        return memory


def write_atomically(path: Path, content: str | bytes) -> None:
    """Leave either the old file or the whole new one, whatever happens meanwhile."""
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write to, which takes the place of `path` once it is complete and on disk."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    clear_drafts(path.parent, glob.escape(path.name))
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        replace_file(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def clear_drafts(folder: Path, pattern: str = "*") -> None:
    """Delete what killed commands have left. A draft's name ends in its writer's process id."""
    for draft in folder.glob(f".{pattern}.*.draft"):
        with contextlib.suppress(OSError, ValueError, OverflowError):
            if not psutil.pid_exists(int(draft.stem.rpartition(".")[2])):
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()
