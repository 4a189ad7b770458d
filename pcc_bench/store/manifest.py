"""study.json: what a study consists of, and where and with what it was run."""

import json
from pathlib import Path
from typing import Any, cast

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from pcc_bench.errors import InputError
from pcc_bench.text import write_atomically
from pcc_bench.validation import explain

FORMAT_VERSION = 1
MANIFEST = "study.json"


class StoredMethod(TypedDict):
    name: str  # as in runs.csv: "PCC-2"
    kind: str  # as in a config: "pcc"
    family: str  # the name without its k: "PCC"
    k: int  # 1 for a method that is not run once for each k
    key: str  # a hash of all that decides the method's results


class StoredDataset(TypedDict):
    name: str
    hash: str
    rows: int
    features: int
    labels: int
    generated: bool
    folds: int  # 1 for a given test split


class Split(TypedDict):
    kind: str
    seed: int


class Invocation(TypedDict):
    """One `pcc run` that ran jobs."""

    started_at: str
    wall_s: float
    jobs: int
    runner: str
    machine: dict[str, Any]
    versions: dict[str, str]


class Manifest(TypedDict):
    format_version: int
    name: str
    config: dict[str, Any]
    methods: list[StoredMethod]
    seeds: list[int]
    split: Split
    measures: list[str]
    datasets: list[StoredDataset]
    waiting: list[str]  # datasets that the run has not reached
    unavailable: dict[str, str]  # datasets that could not be had, and why
    replay: dict[str, str] | None  # the replayed study's "name", and the "key" of its builds
    machine: dict[str, Any]
    versions: dict[str, str]
    wall_s: float  # summed over the history
    history: list[Invocation]
    exported: bool  # False while the journal is ahead of runs.csv and builds.csv.gz


_SCHEMA = TypeAdapter(Manifest)


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{folder} is not a study folder: it has no {MANIFEST}.") from None
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}.") from None
    version = content.get("format_version") if isinstance(content, dict) else None
    if not isinstance(version, int):
        raise InputError(f"{path} was not written by pcc: it has no format_version.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{folder} has results format {version}, and this release reads up to format "
            f"{FORMAT_VERSION}. Upgrade pcc-bench."
        )
    try:
        _SCHEMA.validate_python(content, strict=True)
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {explain(error)}") from None
    return cast(Manifest, content)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_atomically(folder / MANIFEST, json.dumps(manifest, indent=2, ensure_ascii=False) + "\n")
