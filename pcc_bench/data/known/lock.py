"""`datasets.lock`: the published datasets, each pinned by URL, hash and shape."""

import json
from functools import cache
from typing import NamedTuple

from pcc_bench.data.dataset import Task
from pcc_bench.paths import bundled


class LockedFile(NamedTuple):
    name: str
    url: str
    bytes: int
    sha256: str


class LockedDataset(NamedTuple):
    """Several ARFF files are one dataset, their rows in the order listed."""

    key: str
    title: str
    rows: int
    features: int
    labels: int
    citation: str
    files: tuple[LockedFile, ...]
    task: Task = "classification"
    in_paper: bool = False
    published_split: bool = False  # the first file holds the training rows
    label_columns: int | None = None  # the first n or the last -n, if no file declares them


@cache
def read_lock() -> dict[str, LockedDataset]:
    entries = json.loads(bundled("datasets.lock").read_text(encoding="utf-8"))
    return {
        key: LockedDataset(key, **entry | {"files": tuple(LockedFile(**f) for f in entry["files"])})
        for key, entry in entries.items()
    }


def paper_names() -> list[str]:
    """The paper's 20 datasets."""
    return [key for key, entry in read_lock().items() if entry.in_paper]
