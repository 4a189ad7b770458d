import pickle

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import LinearSVC

from pcc_bench.chain.plan import Plan, seeded_order
from pcc_bench.chain.pool import Processes
from pcc_bench.chain.workers import Threads, VirtualClock
from pcc_bench.learners.c45 import C45Learner, sorted_columns
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.tree.columns import prepare_columns
from pcc_bench.tree.fit import fit_tree
from tests.fitting import C45, fit_chain
from tests.tree.plain import fit_on_plain_path

N_LABELS, K = 9, 3
ORDER = seeded_order(N_LABELS, 1)


def dependent_labels(seed=0, n=400, missing=0.0):
    rng = np.random.default_rng(seed)
    X = np.column_stack(
        [rng.normal(size=(n, 5)), rng.integers(2, size=(n, 4)), rng.integers(4, size=n)]
    )
    signal = X @ rng.normal(size=(10, 2)) @ rng.normal(size=(2, N_LABELS))
    signal += 0.3 * signal.std(axis=0) * rng.normal(size=signal.shape)
    X[rng.random(X.shape) < missing] = np.nan
    Y = signal > np.quantile(signal, 0.7, axis=0)
    return TrainingSet(X, Y.astype(np.uint8), [0] * 5 + [2] * 4 + [4])


@pytest.fixture(params=["trees", "trees with missing values", "logistic"])
def problem(request):
    data = dependent_labels(missing=0.05 * ("missing" in request.param))
    return data, LogisticRegression() if request.param == "logistic" else C45


@pytest.fixture(scope="module", params=[Threads, Processes, VirtualClock])
def workers(request):
    with request.param(K) as workers:
        yield workers


def same(one, other, data):
    return np.array_equal(one.predict(data.X).scores, other.predict(data.X).scores)


def test_pcc_with_one_worker_equals_cc(problem):
    data, learner = problem
    cc = fit_chain(data, learner, Plan(ORDER, 1, "window"))
    assert same(cc, fit_chain(data, learner, Plan(ORDER, 1), VirtualClock(1)), data)
    assert [cc.inputs(label) for label in ORDER] == [ORDER[:i] for i in range(N_LABELS)]


@pytest.mark.parametrize("k", [N_LABELS, N_LABELS + 3])
def test_pcc_with_a_worker_for_each_label_equals_br(k):
    data = dependent_labels()
    with Threads(k) as threads:
        scores = fit_chain(data, C45, Plan(ORDER, k), threads).predict(data.X).scores
    for label, y in enumerate(data.Y.T):
        alone = fit_tree(sorted_columns(data), y, 2, C45.options).predict_proba(data.X)[:, 1]
        assert scores[:, label] == pytest.approx(alone)


@pytest.mark.slow
def test_each_position_gets_the_labels_that_finished_first(problem, workers):
    chain = fit_chain(*problem, Plan(ORDER, K), workers)
    log = chain.log
    for position, label in enumerate(ORDER):
        n_inputs = max(0, position - K + 1)
        assert sorted(chain.inputs(label)) == sorted(log.finish_order[:n_inputs])
        assert all(
            log.end[ORDER.index(given)] <= log.start[position] for given in chain.inputs(label)
        )
    assert list(log.worker[:K]) == list(range(K))


def test_window_gives_one_model_on_any_workers(problem, workers):
    plan = Plan(ORDER, K, "window")
    chain = fit_chain(*problem, plan, workers)
    assert same(chain, fit_chain(*problem, plan), problem[0])
    assert chain.inputs(ORDER[-1]) == ORDER[: N_LABELS - K]


def test_replaying_an_eager_build_gives_its_model(problem, workers):
    built = fit_chain(*problem, Plan(ORDER, K), workers)
    replay = Plan(ORDER, K, finish_order=built.log.finish_order)
    assert same(built, fit_chain(*problem, replay), problem[0])
    assert same(built, fit_chain(*problem, replay, workers), problem[0])


def test_replay_follows_the_order_given_and_refuses_an_impossible_one():
    data, first_is_slow = dependent_labels(), (*ORDER[1:], ORDER[0])
    chain = fit_chain(data, C45, Plan(ORDER, 2, finish_order=first_is_slow))
    assert chain.inputs(ORDER[-1]) == ORDER[1:-1]
    with pytest.raises(ValueError, match="cannot come from this order on 2 workers"):
        fit_chain(data, C45, Plan(ORDER, 2, finish_order=ORDER[::-1]))


def test_cc_on_true_labels_is_the_same_on_many_workers(problem, workers):
    plan = Plan(ORDER, chain_on="truth")
    chain = fit_chain(*problem, plan, workers)
    assert same(chain, fit_chain(*problem, plan), problem[0])
    assert not same(chain, fit_chain(*problem, Plan(ORDER)), problem[0])


@pytest.mark.parametrize("chain_on", ["predictions", "truth"])
@pytest.mark.parametrize("seed", range(6))
def test_a_chains_tree_is_the_tree_of_the_features_joined_with_its_inputs(seed, chain_on):
    data = dependent_labels(seed, missing=0.05 * (seed % 2))
    chain = fit_chain(data, C45, Plan(ORDER, 2, "window", chain_on))
    values = data.Y if chain_on == "truth" else chain.predict(data.X).labels
    for label in ORDER:
        inputs = sorted(chain.inputs(label))
        X, n_values = np.hstack([data.X, values[:, inputs]]), [*data.n_values] + [2] * len(inputs)
        plain = fit_on_plain_path(prepare_columns(X, n_values), data.Y[:, label], 2, C45.options)
        for field in ("n_branches", "threshold", "weight", "positives"):
            np.testing.assert_allclose(chain.model(label).nodes[field], plain.nodes[field])
    assert any(chain.model(label).nodes["column"].max() >= 10 for label in ORDER)


def test_a_tree_larger_than_the_workspace_is_built_whole():
    rng = np.random.default_rng(0)
    X, Y = rng.integers(2, size=(60, 8)).astype(float), rng.integers(2, size=(60, 3))
    X[:, 0] = rng.integers(3, size=60)
    Y[:, 1] = X[:, 0] == 1
    data = TrainingSet(X, Y, [5000] + [2] * 7)
    chain = fit_chain(data, C45Learner(prune=False), Plan((0, 1, 2)))
    assert chain.model(1).n_nodes == 5001
    assert np.array_equal(chain.predict(X).labels[:, 1], Y[:, 1])


def test_virtual_workers_start_a_label_when_one_is_free():
    log = fit_chain(dependent_labels(), C45, Plan(ORDER, K), VirtualClock(K)).log
    free_at = [0.0] * K
    for position, seconds in enumerate(log.cpu_s):
        worker = int(np.argmin(free_at))
        assert (log.worker[position], log.start[position]) == (worker, free_at[worker])
        free_at[worker] += seconds
    assert log.ideal_s == max(free_at) == log.end.max()


def test_ideal_time_includes_the_waits_of_a_window():
    with Threads(2) as threads:
        log = fit_chain(dependent_labels(), C45, Plan(ORDER, 2, "window"), threads).log
    end = list(log.cpu_s[:2])
    for position in range(2, N_LABELS):
        end.append(max(end[: position - 1]) + log.cpu_s[position])
    assert log.ideal_s == pytest.approx(max(end))


@pytest.mark.parametrize("learner", [C45, LogisticRegression(), LinearSVC()])
def test_a_label_with_one_class_gives_that_constant(learner):
    data = dependent_labels()
    data.Y[:, 2], data.Y[:, 5] = 0, 1
    labels, scores = fit_chain(data, learner, Plan(ORDER)).predict(data.X)
    assert (labels[:, [2, 5]] == [0, 1]).all()
    assert (scores[:, [2, 5]] == [0, 1]).all()


def test_regressors_are_chained_on_their_predictions(workers):
    data = dependent_labels()
    targets = data.X[:, :5] @ np.random.default_rng(0).normal(size=(5, N_LABELS))
    chain = fit_chain(data.with_labels(targets), LinearRegression(), Plan(ORDER, K), workers)
    assert chain.predict(data.X).labels == pytest.approx(targets)


def test_a_chain_survives_pickling_and_a_later_build(problem, workers):
    data, learner = problem
    chain = fit_chain(data, learner, Plan(ORDER, K), workers)
    copy = pickle.loads(pickle.dumps(chain))
    fit_chain(data, learner, Plan(ORDER[::-1], K), workers)
    assert same(chain, copy, data)


def test_a_seed_always_gives_the_same_order():
    assert seeded_order(6, 0) == (5, 2, 1, 3, 0, 4)
