"""Join studies of the same data and folds, from any machines, into a new one."""

import contextlib
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

from pcc_bench.errors import InputError
from pcc_bench.measures.catalog import Convention, find_measure
from pcc_bench.store.exports import write_exports
from pcc_bench.store.folder import STUDY_FILES, Contents, claim_folder, sole_use
from pcc_bench.store.journal import JOURNAL, Journal, read_journal, write_journal
from pcc_bench.store.manifest import (
    MANIFEST,
    Manifest,
    StoredDataset,
    StoredMethod,
    folds_key,
    measure_keys,
    read_manifest,
    with_history,
    write_manifest,
)
from pcc_bench.store.records import DNF, FAILED, OK, Record, current_records
from pcc_bench.system.files import replace_file

Named = TypeVar("Named", StoredDataset, StoredMethod)


def merge_studies(folders: Sequence[Path], out: Path, *, force: bool = False) -> list[str]:
    """Return notes on what was left out. Of a job that several have finished, the first stands."""
    studies = {folder: read_manifest(folder) for folder in folders}
    notes: list[str] = []
    merged = _merged_manifest(studies, out.resolve().name, notes)
    if out.resolve() in map(Path.resolve, folders):
        raise InputError(f"{out} already holds a study to be merged. Give a new folder with --out.")
    stored = {folder: Contents(folder, m["exported_keys"]).records for folder, m in studies.items()}
    claim_folder(out, force=force)
    with sole_use(out), _replacing_study(out) as draft:
        if not force:
            _check_nothing_is_lost(out, merged, stored)
        with write_journal(draft) as journal:
            journal.add(_first_results(studies, stored))
            notes += _keep_common_measures(journal, merged)
            write_exports(draft, journal, current_records(journal.records(), merged), merged)
        write_manifest(draft, merged | {"exported": True, "exported_keys": measure_keys(merged)})
    return notes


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


def _check_nothing_is_lost(out: Path, merged: Manifest, stored: dict[Path, list[Record]]) -> None:
    """An earlier or interrupted merge of the same studies may be replaced."""
    offered = {record.attempt for records in stored.values() for record in records}
    keys = measure_keys(merged)
    with contextlib.suppress(InputError):  # an interrupted merge has no study.json
        keys = read_manifest(out)["exported_keys"]
    found = Contents(out, keys)
    if found.is_edited() or any(record.attempt not in offered for record in found.records):
        raise InputError(
            f"{out} already holds a study with other results. Give a new folder with --out, or "
            "--force to replace it."
        )


def _first_results(
    studies: dict[Path, Manifest], stored: dict[Path, list[Record]]
) -> Iterator[Record]:
    """Each job's first success, else its first DNF or failure, with its builds and predictions."""
    offered = [(f, r) for f, m in studies.items() for r in current_records(stored[f], m).values()]
    offered.sort(key=lambda offer: (OK, DNF, FAILED).index(offer[1].status))
    first = _first_of_each({record.job_id: (folder, record)} for folder, record in offered)
    for folder in studies:
        with read_journal(folder) as journal:
            for record in (record for place, record in first.values() if place == folder):
                builds, predictions = journal.builds(record), journal.packed_predictions(record)
                yield Record(record.job_id, record.cells, builds, predictions)


def _keep_common_measures(journal: Journal, merged: Manifest) -> Iterator[str]:
    """Built-in ones come from the predictions. A user's function is not imported here."""
    convention, keys = cast(Convention, merged["convention"]), measure_keys(merged)
    built_in = filter(None, (find_measure(name, convention) for name in keys))
    journal.add_measures(merged, [each for each in built_in if each.key == keys[each.name]])
    finished = [r for r in current_records(journal.records(), merged).values() if r.status == OK]
    advice = "`pcc run` adds it if the config lists it."
    for name, key in keys.items():
        if not all(key in record.cells for record in finished):
            merged["measures"].remove(name)
            yield f"some jobs lack {name}, so it is left out. {advice}"


def _merged_manifest(studies: dict[Path, Manifest], name: str, notes: list[str]) -> Manifest:
    _check_same_protocol(studies)
    every = list(studies.values())
    all_data = [(f, folds_key(m, each), each) for f, m in studies.items() for each in m["datasets"]]
    datasets = _union(all_data, notes)
    # Also of different datasets, since a study has one number of folds.
    places = {each["folds"]: folder for folder, _, each in all_data if each["folds"] > 1}
    if len(places) > 1:
        found = ", but ".join(f"{n_folds} in {folder}" for n_folds, folder in places.items())
        raise InputError(f"cannot merge: folds is {found}.")
    all_methods = [(f, each["key"], each) for f, m in studies.items() for each in m["methods"]]
    methods = _union(all_methods, notes)
    for method in (each for each in methods if "files" in each):
        same = (each for *_, each in all_methods if each["name"] == method["name"])
        method["files"] = _first_of_each(each["files"] for each in same)

    seeds = list(dict.fromkeys(seed for m in every for seed in m["seeds"]))
    config = every[0]["config"] | {"name": name, "seeds": seeds}
    for key in ("datasets", "methods"):
        entries = ({each["name"]: each} for m in every for each in m["config"].get(key, []))
        config[key] = list(_first_of_each(entries).values())
    details = _first_of_each(m["measure_details"] for m in every)
    present = {dataset["name"] for dataset in datasets}
    unavailable = _first_of_each(m["unavailable"] for m in every)
    waiting = dict.fromkeys(name for m in every for name in m["waiting"])
    # Copies of one study share their first runs.
    runs = {(run["started_at"], run["jobs"]): run for m in every for run in m["history"]}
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
        "first_packages": _first_of_each(m["first_packages"] for m in every),
        "code_before_ids": _first_of_each(m["code_before_ids"] for m in every),
    }
    return with_history(joined, [runs[key] for key in sorted(runs)])


def _check_same_protocol(studies: dict[Path, Manifest]) -> None:
    (first_folder, first), *_ = studies.items()
    for folder, manifest in studies.items():
        if manifest["replay"]:
            raise InputError(f"{folder} is a replay. Merge the study that it replays.")
        for key in ("task", "split", "repeats", "convention"):
            if (ours := first.get(key)) != (theirs := manifest.get(key)):
                raise InputError(
                    f"cannot merge: {key} is {ours} in {first_folder}, but {theirs} in {folder}."
                )


def _union(entries: list[tuple[Path, str, Named]], notes: list[str]) -> list[Named]:
    """Of datasets or methods. One name must have one key, and one key keeps its first name."""
    by_key: dict[str, Named] = {}
    by_name: dict[str, tuple[Path, str, Named]] = {}
    for folder, key, entry in entries:
        name, kept = entry["name"], by_key.setdefault(key, entry)
        place, earlier_key, earlier = by_name.setdefault(name, (folder, key, entry))
        cause = _difference(earlier, entry) or _difference(kept, entry)
        if cause or earlier_key != key:
            what = cause or "settings"
            raise InputError(
                f"cannot merge: {name} has different {what} in {place} and in {folder}."
            )
        if kept["name"] != name:
            notes.append(f"{name} of {folder} is the same as {kept['name']}, and takes that name.")
    return list(by_key.values())


def _difference(one: Mapping[str, Any], other: Mapping[str, Any]) -> str | None:
    ours, theirs = one.get("packages", {}), other.get("packages", {})
    causes = {"hash": "data", "folds": "folds", "code": "code", "revision": "revisions"}
    found = [cause for key, cause in causes.items() if one.get(key) != other.get(key)]
    found += [f"versions of {name}" for name in ours if ours[name] != theirs.get(name, ours[name])]
    return found[0] if found else None


def _first_of_each(mappings: Iterable[dict[str, Any]]) -> dict[str, Any]:
    joined: dict[str, Any] = {}
    for mapping in mappings:
        joined |= {key: value for key, value in mapping.items() if key not in joined}
    return joined
