"""A study's folder: who may write to it, and all the attempts that it holds."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock
import pandas as pd

from pcc_bench.errors import InputError, RunError
from pcc_bench.store import exports
from pcc_bench.store.exports import BUILDS, RUNS, DamagedExportError
from pcc_bench.store.journal import JOURNAL, Journal, read_journal
from pcc_bench.store.manifest import MANIFEST
from pcc_bench.store.records import Record
from pcc_bench.system.files import clear_drafts
from pcc_bench.text import counted

STUDY_FILES = (JOURNAL, BUILDS, RUNS, MANIFEST)

_SIGNS = {
    JOURNAL: b"job_id TEXT NOT NULL, cells TEXT NOT NULL",
    RUNS: b"dataset,method,k,fold,seed,job_id,",
    MANIFEST: b'"format_version"',
}


@contextlib.contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """Create the folder if need be, and refuse a second writer."""
    if folder.is_file():
        raise InputError(f"{folder} is a file, but a study needs a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / ".lock").acquire(blocking=False)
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


def claim_folder(folder: Path, *, force: bool) -> None:
    """Refuse a folder where a file has the name of a study's, but there is no study."""
    paths = (folder / name for name in STUDY_FILES)
    found = [path for path in paths if path.is_file() and path.stat().st_size]
    if not found or any(map(_shows_a_study, found)):
        return
    if not force:
        raise InputError(
            f"{found[0]} exists, and pcc did not write it. Give another --out, or --force to "
            "replace it."
        )
    for path in found:
        path.unlink()


def _shows_a_study(path: Path) -> bool:
    """One such file is enough, since the others may be damaged."""
    with path.open("rb") as file:
        start = file.read(1 << 16)
    return path.name in _SIGNS and _SIGNS[path.name] in start


class Contents:
    """After a pull, or a copy from a cluster, runs.csv may hold jobs that the journal lacks."""

    def __init__(self, folder: Path, keys: dict[str, str]) -> None:
        """`keys` gives the key of each measure in runs.csv, by its column."""
        self._folder, self._keys = folder, keys
        self.runs, self._n_cut_off = pd.DataFrame(columns=["dataset", "seed"]), 0
        self._only_exported: list[Record] = []
        self._damaged: list[Path] = []  # exports that may hold something that could not be read
        with read_journal(folder) as journal:
            self.journalled, self.measurable = journal.records(), journal.numbers_with_predictions()
            if (folder / RUNS).exists():
                self._read_exports(journal)
        # The exports' come last and so stand: what runs.csv showed does not change.
        self.records = self.journalled + self._only_exported

    def is_edited(self) -> bool:
        """Whether runs.csv has a value that no record has."""
        if self.runs.empty:
            return False
        by_attempt = {record.attempt: record for record in self.records}
        shown = [by_attempt[attempt] for attempt in exports.attempts(self.runs)]
        return exports.is_edited(self.runs, shown, self._keys)

    def move_into(self, journal: Journal, say: Callable[[str], None]) -> None:
        """After this, the exports can be written again and nothing is lost."""
        journal.add(self._only_exported)
        if kept := " and ".join(_set_aside(path, "damaged") for path in self._damaged):
            say(f"Warning: {self._damaged[0]} cannot be read. What it may hold is kept in {kept}.")
        if self.is_edited():
            kept = _set_aside(self._folder / RUNS, "edited")
            say(f"Warning: {RUNS} seems edited. It is written anew, and yours is kept in {kept}.")
        if self._n_cut_off:
            say(f"Note: left out {counted(self._n_cut_off, 'cut-off row')} of {RUNS}.")

    def _read_exports(self, journal: Journal) -> None:
        folder = self._folder
        try:
            self.runs, self._n_cut_off = exports.read_runs(folder)
        except DamagedExportError:
            if not self.journalled:
                raise
            if len((folder / RUNS).read_bytes().splitlines()) > 1:
                self._damaged = [path for path in (folder / RUNS, folder / BUILDS) if path.exists()]
            return
        known = {record.attempt: record for record in self.journalled}
        # Of the attempts that were made here, the journal holds all there is.
        foreign = [a not in known or known[a].is_from_exports for a in exports.attempts(self.runs)]
        rows = exports.records_of(self.runs.loc[foreign], self._keys)
        try:
            rows = exports.with_builds(rows, exports.read_builds(folder)) if rows else []
        except DamagedExportError:
            self._damaged = [folder / BUILDS]
        sure_keys = set(self._keys.values()) if (folder / MANIFEST).exists() else set()
        for row in rows:
            if (old := known.get(row.attempt)) is None:
                self._only_exported.append(row)
                continue
            # It may have gained measures or builds since it was taken in.
            new_keys, builds = sure_keys & row.cells.keys() - old.cells.keys(), journal.builds(old)
            if new_keys or (row.builds and not builds):
                cells = old.cells | {key: row.cells[key] for key in new_keys}
                self._only_exported.append(Record(row.job_id, cells, builds or row.builds))


def _set_aside(path: Path, why: str) -> str:
    """Keep a file under a name that nothing overwrites."""
    names = (path.with_name(f"{path.name}.{why}{number or ''}") for number in itertools.count())
    return path.rename(next(name for name in names if not name.exists())).name
