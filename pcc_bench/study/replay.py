"""The finishing orders of a stored study, from which its eager builds can be made again."""

from pathlib import Path

from pcc_bench.errors import InputError
from pcc_bench.store.jobs import dataset_jobs, digest
from pcc_bench.store.manifest import Manifest, StoredDataset
from pcc_bench.store.study import load_study


class Replay:
    def __init__(self, source: Path) -> None:
        study = load_study(source)
        if study.info["replay"]:
            raise InputError(f"{source} is itself a replay: give the study that it replays.")
        in_order = study.builds.sort_values(["member", "finish_rank"])
        labels = in_order["label"].to_numpy()
        self._orders = {
            str(job_id): tuple(labels[rows].tolist())
            for job_id, rows in in_order.groupby("job_id").indices.items()
        }
        self._finished = set(study.runs.loc[study.runs["status"] == "ok", "job_id"])
        self.identity = {"name": study.name, "key": digest(self._orders)}

    def finish_orders(
        self, manifest: Manifest, dataset: StoredDataset
    ) -> dict[str, tuple[int, ...]]:
        """By the replay's job id, for the jobs that had the same data, fold, seed and method.

        An order is empty where the study did not keep the job's builds.
        """
        originals = dataset_jobs({**manifest, "replay": None}, dataset)
        return {
            job.job_id: self._orders.get(original.job_id, ())
            for job, original in zip(dataset_jobs(manifest, dataset), originals, strict=True)
            if original.job_id in self._finished
        }
