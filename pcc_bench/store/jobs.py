"""A study's jobs: one for each dataset, repeat, fold, seed and method."""

import hashlib
import itertools
import json
from collections.abc import Iterator
from typing import NamedTuple

from pcc_bench.store.manifest import Manifest, StoredDataset
from pcc_bench.text import safe_filename


class Job(NamedTuple):
    dataset: str
    method: str
    k: int
    fold: int
    seed: int
    job_id: str
    repeat: int


def digest(*parts: object) -> str:
    """A short hash of JSON values. Stored ids rest on it, so it must never change."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def study_jobs(manifest: Manifest) -> Iterator[Job]:
    for dataset in manifest["datasets"]:
        yield from dataset_jobs(manifest, dataset)


def dataset_jobs(manifest: Manifest, dataset: StoredDataset) -> Iterator[Job]:
    """Names are no part of an id, so renaming reruns nothing."""
    folds = folds_key(manifest, dataset)
    replay = manifest["replay"] and manifest["replay"]["key"]
    repeats = range(_count_repeats(manifest, dataset))
    for repeat, fold, seed, method in itertools.product(
        repeats, range(dataset["folds"]), manifest["seeds"], manifest["methods"]
    ):
        parts: list[object] = [repeat] if repeat else []
        if "files" in method:
            parts.append(method["files"].get(predictions_file(dataset["name"], repeat, fold)))
        job_id = digest(folds, fold, seed, method["key"], replay, *parts)
        yield Job(dataset["name"], method["name"], method["k"], fold, seed, job_id, repeat)


def predictions_file(dataset: str, repeat: int, fold: int) -> str:
    """Within a folder of another program's predictions."""
    return f"{safe_filename(dataset)}/{repeat}-{fold}.csv"


def count_jobs(manifest: Manifest, dataset: StoredDataset) -> int:
    n_splits = _count_repeats(manifest, dataset) * dataset["folds"]
    return n_splits * len(manifest["seeds"]) * len(manifest["methods"])


def folds_key(manifest: Manifest, dataset: StoredDataset) -> str:
    same_data = [other for other in manifest["datasets"] if other["hash"] == dataset["hash"]]
    copy = same_data.index(dataset)  # the same data under two names is run twice
    split = manifest["split"] if _is_drawn(dataset) else None
    return digest(dataset["hash"], copy, dataset["folds"], split)


def _count_repeats(manifest: Manifest, dataset: StoredDataset) -> int:
    return manifest["repeats"] if _is_drawn(dataset) else 1


def _is_drawn(dataset: StoredDataset) -> bool:
    """A given test split is not: it is the same for every seed and repeat, so it is run once."""
    return dataset["folds"] > 1 or "holdout" in dataset
