"""What a study consists of, from its config and from each dataset as that is loaded."""

import contextlib
import os
from pathlib import Path
from typing import Any

from pcc_bench.config.study import Config
from pcc_bench.data.dataset import Dataset
from pcc_bench.data.source import DatasetUnavailableError, Source, load, pending_downloads
from pcc_bench.errors import InputError
from pcc_bench.store.jobs import Job, dataset_jobs
from pcc_bench.store.manifest import (
    FORMAT_VERSION,
    MANIFEST,
    Manifest,
    StoredDataset,
    read_manifest,
)
from pcc_bench.study.machine import describe_machine, package_versions
from pcc_bench.study.method_keys import stored_methods
from pcc_bench.study.replay import Replay
from pcc_bench.study.request import Request
from pcc_bench.study.runners.batch import Task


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
        known = {entry["name"] for entry in earlier["datasets"]} if earlier else set()
        self.config = config
        # A dataset that was run before stays in the study, although --only leaves it out now.
        self._sources = tuple(s for s in request.listed if s in config.datasets or s.name in known)
        whole = config.model_copy(update={"datasets": self._sources})
        self.manifest = _first_manifest(whole, folder, earlier)
        self._replay = Replay(request.replay) if request.replay else None
        self.manifest["replay"] = self._replay.identity if self._replay else None
        self.never_run: set[Job] = set()  # eager jobs that the replayed study does not have
        self._entries = _unchanged_entries(earlier, self.manifest) if earlier else {}
        self._list_datasets()
        for source in filter(self._needs_checking, self._sources):
            with contextlib.suppress(DatasetUnavailableError):  # reported when its turn comes
                self.load(source)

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
        self._entries[source.name] = _describe(dataset, source.name, self.config.folds)
        self._list_datasets()
        return dataset

    def jobs(self, source: Source) -> list[Job]:
        """Empty until the dataset's hash is known."""
        entry = self._entries.get(source.name)
        return list(dataset_jobs(self.manifest, entry)) if entry else []

    def tasks(self, source: Source) -> dict[Job, Task]:
        """What to do for each job. A replay leaves out eager builds with no stored order."""
        variants = {variant.name: variant for variant in self.config.variants()}
        tasks = {job: Task(job.job_id, variants[job.method]) for job in self.jobs(source)}
        if not (self._replay and tasks):
            return tasks
        orders = self._replay.finish_orders(self.manifest, self._entries[source.name])
        eager = {name for name, v in variants.items() if v.method.depends_on_timing(v.k)}
        for job in [job for job in tasks if job.method in eager]:
            if order := orders.get(job.job_id):
                tasks[job] = tasks[job]._replace(finish_order=order)
            else:
                del tasks[job]
            if order is None:
                self.never_run.add(job)
        return tasks

    def n_folds(self, source: Source) -> int:
        return 1 if source.test else self.config.folds

    def n_jobs(self, source: Source) -> int:
        return self.n_folds(source) * len(self.manifest["seeds"]) * len(self.manifest["methods"])

    def _needs_checking(self, source: Source) -> bool:
        if source.path:
            return True
        ordered = any(entry.method.options.get("order") for entry in self.config.methods)
        could_misfit = bool(ordered or source.nominal or source.ignore)
        return could_misfit and source in self.config.datasets and not pending_downloads(source)

    def _list_datasets(self) -> None:
        names = [source.name for source in self._sources]
        settled = self._entries.keys() | self.manifest["unavailable"].keys()
        self.manifest["datasets"] = [self._entries[name] for name in names if name in self._entries]
        self.manifest["waiting"] = [name for name in names if name not in settled]


def _describe(dataset: Dataset, name: str, folds: int) -> StoredDataset:
    return {
        "name": name,
        "hash": dataset.fingerprint,
        "rows": len(dataset.Y),
        "features": dataset.X.shape[1],
        "labels": dataset.Y.shape[1],
        "generated": dataset.generated,
        "folds": folds if dataset.test_rows is None else 1,
    }


def _unchanged_entries(earlier: Manifest, now: Manifest) -> dict[str, StoredDataset]:
    """The earlier entries of pinned and built-in datasets that both configs give alike."""
    names = {
        source["name"]
        for source in now["config"]["datasets"]
        if "path" not in source and source in earlier["config"]["datasets"]
    }
    return {
        entry["name"]: {**entry, "folds": now["config"]["folds"]}
        for entry in earlier["datasets"]
        if entry["name"] in names
    }


def _first_manifest(config: Config, folder: Path, earlier: Manifest | None) -> Manifest:
    return {
        "format_version": FORMAT_VERSION,
        "name": config.name,
        "config": _with_relative_paths(config.resolved(), folder),
        "methods": stored_methods(config),
        "seeds": list(config.seeds),
        "split": {"kind": config.split, "seed": config.split_seed},
        "measures": [measure.name for measure in config.measures],
        "datasets": [],
        "waiting": [],
        "unavailable": {},
        "replay": None,
        "machine": earlier["machine"] if earlier else describe_machine(),
        "versions": earlier["versions"] if earlier else package_versions(),
        "wall_s": earlier["wall_s"] if earlier else 0.0,
        "history": earlier["history"] if earlier else [],
        "exported": False,
    }


def _with_relative_paths(resolved: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Relative to the study folder, so that a published study does not show the home folder."""
    for section in (resolved, *resolved["datasets"]):
        for key in section.keys() & {"path", "test", "labels", "claims"}:
            if isinstance(section[key], str) and Path(section[key]).is_absolute():
                with contextlib.suppress(ValueError):  # on another Windows drive
                    section[key] = os.path.relpath(section[key], folder.resolve())
    return resolved
