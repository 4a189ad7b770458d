"""What a study consists of and what is to be run, from its config, its folder and its datasets."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pcc_bench.config.datasets import declared_shape
from pcc_bench.config.study import Config, first_seeds, packaged
from pcc_bench.data.dataset import Dataset, Source
from pcc_bench.data.describe import reading_lines
from pcc_bench.data.folds import rare_label_warning
from pcc_bench.data.pinned import DatasetUnavailableError
from pcc_bench.data.source import load, pending_downloads
from pcc_bench.errors import InputError
from pcc_bench.store.folder import Contents
from pcc_bench.store.manifest import MANIFEST, Job, Manifest, dataset_jobs, digest, read_manifest
from pcc_bench.store.records import OK, standing
from pcc_bench.store.study import load_study
from pcc_bench.study.changes import changes
from pcc_bench.study.describe import first_manifest, stored_dataset, unchanged_datasets
from pcc_bench.study.runners.batch import JobSpec
from pcc_bench.text import safe_filename

_BYTES_PER_SCORE = 8  # scores that are all distinct hardly compress
_BYTES_PER_JOB = 1000


@dataclass
class Request:
    """A config as its file has it, and the options of `pcc run`."""

    listed: Config
    out: Path | None = None
    only: Iterable[str] = ()
    seeds: int | None = None
    folds: int | None = None
    rerun: Iterable[str] = ()
    jobs: int = 1
    oversubscribe: bool = False
    replay: Path | None = None
    scheduler: str | None = None
    force: bool = False
    debug: bool = False

    def __post_init__(self) -> None:
        self.folder = self.out or Path("results", safe_filename(self.listed.name))
        self.config = self.listed.narrowed(self.only, self.seeds, self.folds)
        self.rerun_methods = self.listed.named_methods(self.rerun)


class Workload(NamedTuple):
    """The jobs of one dataset."""

    done: list[Job]
    missing: list[JobSpec]
    not_kept: list[Job]  # eager jobs that a replay leaves out, since their builds were not kept
    never_run: list[Job]  # and those that the replayed study does not have at all


class Planned(NamedTuple):
    """The jobs of one method on one dataset."""

    dataset: str
    method: str
    folds: int  # over all repeats
    seeds: int
    done: int
    to_run: int


class StudyPlan:
    """Keeps the manifest true while datasets are loaded one by one. It writes nothing.

    A job's id needs its dataset's hash, and loading every dataset first would delay the first
    job. So a pinned or built-in dataset keeps its earlier entry until its turn comes. The user's
    own files are read at once: they may have changed, or hold a mistake.
    """

    def __init__(self, request: Request) -> None:
        config, folder = request.config, request.folder
        earlier = read_manifest(folder) if (folder / MANIFEST).exists() else None
        if request.replay and earlier and not earlier["replay"]:
            raise InputError(f"{folder} holds a study. Give the replay its own folder with --out.")
        self.request, self.config, self._keys = request, config, config.measure_keys.values()
        keys = earlier["exported_keys"] if earlier else config.measure_keys
        self.contents = Contents(folder, keys)
        self.stored = standing(self.contents.records, self._keys)
        self.successes = {job_id for job_id, record in self.stored.items() if record.status == OK}
        self._whole = self._whole_study(earlier)
        self.manifest = first_manifest(self._whole, folder, earlier)
        self._orders = self._read_replayed(request.replay) if request.replay else {}
        self.notes: list[str] = []
        self._entries = unchanged_datasets(earlier, self._whole) if earlier else {}
        self._list_datasets()
        for source in filter(self._needs_loading_now, self._whole.datasets):
            with contextlib.suppress(DatasetUnavailableError):  # reported when its turn comes
                dataset = self.load(source)
                if source in config.datasets:
                    self.notes += reading_lines(dataset)
                    self.notes += self.cautions(dataset) if source.path else []
        if earlier:
            self._check_same_study(earlier)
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
        """Folds that cannot be made are an InputError."""
        warning = rare_label_warning(dataset, self.config.splits(dataset))
        return [warning] if warning else []

    def n_jobs(self, source: Source) -> int:
        return self.config.n_splits(source) * len(self.config.seeds) * len(self.manifest["methods"])

    def workload(self, source: Source) -> Workload:
        """Of the seeds that are to be run. It is empty until the dataset's hash is known."""
        work, seeds = Workload([], [], [], []), set(self.config.seeds)
        entry = self._entries.get(source.name)
        jobs = dataset_jobs(self.manifest, entry) if entry else ()
        orders = self._finish_orders(source.name) if entry and self.request.replay else {}
        variants = {variant.name: variant for variant in self.config.variants()}
        packages = {each["name"]: tuple(each["packages"]) for each in self.manifest["methods"]}
        for job in (job for job in jobs if job.seed in seeds):
            variant, order = variants[job.method], orders.get(job)
            timeout = variant.timeout or self.config.timeout
            spec = JobSpec(job, variant, timeout, packages[job.method], order)
            if job in orders and not order:
                (work.never_run if order is None else work.not_kept).append(job)
            elif job.method not in self.request.rerun_methods and self.is_settled(spec):
                work.done.append(job)
            else:
                work.missing.append(spec)
        return work

    def is_settled(self, spec: JobSpec) -> bool:
        """Measures that a job lacks come from its predictions, if it has them."""
        if (record := self.stored.get(spec.job.job_id)) is None:
            return False
        return record.number in self.contents.measurable or record.settles(self._keys, spec.timeout)

    def preview(self, source: Source) -> Iterator[Planned]:
        """For a dry run, so nothing is downloaded."""
        has_past = self.stored or self.request.replay
        if has_past and not source.path and not pending_downloads(source):
            with contextlib.suppress(DatasetUnavailableError):
                self.load(source)  # for its hash
        work = self.workload(source)
        folds, seeds = self.config.n_splits(source), len(self.config.seeds)
        done = Counter(job.method for job in work.done)
        left_out = Counter(job.method for job in work.not_kept + work.never_run)
        for method in (each["name"] for each in self.manifest["methods"]):
            to_run = folds * seeds - done[method] - left_out[method]
            yield Planned(source.name, method, folds, seeds, done[method], to_run)

    def job_bytes(self, source: Source) -> int:
        """At most, with predictions. A given test split is counted as if it held every row."""
        config, entry = self.config, self._entries.get(source.name)
        shape = (entry["rows"], entry["labels"]) if entry else declared_shape(source)
        rows, labels = shape or (0, 0)
        tables = 3 if config.task == "regression" else 1  # 0/1 tables take next to nothing
        cells = tables * round(rows * (config.holdout or 1)) * labels // config.n_folds(source)
        return _BYTES_PER_JOB + _BYTES_PER_SCORE * cells

    def _whole_study(self, earlier: Manifest | None) -> Config:
        """--only and --seeds narrow what is run. What was run before stays in the study."""
        config, listed = self.config, self.request.listed
        names, seeds = set(self.contents.runs["dataset"]), set(self.contents.runs["seed"])
        if earlier:
            names |= {entry["name"] for entry in earlier["datasets"]}
            seeds |= set(earlier["seeds"])
        reach = max(len(listed.seeds), len(config.seeds), len(seeds) if self.request.seeds else 0)
        seeds |= set(config.seeds)
        all_seeds = tuple(seed for seed in first_seeds(reach, listed.seeds) if seed in seeds)
        datasets = tuple(s for s in listed.datasets if s in config.datasets or s.name in names)
        return config.model_copy(update={"datasets": datasets, "seeds": all_seeds})

    def _read_replayed(self, folder: Path) -> dict[str, tuple[int, ...]]:
        """The finishing order of each finished job, which is empty if its builds were not kept."""
        study = load_study(folder)
        if study.info["replay"]:
            raise InputError(f"{folder} is itself a replay: give the study that it replays.")
        in_order = study.builds.sort_values(["member", "finish_rank"])
        labels, rows_of = in_order["label"].to_numpy(), in_order.groupby("job_id").indices
        orders = {str(job_id): tuple(labels[rows].tolist()) for job_id, rows in rows_of.items()}
        self.manifest["replay"] = {"name": study.name, "key": digest(orders)}
        finished = study.runs.loc[study.runs["status"] == OK, "job_id"]
        return {job_id: orders.get(job_id, ()) for job_id in finished}

    def _finish_orders(self, dataset: str) -> dict[Job, tuple[int, ...] | None]:
        """For each eager job, that of the job with the same data, fold, seed and method."""
        eager = {v.name for v in self.config.variants() if v.method.depends_on_timing(v.k)}
        entry = self._entries[dataset]
        originals = dataset_jobs(self.manifest | {"replay": None}, entry)
        pairs = zip(dataset_jobs(self.manifest, entry), originals, strict=True)
        return {job: self._orders.get(old.job_id) for job, old in pairs if job.method in eager}

    def _needs_loading_now(self, source: Source) -> bool:
        if source.path:
            return True
        if source not in self.config.datasets:  # its turn will not come
            return source.name not in self._entries
        orders = (variant.method.options.get("order") for variant in self.config.variants())
        ordered = any(isinstance(order, list) for order in orders)
        could_misfit = ordered or source.nominal or source.ignore or source.groups or source.text
        return bool(could_misfit) and not pending_downloads(source)

    def _list_datasets(self) -> None:
        names = [source.name for source in self._whole.datasets]
        settled = self._entries.keys() | self.manifest["unavailable"].keys()
        self.manifest["datasets"] = [self._entries[name] for name in names if name in self._entries]
        self.manifest["waiting"] = [name for name in names if name not in settled]

    def _check_same_study(self, earlier: Manifest) -> None:
        """A config may be edited or moved, but another one must not take over the study."""
        request, now, file = self.request, self.manifest, earlier["config_file"]
        if request.force or file == now["config_file"] or earlier["config"] == now["config"]:
            return
        is_packaged, path = file in packaged("configs"), request.folder / (file or "")
        data, listed = _dataset_marks(earlier), {source.name for source in request.listed.datasets}
        has_other_data = data and not data & (_dataset_marks(now) | listed)
        if has_other_data or (request.out is None and (is_packaged or path.is_file())):
            origin = f"another config ({file if is_packaged else path.resolve()})"
            raise InputError(
                f"{request.folder} holds the study of {origin if file else 'other datasets'}. Give "
                'this config its own "name" or --out. With --force it takes the folder, and the '
                "earlier results stay in the journal."
            )


def _dataset_marks(manifest: Manifest) -> set[str]:
    return {mark for each in manifest["datasets"] for mark in (each["name"], each["hash"])}
