"""All the attempts that a folder holds, in its journal or only in its exports.

After a pull, or a copy from a cluster, runs.csv may hold jobs that the journal has never seen.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pcc_bench.store import exports
from pcc_bench.store.exports import BUILDS, RUNS, DamagedExportError
from pcc_bench.store.folder import set_aside
from pcc_bench.store.journal import Journal, read_journal
from pcc_bench.store.records import Record
from pcc_bench.text import counted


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
        for path in self.damaged:
            say(f"Warning: {path} cannot be read. It is kept as {set_aside(path).name}.")
        if self.n_cut_off:
            say(f"Note: left out {counted(self.n_cut_off, 'cut-off row')} of {RUNS}.")


def read_contents(folder: Path, keys: dict[str, str]) -> Contents:
    """`keys` gives the key of each measure in runs.csv, by its column."""
    with read_journal(folder) as journal:
        journalled = journal.records()
    contents = Contents(journalled, [], set(), set(), [], 0)
    if not (folder / RUNS).exists():
        return contents
    try:
        runs, n_cut_off = exports.read_runs(folder)
    except DamagedExportError:
        if not journalled:
            raise
        has_rows = len((folder / RUNS).read_bytes().splitlines()) > 1
        return contents._replace(damaged=[folder / RUNS] if has_rows else [])
    records, damaged = _unseen(runs, journalled, keys), []
    try:
        records = exports.with_builds(records, exports.read_builds(folder)) if records else []
    except DamagedExportError:
        damaged.append(folder / BUILDS)
    datasets, seeds = set(runs["dataset"]), set(runs["seed"].tolist())
    return Contents(journalled, records, datasets, seeds, damaged, n_cut_off)


def _unseen(runs: pd.DataFrame, journalled: list[Record], keys: dict[str, str]) -> list[Record]:
    seen = {record.attempt for record in journalled}
    is_new = [each not in seen for each in zip(runs["job_id"], runs["started_at"], strict=True)]
    return exports.records_of(runs.loc[is_new], keys)
