"""Which jobs need no running, given what the folder holds."""

from collections.abc import Collection, Iterable

from pcc_bench.store.records import OK, Record, standing
from pcc_bench.study.runners.batch import Task


class StoredJobs:
    def __init__(
        self,
        records: Iterable[Record],
        keys: Collection[str],
        measurable: Collection[int | None] = (),
    ) -> None:
        """`measurable` numbers the records whose missing measures can be computed with no refit."""
        self._by_id, self._keys, self._measurable = standing(records, keys), keys, measurable

    def __contains__(self, job_id: str) -> bool:
        return job_id in self._by_id

    @property
    def successes(self) -> set[str]:
        return {job_id for job_id, record in self._by_id.items() if record.status == OK}

    def is_done(self, task: Task) -> bool:
        if (record := self._by_id.get(task.job_id)) is None:
            return False
        return record.number in self._measurable or record.settles(self._keys, task.timeout)

    def lacks_measures(self, task: Task) -> bool:
        """It succeeded, but has neither all the measures nor its predictions."""
        record = self._by_id.get(task.job_id)
        return record is not None and record.status == OK and not self.is_done(task)
