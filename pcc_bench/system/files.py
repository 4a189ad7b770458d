"""Replacing, naming and mapping files."""

import mmap
import os
import re
import sys
import tempfile
import time
from pathlib import Path
from typing import IO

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
