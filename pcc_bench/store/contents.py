"""All the attempts that a folder holds, in its journal or only in its exports.

After a pull, or a copy from a cluster, runs.csv may hold jobs that the journal has never seen.
"""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pcc_bench.errors import InputError
from pcc_bench.store import exports
from pcc_bench.store.exports import BUILDS, RUNS, DamagedExportError
from pcc_bench.store.folder import set_aside
from pcc_bench.store.journal import JOURNAL, Journal, read_journal
from pcc_bench.store.manifest import MANIFEST
from pcc_bench.store.records import Record
from pcc_bench.system.files import replace_file
from pcc_bench.text import counted

STUDY_FILES = (JOURNAL, BUILDS, RUNS, MANIFEST)

_SIGNS = {
    JOURNAL: b"job_id TEXT NOT NULL, cells TEXT NOT NULL",
    RUNS: b"dataset,method,k,fold,seed,job_id,",
    MANIFEST: b'"format_version"',
}
_Known = dict[tuple[str, str], Record]  # the journal's records, by attempt


class Contents(NamedTuple):
    journalled: list[Record]
    only_exported: list[Record]
    exported_datasets: set[str]
    exported_seeds: set[int]
    damaged: list[Path]  # exports that may hold something that could not be read
    n_cut_off: int

    @property
    def records(self) -> list[Record]:
        """The exports' come last and so stand: what runs.csv showed does not change."""
        return self.journalled + self.only_exported

    def move_into(self, journal: Journal, say: Callable[[str], None]) -> None:
        """After this, the exports can be written again and nothing is lost."""
        journal.add(self.only_exported)
        if kept := " and ".join(set_aside(path).name for path in self.damaged):
            say(f"Warning: {self.damaged[0]} cannot be read. What it may hold is kept in {kept}.")
        if self.n_cut_off:
            say(f"Note: left out {counted(self.n_cut_off, 'cut-off row')} of {RUNS}.")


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


@contextlib.contextmanager
def replacing_study(folder: Path) -> Iterator[Path]:
    """A folder to write a study to. Until its last file has moved, `folder` is no study."""
    draft = folder / f".merge.{os.getpid()}.draft"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        yield draft
        for old in (folder / MANIFEST, *folder.glob(f"{JOURNAL}-*")):
            old.unlink(missing_ok=True)
        for name in STUDY_FILES:
            replace_file(draft / name, folder / name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def read_contents(folder: Path, keys: dict[str, str]) -> Contents:
    """`keys` gives the key of each measure in runs.csv, by its column."""
    with read_journal(folder) as journal:
        contents = Contents(journal.records(), [], set(), set(), [], 0)
        if not (folder / RUNS).exists():
            return contents
        try:
            runs, n_cut_off = exports.read_runs(folder)
        except DamagedExportError:
            if not contents.journalled:
                raise
            has_rows = len((folder / RUNS).read_bytes().splitlines()) > 1
            both = [folder / name for name in (RUNS, BUILDS) if (folder / name).exists()]
            return contents._replace(damaged=both if has_rows else [])
        known = {record.attempt: record for record in contents.journalled}
        rows, damaged = _rows_from_elsewhere(runs, known, keys), []
        try:
            rows = exports.with_builds(rows, exports.read_builds(folder)) if rows else []
        except DamagedExportError:
            damaged.append(folder / BUILDS)
        sure_keys = set(keys.values()) if (folder / MANIFEST).exists() else set()
        records = list(_news(rows, known, sure_keys, journal))
    datasets, seeds = set(runs["dataset"]), set(runs["seed"].tolist())
    return Contents(contents.journalled, records, datasets, seeds, damaged, n_cut_off)


def _rows_from_elsewhere(runs: pd.DataFrame, known: _Known, keys: dict[str, str]) -> list[Record]:
    """Of the attempts that were made here, the journal holds all there is."""
    attempts = zip(runs["job_id"], runs["started_at"], strict=True)
    wanted = [each not in known or known[each].is_from_exports for each in attempts]
    return exports.records_of(runs.loc[wanted], keys)


def _news(rows: list[Record], known: _Known, keys: set[str], journal: Journal) -> Iterator[Record]:
    """Unknown attempts, and those that have gained measures or builds since they were taken in."""
    for row in rows:
        if (old := known.get(row.attempt)) is None:
            yield row
            continue
        gained = {key: row.cells[key] for key in keys & row.cells.keys() - old.cells.keys()}
        builds = journal.builds(old)
        if gained or (row.builds and not builds):
            yield Record(row.job_id, old.cells | gained, builds or row.builds)
