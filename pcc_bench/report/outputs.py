"""The folders that the stages write to."""

from collections.abc import Iterable
from pathlib import Path


def output_folder(folder: Path, ours: Iterable[str], wanted: Iterable[str]) -> Path:
    """Create the folder, and clear it of files that an earlier state of the study left there.

    `ours` are all the names that the stage can write; any other file is the user's.
    """
    folder.mkdir(parents=True, exist_ok=True)
    stale = set(ours).difference(wanted)
    for path in list(folder.iterdir()):
        if path.name in stale:
            path.unlink()
    return folder
