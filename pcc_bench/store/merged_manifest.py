"""One study.json from several, which must agree on what each name and fold means."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pcc_bench.errors import InputError
from pcc_bench.store.jobs import folds_key
from pcc_bench.store.manifest import (
    Manifest,
    StoredDataset,
    StoredMethod,
)

Named = TypeVar("Named", StoredDataset, StoredMethod)

_MUST_AGREE = ("task", "split", "repeats", "convention")


def merged_manifest(manifests: dict[Path, Manifest], name: str, notes: list[str]) -> Manifest:
    _check_same_protocol(manifests)
    every = list(manifests.values())
    datasets = _union(manifests, lambda m: [(folds_key(m, d), d) for d in m["datasets"]], notes)
    _check_same_folds(manifests)
    methods = _union(manifests, lambda m: [(each["key"], each) for each in m["methods"]], notes)
    for method in (each for each in methods if "files" in each):
        same = [each for m in every for each in m["methods"] if each["name"] == method["name"]]
        method["files"] = first_of_each([each["files"] for each in same])
    details = first_of_each([m["measure_details"] for m in every])
    present = {dataset["name"] for dataset in datasets}
    unavailable = first_of_each([m["unavailable"] for m in every])
    waiting = dict.fromkeys(name for m in every for name in m["waiting"])
    seeds = list(dict.fromkeys(seed for m in every for seed in m["seeds"]))
    runs = {(run["started_at"], run["jobs"]): run for m in every for run in m["history"]}
    history = [runs[key] for key in sorted(runs)]  # copies of one study share their first runs
    config = every[0]["config"] | {"name": name, "seeds": seeds}
    for key in ("datasets", "methods"):
        entries = [{each["name"]: each for each in m["config"].get(key, [])} for m in every]
        config[key] = list(first_of_each(entries).values())
    joined: Manifest = every[0] | {
        "name": name,
        "config": config,
        "config_file": None,
        "methods": methods,
        "datasets": datasets,
        "seeds": seeds,
        "measures": list(details),
        "measure_details": details,
        "waiting": [name for name in waiting if name not in present | unavailable.keys()],
        "unavailable": {name: why for name, why in unavailable.items() if name not in present},
        "first_packages": first_of_each([m["first_packages"] for m in every]),
        "code_before_ids": first_of_each([m["code_before_ids"] for m in every]),
        "history": history,
        "wall_s": round(sum(run["wall_s"] for run in history), 2),
    }
    return joined


def _check_same_protocol(manifests: dict[Path, Manifest]) -> None:
    (first_folder, first), *_ = manifests.items()
    for folder, manifest in manifests.items():
        if manifest["replay"]:
            raise InputError(f"{folder} is a replay. Merge the study that it replays.")
        for key in _MUST_AGREE:
            if (ours := dict(first)[key]) != (theirs := dict(manifest)[key]):
                raise InputError(
                    f"cannot merge: {key} is {ours} in {first_folder}, but {theirs} in {folder}."
                )


def _check_same_folds(manifests: dict[Path, Manifest]) -> None:
    """Also of different datasets, since a study has one number of folds."""
    places = {d["folds"]: f for f, m in manifests.items() for d in m["datasets"] if d["folds"] > 1}
    if len(places) > 1:
        found = ", but ".join(f"{n_folds} in {folder}" for n_folds, folder in places.items())
        raise InputError(f"cannot merge: folds is {found}.")


def _union(
    manifests: dict[Path, Manifest],
    identified: Callable[[Manifest], list[tuple[str, Named]]],
    notes: list[str],
) -> list[Named]:
    """Datasets or methods. One name must mean one thing, and one thing keeps its first name."""
    by_identity: dict[str, Named] = {}
    by_name: dict[str, tuple[str, Named, Path]] = {}
    for folder, manifest in manifests.items():
        for identity, entry in identified(manifest):
            name = entry["name"]
            earlier_identity, earlier, place = by_name.setdefault(name, (identity, entry, folder))
            kept = by_identity.setdefault(identity, entry)
            cause = _difference(dict(earlier), dict(entry)) or _difference(dict(kept), dict(entry))
            if cause or earlier_identity != identity:
                raise InputError(
                    f"cannot merge: {name} has different {cause or 'settings'} in {place} and in "
                    f"{folder}."
                )
            if kept["name"] != name:
                notes.append(
                    f"{name} of {folder} is the same as {kept['name']}, and takes that name."
                )
    return list(by_identity.values())


def _difference(one: dict[str, Any], other: dict[str, Any]) -> str | None:
    ours, theirs = one.get("packages", {}), other.get("packages", {})
    causes = {"hash": "data", "folds": "folds", "code": "code", "revision": "revisions"}
    found = [cause for key, cause in causes.items() if one.get(key) != other.get(key)]
    found += [f"versions of {name}" for name in ours if ours[name] != theirs.get(name, ours[name])]
    return found[0] if found else None


def first_of_each(mappings: list[dict[str, Any]]) -> dict[str, Any]:
    joined: dict[str, Any] = {}
    for mapping in mappings:
        joined |= {key: value for key, value in mapping.items() if key not in joined}
    return joined
