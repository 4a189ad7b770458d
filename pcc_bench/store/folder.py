"""A study's folder: who may write to it, and what a killed run leaves in it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock
import psutil

from pcc_bench.errors import InputError, RunError
from pcc_bench.text import clear_drafts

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
        for place in (folder, *filter(Path.is_dir, folder.iterdir())):
            clear_drafts(place)
        for name in ("runs", "builds", "study"):  # a writer's process id may be another's by now
            for draft in folder.glob(f".{name}.*.draft"):
                draft.unlink()
        yield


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
