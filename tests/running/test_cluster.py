"""A real Dask scheduler and real worker processes, on loopback."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import dask
import psutil
import pytest
from distributed import Client, get_worker, secede

from pcc_bench.study.runners.cluster import Cluster
from pcc_bench.study.runners.cluster_worker import Location, _is_alone
from tests.running.harness import (
    HERE,
    OUT,
    SONGS,
    WINDOW,
    count_stored,
    faulty,
    finish,
    run,
    runs,
    scores,
    start,
    wait_for_hung_processes_to_end,
    write_config,
)
from tests.systems import UNDER_WINE, wait_until

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(UNDER_WINE, reason="Dask's client hangs in setting its clock under Wine"),
]

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Loopback:
    """Its processes work in a folder of their own, so they see none of the client's files."""

    def __init__(self, folder):
        self.folder, self.file, self.workers = folder, folder / "scheduler.json", {}
        self.scheduler = self._dask("scheduler", "--port", 0, "--scheduler-file", self.file)
        wait_until(lambda: self.file.exists() and self.file.read_text().rstrip().endswith("}"))
        self.address = json.loads(self.file.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    def keep(self, *names, path=HERE):
        """Have just these workers. The one called "daemon" runs under a nanny, as by default."""
        for name in self.workers.keys() - set(names):
            end(self.workers.pop(name))
        for name in set(names) - self.workers.keys():
            flags = ["--nanny" if name == "daemon" else "--no-nanny", "--nthreads", 1]
            self.workers[name] = self._dask(
                "worker", self.address, "--name", name, *flags, path=path
            )
        wait_until(lambda: self._names() == set(names))

    def close(self):
        with suppress(OSError):
            self.client.close(timeout=1)
        for process in (*self.workers.values(), self.scheduler):
            end(process)

    def _names(self):
        return {worker["name"] for worker in self.client.scheduler_info()["workers"].values()}

    def _dask(self, *args, path=HERE):
        command = [sys.executable, "-m", "dask", *map(str, args), *LOOPBACK]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([path, str(Path(HERE).parents[1])]),
            "DASK_TEMPORARY_DIRECTORY": str(self.folder),
        }
        return subprocess.Popen(
            command, cwd=self.folder, env=environment, stderr=subprocess.DEVNULL
        )


def end(process):
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(process.pid).children():
            child.kill()
    process.kill()
    process.wait()


@pytest.fixture(scope="module")
def running(tmp_path_factory, warm_kernels):
    """One cluster serves all tests, unless one of them ends it."""
    clusters = []

    def current():
        if not clusters or clusters[-1].scheduler.poll() is not None:
            clusters.append(Loopback(tmp_path_factory.mktemp("cluster")))
        return clusters[-1]

    yield current
    for cluster in clusters:
        cluster.close()


@pytest.fixture
def cluster(running):
    return running()


def patience(seconds):
    return dask.config.set({"distributed.comm.timeouts.connect": seconds})


def count_records():
    with closing(sqlite3.connect(OUT / "journal.sqlite")) as journal:
        return journal.execute("SELECT count(*) FROM records").fetchone()[0]


@pytest.mark.parametrize("listens", [False, True], ids=["closed", "silent like a dashboard"])
def test_an_unreachable_scheduler_is_reported(listens):
    with socket.socket() as deaf, patience(0.3):
        deaf.bind(("127.0.0.1", 0))
        if listens:
            deaf.listen()
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert (
            f"no Dask scheduler answered at {address}"
            in run("--scheduler", address, status=1).stderr
        )


@pytest.mark.parametrize(
    ("scheme", "port", "settings"),
    [
        ("tcp", "", {}),
        ("tls", ":{}", {}),
        ("tls", ":{}", {"DASK_DISTRIBUTED__COMM__TLS__CA_FILE": "absent.pem"}),
        ("tcp", ":{}", {"DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True"}),
    ],
)
def test_a_faulty_address_or_tls_setting_is_bad_input(scheme, port, settings):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"{scheme}://127.0.0.1{port.format(deaf.getsockname()[1])}"
        process = start("--scheduler", address, env=os.environ | settings)
        assert "is not usable" in finish(process, status=2)


def test_a_cluster_without_workers_is_reported(cluster):
    cluster.keep()
    with patience(1):
        assert "no workers for 1 s" in run("--scheduler", cluster.file, status=1).stderr


def test_a_worker_with_another_version_is_refused(cluster, tmp_path):
    record = tmp_path / "older" / "pcc_bench-0.0.1.dist-info" / "METADATA"
    record.parent.mkdir(parents=True)
    record.write_text("Metadata-Version: 2.1\nName: pcc-bench\nVersion: 0.0.1\n")
    cluster.keep("older", path=str(record.parents[1]))
    assert (
        "has pcc-bench 0.0.1, but this is" in run("--scheduler", cluster.address, status=1).stderr
    )
    assert count_stored() == 0


def test_a_workers_address_is_not_taken_for_the_schedulers(cluster):
    cluster.keep("daemon", "plain")
    worker = next(iter(cluster.client.nthreads()))
    assert "the address of a Worker" in finish(start("--scheduler", worker), status=2)


def test_two_workers_give_the_local_metrics_and_get_each_dataset_once(cluster, monkeypatch):
    cluster.keep("daemon", "plain")
    write_config(datasets=[SONGS, "generated-chain"], k=[2, 3], seeds=10)
    submit, in_flight = Cluster._submit, []

    def counting(self, *args):
        submit(self, *args)
        in_flight.append(len(self._in_flight))

    monkeypatch.setattr(Cluster, "_submit", counting)
    assert "workers share cores" in run("--scheduler", cluster.file).stderr
    run("--out", "local")
    assert scores().equals(scores("local"))
    assert "measured" not in set(runs()["timing"])
    assert (len(in_flight), max(in_flight)) == (40, 8)
    logs = cluster.client.run(lambda dask_worker: list(dask_worker.transfer_incoming_log))
    for log in logs.values():
        received = [key for transfer in log for key in transfer["keys"] if "dataset" in key]
        assert len(received) == len(set(received)) <= 2


def test_the_same_command_resumes_after_the_client_is_killed(cluster):
    cluster.keep("daemon", "plain")
    write_config(seeds=40)
    process = start("--scheduler", cluster.address)
    wait_until(count_stored)
    process.kill()
    process.communicate()
    stored = count_stored()
    assert stored % 3 == 0  # a fold and seed is stored whole
    assert f"{240 - stored} jobs run" in run("--scheduler", cluster.address).stdout
    assert count_records() == len(runs()) == 240


def test_the_jobs_of_a_killed_worker_run_elsewhere_and_are_stored_once(cluster):
    cluster.keep("daemon", "plain")
    write_config(methods=["br", faulty("cc", "kill_parent_once"), WINDOW], seeds=4)
    run("--scheduler", cluster.address)
    assert Path("fired").exists()
    if cluster.workers["plain"].poll() is not None:  # the nanny restarts the other
        del cluster.workers["plain"]
    run("--out", "local")
    assert count_records() == 24
    assert scores().equals(scores("local"))


def test_a_lone_daemon_worker_is_measured_and_starts_real_processes(cluster):
    cluster.keep("daemon")
    write_config(backend="processes", seeds=1)
    run("--scheduler", cluster.address, "--oversubscribe")
    table = runs().set_index("method")
    assert set(table.loc["CC", "timing"]) == {"measured"}
    assert set(table.loc["PCC-2", "backend"]) == {"processes"}
    assert set(table["host"]) == {socket.gethostname()}
    assert list(cluster.client.run(lambda: psutil.Process().children()).values()) == [[]]


def test_a_time_limit_holds_on_a_worker(cluster):
    cluster.keep("daemon")
    methods = [faulty("cc", "hold_the_gil") | {"timeout": 1}, "br"]
    write_config(datasets=[SONGS | {"test": "songs.csv"}], methods=methods, seeds=1)
    run("--scheduler", cluster.address)
    assert list(runs()["status"]) == ["dnf", "ok"]
    wait_for_hung_processes_to_end()


def test_a_job_on_a_worker_does_not_outlive_a_killed_run(cluster):
    cluster.keep("daemon")
    write_config(methods=[faulty("cc", "hold_the_gil")], seeds=1)
    with start("--scheduler", cluster.address) as process:
        wait_until(lambda: Path("hanging").exists() or process.poll() is not None)
        process.kill()
    wait_for_hung_processes_to_end()


def test_workers_get_the_users_module_as_it_is_now(cluster):
    cluster.keep("daemon")
    write_config(methods=["br"], metrics=[{"function": "costs.cost"}], seeds=1)
    for value in (1, 22):
        Path("costs.py").write_text(f"def cost(truth, labels): return {value}\n")
        finish(start("--scheduler", cluster.address, "--out", value), status=0)
        assert set(runs(str(value))["cost"]) == {value}


def test_a_task_that_has_left_the_thread_pool_counts_as_a_neighbour(cluster):
    """This rests on Dask's private `long_running`."""
    cluster.keep("daemon")

    def before_and_after_leaving():
        before = _is_alone(get_worker())
        secede()
        deadline = time.monotonic() + 10
        while _is_alone(get_worker()) and time.monotonic() < deadline:
            time.sleep(0.01)
        return before, _is_alone(get_worker())

    assert cluster.client.submit(before_and_after_leaving).result() == (True, False)


def test_a_paused_worker_is_reported(cluster):
    cluster.keep("plain")

    def limit_memory(dask_worker, limit):
        dask_worker.memory_manager.memory_limit = limit

    cluster.client.run(limit_memory, limit=10**6)
    try:
        with patience(2):
            stderr = run("--scheduler", cluster.address, status=1).stderr
    finally:
        cluster.keep()
    assert "is paused" in stderr
    assert "--memory-limit" in stderr


def test_workers_are_neighbours_only_on_the_same_cores_of_one_host():
    location = Location("a", frozenset({0, 1}))
    assert location.overlaps(Location("a", frozenset({1, 2})))
    assert not location.overlaps(Location("a", frozenset({2, 3})))
    assert not location.overlaps(Location("b", location.cpus))


def test_a_lost_scheduler_is_reported_and_what_was_finished_is_kept(cluster):
    cluster.keep("daemon")
    write_config(seeds=1000)

    def kill_in_mid_run():
        wait_until(count_stored)
        end(cluster.scheduler)

    with ThreadPoolExecutor() as background, patience(3):
        background.submit(kill_in_mid_run)
        assert "lost the Dask scheduler" in run("--scheduler", cluster.address, status=1).stderr
    assert 0 < count_records() == len((OUT / "runs.csv").read_text().splitlines()) - 1
