"""The SQLite journal. Nothing is ever removed from it, and each commit outlives a SIGKILL."""

import contextlib
import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import psutil
from zstandard import ZstdError

from pcc_bench.errors import RunError
from pcc_bench.measures.catalog import Measure
from pcc_bench.migrations.studies import upgraded_cells
from pcc_bench.store.manifest import Manifest
from pcc_bench.store.predictions import Predictions, measure, unpack
from pcc_bench.store.records import Record, current_records
from pcc_bench.system.files import sqlite_uri

JOURNAL = "journal.sqlite"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS records (
    number INTEGER PRIMARY KEY, job_id TEXT NOT NULL, cells TEXT NOT NULL, builds TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS predictions (number INTEGER PRIMARY KEY, packed BLOB NOT NULL);
"""
_CHECKSUM = "#"  # a key among a record's cells
_IN_EVERY_RECORD = {"status", "started_at", "cores"}
_OF_THE_DISK = ("BUSY", "CANTOPEN", "FULL", "IOERR", "LOCKED", "PERM", "PROTOCOL", "READONLY")
_NETWORK_FILE_SYSTEMS = (
    "9p", "afpfs", "afs", "beegfs", "ceph", "cifs", "fuse", "glusterfs", "gpfs", "lustre", "nfs",
    "panfs", "smb", "webdav", "wekafs",
)  # fmt: skip


class Journal:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}

    def add(self, records: Iterable[Record]) -> None:
        """Commit all of the records or none."""
        with self._connection as connection:
            for record in records:
                row = record.job_id, _encode(record), record.builds
                added = connection.execute("INSERT INTO records VALUES (NULL, ?, ?, ?)", row)
                if record.predictions:
                    packed = added.lastrowid, record.predictions
                    connection.execute("INSERT INTO predictions VALUES (?, ?)", packed)

    def add_measures(self, manifest: Manifest, measures: Sequence[Measure]) -> int:
        """Give the jobs that have predictions the measures that they lack, and return how many."""
        with_predictions, count = self.numbers_with_predictions(), 0
        n_rows = {dataset["name"]: dataset["rows"] for dataset in manifest["datasets"]}
        for job, record in current_records(self.records(), manifest).items():
            lacking = [each for each in measures if each.key not in record.cells]
            if lacking and record.number in with_predictions:
                record.cells.update(measure(self.predictions(record), lacking, n_rows[job.dataset]))
                row = _encode(record), record.number
                with self._connection as connection:
                    connection.execute("UPDATE records SET cells = ? WHERE number = ?", row)
                count += 1
        return count

    def records(self) -> list[Record]:
        """Every attempt, oldest first, without its bulky builds and predictions."""
        rows = self._select("records", "number, job_id, cells", "ORDER BY number")
        return [Record(job_id, _decode(job_id, cells), number=n) for n, job_id, cells in rows]

    def builds(self, record: Record) -> str:
        return str(self._cell_of(record, "records", "builds") or record.builds)

    def packed_predictions(self, record: Record) -> bytes:
        return bytes(self._cell_of(record, "predictions", "packed") or record.predictions)

    def predictions(self, record: Record) -> Predictions:
        try:
            return unpack(self.packed_predictions(record))
        except (ZstdError, ValueError, TypeError) as error:
            raise sqlite3.DatabaseError(f"the predictions of job {record.job_id}") from error

    def numbers_with_predictions(self) -> set[int | None]:
        return {number for (number,) in self._select("predictions", "number")}

    def _cell_of(self, record: Record, table: str, column: str) -> Any:
        rows = self._select(table, column, "WHERE number = ?", record.number)
        return rows[0][0] if rows else None

    def _select(self, table: str, columns: str, rest: str = "", *values: object) -> list[Any]:
        """A table may be missing, as after a run that was killed at its start."""
        if table not in self._tables:
            return []
        return self._connection.execute(f"SELECT {columns} FROM {table} {rest}", values).fetchall()


def _checksum(job_id: str, cells: dict[str, Any]) -> int:
    """SQLite does not notice a changed byte, which could be a digit of a result."""
    return zlib.crc32(json.dumps([job_id, cells]).encode())


def _encode(record: Record) -> str:
    return json.dumps(record.cells | {_CHECKSUM: _checksum(record.job_id, record.cells)})


def _decode(job_id: str, text: str) -> dict[str, Any]:
    with contextlib.suppress(ValueError, TypeError, AttributeError):
        cells: dict[str, Any] = json.loads(text)
        stored = cells.pop(_CHECKSUM, None)
        if cells.keys() >= _IN_EVERY_RECORD and stored in (None, _checksum(job_id, cells)):
            return upgraded_cells(cells)
    raise sqlite3.DatabaseError(f"the record of job {job_id!s:.20} has changed")


@contextlib.contextmanager
def write_journal(folder: Path) -> Iterator[Journal]:
    with _connect(folder, "rwc") as connection:
        connection.executescript(_SCHEMA)  # first, so that the file itself shows whose it is
        # A write-ahead log commits in microseconds and readers do not hold it up, but it needs
        # memory that all readers share, which machines on a network drive do not have.
        if _is_on_network(folder):
            connection.execute("PRAGMA journal_mode = DELETE")
        else:
            connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        try:
            yield Journal(connection)
        finally:
            with contextlib.suppress(sqlite3.Error):  # at rest, one file that opens read-only
                connection.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")


def _is_on_network(folder: Path) -> bool:
    place = folder.resolve()
    if place.drive.startswith("\\\\"):  # a Windows share
        return True
    mounts = [m for m in psutil.disk_partitions(all=True) if place.is_relative_to(m.mountpoint)]
    nearest = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    return nearest is not None and nearest.fstype.lower().startswith(_NETWORK_FILE_SYSTEMS)


@contextlib.contextmanager
def read_journal(folder: Path) -> Iterator[Journal]:
    """The folder's journal or, if it has none, an empty one."""
    # "ro" could not undo a killed run's write.
    with _connect(folder, "rw" if (folder / JOURNAL).exists() else "memory") as connection:
        yield Journal(connection)


@contextlib.contextmanager
def _connect(folder: Path, mode: str) -> Iterator[sqlite3.Connection]:
    path = folder / JOURNAL
    try:
        uri = f"{sqlite_uri(path.resolve())}?mode={mode}"
        with contextlib.closing(sqlite3.connect(uri, uri=True, timeout=30)) as connection:
            yield connection
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").startswith(_OF_THE_DISK):
            raise RunError(
                f"{path}: {error}. Check that the disk has room and the folder is writable; "
                "the jobs stored so far are safe."
            ) from error
        raise RunError(
            f"{path} is damaged ({error!s:.80}). Move it away, and the next run starts from "
            "runs.csv."
        ) from error
