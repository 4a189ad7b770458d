"""The SQLite journal. Records are only ever added, each in a commit that outlives a SIGKILL."""

import contextlib
import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pcc_bench.errors import RunError

JOURNAL = "journal.sqlite"

_SCHEMA = """CREATE TABLE IF NOT EXISTS records (
    number INTEGER PRIMARY KEY, job_id TEXT NOT NULL, cells TEXT NOT NULL, builds TEXT NOT NULL
)"""


class Record(NamedTuple):
    """One attempt at a job. It holds no names: those come from study.json."""

    job_id: str
    cells: dict[str, Any]  # its row of runs.csv, from `status` on
    builds: str = ""  # its lines of builds.csv.gz, from `member` on


class Entry(NamedTuple):
    """A stored record, less its bulky builds."""

    number: int
    cells: dict[str, Any]

    @property
    def ok(self) -> bool:
        return bool(self.cells["status"] == "ok")


class Journal:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def add(self, records: Iterable[Record]) -> None:
        """Commit all of the records or none."""
        rows = ((job_id, json.dumps(cells), builds) for job_id, cells, builds in records)
        with self._connection:
            self._connection.executemany("INSERT INTO records VALUES (NULL, ?, ?, ?)", rows)

    def is_empty(self) -> bool:
        tables = self._connection.execute("SELECT 1 FROM sqlite_master").fetchall()
        return not (tables and self._connection.execute("SELECT 1 FROM records LIMIT 1").fetchall())

    def entries(self, measures: Collection[str]) -> dict[str, Entry]:
        """By job id, the latest success that has all the measures, or else the latest failure."""
        successes, failures, wanted = {}, {}, set(measures)
        query = "SELECT number, job_id, cells FROM records ORDER BY number"
        for number, job_id, cells in self._connection.execute(query):
            entry = Entry(number, json.loads(cells))
            if not entry.ok:
                failures[job_id] = entry
            elif wanted <= entry.cells.keys():
                successes[job_id] = entry
        return failures | successes

    def finished(self, measures: Collection[str]) -> set[str]:
        return {job_id for job_id, entry in self.entries(measures).items() if entry.ok}

    def builds(self, entry: Entry) -> str:
        query = "SELECT builds FROM records WHERE number = ?"
        return str(self._connection.execute(query, (entry.number,)).fetchone()[0])


@contextlib.contextmanager
def write_journal(folder: Path) -> Iterator[Journal]:
    with _connect(folder, "rwc") as connection:
        # A write-ahead log commits in microseconds, and readers do not hold it up.
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute(_SCHEMA)
        try:
            yield Journal(connection)
        finally:
            with contextlib.suppress(sqlite3.Error):  # at rest, one file that opens read-only
                connection.execute("PRAGMA busy_timeout = 0")
                connection.execute("PRAGMA journal_mode = DELETE")


@contextlib.contextmanager
def read_journal(folder: Path) -> Iterator[Journal]:
    """The folder's journal or, if that holds nothing, an empty one in memory."""
    if (folder / JOURNAL).exists():
        with _connect(folder, "rw") as connection:  # "ro" could not undo a killed run's write
            if not (journal := Journal(connection)).is_empty():
                yield journal
                return
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(_SCHEMA)
        yield Journal(connection)


@contextlib.contextmanager
def _connect(folder: Path, mode: str) -> Iterator[sqlite3.Connection]:
    path = folder / JOURNAL
    try:
        uri = f"{path.resolve().as_uri()}?mode={mode}"
        with contextlib.closing(sqlite3.connect(uri, uri=True, timeout=30)) as connection:
            yield connection
    except sqlite3.OperationalError as error:
        raise RunError(
            f"{path}: {error}. Check that the disk has room and the folder is writable; "
            "the jobs stored so far are safe."
        ) from error
    except sqlite3.DatabaseError as error:
        raise RunError(
            f"{path} is damaged ({error}). Move it away, and the next run starts from runs.csv."
        ) from error
