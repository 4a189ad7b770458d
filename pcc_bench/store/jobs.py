"""A study's jobs: one for each dataset, fold, seed and method."""

import hashlib
import json
from collections.abc import Iterator
from typing import NamedTuple

from pcc_bench.store.manifest import Manifest, StoredDataset


class Job(NamedTuple):
    dataset: str
    method: str
    k: int
    fold: int
    seed: int
    job_id: str


def digest(*parts: object) -> str:
    """A short hash of JSON values. Stored ids rest on it, so it must never change."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def study_jobs(manifest: Manifest) -> Iterator[Job]:
    for dataset in manifest["datasets"]:
        yield from dataset_jobs(manifest, dataset)


def dataset_jobs(manifest: Manifest, dataset: StoredDataset) -> Iterator[Job]:
    """Jobs by fold, seed and method. Names are no part of an id, so renaming reruns nothing."""
    folds = _folds_key(manifest, dataset)
    replay = manifest["replay"] and manifest["replay"]["key"]
    for fold in range(dataset["folds"]):
        for seed in manifest["seeds"]:
            for method in manifest["methods"]:
                job_id = digest(folds, fold, seed, method["key"], replay)
                yield Job(dataset["name"], method["name"], method["k"], fold, seed, job_id)


def _folds_key(manifest: Manifest, dataset: StoredDataset) -> str:
    same_data = [other for other in manifest["datasets"] if other["hash"] == dataset["hash"]]
    copy = same_data.index(dataset)  # the same data under two names is run twice
    split = manifest["split"] if dataset["folds"] > 1 else None
    return digest(dataset["hash"], copy, dataset["folds"], split)
