"""A stored study, as every later stage sees it. It may still be running."""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pcc_bench.errors import InputError
from pcc_bench.store import exports
from pcc_bench.store.journal import Journal, read_journal
from pcc_bench.store.manifest import MANIFEST, Manifest, read_manifest


@dataclass(frozen=True, eq=False)
class Study:
    folder: Path
    info: Manifest
    runs: pd.DataFrame  # failed jobs included; never a job of an earlier config or data file

    @property
    def name(self) -> str:
        return self.info["name"]

    @functools.cached_property
    def builds(self) -> pd.DataFrame:
        """A row per label of each build. A published study may keep those of a few jobs only."""
        if self.info["exported"]:
            return exports.read_builds(self.folder)
        with stored_jobs(self.folder) as journal:
            entries = exports.current_entries(journal, self.info)
            return exports.builds_table((job, journal.builds(e)) for job, e in entries.items())

    @functools.cached_property
    def incomplete(self) -> dict[str, str]:
        """The datasets that must stay out of the statistics, each with the reason."""
        info, succeeded = self.info, self.runs["status"] == "ok"
        reasons = dict.fromkeys(info["waiting"], "not started")
        reasons |= dict.fromkeys(info["unavailable"], "unavailable")
        done = self.runs.loc[succeeded, "dataset"].value_counts()
        failed = self.runs.loc[~succeeded, "dataset"].value_counts()
        for dataset in info["datasets"]:
            name = dataset["name"]
            total = dataset["folds"] * len(info["seeds"]) * len(info["methods"])
            reasons[name] = _gaps(total, done.get(name, 0), failed.get(name, 0))
        return {name: reason for name, reason in reasons.items() if reason}


def _gaps(total: int, done: int, failed: int) -> str:
    counts = {"failed": failed, "missing": total - done - failed}
    return ", ".join(f"{n} of {total} jobs {what}" for what, n in counts.items() if n > 0)


def find_studies(path: Path) -> list[Path]:
    """`path` if it is a study folder, or else the study folders in it."""
    if (path / MANIFEST).is_file():
        return [path]
    if not path.exists():
        raise InputError(f"{path} does not exist. `pcc run demo` writes a study to results/.")
    if folders := sorted(found.parent for found in path.glob(f"*/{MANIFEST}")):
        return folders
    raise InputError(f"{path} is neither a study folder (with a {MANIFEST}) nor a folder of them.")


def load_study(folder: Path) -> Study:
    info = read_manifest(folder)
    if info["exported"]:
        return Study(folder, info, exports.read_runs(folder))
    with stored_jobs(folder) as journal:
        entries = exports.current_entries(journal, info)
    return Study(folder, info, exports.runs_table(entries, info["measures"]))


@contextlib.contextmanager
def stored_jobs(folder: Path) -> Iterator[Journal]:
    """The folder's journal, to read; where it has none, one in memory made from the exports."""
    with read_journal(folder) as journal:
        if journal.is_empty():
            journal.add(exports.exported_records(folder))
        yield journal
