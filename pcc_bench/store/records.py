"""One attempt at a job, and which of a job's attempts stands."""

import math
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from pcc_bench.store.manifest import Job, Manifest, dataset_jobs, measure_keys

OK, FAILED, DNF = "ok", "failed", "dnf"
WITHDRAWN = "withdrawn"  # only in the journal: `--rerun` sets the job's earlier attempts aside
TIME, MEMORY = "time", "memory"  # the causes of a DNF


class Record(NamedTuple):
    """It holds no names: those come from study.json."""

    job_id: str
    cells: dict[str, Any]  # its row of runs.csv from `status` on, with measures under their keys
    builds: str = ""  # its lines of builds.csv.gz, from `member` on
    predictions: bytes = b""
    number: int | None = None  # if set, its builds and predictions are in the journal under this

    @property
    def status(self) -> str:
        return str(self.cells["status"])

    @property
    def attempt(self) -> tuple[str, str]:
        """The same in the journal and in the exports, on any machine."""
        return self.job_id, self.cells["started_at"] or ""

    @property
    def is_from_exports(self) -> bool:
        """A row of runs.csv has every cell, but a job that succeeds here reports no error."""
        return self.status == OK and "error" in self.cells

    def has(self, keys: Collection[str]) -> bool:
        return self.status == OK and all(key in self.cells for key in keys)

    def settles(self, keys: Collection[str], timeout: float | None) -> bool:
        """Whether running the job again, for these measures and within this limit, is needless."""
        if self.status != DNF:
            return self.has(keys)
        # More memory may be free this time.
        had_s = self.cells["limit_s"] if self.cells["dnf_cause"] == TIME else None
        return had_s is not None and (timeout or math.inf) <= had_s


def standing(records: Iterable[Record], keys: Collection[str]) -> dict[str, Record]:
    """By job id: the latest success with all the measures, else the latest success or attempt."""
    chosen: dict[str, Record] = {}
    for record in records:
        earlier = chosen.get(record.job_id)
        if record.status == WITHDRAWN:
            chosen.pop(record.job_id, None)
        elif earlier is None or _worth(record, keys) >= _worth(earlier, keys):
            chosen[record.job_id] = record
    return chosen


def _worth(record: Record, keys: Collection[str]) -> int:
    return (record.status == OK) + record.has(keys)


def current_records(records: Iterable[Record], manifest: Manifest) -> dict[Job, Record]:
    """The attempts that stand for the study's jobs as they now are, in the study's order."""
    by_id = standing(records, measure_keys(manifest).values())
    jobs = (job for dataset in manifest["datasets"] for job in dataset_jobs(manifest, dataset))
    return {job: by_id[job.job_id] for job in jobs if job.job_id in by_id}
