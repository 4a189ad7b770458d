"""study.json: what a study consists of, where it was run, and the jobs that follow from it."""

import hashlib
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, NotRequired, cast

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from pcc_bench.errors import InputError
from pcc_bench.migrations.studies import upgraded_manifest
from pcc_bench.system.files import write_atomically
from pcc_bench.text import safe_filename
from pcc_bench.validation import explain

FORMAT_VERSION = 3
MANIFEST = "study.json"

Versions = dict[str, str]  # by package


class StoredSweep(TypedDict):
    family: str
    option: str
    value: Any


class StoredMethod(TypedDict):
    name: str  # as in runs.csv: "PCC-2"
    kind: str  # as in a config: "pcc"
    family: str  # the name without its k: "PCC"
    k: int  # 1 for a method that is not run once for each k
    key: str  # a hash of all that decides the method's results
    sweep: StoredSweep | None
    code: dict[str, str]  # a hash of each of the user's own modules that it rests on
    packages: Versions  # of the installed packages that define its classes
    revision: int  # it rises when a release corrects the method's results
    files: NotRequired[dict[str, str]]  # of another program's predictions: a hash of each


class StoredDataset(TypedDict):
    name: str
    hash: str
    rows: int
    features: int
    labels: int
    generated: bool
    folds: int  # 1 for a given test split, or a holdout
    holdout: NotRequired[float]  # the share of its rows that each repeat holds out
    cardinality: float | None  # None in regression, or if it was not stored
    label_names: list[str] | None
    label_sets: NotRequired[int | None]  # distinct ones
    imbalance: NotRequired[float | None]  # the mean of the commonest label's count over each one's


class StoredMeasure(TypedDict):
    key: str  # in the journal; it differs wherever the value could, as under another convention
    title: str
    short: str
    lower_is_better: bool


class Split(TypedDict):
    kind: str
    seed: int
    holdout: NotRequired[float]


class Invocation(TypedDict):
    """One `pcc run` that ran jobs."""

    started_at: str
    wall_s: float
    jobs: int
    runner: str
    machine: dict[str, Any]
    versions: Versions


class Manifest(TypedDict):
    format_version: int
    name: str
    config: dict[str, Any]
    config_file: str | None  # relative to the folder, or the name of a packaged config
    methods: list[StoredMethod]
    seeds: list[int]
    split: Split
    repeats: int
    task: str
    convention: str
    measures: list[str]
    measure_details: dict[str, StoredMeasure]
    datasets: list[StoredDataset]
    waiting: list[str]  # datasets that the run has not reached
    unavailable: dict[str, str]  # datasets that could not be had, and why
    replay: dict[str, str] | None  # the replayed study's "name", and the "key" of its builds
    machine: dict[str, Any]
    versions: Versions
    wall_s: float  # summed over the history
    history: list[Invocation]
    exported: bool  # False while the journal is ahead of runs.csv and builds.csv.gz
    exported_keys: dict[str, str]  # of the measures in runs.csv as it was last written
    # By a method's key, the packages that it stands for here. Other versions get another key.
    first_packages: dict[str, Versions]
    code_before_ids: dict[str, str | None]  # see `migrations.studies.ids_lack_code`


_SCHEMA = TypeAdapter(Manifest)


def measure_keys(manifest: Manifest) -> dict[str, str]:
    return {name: manifest["measure_details"][name]["key"] for name in manifest["measures"]}


def with_history(manifest: Manifest, history: list[Invocation]) -> Manifest:
    return manifest | {"history": history, "wall_s": round(sum(h["wall_s"] for h in history), 2)}


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        return _checked(json.loads(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{folder} is not a study folder: it has no {MANIFEST}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except ValidationError as error:
        cause = explain(error)
    except (ValueError, RecursionError) as error:
        cause = f"{error}."
    except (KeyError, TypeError, AttributeError) as error:
        cause = f"an entry is missing or of the wrong kind ({error})."
    raise InputError(
        f"{path} is damaged: {cause} Restore it from a copy, or move it away: `pcc run` then "
        "writes it again from the config, and keeps the stored jobs."
    )


def _checked(content: Any) -> Manifest:
    version = content.get("format_version") if isinstance(content, dict) else None
    if not isinstance(version, int):
        raise ValueError("it has no format_version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"it has results format {version}, and this release reads up to format "
            f"{FORMAT_VERSION}. Upgrade pcc-bench."
        )
    manifest = cast(Manifest, upgraded_manifest(content))
    _SCHEMA.validate_python(manifest, strict=True)
    for name in manifest["measures"]:
        if name not in manifest["measure_details"]:
            raise ValueError(f'it does not describe the measure "{name}"')
    return manifest


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_atomically(folder / MANIFEST, json.dumps(manifest, indent=2, ensure_ascii=False) + "\n")


class Job(NamedTuple):
    """A study has one for each dataset, repeat, fold, seed and method."""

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
