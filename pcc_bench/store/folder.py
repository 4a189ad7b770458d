"""A study's folder: who may write to it, and what a killed run leaves in it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock
import psutil

from pcc_bench.errors import InputError, RunError

_LOCK = ".lock"
_NETWORK_FILE_SYSTEMS = (
    "9p", "afpfs", "afs", "beegfs", "ceph", "cifs", "fuse", "glusterfs", "gpfs", "lustre", "nfs",
    "panfs", "smb", "webdav", "wekafs",
)  # fmt: skip


@contextlib.contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """Create the folder if need be, and refuse a second writer."""
    if folder.is_file():
        raise InputError(f"{folder} is a file, but a study needs a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise RunError(
            f"another `pcc run` is writing to {folder}. Wait for it, or give another --out."
        ) from None
    with held:
        _clear_drafts(folder)
        yield


def _clear_drafts(folder: Path) -> None:
    """A draft's name ends in its writer's process id. `pcc plot` may be at work in a subfolder."""
    for draft in (*folder.glob(".*.draft"), *folder.glob("*/.*.draft")):
        writer = draft.stem.rpartition(".")[2]
        is_ours = draft.parent == folder and draft.name.startswith((".runs", ".builds", ".study"))
        if writer.isdecimal() and (is_ours or not psutil.pid_exists(int(writer))):
            draft.unlink(missing_ok=True)


def is_on_network(folder: Path) -> bool:
    place = folder.resolve()
    if place.drive.startswith("\\\\"):  # a Windows share
        return True
    mounts = [m for m in psutil.disk_partitions(all=True) if place.is_relative_to(m.mountpoint)]
    nearest = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    return nearest is not None and nearest.fstype.lower().startswith(_NETWORK_FILE_SYSTEMS)


def set_aside(path: Path) -> Path:
    """Keep a damaged file under a name that nothing overwrites."""
    count = len(list(path.parent.glob(f"{path.name}.damaged*")))
    while (kept := path.with_name(f"{path.name}.damaged{count or ''}")).exists():
        count += 1
    return path.rename(kept)
