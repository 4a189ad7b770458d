"""Join studies of the same data and folds, from any machines, into a new one."""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

from pcc_bench.errors import InputError
from pcc_bench.measures.catalog import Convention, Measure, find_measure
from pcc_bench.store import exports
from pcc_bench.store.contents import STUDY_FILES, claim_folder, read_contents
from pcc_bench.store.folder import sole_use
from pcc_bench.store.jobs import folds_key
from pcc_bench.store.journal import JOURNAL, read_journal, write_journal
from pcc_bench.store.manifest import (
    MANIFEST,
    Manifest,
    StoredDataset,
    StoredMethod,
    measure_keys,
    read_manifest,
    write_manifest,
)
from pcc_bench.store.records import DNF, FAILED, OK, Record
from pcc_bench.store.remeasure import add_measures
from pcc_bench.system.files import replace_file

Named = TypeVar("Named", StoredDataset, StoredMethod)

_MUST_AGREE = ("task", "split", "repeats", "convention")


def merge_studies(folders: Sequence[Path], out: Path, *, force: bool = False) -> list[str]:
    """Return notes on what was left out. Of a job that several have finished, the first stands."""
    manifests = {folder: read_manifest(folder) for folder in folders}
    notes: list[str] = []
    merged = _joined(manifests, out.resolve().name, notes)
    if out.resolve() in map(Path.resolve, folders):
        raise InputError(f"{out} already holds a study to be merged. Give a new folder with --out.")
    stored = {f: read_contents(f, m["exported_keys"]).records for f, m in manifests.items()}
    claim_folder(out, force=force)
    with sole_use(out), _replacing_study(out) as draft:
        if not force:
            _check_nothing_is_lost(out, {r.attempt for each in stored.values() for r in each})
        with write_journal(draft) as journal:
            for folder, taken in _first_results(stored, manifests).items():
                journal.add(_whole_records(folder, taken))
            add_measures(journal, merged, _built_in_measures(merged))
            records = exports.current_records(journal.records(), merged)
            notes += _keep_common_measures(merged, [r for r in records.values() if r.status == OK])
            exports.write_exports(draft, journal, records, merged)
        write_manifest(draft, merged | {"exported": True, "exported_keys": measure_keys(merged)})
    return notes


def _check_nothing_is_lost(out: Path, offered: set[tuple[str, str]]) -> None:
    """An earlier or interrupted merge of the same studies may be replaced."""
    if any(record.attempt not in offered for record in read_contents(out, {}).records):
        raise InputError(
            f"{out} already holds a study with other results. Give a new folder with --out, or "
            "--force to replace it."
        )


@contextlib.contextmanager
def _replacing_study(folder: Path) -> Iterator[Path]:
    """A folder to write a study to. Until its last file has moved, `folder` is no study."""
    draft = folder / f".merge.{os.getpid()}.draft"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        yield draft
        for old in (folder / MANIFEST, *folder.glob(f"{JOURNAL}-*")):
            old.unlink(missing_ok=True)
        for name in STUDY_FILES:
            replace_file(draft / name, folder / name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _first_results(
    stored: dict[Path, list[Record]], manifests: dict[Path, Manifest]
) -> dict[Path, list[Record]]:
    """What is taken from each study: a job's first success, else its first DNF or failure."""
    offered = [
        (folder, record)
        for folder, manifest in manifests.items()
        for record in exports.current_records(stored[folder], manifest).values()
    ]
    offered.sort(key=lambda offer: (OK, DNF, FAILED).index(offer[1].status))
    first = _first_of_each([{record.job_id: (folder, record)} for folder, record in offered])
    return {folder: [r for place, r in first.values() if place == folder] for folder in manifests}


def _whole_records(folder: Path, records: list[Record]) -> Iterator[Record]:
    with read_journal(folder) as journal:
        for record in records:
            builds, predictions = journal.builds(record), journal.packed_predictions(record)
            yield Record(record.job_id, record.cells, builds, predictions)


def _joined(manifests: dict[Path, Manifest], name: str, notes: list[str]) -> Manifest:
    _check_same_protocol(manifests)
    every = list(manifests.values())
    datasets = _union(manifests, lambda m: [(folds_key(m, d), d) for d in m["datasets"]], notes)
    _check_same_folds(manifests)
    methods = _union(manifests, lambda m: [(each["key"], each) for each in m["methods"]], notes)
    for method in (each for each in methods if "files" in each):
        same = [each for m in every for each in m["methods"] if each["name"] == method["name"]]
        method["files"] = _first_of_each([each["files"] for each in same])
    details = _first_of_each([m["measure_details"] for m in every])
    present = {dataset["name"] for dataset in datasets}
    unavailable = _first_of_each([m["unavailable"] for m in every])
    waiting = dict.fromkeys(name for m in every for name in m["waiting"])
    seeds = list(dict.fromkeys(seed for m in every for seed in m["seeds"]))
    runs = {(run["started_at"], run["jobs"]): run for m in every for run in m["history"]}
    history = [runs[key] for key in sorted(runs)]  # copies of one study share their first runs
    config = every[0]["config"] | {"name": name, "seeds": seeds}
    for key in ("datasets", "methods"):
        entries = [{each["name"]: each for each in m["config"].get(key, [])} for m in every]
        config[key] = list(_first_of_each(entries).values())
    return every[0] | {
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
        "first_packages": _first_of_each([m["first_packages"] for m in every]),
        "code_before_ids": _first_of_each([m["code_before_ids"] for m in every]),
        "history": history,
        "wall_s": round(sum(run["wall_s"] for run in history), 2),
    }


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


def _first_of_each(mappings: list[dict[str, Any]]) -> dict[str, Any]:
    joined: dict[str, Any] = {}
    for mapping in mappings:
        joined |= {key: value for key, value in mapping.items() if key not in joined}
    return joined


def _built_in_measures(manifest: Manifest) -> list[Measure]:
    """A user's function is not imported here."""
    convention, keys = cast(Convention, manifest["convention"]), measure_keys(manifest)
    found = (find_measure(name, convention) for name in keys)
    return [measure for measure in found if measure and measure.key == keys[measure.name]]


def _keep_common_measures(manifest: Manifest, finished: list[Record]) -> list[str]:
    lacking = [
        name
        for name, key in measure_keys(manifest).items()
        if not all(key in record.cells for record in finished)
    ]
    manifest["measures"] = [name for name in manifest["measures"] if name not in lacking]
    note = "some jobs lack {}, so it is left out. `pcc run` adds it if the config lists it."
    return [note.format(name) for name in lacking]
