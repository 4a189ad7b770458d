"""runs.csv and builds.csv.gz: made from the journal, and read back."""

import csv
import gzip
import io
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from pcc_bench.errors import InputError
from pcc_bench.migrations.studies import upgraded_runs
from pcc_bench.store.jobs import Job, study_jobs
from pcc_bench.store.journal import Journal
from pcc_bench.store.manifest import Manifest, measure_keys
from pcc_bench.store.records import DNF, FAILED, OK, Record, standing
from pcc_bench.text import escape_cell, read_csv, replacing, write_csv

RUNS, BUILDS = "runs.csv", "builds.csv.gz"
JOB_COLUMNS = ["dataset", "method", "repeat", "fold", "seed"]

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
_LAST_TYPES = {
    "repeat": "int64", "chosen": "str", "dnf_cause": "str", "limit_s": "float64", "versions": "str",
}  # fmt: skip
_LABEL_TYPES = {
    "member": "int64", "position": "int64", "label": "int64", "worker": "int64",
    "start": "float64", "end": "float64", "cpu_s": "float64", "finish_rank": "int64",
}  # fmt: skip
_BUILD_TYPES = _JOB_TYPES | _LABEL_TYPES
_NOT_COMPUTED = "not computed: "


class DamagedExportError(InputError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"{path} cannot be read ({cause!s:.200}). If the study's journal is there, `pcc run` "
            "writes the file again; if not, restore it from a copy, or move it away."
        )
        self.path = path


def current_records(records: Iterable[Record], manifest: Manifest) -> dict[Job, Record]:
    """The attempts that stand for the study's jobs as they now are, in the study's order."""
    by_id = standing(records, measure_keys(manifest).values())
    return {job: by_id[job.job_id] for job in study_jobs(manifest) if job.job_id in by_id}


def runs_table(records: dict[Job, Record], manifest: Manifest) -> pd.DataFrame:
    keys = measure_keys(manifest)
    types = _RUN_TYPES | dict.fromkeys(keys, "float64") | _LAST_TYPES
    rows = [job._asdict() | _row(record, keys) for job, record in records.items()]
    return _typed(pd.DataFrame(rows, columns=list(types)), types)


def _row(record: Record, keys: dict[str, str]) -> dict[str, Any]:
    """An empty measure is undefined, so a job that lacks one must say so."""
    row = record.cells | {name: record.cells.get(key) for name, key in keys.items()}
    lacking = [name for name, key in keys.items() if key not in record.cells]
    if lacking and record.status == OK:
        row["error"] = _NOT_COMPUTED + ", ".join(lacking)
    return row


def write_exports(
    folder: Path, journal: Journal, records: dict[Job, Record], manifest: Manifest
) -> None:
    """Both files are complete before either replaces its predecessor."""
    with replacing(folder / BUILDS) as draft:
        with draft.open("wb") as raw, gzip.GzipFile("", "wb", 3, raw, mtime=0) as file:
            for lines in _builds_csv(journal, records):
                file.write(lines.encode())
        write_csv(runs_table(records, manifest), folder / RUNS)


def builds_table(journal: Journal, records: dict[Job, Record]) -> pd.DataFrame:
    return _read_table(io.StringIO("".join(_builds_csv(journal, records))), _BUILD_TYPES)


def _builds_csv(journal: Journal, records: dict[Job, Record]) -> Iterator[str]:
    """A study has a hundred times more labels than jobs, so their lines are never parsed here."""
    yield ",".join(_BUILD_TYPES) + "\n"
    for job, record in records.items():
        cells = io.StringIO()
        csv.writer(cells).writerow(escape_cell(getattr(job, name)) for name in _JOB_TYPES)
        start = cells.getvalue().removesuffix("\r\n") + ","
        yield "".join(start + line for line in journal.builds(record).splitlines(keepends=True))


def read_runs(folder: Path, measures: Collection[str] = ()) -> tuple[pd.DataFrame, int]:
    """The whole rows, and how many others were cut off."""
    path = folder / RUNS
    try:
        text, n_cut = _whole_rows(path.read_bytes().decode("utf-8-sig"))
        types = _RUN_TYPES | dict.fromkeys(measures, "float64") | _LAST_TYPES
        runs = _read_table(text, types, upgraded_runs)
        if not (known := runs["status"].isin((OK, FAILED, DNF))).all():
            raise ValueError(f"row {known.argmin() + 2} has an unknown status")
        if (repeated := runs.duplicated(JOB_COLUMNS)).any():
            raise ValueError(f"row {repeated.argmax() + 2}: this job is listed twice")
    except (ValueError, OverflowError, FileNotFoundError, csv.Error) as error:
        raise DamagedExportError(path, error) from error
    return runs, n_cut


def _whole_rows(text: str) -> tuple[io.StringIO, int]:
    """A last row without a line break may have lost digits, so it counts as cut off too."""
    header, *rows = [row for row in csv.reader(io.StringIO(text, newline="")) if any(row)]
    ended = rows if text.endswith(("\n", "\r")) else rows[:-1]
    # A spreadsheet may drop the empty cells at a row's end.
    width = header.index("chosen") if "chosen" in header else len(header)
    whole, kept = [row for row in ended if len(row) >= width], io.StringIO(newline="")
    csv.writer(kept).writerows([header, *whole])
    kept.seek(0)
    return kept, len(rows) - len(whole)


def read_builds(folder: Path) -> pd.DataFrame:
    path = folder / BUILDS
    try:
        source = path if path.exists() else io.StringIO(",".join(_BUILD_TYPES))
        return _read_table(source, _BUILD_TYPES)
    except (ValueError, OverflowError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise DamagedExportError(path, error) from error


def _read_table(
    source: Path | io.StringIO,
    types: dict[str, str],
    upgraded: Callable[[pd.DataFrame], pd.DataFrame] = lambda table: table,
) -> pd.DataFrame:
    table = upgraded(read_csv(source, text=[name for name, kind in types.items() if kind == "str"]))
    if missing := [name for name in types if name not in table]:
        raise ValueError(f"it lacks the columns {', '.join(missing)}")
    return _typed(table, dict.fromkeys(table.columns, "float64") | types)


def _typed(table: pd.DataFrame, types: dict[str, str]) -> pd.DataFrame:
    """An empty text cell stays empty, whatever the version of pandas."""
    return table.astype(types).where(table.notna())


def records_of(runs: pd.DataFrame, keys: dict[str, str]) -> list[Record]:
    """Rows of runs.csv as records, without builds. `keys` gives each measure's key, by column."""
    table, records = runs.drop(columns=[*_JOB_TYPES, "repeat"]), []
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    for job_id, row in zip(runs["job_id"], rows, strict=True):
        lacking = []
        if row["status"] == OK and row["error"]:
            lacking, row["error"] = row["error"].removeprefix(_NOT_COMPUTED).split(", "), None
        cells = {keys.get(str(name), str(name)): row[name] for name in row if name not in lacking}
        records.append(Record(job_id, cells))
    return records


def with_builds(records: list[Record], builds: pd.DataFrame) -> list[Record]:
    wanted = builds[builds["job_id"].isin({record.job_id for record in records})]
    lines = {
        job_id: labels[list(_LABEL_TYPES)].to_csv(header=False, index=False, lineterminator="\n")
        for job_id, labels in wanted.groupby("job_id")
    }
    return [record._replace(builds=lines.get(record.job_id, "")) for record in records]
