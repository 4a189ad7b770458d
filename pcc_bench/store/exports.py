"""runs.csv and builds.csv.gz: made from the journal, and read back."""

import csv
import gzip
import io
import zlib
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from pcc_bench.errors import InputError
from pcc_bench.migrations.studies import upgraded_runs
from pcc_bench.store.journal import Journal
from pcc_bench.store.manifest import Job, Manifest, measure_keys
from pcc_bench.store.records import DNF, FAILED, OK, Record
from pcc_bench.system.files import replacing
from pcc_bench.text import escape_cell, read_csv, write_csv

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


def _run_types(measures: Iterable[str]) -> dict[str, str]:
    return _RUN_TYPES | dict.fromkeys(measures, "float64") | _LAST_TYPES


def runs_table(records: dict[Job, Record], manifest: Manifest) -> pd.DataFrame:
    keys = measure_keys(manifest)
    rows = [job._asdict() | _row(record, keys) for job, record in records.items()]
    return _typed(pd.DataFrame(rows, columns=list(_run_types(keys))), _run_types(keys))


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
            file.writelines(lines.encode() for lines in _builds_csv(journal, records))
        write_csv(runs_table(records, manifest), folder / RUNS)


def builds_table(journal: Journal, records: dict[Job, Record]) -> pd.DataFrame:
    return _builds(io.StringIO("".join(_builds_csv(journal, records))))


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
        types = _run_types(measures)
        runs = _typed(upgraded_runs(read_csv(text, _texts(types))), types)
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
        return _builds(path if path.exists() else io.StringIO(",".join(_BUILD_TYPES)))
    except (ValueError, OverflowError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise DamagedExportError(path, error) from error


def _builds(source: Path | io.StringIO) -> pd.DataFrame:
    return _typed(read_csv(source, _texts(_BUILD_TYPES)), _BUILD_TYPES)


def _texts(types: dict[str, str]) -> list[str]:
    return [name for name, kind in types.items() if kind == "str"]


def _typed(table: pd.DataFrame, types: dict[str, str]) -> pd.DataFrame:
    """Any other column holds numbers. An empty text stays empty, whatever the version of pandas."""
    if missing := [name for name in types if name not in table]:
        raise ValueError(f"it lacks the columns {', '.join(missing)}")
    return table.astype(dict.fromkeys(table.columns, "float64") | types).where(table.notna())


def attempts(runs: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """Each row's `Record.attempt`."""
    return zip(runs["job_id"], runs["started_at"].fillna(""), strict=True)


def is_edited(runs: pd.DataFrame, records: list[Record], keys: dict[str, str]) -> bool:
    """Whether `runs` has a value that would be lost if each row were written from its record."""
    shown = runs.drop(columns=[*_JOB_TYPES, "repeat"]).astype(object)
    pairs, measures = zip(records, records_of(runs, keys), strict=True), set(keys.values())
    rows = [_row(_with_measures_of(row, record, measures), keys) for record, row in pairs]
    written = pd.DataFrame(rows, columns=list(_run_types(keys)))
    return bool((shown.notna() & shown.ne(written.reindex_like(shown))).any(axis=None))


def _with_measures_of(row: Record, record: Record, keys: set[str]) -> Record:
    """The row may come from a copy of the study, where the attempt has more measures or fewer."""
    if record.status != OK:
        return record
    own = {key: cell for key, cell in record.cells.items() if key in row.cells or key not in keys}
    return record._replace(cells={key: row.cells[key] for key in keys & row.cells.keys()} | own)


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
