"""The parts of study.json, from a config and from its datasets."""

from pathlib import Path
from typing import Any

from pcc_bench.config.datasets import source_as_json
from pcc_bench.config.study import Config, packaged
from pcc_bench.data.dataset import Dataset
from pcc_bench.data.describe import describe_dataset
from pcc_bench.measures.catalog import Measure
from pcc_bench.paths import relative_path
from pcc_bench.store.manifest import FORMAT_VERSION, Manifest, Split, StoredDataset, StoredMeasure
from pcc_bench.study.machine import describe_machine, package_versions
from pcc_bench.study.method_keys import stored_methods


def first_manifest(config: Config, folder: Path, earlier: Manifest | None) -> Manifest:
    """With no dataset yet, since each is described when it is loaded."""
    details = {measure.name: _stored_measure(measure) for measure in config.measures}
    code_before_ids = dict(earlier["code_before_ids"]) if earlier else {}
    first_packages = dict(earlier["first_packages"]) if earlier else {}
    split: Split = {"kind": config.split, "seed": config.split_seed}
    if config.holdout:
        split["holdout"] = config.holdout
    return {
        "format_version": FORMAT_VERSION,
        "name": config.name,
        "config": _with_relative_paths(config.resolved(), folder),
        "config_file": _config_file(config.file, folder) if config.file else None,
        "methods": list(stored_methods(config, code_before_ids, first_packages)),
        "seeds": list(config.seeds),
        "split": split,
        "repeats": config.repeats,
        "task": config.task,
        "convention": config.convention,
        "measures": list(details),
        "measure_details": details,
        "datasets": [],
        "waiting": [],
        "unavailable": {},
        "replay": None,
        "machine": earlier["machine"] if earlier else describe_machine(),
        "versions": earlier["versions"] if earlier else package_versions(),
        "wall_s": earlier["wall_s"] if earlier else 0.0,
        "history": earlier["history"] if earlier else [],
        "exported": False,
        # Without study.json, the columns of a runs.csv are most likely this config's.
        "exported_keys": earlier["exported_keys"] if earlier else config.measure_keys,
        "first_packages": first_packages,
        "code_before_ids": code_before_ids,
    }


def _stored_measure(m: Measure) -> StoredMeasure:
    return {"key": m.key, "title": m.title, "short": m.short, "lower_is_better": m.lower_is_better}


def stored_dataset(dataset: Dataset, name: str, config: Config) -> StoredDataset:
    figures = describe_dataset(dataset)
    entry: StoredDataset = {
        "name": name,
        "hash": dataset.fingerprint,
        "rows": len(dataset.Y),
        "features": dataset.X.shape[1] + len(dataset.texts or ()),
        "labels": dataset.Y.shape[1],
        "generated": dataset.generated,
        "folds": 1,
        "cardinality": figures.cardinality,
        "label_names": list(dataset.label_names),
        "label_sets": figures.label_sets,
        "imbalance": figures.mean_imbalance,
    }
    return _as_split(entry, config) if dataset.test_rows is None else entry


def unchanged_datasets(earlier: Manifest, config: Config) -> dict[str, StoredDataset]:
    """The earlier entries of pinned and built-in datasets that both configs give alike."""
    before = earlier["config"].get("datasets", ())
    alike = {s.name: s for s in config.datasets if not s.path and source_as_json(s) in before}
    return {
        entry["name"]: entry if alike[entry["name"]].published else _as_split(entry, config)
        for entry in earlier["datasets"]
        if entry["name"] in alike
    }


def _as_split(dataset: StoredDataset, config: Config) -> StoredDataset:
    entry = dataset | {"folds": config.folds}
    entry.pop("holdout", None)
    return entry | {"holdout": config.holdout} if config.holdout else entry


def _config_file(file: Path, folder: Path) -> str:
    is_packaged = file in map(Path.resolve, packaged("configs").values())
    return file.stem if is_packaged else relative_path(file, folder)


def _with_relative_paths(resolved: dict[str, Any], folder: Path) -> dict[str, Any]:
    for section in (resolved, *resolved["datasets"]):
        for key in section.keys() & {"path", "test", "labels", "claims"}:
            if isinstance(section[key], str) and Path(section[key]).is_absolute():
                section[key] = relative_path(section[key], folder)
    return resolved
