"""The parts of study.json, from a config and from its datasets."""

import contextlib
import os
from pathlib import Path
from typing import Any

from pcc_bench.config.study import Config
from pcc_bench.data.dataset import Dataset
from pcc_bench.store.manifest import (
    FORMAT_VERSION,
    Invocation,
    Manifest,
    StoredDataset,
    StoredMeasure,
)
from pcc_bench.study.machine import describe_machine, package_versions
from pcc_bench.study.method_keys import stored_methods
from pcc_bench.study.outcome import Outcome


def first_manifest(config: Config, folder: Path, earlier: Manifest | None) -> Manifest:
    """With no dataset yet, since each is described when it is loaded."""
    details: dict[str, StoredMeasure] = {
        m.name: {
            "key": m.key,
            "title": m.title,
            "short": m.short,
            "lower_is_better": m.lower_is_better,
        }
        for m in config.measures
    }
    code_before_ids = dict(earlier["code_before_ids"]) if earlier else {}
    methods = stored_methods(config, code_before_ids)
    # Without study.json, the columns of a runs.csv are most likely this config's.
    exported_keys = (
        earlier["exported_keys"] if earlier else {m.name: m.key for m in config.measures}
    )
    return {
        "format_version": FORMAT_VERSION,
        "name": config.name,
        "config": _with_relative_paths(config.resolved(), folder),
        "methods": methods,
        "seeds": list(config.seeds),
        "split": {"kind": config.split, "seed": config.split_seed},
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
        "exported_keys": exported_keys,
        "code_before_ids": code_before_ids,
    }


def with_invocation(manifest: Manifest, started_at: str, outcome: Outcome, runner: str) -> Manifest:
    """With this run added to the history, and its machine as the study's."""
    machine, versions = describe_machine(), package_versions()
    latest: Invocation = {
        "started_at": started_at,
        "wall_s": outcome.wall_s,
        "jobs": outcome.ran,
        "runner": runner,
        "machine": machine,
        "versions": versions,
    }
    history = [*manifest["history"], latest]
    wall_s = round(sum(each["wall_s"] for each in history), 2)
    return manifest | {
        "history": history,
        "wall_s": wall_s,
        "machine": machine,
        "versions": versions,
    }


def stored_dataset(dataset: Dataset, name: str, folds: int) -> StoredDataset:
    has_labels = dataset.task == "classification"
    return {
        "name": name,
        "hash": dataset.fingerprint,
        "rows": len(dataset.Y),
        "features": dataset.X.shape[1] + len(dataset.texts or ()),
        "labels": dataset.Y.shape[1],
        "generated": dataset.generated,
        "folds": folds if dataset.test_rows is None else 1,
        "cardinality": int(dataset.Y.sum()) / len(dataset.Y) if has_labels else None,
        "label_names": list(dataset.label_names),
    }


def unchanged_datasets(earlier: Manifest, now: Manifest) -> dict[str, StoredDataset]:
    """The earlier entries of pinned and built-in datasets that both configs give alike."""
    folds = {
        source["name"]: 1 if source.get("published") else now["config"]["folds"]
        for source in now["config"]["datasets"]
        if "path" not in source and source in earlier["config"].get("datasets", ())
    }
    return {
        entry["name"]: {**entry, "folds": folds[entry["name"]]}
        for entry in earlier["datasets"]
        if entry["name"] in folds
    }


def _with_relative_paths(resolved: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Relative to the study folder, so that a published study does not show the home folder."""
    for section in (resolved, *resolved["datasets"]):
        for key in section.keys() & {"path", "test", "labels", "claims"}:
            if isinstance(section[key], str) and Path(section[key]).is_absolute():
                with contextlib.suppress(ValueError):  # on another Windows drive
                    section[key] = os.path.relpath(section[key], folder.resolve())
    return resolved
