"""Parsed datasets, kept as plain arrays. The cache only saves time: no fault in it is an error."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from pcc_bench.data.dataset import Dataset, Reading, Source
from pcc_bench.data.formats.files import sha256
from pcc_bench.paths import cache_dir
from pcc_bench.system.files import replacing

Reader = Callable[[Source], Dataset]


def read_cached(read: Reader, source: Source) -> Dataset:
    """What `read` gives, parsed again only if a file's content or the parser has changed."""
    inputs = [*source.paths, source.labels] if isinstance(source.labels, Path) else source.paths
    version = [_parser_version(), *map(sha256, inputs)]
    keys = replace(source, name="", path=None, test=None, min_positives=0, drop_unlabelled=False)
    request = ascii(([path.resolve() for path in inputs], keys))
    entry = cache_dir() / "parsed" / f"{hashlib.sha256(request.encode()).hexdigest()[:32]}.npz"
    # numpy and zipfile have a dozen ways to reject a damaged file, and the cure is the same.
    with suppress(Exception):
        return _load(entry, source, version)
    dataset = read(source)
    with suppress(OSError):
        _save(entry, dataset, version)
    return dataset


@cache
def _parser_version() -> str:
    """A hash of the readers' source, so that no entry outlives a correction to them."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


def _load(entry: Path, source: Source, version: list[str]) -> Dataset:
    with entry.open("rb") as file, np.load(file, allow_pickle=False) as saved:
        arrays = dict(saved)
    found, names, labels, values, texts, reading = json.loads(arrays.pop("about").tobytes())
    if found != version:
        raise LookupError("the entry is out of date")
    if "indptr" in arrays:
        parts = arrays["X"], arrays.pop("indices"), arrays.pop("indptr")
        arrays["X"] = sparse.csr_matrix(parts, shape=(len(arrays["Y"]), len(names)))
    return Dataset(
        source.name,
        feature_names=tuple(names),
        label_names=tuple(labels),
        categories=tuple(each and tuple(each) for each in values),
        task=source.task,
        texts=texts and {column: np.array(cells, object) for column, cells in texts.items()},
        reading=Reading(**reading),
        **arrays,
    )


def _save(entry: Path, dataset: Dataset, version: list[str]) -> None:
    arrays: dict[str, Any] = {k: v for k, v in vars(dataset).items() if isinstance(v, np.ndarray)}
    if sparse.issparse(X := dataset.X):
        arrays |= {"X": X.data, "indices": X.indices, "indptr": X.indptr}
    columns = dataset.feature_names, dataset.label_names, dataset.categories, dataset.texts
    about = json.dumps([version, *columns, asdict(dataset.reading)], default=list)
    entry.parent.mkdir(parents=True, exist_ok=True)
    with replacing(entry) as draft, draft.open("wb") as file:
        np.savez(file, about=np.frombuffer(about.encode(), np.uint8), **arrays)
