"""runs.csv and builds.csv.gz: made from the journal, and read back where there is none."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from pcc_bench.errors import InputError
from pcc_bench.store.jobs import Job, study_jobs
from pcc_bench.store.journal import Entry, Journal, Record
from pcc_bench.store.manifest import Manifest
from pcc_bench.text import escape_cell, read_csv, replacing, write_csv

RUNS, BUILDS = "runs.csv", "builds.csv.gz"

_JOB_TYPES = {
    "dataset": "str", "method": "str", "k": "int64", "fold": "int64", "seed": "int64",
    "job_id": "str",
}  # fmt: skip
_RUN_TYPES = _JOB_TYPES | {
    "status": "str", "error": "str", "host": "str", "cores": "int64", "backend": "str",
    "started_at": "str", "timing": "str", "prepare_s": "float64", "build_s": "float64",
    "predict_s": "float64", "total_s": "float64", "ideal_build_s": "float64",
    "ideal_total_s": "float64",
}  # fmt: skip
_LABEL_TYPES = {
    "member": "int64", "position": "int64", "label": "int64", "worker": "int64",
    "start": "float64", "end": "float64", "cpu_s": "float64", "finish_rank": "int64",
}  # fmt: skip
_BUILD_TYPES = _JOB_TYPES | _LABEL_TYPES


def current_entries(journal: Journal, manifest: Manifest) -> dict[Job, Entry]:
    """The journal's entries that belong to the study as it now is, in the study's order."""
    entries = journal.entries(manifest["measures"])
    return {job: entries[job.job_id] for job in study_jobs(manifest) if job.job_id in entries}


def runs_table(entries: dict[Job, Entry], measures: Sequence[str]) -> pd.DataFrame:
    types = _RUN_TYPES | dict.fromkeys(measures, "float64")
    rows = [job._asdict() | entry.cells for job, entry in entries.items()]
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def builds_table(builds: Iterable[tuple[Job, str]]) -> pd.DataFrame:
    return _read_table(io.StringIO("".join(_builds_csv(builds))), _BUILD_TYPES)


def write_exports(folder: Path, journal: Journal, manifest: Manifest) -> dict[Job, Entry]:
    """Return the entries that were written."""
    entries = current_entries(journal, manifest)
    write_csv(runs_table(entries, manifest["measures"]), folder / RUNS)
    builds = ((job, journal.builds(entry)) for job, entry in entries.items())
    with (
        replacing(folder / BUILDS) as draft,
        draft.open("wb") as raw,
        gzip.GzipFile("", "wb", compresslevel=3, fileobj=raw, mtime=0) as file,
    ):
        for lines in _builds_csv(builds):
            file.write(lines.encode())
    return entries


def _builds_csv(builds: Iterable[tuple[Job, str]]) -> Iterator[str]:
    """A study has a hundred times more labels than jobs, so their lines are never parsed here."""
    yield ",".join(_BUILD_TYPES) + "\n"
    for job, lines in builds:
        cells = io.StringIO()
        csv.writer(cells).writerow(map(escape_cell, job))
        start = cells.getvalue().removesuffix("\r\n") + ","
        yield "".join(start + line for line in lines.splitlines(keepends=True))


def read_runs(folder: Path) -> pd.DataFrame:
    runs = _read_table(folder / RUNS, _RUN_TYPES)
    if (repeated := runs.duplicated(["dataset", "method", "fold", "seed"])).any():
        raise InputError(f"{folder / RUNS}, row {repeated.argmax() + 2}: this job is listed twice.")
    return runs


def read_builds(folder: Path) -> pd.DataFrame:
    path = folder / BUILDS
    return _read_table(path, _BUILD_TYPES) if path.exists() else builds_table([])


def _read_table(source: Path | io.StringIO, types: dict[str, str]) -> pd.DataFrame:
    try:
        table = read_csv(source, text=[name for name, kind in types.items() if kind == "str"])
        if missing := [name for name in types if name not in table]:
            raise ValueError(f"it lacks the columns {', '.join(missing)}")
        return table.astype(dict.fromkeys(table.columns, "float64") | types)
    except (ValueError, EOFError, FileNotFoundError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(
            f"{source} cannot be read ({error}). If the study's journal is there, "
            "`pcc run` writes the file again."
        ) from error


def exported_records(folder: Path) -> list[Record]:
    """The exports as journal records, for a study that was copied without its journal."""
    if not (folder / RUNS).exists():
        return []
    builds = {
        job_id: labels[list(_LABEL_TYPES)].to_csv(header=False, index=False, lineterminator="\n")
        for job_id, labels in read_builds(folder).groupby("job_id")
    }
    runs = read_runs(folder)
    cells = runs.drop(columns=list(_JOB_TYPES)).astype(object).where(runs.notna(), None)
    return [
        Record(job_id, dict(zip(cells.columns, row, strict=True)), builds.get(job_id, ""))
        for job_id, row in zip(runs["job_id"], cells.itertuples(index=False), strict=True)
    ]
