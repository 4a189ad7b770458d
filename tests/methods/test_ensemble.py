import threading

import numpy as np
import pytest

from pcc_bench.chain.pool import Processes
from pcc_bench.chain.workers import Threads, VirtualClock
from pcc_bench.learners import c45
from pcc_bench.methods.ensemble import EnsembleMethod
from pcc_bench.methods.parts import makespan
from tests.fitting import C45, fit_method


def scores(method, fold, options=None, **build):
    return fit_method(method, options or {}, fold, C45, **build).predict(fold.X).scores


def test_ecc_is_the_mean_confidence_of_ten_chains_on_their_own_samples_and_orders(fold):
    draws = EnsembleMethod().draw_members(200, 7, seed=3)
    chains = [fit_method("cc", {"order": draw.order}, fold.take(draw.rows), C45) for draw in draws]
    mean = np.mean([chain.predict(fold.X).scores for chain in chains], axis=0)
    labels, found = fit_method("ecc", {}, fold, C45, seed=3).predict(fold.X)
    assert len({draw.order for draw in draws}) == 10
    assert found == pytest.approx(mean)
    assert (labels == (found >= 0.5)).all()


def test_samples_are_bootstraps_unless_replacement_is_off():
    for draw in EnsembleMethod().draw_members(1000, 3, seed=0):
        assert len(draw.rows) == 1000
        assert 590 < len(set(draw.rows)) < 680  # about 1 − 1/e of them
    draws = EnsembleMethod(sample_share=0.67, replacement=False).draw_members(1000, 3, seed=0)
    assert {(len(draw.rows), len(set(draw.rows))) for draw in draws} == {(670, 670)}
    assert set(draws[0].rows) != set(draws[1].rows)


def test_hard_votes_are_counted_and_reaching_the_threshold_is_enough(fold):
    options = {"voting": "hard", "members": 4, "threshold": 0.75}
    labels, shares = fit_method("ebr", options, fold, C45).predict(fold.X)
    assert set(shares.ravel()) == {0, 0.25, 0.5, 0.75, 1}
    assert (labels == np.isin(shares, (0.75, 1))).all()


def test_epcc_is_ecc_with_one_worker_and_ebr_with_one_for_each_label(fold):
    assert (scores("epcc", fold, k=1) == scores("ecc", fold)).all()
    assert (scores("epcc", fold, k=7, workers=VirtualClock(7)) == scores("ebr", fold)).all()
    assert (scores("ecc", fold) != scores("ebr", fold)).any()


def test_another_seed_gives_another_ensemble(fold):
    assert (scores("ecc", fold, seed=0) != scores("ecc", fold, seed=1)).any()


def test_replaying_an_eager_epcc_gives_its_members_their_inputs_again(fold):
    with Threads(3) as workers:
        first = fit_method("epcc", {}, fold, C45, k=3, workers=workers)
    finish_order = [label for log in first.logs for label in log.finish_order]
    again = fit_method("epcc", {}, fold, C45, k=3, finish_order=finish_order)
    for one, other in zip(first.model.members, again.model.members, strict=True):
        assert list(map(one.inputs, range(7))) == list(map(other.inputs, range(7)))
    assert (first.predict(fold.X).scores == again.predict(fold.X).scores).all()


@pytest.mark.slow
def test_epcc_builds_its_members_on_a_process_pool(fold):
    options = {"schedule": "window", "members": 3}
    with Processes(2) as workers:
        on_processes = scores("epcc", fold, options, k=2, workers=workers)
    assert (on_processes == scores("epcc", fold, options, k=2)).all()


def test_members_prepare_their_samples_at_the_same_time(fold, monkeypatch):
    prepare, both = c45.prepare_columns, threading.Barrier(2, timeout=30)

    def prepare_together(*args):
        both.wait()
        return prepare(*args)

    monkeypatch.setattr(c45, "prepare_columns", prepare_together)
    with Threads(2) as workers:
        fitted = fit_method("ecc", {"parallel": True}, fold, k=2, workers=workers)
    assert len(fitted.logs) == 10


def test_each_part_starts_on_the_first_free_worker():
    assert [makespan([3, 1, 1, 2], n) for n in (1, 2, 9)] == [7, 4, 3]
