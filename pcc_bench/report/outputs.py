"""The folders that the commands write to, and a record of which files there are theirs."""

import json
from collections.abc import Iterable
from pathlib import Path

from pcc_bench.text import write_atomically


def output_folder(folder: Path, names: Iterable[str]) -> Path:
    """Create the folder for these files, and clear it of others that we wrote there earlier."""
    folder.mkdir(parents=True, exist_ok=True)
    names = list(names)
    stale = set(_read_record(folder)[1]).difference(names)
    for path in list(folder.iterdir()):
        if path.name in stale:
            path.unlink()
    record_files(folder, names, source=None)
    return folder


def record_files(folder: Path, names: list[str], source: str | None) -> None:
    """`source` is a hash of all that the files were made from, once they are all written."""
    _record(folder).parent.mkdir(exist_ok=True)
    write_atomically(_record(folder), json.dumps({"source": source, "files": names}))


def current_files(folder: Path, source: str) -> list[Path] | None:
    """The folder's files, if they were made from `source` and are all still there."""
    recorded, names = _read_record(folder)
    paths = [folder / name for name in names]
    return paths if recorded == source and all(path.is_file() for path in paths) else None


def _record(folder: Path) -> Path:
    return folder.parent / ".written" / f"{folder.name}.json"


def _read_record(folder: Path) -> tuple[str | None, list[str]]:
    try:
        record = json.loads(_record(folder).read_bytes())
        return record["source"], [str(name) for name in record["files"]]
    except (OSError, ValueError, LookupError, TypeError):  # then no file is known to be ours
        return None, []
