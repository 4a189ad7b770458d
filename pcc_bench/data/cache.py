"""Parsed datasets, kept as plain arrays. The cache only saves time: no fault in it is an error."""

import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from pcc_bench.data.dataset import Dataset, Reading
from pcc_bench.data.formats.files import sha256
from pcc_bench.data.formats.roles import Choices
from pcc_bench.paths import cache_dir
from pcc_bench.text import replacing

Reader = Callable[[str, Sequence[Path], Choices], Dataset]


def read_cached(read: Reader, name: str, paths: Sequence[Path], choices: Choices) -> Dataset:
    """What `read` gives, parsed again only if a file's content or the parser has changed."""
    inputs = [*paths, choices.labels] if isinstance(choices.labels, Path) else paths
    version = [_parser_version(), *map(sha256, inputs)]
    request = ascii(([path.resolve() for path in inputs], choices))
    entry = cache_dir() / "parsed" / f"{hashlib.sha256(request.encode()).hexdigest()[:32]}.npz"
    # numpy and zipfile have a dozen ways to reject a damaged file, and the cure is the same.
    with suppress(Exception):
        return _load(entry, name, version)
    dataset = read(name, paths, choices)
    with suppress(OSError):
        _save(entry, dataset, version)
    return dataset


@cache
def _parser_version() -> str:
    """A hash of the readers' source, so that no entry outlives a correction to them."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


def _load(entry: Path, name: str, version: list[str]) -> Dataset:
    with entry.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        about = json.loads(arrays["about"].tobytes())
        if about["version"] != version:
            raise LookupError("the entry is out of date")
        X, Y = arrays["X"], arrays["Y"]
        if "indptr" in arrays:
            shape = (len(Y), len(about["features"]))
            X = sparse.csr_matrix((X, arrays["indices"], arrays["indptr"]), shape=shape)
        categories = tuple(values and tuple(values) for values in about["categories"])
        names = tuple(about["features"]), tuple(about["labels"])
        texts = {column: np.array(cells, object) for column, cells in about["texts"].items()}
        return Dataset(
            name,
            X,
            Y,
            *names,
            categories,
            arrays.get("test_rows"),
            task=about["task"],
            groups=arrays.get("groups"),
            texts=texts or None,
            reading=about["reading"] and Reading(**about["reading"]),
        )


def _save(entry: Path, dataset: Dataset, version: list[str]) -> None:
    about = {
        "version": version,
        "features": dataset.feature_names,
        "labels": dataset.label_names,
        "categories": dataset.categories,
        "task": dataset.task,
        "texts": {column: list(cells) for column, cells in (dataset.texts or {}).items()},
        "reading": dataset.reading and asdict(dataset.reading),
    }
    X = dataset.X
    arrays: dict[str, Any] = {"X": X, "Y": dataset.Y}
    arrays["about"] = np.frombuffer(json.dumps(about).encode(), np.uint8)
    if sparse.issparse(X):
        arrays |= {"X": X.data, "indices": X.indices, "indptr": X.indptr}
    if dataset.test_rows is not None:
        arrays["test_rows"] = dataset.test_rows
    if dataset.groups is not None:
        arrays["groups"] = dataset.groups
    entry.parent.mkdir(parents=True, exist_ok=True)
    with replacing(entry) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)
