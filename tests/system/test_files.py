import sqlite3
import sys
import threading
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from pcc_bench.system.console import command_line
from pcc_bench.system.files import sqlite_uri, write_atomically
from pcc_bench.text import safe_filename

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="a rule of Windows")


def test_a_file_is_replaced_although_a_reader_has_it_open_for_a_moment(tmp_path):
    path = tmp_path / "runs.csv"
    path.write_bytes(b"old")
    threading.Timer(0.2, path.open("rb").close).start()
    write_atomically(path, "new")
    assert path.read_bytes() == b"new"


@on_windows
def test_a_file_that_stays_open_is_named_with_the_remedy_and_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("pcc_bench.system.files._WAIT_FOR_READERS_S", 0.05)
    path = tmp_path / "runs.csv"
    path.write_bytes(b"old")
    with path.open("rb"), pytest.raises(OSError, match=r"open in another program.*runs\.csv"):
        write_atomically(path, "new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("name", ["nul", "Aux", "con.v2", "COM1", "control"])
def test_any_name_gives_a_real_folder(tmp_path, name):
    (tmp_path / safe_filename(name)).mkdir()
    assert [path.name for path in tmp_path.iterdir()] == [safe_filename(name)]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PurePosixPath("/a b/j"), "file:///a%20b/j"),
        (PureWindowsPath(r"C:\a\j"), "file:///C:/a/j"),
        (PureWindowsPath(r"\\server\share\j"), "file:////server/share/j"),
    ],
)
def test_sqlite_takes_the_uri_of_any_path(path, uri):
    assert sqlite_uri(path) == uri
    with closing(sqlite3.connect(f"{uri}?mode=memory", uri=True)):
        pass


@on_windows
def test_a_command_is_quoted_as_windows_reads_it():
    assert command_line(["run", r"my configs\a.yaml", r"b\c"]) == r'run "my configs\a.yaml" b\c'
