"""What a study consists of and what is to be run, from its config, its folder and its datasets."""

import contextlib
from collections.abc import Collection, Iterable
from pathlib import Path

from pcc_bench.config.study import Config
from pcc_bench.data.dataset import Dataset
from pcc_bench.data.describe import reading_lines
from pcc_bench.data.folds import rare_label_warning
from pcc_bench.data.pinned import DatasetUnavailableError
from pcc_bench.data.source import Source, load, pending_downloads
from pcc_bench.errors import InputError
from pcc_bench.store.contents import read_contents
from pcc_bench.store.jobs import Job, dataset_jobs, digest
from pcc_bench.store.manifest import MANIFEST, Manifest, StoredDataset, read_manifest
from pcc_bench.store.records import OK, Record, standing
from pcc_bench.store.study import load_study
from pcc_bench.study.changes import changes, check_same_study
from pcc_bench.study.describe import first_manifest, stored_dataset, unchanged_datasets
from pcc_bench.study.request import Request
from pcc_bench.study.runners.batch import JobSpec


class StudyPlan:
    """Keeps the manifest true while datasets are loaded one by one.

    A job's id needs its dataset's hash, and loading every dataset first would delay the first
    job. So a pinned or built-in dataset keeps its earlier entry until its turn comes. The user's
    own files are read at once: they may have changed, or hold a mistake.
    """

    def __init__(self, request: Request) -> None:
        config, folder = request.config, request.folder
        earlier = read_manifest(folder) if (folder / MANIFEST).exists() else None
        if request.replay and earlier and not earlier["replay"]:
            raise InputError(f"{folder} holds a study. Give the replay its own folder with --out.")
        keys = earlier["exported_keys"] if earlier else {m.name: m.key for m in config.measures}
        self.config, self.contents = config, read_contents(folder, keys)
        whole = self._whole_study(request, earlier)
        self._sources = whole.datasets
        self.manifest = first_manifest(whole, folder, earlier)
        self._replay = _Replay(request.replay) if request.replay else None
        self.manifest["replay"] = self._replay.identity if self._replay else None
        self.never_run: set[Job] = set()  # eager jobs that the replayed study does not have
        self.notes: list[str] = []
        self._entries = unchanged_datasets(earlier, whole) if earlier else {}
        self._list_datasets()
        for source in filter(self._needs_loading_now, self._sources):
            with contextlib.suppress(DatasetUnavailableError):  # reported when its turn comes
                self._check(source, self.load(source))
        if earlier:
            check_same_study(earlier, self.manifest, request)
            self.notes[:0] = changes(earlier, self.manifest, request.listed)

    def load(self, source: Source) -> Dataset:
        try:
            dataset = load(source)
        except DatasetUnavailableError:
            urls = ", ".join(pending_downloads(source))  # the error's text holds local paths
            reason = f"could not be fetched from {urls}" if urls else "its files are not as pinned"
            self.manifest["unavailable"][source.name] = reason
            self._list_datasets()
            raise
        if source in self.config.datasets:
            self.config.check_fits(dataset)
        self.manifest["unavailable"].pop(source.name, None)
        self._entries[source.name] = stored_dataset(dataset, source.name, self.config)
        self._list_datasets()
        return dataset

    def cautions(self, dataset: Dataset) -> list[str]:
        warning = rare_label_warning(dataset, self.config.splits(dataset))
        return [warning] if warning else []

    def jobs(self, source: Source) -> list[Job]:
        """Those of the seeds that are to be run. Empty until the dataset's hash is known."""
        entry, seeds = self._entries.get(source.name), set(self.config.seeds)
        jobs = dataset_jobs(self.manifest, entry) if entry else ()
        return [job for job in jobs if job.seed in seeds]

    def specs(self, source: Source) -> dict[Job, JobSpec]:
        """What to do for each job. A replay leaves out eager builds with no stored order."""
        variants = {variant.name: variant for variant in self.config.variants()}
        timeouts = {name: self.config.timeout_of(variant) for name, variant in variants.items()}
        packages = {each["name"]: tuple(each["packages"]) for each in self.manifest["methods"]}
        specs = {
            job: JobSpec(
                job.job_id, variants[job.method], timeouts[job.method], packages[job.method]
            )
            for job in self.jobs(source)
        }
        if not (self._replay and specs):
            return specs
        orders = self._replay.finish_orders(self.manifest, self._entries[source.name])
        eager = {name for name, v in variants.items() if v.method.depends_on_timing(v.k)}
        for job in [job for job in specs if job.method in eager]:
            if order := orders.get(job.job_id):
                specs[job] = specs[job]._replace(finish_order=order)
            else:
                del specs[job]
            if order is None:
                self.never_run.add(job)
        return specs

    def n_jobs(self, source: Source) -> int:
        return self.config.n_splits(source) * len(self.config.seeds) * len(self.manifest["methods"])

    def _whole_study(self, request: Request, earlier: Manifest | None) -> Config:
        """--only and --seeds narrow what is run. What was run before stays in the study."""
        config, listed = request.config, request.listed
        names, seeds = self.contents.exported_datasets, self.contents.exported_seeds
        if earlier:
            names = names | {entry["name"] for entry in earlier["datasets"]}
            seeds = seeds | set(earlier["seeds"])
        reach = max(len(listed.seeds), len(config.seeds), len(seeds) if request.seeds_given else 0)
        wanted = seeds | set(config.seeds)
        return config.model_copy(
            update={
                "datasets": tuple(
                    s for s in listed.datasets if s in config.datasets or s.name in names
                ),
                "seeds": tuple(seed for seed in listed.first_seeds(reach) if seed in wanted),
            }
        )

    def _needs_loading_now(self, source: Source) -> bool:
        if source.path:
            return True
        if source not in self.config.datasets:  # its turn will not come
            return source.name not in self._entries
        ordered = any(
            isinstance(v.method.options.get("order"), list) for v in self.config.variants()
        )
        could_misfit = ordered or source.nominal or source.ignore or source.groups or source.text
        return bool(could_misfit) and not pending_downloads(source)

    def _check(self, source: Source, dataset: Dataset) -> None:
        """Say what was read, and refuse folds that cannot be made, before any job runs."""
        if source in self.config.datasets:
            self.notes += reading_lines(dataset)
            self.notes += self.cautions(dataset) if source.path else []

    def _list_datasets(self) -> None:
        names = [source.name for source in self._sources]
        settled = self._entries.keys() | self.manifest["unavailable"].keys()
        self.manifest["datasets"] = [self._entries[name] for name in names if name in self._entries]
        self.manifest["waiting"] = [name for name in names if name not in settled]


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

    def is_done(self, spec: JobSpec) -> bool:
        if (record := self._by_id.get(spec.job_id)) is None:
            return False
        return record.number in self._measurable or record.settles(self._keys, spec.timeout)

    def lacks_measures(self, spec: JobSpec) -> bool:
        """It succeeded, but has neither all the measures nor its predictions."""
        record = self._by_id.get(spec.job_id)
        return record is not None and record.status == OK and not self.is_done(spec)


class _Replay:
    """The finishing orders of a stored study, from which its eager builds can be made again."""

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
