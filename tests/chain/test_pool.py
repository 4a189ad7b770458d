import errno
import io
import os
import subprocess
import sys

import numpy as np
import psutil
import pytest
from sklearn.dummy import DummyClassifier

from pcc_bench.chain.plan import Plan
from pcc_bench.chain.pool import Processes, pack
from pcc_bench.chain.workers import Threads
from pcc_bench.errors import RunError, WorkerDiedError
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.system.child import Child
from tests.fitting import C45, fit_chain
from tests.systems import ON_WINDOWS

Y = np.tri(12, 4, dtype=np.uint8)[::-1] ^ 1
DATA = TrainingSet(np.arange(12.0)[:, None], Y, [0])
WINDOW = Plan((3, 2, 1, 0), 2, "window")


def failing_on_first_label(failure):
    """The other worker is then left waiting for that label."""
    count = Y[:, WINDOW.order[0]].sum()

    class Failing(DummyClassifier):
        def fit(self, X, y):
            if y.sum() == count:
                failure()
            return super().fit(X, y)

    return Failing()


def pids_of(pool):
    return [child.process.pid for child in pool._children]


def builds(workers):
    chain = fit_chain(DATA, C45, WINDOW, workers)
    return np.array_equal(
        chain.predict(DATA.X).scores, fit_chain(DATA, C45, WINDOW).predict(DATA.X).scores
    )


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Threads, Processes])
def test_a_learners_exception_reaches_the_caller_and_the_workers_go_on(kind):
    with kind(2) as workers:
        with pytest.raises(ZeroDivisionError):
            fit_chain(DATA, failing_on_first_label(lambda: 1 / 0), WINDOW, workers)
        assert builds(workers)


@pytest.mark.slow
def test_a_death_in_a_build_or_between_builds_is_reported_and_the_pool_starts_afresh():
    learner = failing_on_first_label(lambda: psutil.Process().kill())
    with Processes(2) as pool:
        with pytest.raises(WorkerDiedError, match="exit status 15" if ON_WINDOWS else "Killed"):
            fit_chain(DATA, learner, WINDOW, pool)
        assert builds(pool)
        psutil.Process(pids_of(pool)[-1]).kill()
        with pytest.raises(WorkerDiedError):
            builds(pool)
        assert builds(pool)
        pids = pids_of(pool)
    assert not any(map(psutil.pid_exists, pids))


@pytest.mark.slow
def test_the_caller_builds_trees_too_and_does_not_wait_for_a_dead_workers_label(monkeypatch):
    with Processes(2) as pool:
        assert builds(pool)
        (pid,) = pids_of(pool)
        monkeypatch.setattr(Child, "send", lambda *_: psutil.Process(pid).kill())
        with pytest.raises(WorkerDiedError):
            builds(pool)


UNGUARDED_SCRIPT = """
import os, sys, time, numpy as np
from sklearn.dummy import DummyClassifier
from pcc_bench.chain.pool import Processes
from pcc_bench.chain.plan import Plan
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.chain.workers import train_chain
from pcc_bench.learners.scikit.learner import SklearnLearner

class Endless(DummyClassifier):
    def fit(self, X, y):
        os.write(1, b"%d\\n" % os.getpid())
        time.sleep(600)

builder = SklearnLearner(Endless()).chain_builder(TrainingSet(np.eye(2), np.eye(2), [0, 0]))
train_chain(builder, Plan((0, 1), 2), Processes(2))
"""


@pytest.mark.slow
def test_busy_workers_end_with_a_killed_parent():
    with subprocess.Popen(
        [sys.executable, "-c", UNGUARDED_SCRIPT], stdout=subprocess.PIPE
    ) as parent:
        pids = {int(parent.stdout.readline()) for _ in range(2)}
        parent.kill()
        assert len(pids - {parent.pid}) == 2
        # The workers hold the pipe open for as long as they live.
        assert parent.communicate(timeout=60)[0] == b""


def test_a_lack_of_shared_memory_is_explained():
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(RunError, match=r"No space left on device.*backend: threads"):
        pack(np.ones(3), Full())
