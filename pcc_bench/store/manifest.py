"""study.json: what a study consists of, and where and with what it was run."""

import json
from pathlib import Path
from typing import Any, NotRequired, cast

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from pcc_bench.errors import InputError
from pcc_bench.migrations.studies import upgraded_manifest
from pcc_bench.text import write_atomically
from pcc_bench.validation import explain

FORMAT_VERSION = 3
MANIFEST = "study.json"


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
    packages: dict[str, str]  # the version of each installed package that defines its classes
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
    versions: dict[str, str]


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
    versions: dict[str, str]
    wall_s: float  # summed over the history
    history: list[Invocation]
    exported: bool  # False while the journal is ahead of runs.csv and builds.csv.gz
    exported_keys: dict[str, str]  # of the measures in runs.csv as it was last written
    # By a method's key, the packages that it stands for here. Other versions get another key.
    first_packages: dict[str, dict[str, str]]
    code_before_ids: dict[str, str | None]  # see `migrations.studies.ids_lack_code`


_SCHEMA = TypeAdapter(Manifest)


def measure_keys(manifest: Manifest) -> dict[str, str]:
    return {name: manifest["measure_details"][name]["key"] for name in manifest["measures"]}


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{folder} is not a study folder: it has no {MANIFEST}.") from None
    except (ValueError, RecursionError) as error:
        raise _damaged(path, f"{error}.") from None
    version = content.get("format_version") if isinstance(content, dict) else None
    if not isinstance(version, int):
        raise _damaged(path, "it has no format_version.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{folder} has results format {version}, and this release reads up to format "
            f"{FORMAT_VERSION}. Upgrade pcc-bench."
        )
    try:
        content = upgraded_manifest(content)
        manifest = _SCHEMA.validate_python(content, strict=True)
    except ValidationError as error:
        raise _damaged(path, explain(error)) from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (KeyError, TypeError, AttributeError) as error:
        raise _damaged(path, f"an entry is missing or of the wrong kind ({error}).") from None
    if unknown := [
        name for name in manifest["measures"] if name not in manifest["measure_details"]
    ]:
        raise _damaged(path, f'it does not describe the measure "{unknown[0]}".')
    return cast(Manifest, content)


def _damaged(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} is damaged: {cause} Restore it from a copy, or move it away: `pcc run` then "
        "writes it again from the config, and keeps the stored jobs."
    )


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_atomically(folder / MANIFEST, json.dumps(manifest, indent=2, ensure_ascii=False) + "\n")
