"""Join studies of the same data and folds, from any machines, into a new one."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

from pcc_bench.errors import InputError
from pcc_bench.measures.catalog import Convention, Measure, find_measure
from pcc_bench.store import exports
from pcc_bench.store.contents import claim_folder, read_contents, replacing_study
from pcc_bench.store.folder import sole_use
from pcc_bench.store.journal import read_journal, write_journal
from pcc_bench.store.manifest import (
    Manifest,
    measure_keys,
    read_manifest,
    write_manifest,
)
from pcc_bench.store.merged_manifest import first_of_each, merged_manifest
from pcc_bench.store.records import DNF, FAILED, OK, Record
from pcc_bench.store.remeasure import add_measures


def merge_studies(folders: Sequence[Path], out: Path, *, force: bool = False) -> list[str]:
    """Return notes on what was left out. Of a job that several have finished, the first stands."""
    manifests = {folder: read_manifest(folder) for folder in folders}
    notes: list[str] = []
    merged = merged_manifest(manifests, out.resolve().name, notes)
    if out.resolve() in map(Path.resolve, folders):
        raise InputError(f"{out} already holds a study to be merged. Give a new folder with --out.")
    stored = {f: read_contents(f, m["exported_keys"]).records for f, m in manifests.items()}
    claim_folder(out, force=force)
    with sole_use(out), replacing_study(out) as draft:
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
    first = first_of_each([{record.job_id: (folder, record)} for folder, record in offered])
    return {folder: [r for place, r in first.values() if place == folder] for folder in manifests}


def _whole_records(folder: Path, records: list[Record]) -> Iterator[Record]:
    with read_journal(folder) as journal:
        for record in records:
            builds, predictions = journal.builds(record), journal.packed_predictions(record)
            yield Record(record.job_id, record.cells, builds, predictions)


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
