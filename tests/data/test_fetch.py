import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from click.testing import CliRunner

from pcc_bench.cli import main
from pcc_bench.data.dataset import Source
from pcc_bench.data.pinned import DatasetUnavailableError, LockedDataset, LockedFile, read_lock
from pcc_bench.data.source import load_dataset, pending_downloads

HEADER = b"@relation 'toy: -C 1'\n@attribute x real\n@attribute y {0,1}\n@data\n"
FILES = {
    "toy-train.arff": HEADER + b"5,1\n6,0\n",
    "toy-test.arff": HEADER + b"7,1\n",
    "toy.xml": b'<labels><label name="y"/></labels>',
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path[1:].removeprefix("moved/")
        self.server.requested.append(name)
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "no answer":
            return None
        if isinstance(fault, int):
            self.send_response(fault)
            if fault == 302:
                self.send_header("Location", f"/moved/{name}")
            if fault == 429:
                self.send_header("Retry-After", "7")
            return self.end_headers()
        if name not in self.server.files:
            return self.send_error(404)
        content = self.server.files[name]
        self.send_response(200)
        self.send_header("Content-Length", str(len(content) + self.server.bytes_withheld))
        self.end_headers()
        self.wfile.write(content[:9] if fault == "cut" else content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A server on loopback, and a dataset `toy` in the lock that points to it."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requested, server.bytes_withheld = dict(FILES), [], 0
        server.faults, server.waits = [], []
        monkeypatch.setattr("urllib3.util.retry.time.sleep", server.waits.append)
        server.url = f"http://127.0.0.1:{server.server_port}"
        files = tuple(
            LockedFile(name, f"{server.url}/{name}", len(text), hashlib.sha256(text).hexdigest())
            for name, text in FILES.items()
        )
        monkeypatch.setitem(read_lock(), "toy", LockedDataset("toy", "Toy", 3, 1, 1, "", files))
        monkeypatch.setenv("PCC_DATA_DIR", str(tmp_path / "given"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("PCC_OFFLINE")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_files_are_downloaded_once_and_joined_in_order(server, cells):
    assert pending_downloads(Source("toy")) == [f"{server.url}/{name}" for name in FILES]
    for _ in range(2):
        toy = load_dataset("Toy")
        assert (cells(toy), toy.label_names, toy.test_rows) == ([[5], [6], [7]], ("y",), None)
    assert server.requested == list(FILES)
    assert pending_downloads(Source("toy")) == []


def test_a_download_is_retried_after_a_redirect(server):
    server.faults = [302, 503]
    assert len(load_dataset("toy").Y) == 3


def test_the_given_folder_comes_first_and_is_not_written_to(server, write):
    folder = write("given/toy/toy.xml", FILES["toy.xml"]).parent
    load_dataset("toy")
    assert server.requested == ["toy-train.arff", "toy-test.arff"]
    assert [path.name for path in folder.iterdir()] == ["toy.xml"]


def test_a_changed_file_in_the_given_folder_is_refused(server, write):
    write("given/toy/toy-train.arff", HEADER + b"5,0\n6,0\n")
    with pytest.raises(DatasetUnavailableError, match=r"toy-train.arff has sha256 .* pins"):
        load_dataset("toy")
    assert server.requested == []


def test_a_truncated_download_in_the_cache_is_fetched_again(server, write):
    load_dataset("toy")
    write("cache/datasets/toy/toy-test.arff", HEADER)
    assert len(load_dataset("toy").Y) == 3
    assert server.requested[3:] == ["toy-test.arff"]


@pytest.mark.parametrize(
    ("files", "bytes_withheld", "cause"),
    [
        ({"toy-train.arff": b"<html>"}, 0, "does not have the sha256"),
        ({}, 0, "refused toy-train.arff .*404"),
        (FILES, 10, "download of toy-train.arff failed"),
    ],
    ids=["wrong hash", "not found", "connection cut"],
)
def test_a_failed_download_says_what_to_do_and_keeps_nothing(
    server, cache, files, bytes_withheld, cause
):
    server.files, server.bytes_withheld = files, bytes_withheld
    with pytest.raises(DatasetUnavailableError, match=cause) as raised:
        load_dataset("toy")
    assert f"{server.url}/toy.xml" in str(raised.value)
    assert str(cache / "datasets" / "toy" / "toy.xml") in str(raised.value)
    assert not [path for path in cache.rglob("*") if path.is_file()]


def test_a_cache_that_cannot_be_written_is_named(server, write):
    write("cache", "A file where the folder should be stops even the superuser.")
    with pytest.raises(DatasetUnavailableError, match=r"cannot be written .* PCC_CACHE_DIR"):
        load_dataset("toy")


def test_offline_makes_no_request(server, monkeypatch):
    monkeypatch.setenv("PCC_OFFLINE", "1")
    with pytest.raises(DatasetUnavailableError, match="PCC_OFFLINE"):
        load_dataset("toy")
    assert server.requested == []


def test_the_shape_is_verified(server, monkeypatch):
    monkeypatch.setitem(read_lock(), "toy", read_lock()["toy"]._replace(rows=4))
    with pytest.raises(DatasetUnavailableError, match=r"\(4, 1, 1\), but .* holds \(3, 1, 1\)"):
        load_dataset("toy")


def test_the_fetch_command_goes_on_past_a_failure(server):
    server.files = {}
    result = CliRunner().invoke(main, ["datasets", "fetch", "toy", "generated-mixed"])
    assert result.exit_code == 1
    assert "generated-mixed: ready" in result.stdout
    assert f"{server.url}/toy.xml" in result.stderr


def test_the_list_shows_what_fetch_has_done(server):
    def line():
        listing = CliRunner().invoke(main, ["datasets", "list"]).stdout
        return next(line for line in listing.splitlines() if line.startswith("toy"))

    assert "to download" in line()
    assert CliRunner().invoke(main, ["datasets", "fetch", "toy"]).exit_code == 0
    assert line().split() == ["toy", "3", "1", "1", "cache"]


@pytest.mark.parametrize(
    ("faults", "waits"),
    [([429], [7]), ([500, 502, 503], [2, 4]), (["cut"] * 3, [2, 4]), (["no answer", 503], [2])],
)
def test_a_passing_fault_is_retried_after_a_wait(server, faults, waits):
    server.faults = list(faults)
    assert len(load_dataset("toy").Y) == 3
    assert (server.requested.count("toy-train.arff"), server.waits) == (len(faults) + 1, waits)


@pytest.mark.parametrize(("status", "n_requests"), [(503, 5), (404, 1)])
def test_retries_end(server, status, n_requests):
    server.faults = [status] * 9
    with pytest.raises(DatasetUnavailableError, match=f"refused toy-train.arff .*{status}"):
        load_dataset("toy")
    assert len(server.requested) == n_requests


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
def test_downloads_are_as_readable_as_any_new_file(server, cache, write):
    load_dataset("toy")
    modes = {path.stat().st_mode for path in cache.rglob("*") if path.is_file()}
    assert modes == {write("any", "").stat().st_mode}
