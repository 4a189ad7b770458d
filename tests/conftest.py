import os
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from pcc_bench.paths import cache_dir

USERS_KERNELS = cache_dir() / "kernels"


def pytest_configure(config):
    """Before collection, since importing a kernel already picks its cache folder."""
    scratch = tempfile.TemporaryDirectory(prefix="pcc-tests-")
    environment = pytest.MonkeyPatch()
    environment.setenv("PCC_CACHE_DIR", str(share_kernels(Path(scratch.name))))
    environment.setenv("PCC_OFFLINE", "1")
    if data := os.environ.get("PCC_DATA_DIR"):
        environment.setenv("PCC_DATA_DIR", str(Path(data).resolve()))  # tests change folder
    config.add_cleanup(scratch.cleanup)
    config.add_cleanup(environment.undo)


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """Before pytest-xdist starts its workers, or each would compile the same kernels."""
    if session.config.getoption("numprocesses", None):
        from pcc_bench.learners.c45 import C45Learner
        from pcc_bench.learners.training_set import TrainingSet
        from pcc_bench.linear.fit import warm_up

        C45Learner().warm_up(TrainingSet(np.eye(2), np.eye(2), [0, 0]), most_classes=100)
        warm_up()


def share_kernels(cache):
    """Compiling takes a minute, so the kernels are all that tests share with the user's cache."""
    with suppress(OSError):
        USERS_KERNELS.mkdir(parents=True, exist_ok=True)
        (cache / "kernels").symlink_to(USERS_KERNELS.resolve(), target_is_directory=True)
    return cache


@pytest.fixture(autouse=True)
def _take_turns(request, tmp_path_factory):
    """Under pytest-xdist, a test that is marked `alone` waits for the others, and they for it."""
    with ExitStack() as held:
        if worker := getattr(request.config, "workerinput", None):
            folder, names = tmp_path_factory.getbasetemp().parent, [worker["workerid"]]
            if request.node.get_closest_marker("alone"):
                names = [f"gw{number}" for number in range(worker["workercount"])]
            with FileLock(folder / "queue.lock"):
                for name in names:
                    held.enter_context(FileLock(folder / f"{name}.lock"))
        yield


@pytest.fixture
def empty_cache(tmp_path_factory, monkeypatch):
    """A cache of this test's own, with no dataset in it."""
    cache = share_kernels(tmp_path_factory.mktemp("cache"))
    monkeypatch.setenv("PCC_CACHE_DIR", str(cache))
    return cache


@pytest.fixture(scope="session")
def warm_kernels():
    """Compile once, so that no subprocess spends its time limit on it."""
    from pcc_bench.learners.c45_chain import warm_up_chain

    warm_up_chain(has_fractions=False)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real datasets. Its absence skips a test, except in CI."""
    folder = os.environ.get("PCC_DATA_DIR")
    if folder and Path(folder).is_dir():
        return Path(folder)
    reason = "needs the real datasets: set PCC_DATA_DIR to a folder of <key>/<file>"
    if os.environ.get("PCC_REQUIRE_DATA"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture
def problem():
    """Training X and Y, and test X: seven noisy labels that depend on three hidden causes."""
    generator = np.random.default_rng(0)
    X = generator.normal(size=(260, 6))
    causes = X[:, :3] + 0.5 * X[:, 3:] + generator.normal(0, 0.5, (260, 3))
    Y = causes[:, [0, 0, 1, 1, 2, 2, 0]] + generator.normal(0, 0.4, (260, 7)) > 0.4
    return X[:200], Y[:200].astype(np.uint8), X[200:]


@pytest.fixture
def fold(problem):
    from pcc_bench.learners.training_set import TrainingSet

    X, Y, _ = problem
    return TrainingSet(X, Y, np.zeros(X.shape[1], int))
