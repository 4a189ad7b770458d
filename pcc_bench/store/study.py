"""A stored study, as every later stage sees it. It may still be running."""

import bisect
import functools
import os
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pcc_bench.errors import InputError
from pcc_bench.store import exports
from pcc_bench.store.folder import Contents
from pcc_bench.store.journal import read_journal
from pcc_bench.store.manifest import MANIFEST, Job, Manifest, count_jobs, read_manifest
from pcc_bench.store.predictions import Predictions
from pcc_bench.store.records import DNF, FAILED, OK, Record, current_records
from pcc_bench.validation import one_of


@dataclass(frozen=True, eq=False)
class Study:
    """`runs` has a row for each job, as runs.csv does, and `info` is study.json."""

    folder: Path
    info: Manifest
    runs: pd.DataFrame  # failed jobs included; never a job of an earlier config or data file

    def __repr__(self) -> str:
        return f"<Study {self.name!r} in {self.folder}: {len(self.runs)} jobs>"

    @property
    def name(self) -> str:
        return self.info["name"]

    @functools.cached_property
    def builds(self) -> pd.DataFrame:
        """A row per label of each build. A published study may keep those of a few jobs only."""
        if self.info["exported"]:
            return exports.read_builds(self.folder)
        with read_journal(self.folder) as journal:
            return exports.builds_table(journal, _current_records(self.folder, self.info))

    @functools.cached_property
    def incomplete(self) -> dict[str, str]:
        """The datasets that must stay out of the tests, each with the reason. A dnf is a result."""
        info, status = self.info, self.runs["status"]
        reasons = dict.fromkeys(info["waiting"], "not started")
        reasons |= dict.fromkeys(info["unavailable"], "unavailable")
        is_settled = ((status == OK) & self.runs["error"].isna()) | (status == DNF)
        done = self.runs.loc[is_settled, "dataset"].value_counts()
        failed = self.runs.loc[status == FAILED, "dataset"].value_counts()
        for dataset in info["datasets"]:
            name, total = dataset["name"], count_jobs(info, dataset)
            reasons[name] = _shortfall(total, done.get(name, 0), failed.get(name, 0))
        return {name: reason for name, reason in reasons.items() if reason}

    @functools.cached_property
    def versions(self) -> dict[str, list[str]]:
        """By package, each version with which one of the finished jobs was run."""
        finished = self.runs[self.runs["status"] == OK]
        cells = finished["versions"].dropna().unique()
        found = [dict(pair.partition("=")[::2] for pair in cell.split()) for cell in cells]
        # A job that names none has those of the run in which it started.
        history = self.info["history"]
        starts = [run["started_at"] for run in history]
        unnamed = finished.loc[finished["versions"].isna(), "started_at"].dropna()
        places = {max(bisect.bisect(starts, start) - 1, 0) for start in unnamed if history}
        found = [*(history[place]["versions"] for place in sorted(places)), *found]
        pairs = dict.fromkeys(p for each in found or [self.info["versions"]] for p in each.items())
        return {name: [v for other, v in pairs if other == name] for name, _ in pairs}

    def without(self, names: Iterable[str]) -> "Study":
        """The study less some of its methods and datasets."""
        info = self.info.copy()
        known = [each["name"] for each in (*info["methods"], *info["datasets"])]
        known += [*info["waiting"], *info["unavailable"]]
        gone = {one_of("method or dataset", name, known) for name in names}
        info["methods"] = [each for each in info["methods"] if each["name"] not in gone]
        info["datasets"] = [each for each in info["datasets"] if each["name"] not in gone]
        info["waiting"] = [name for name in info["waiting"] if name not in gone]
        info["unavailable"] = {n: why for n, why in info["unavailable"].items() if n not in gone}
        is_gone = self.runs["method"].isin(gone) | self.runs["dataset"].isin(gone)
        return Study(self.folder, info, self.runs[~is_gone].reset_index(drop=True))

    def predictions(
        self, dataset: str, method: str, fold: int = 0, seed: int | None = None, repeat: int = 0
    ) -> Predictions:
        """A job's test rows, with their true labels, predicted labels and scores.

        Without `seed`, the job of the study's first seed.
        """
        seed = self.info["seeds"][0] if seed is None else seed
        dataset = one_of("dataset", dataset, self.runs["dataset"].unique())
        method = one_of("method", method, self.runs["method"].unique())
        place = f"{method} on {dataset} (fold {fold}, seed {seed}, repeat {repeat})"
        if (job_id := self._job_ids.get((dataset, method, repeat, fold, seed))) is None:
            raise InputError(f"{self.folder} has no job of {place}.")
        if not self.has_predictions(job_id):
            raise InputError(
                f"{self.folder} has no predictions of {place}. They are in the journal of a study "
                "that was run with keep_predictions; `pcc run --rerun` makes them again."
            )
        with read_journal(self.folder) as journal:
            return journal.predictions(self._with_predictions[job_id])

    def has_predictions(self, job_id: str) -> bool:
        return job_id in self._with_predictions

    @functools.cached_property
    def _job_ids(self) -> dict[Hashable, str]:
        return self.runs.set_index(exports.JOB_COLUMNS)["job_id"].to_dict()

    @functools.cached_property
    def _with_predictions(self) -> dict[str, Record]:
        """Only of the very attempts that `runs` shows: another may have given another model."""
        shown = set(exports.attempts(self.runs))
        with read_journal(self.folder) as journal:
            numbers = journal.numbers_with_predictions()
            kept = [record for record in journal.records() if record.number in numbers]
        return {record.job_id: record for record in kept if record.attempt in shown}


def _shortfall(total: int, done: int, failed: int) -> str:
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


def load_study(path: str | os.PathLike[str]) -> Study:
    """Open the folder that `pcc run` wrote. Nothing in it is changed."""
    folder = Path(path).expanduser()
    info = read_manifest(folder)
    if info["exported"]:
        return Study(folder, info, exports.read_runs(folder, info["measures"])[0])
    return Study(folder, info, exports.runs_table(_current_records(folder, info), info))


def _current_records(folder: Path, info: Manifest) -> dict[Job, Record]:
    return current_records(Contents(folder, info["exported_keys"]).records, info)
