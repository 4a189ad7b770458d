"""The published datasets that `datasets.lock` pins by URL, hash and shape, and their files."""

import hashlib
import json
import os
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pcc_bench.data.dataset import Dataset, Source, Task
from pcc_bench.data.formats import arff
from pcc_bench.data.formats.arff_syntax import ArffFile
from pcc_bench.data.formats.cache import read_cached
from pcc_bench.data.formats.files import sha256
from pcc_bench.errors import RunError
from pcc_bench.paths import bundled, cache_dir
from pcc_bench.system.files import write_atomically

_TIMEOUT_S = 30
_RETRIES = 4
_BACKOFF_S = 1.0  # the first retry is at once, the next after twice this, and so on
_LONGEST_WAIT_S = 120  # whatever Retry-After asks


class DatasetUnavailableError(RunError):
    """A dataset's files are not here and cannot be fetched. Other datasets can still run."""


class LockedFile(NamedTuple):
    name: str
    url: str
    bytes: int
    sha256: str


class LockedDataset(NamedTuple):
    """Two ARFF files are one dataset, their rows in the order listed."""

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


def read_pinned(entry: LockedDataset, source: Source) -> Dataset:
    paths = [_fetch(entry, file) for file in entry.files]
    xml = next((path for path in paths if path.suffix == ".xml"), None)
    path, *others = (path for path in paths if path != xml)
    labels = ArffFile(path).end_columns(entry.label_columns) if entry.label_columns else xml
    files = replace(source, path=path, test=others[0] if others else None, labels=labels)
    dataset = read_cached(arff.read_dataset, replace(files, name=entry.key))
    found = (*dataset.X.shape, dataset.Y.shape[1])
    pinned = (entry.rows, entry.features, entry.labels)
    if found != pinned and not (source.ignore or source.text or source.groups):
        raise DatasetUnavailableError(
            f"{entry.key}: datasets.lock gives (rows, features, labels) as {pinned}, "
            f"but {path} holds {found}."
        )
    dataset.reading.files.clear()
    return dataset


def absent_files(entry: LockedDataset) -> list[LockedFile]:
    """What would have to be downloaded."""
    return [f for f in entry.files if not (_given_copy(entry, f) or _cached_copy(entry, f))]


def whereabouts(entry: LockedDataset) -> str:
    if absent := absent_files(entry):
        return f"to download ({sum(file.bytes for file in absent) / 1e6:.1f} MB)"
    return "PCC_DATA_DIR" if all(_given_copy(entry, file) for file in entry.files) else "cache"


def _fetch(entry: LockedDataset, file: LockedFile) -> Path:
    """From PCC_DATA_DIR, else the cache, else by download, and with its hash verified."""
    path = _given_copy(entry, file)
    if path and (found := sha256(path)) != file.sha256:
        raise DatasetUnavailableError(
            f"{entry.key}: {path} has sha256 {found}, but datasets.lock pins {file.sha256}. "
            f"Replace it with {file.url}, or use it as a dataset of your own, with `path:`."
        )
    return path or _cached_copy(entry, file) or _download(entry, file)


def _given_copy(entry: LockedDataset, file: LockedFile) -> Path | None:
    folder = os.environ.get("PCC_DATA_DIR")
    path = Path(folder or "").expanduser() / entry.key / file.name
    return path if folder and _is_readable(path) else None


def _cached_copy(entry: LockedDataset, file: LockedFile) -> Path | None:
    path = _download_folder(entry) / file.name
    return path if _is_readable(path) and sha256(path) == file.sha256 else None


def _is_readable(path: Path) -> bool:
    return os.access(path, os.R_OK) and path.is_file()


def _download_folder(entry: LockedDataset) -> Path:
    return cache_dir() / "datasets" / entry.key


def _download(entry: LockedDataset, file: LockedFile) -> Path:
    if os.environ.get("PCC_OFFLINE", "") not in ("", "0"):
        raise _unavailable(entry, "PCC_OFFLINE forbids downloads")
    import requests  # slow to import, and seldom needed

    path = _download_folder(entry) / file.name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        content = _get(file.url)
        if hashlib.sha256(content).hexdigest() == file.sha256:
            write_atomically(path, content)
            return path
        cause = f"the {file.name} that the server sent does not have the sha256 in datasets.lock"
    except requests.HTTPError as error:
        cause = f"the server refused {file.name} ({str(error).partition(' for url')[0]})"
    except requests.RequestException as error:
        cause = f"the download of {file.name} failed ({type(error).__name__})"
    except OSError as error:
        cause = f"{path.parent} cannot be written ({error.strerror or error}); set PCC_CACHE_DIR"
    raise _unavailable(entry, cause)


def _get(url: str) -> bytes:
    import requests
    from urllib3.util import Retry

    retry = Retry(
        total=_RETRIES,
        connect=1,  # a machine with no network should hear so at once
        status_forcelist=[429, *range(500, 600)],
        backoff_factor=_BACKOFF_S,
        retry_after_max=_LONGEST_WAIT_S,
        raise_on_status=False,
    )
    with requests.Session() as session:
        for scheme in ("http://", "https://"):  # a redirect may lead anywhere
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        while True:
            with session.get(url, timeout=_TIMEOUT_S, stream=True) as response:
                response.raise_for_status()
                try:
                    return response.content
                except requests.RequestException:  # the adapter's retries end with the headers
                    if not retry.total:
                        raise
            retry = retry.increment("GET", url)
            retry.sleep()


def _unavailable(entry: LockedDataset, cause: str) -> DatasetUnavailableError:
    folder = _download_folder(entry)
    lines = [f"{entry.key} is unavailable: {cause}."]
    for file in absent_files(entry):
        damaged = " (the copy there has the wrong sha256)" * _is_readable(folder / file.name)
        lines += [f"  Download {file.url}", f"  and save it as {folder / file.name}{damaged}"]
    lines.append(f"  or put the files in $PCC_DATA_DIR/{entry.key}/.")
    return DatasetUnavailableError("\n".join(lines))
