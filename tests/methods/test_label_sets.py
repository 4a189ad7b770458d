import math
from collections import Counter

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from pcc_bench.methods.label_sets import powerset
from pcc_bench.methods.label_sets.pruned_sets import PSMethod, prune_sets
from pcc_bench.methods.label_sets.rakel import RakelMethod
from tests.fitting import C45, fit_method


def predict(method, options, fold, X, learner=None):
    return fit_method(method, options, fold, learner or C45).predict(X)


def sets_of(Y):
    return [frozenset(np.flatnonzero(row).tolist()) for row in Y]


def test_lp_predicts_only_label_sets_that_it_has_seen(fold):
    X = np.random.default_rng(1).normal(size=(2000, 6))
    assert set(sets_of(predict("lp", {}, fold, X).labels)) <= set(sets_of(fold.Y))
    assert not set(sets_of(predict("br", {}, fold, X).labels)) <= set(sets_of(fold.Y))


def test_lp_scores_a_label_by_the_probability_of_the_sets_that_hold_it(fold, problem, monkeypatch):
    monkeypatch.setattr(powerset, "_CELLS_AT_ONCE", 500)  # several blocks of rows
    X, learner = problem[2], KNeighborsClassifier()
    neighbours = learner.fit(fold.X, fold.Y).kneighbors(X, return_distance=False)
    assert predict("lp", {}, fold, X, learner).scores == pytest.approx(fold.Y[neighbours].mean(1))


def test_lp_does_not_depend_on_the_order_of_the_labels(fold, problem):
    backwards = predict("lp", {}, fold.with_labels(fold.Y[:, ::-1]), problem[2])
    assert (backwards.labels[:, ::-1] == predict("lp", {}, fold, problem[2]).labels).all()


def pruned_by_definition(sets, p, strategy, b):
    counts = Counter(sets)
    frequent = [own for own in counts if counts[own] > p]
    for row, own in enumerate(sets):
        subsets = [other for other in frequent if other and other < own]
        subsets.sort(key=lambda other: (-len(other), -counts[other]))
        kept = subsets[:b] if strategy == "a" else [other for other in subsets if len(other) > b]
        yield from ((row, other) for other in ([own] if own in frequent else kept))


@pytest.mark.parametrize("seed", range(40))
def test_pruning_follows_its_definition(seed):
    generator = np.random.default_rng(seed)
    Y = (generator.random((80, generator.integers(1, 12))) < 0.3).astype(np.uint8)
    options = {"p": seed % 5, "strategy": "ab"[seed % 2], "b": seed % 3}
    rows, pruned = prune_sets(Y, PSMethod(**options))
    expected = list(pruned_by_definition(sets_of(Y), **options))
    assert list(zip(rows.tolist(), sets_of(pruned), strict=True)) == expected


def test_ps_predicts_only_frequent_sets_and_without_pruning_is_lp(fold, problem):
    counts, X = Counter(sets_of(fold.Y)), problem[2]
    assert min(counts[own] for own in sets_of(predict("ps", {}, fold, X).labels)) > 3
    assert (predict("ps", {"p": 0}, fold, X).scores == predict("lp", {}, fold, X).scores).all()


def test_ps_predicts_no_labels_where_no_set_is_frequent(fold):
    assert not predict("ps", {"p": 200}, fold, fold.X).labels.any()


def test_eps_can_predict_a_set_that_none_of_its_members_knows(fold):
    fitted = fit_method("eps", {}, fold, C45)
    known = {own for member in fitted.model.members for own in sets_of(member.label_sets)}
    labels, scores = fitted.predict(np.random.default_rng(1).normal(size=(2000, 6)))
    assert set(sets_of(labels)) - known
    assert scores * 10 == pytest.approx((scores * 10).round())


def test_rakel_with_one_set_of_all_labels_is_lp(fold, problem):
    rakel = predict("rakel", {"set_size": 7, "sets": 1}, fold, problem[2])
    assert (rakel.labels == predict("lp", {}, fold, problem[2]).labels).all()


@pytest.mark.parametrize("n_labels", [1, 2, 3, 4, 6, 50])
def test_rakel_draws_twice_as_many_distinct_sets_of_three_as_there_are_labels(n_labels):
    subsets, size = RakelMethod().draw_subsets(n_labels, seed=0), min(3, n_labels)
    assert len(set(subsets)) == len(subsets) == min(2 * n_labels, math.comb(n_labels, size))
    assert {len(set(subset)) for subset in subsets} == {size}


def test_disjoint_rakel_partitions_the_labels():
    subsets = RakelMethod(disjoint=True).draw_subsets(11, seed=0)
    assert [len(subset) for subset in subsets] == [3, 3, 3, 2]
    assert sorted(label for subset in subsets for label in subset) == list(range(11))


def test_rakel_needs_over_half_the_votes_of_the_members_that_know_a_label(fold, problem):
    fitted, X = fit_method("rakel", {"sets": 3}, fold, C45), problem[2]
    votes = {label: [] for label in range(7)}
    for subset in fitted.model.subsets:
        member = predict("lp", {}, fold.with_labels(fold.Y[:, subset]), X).labels
        for label, column in zip(subset, member.T, strict=True):
            votes[label].append(column)
    shares = np.column_stack([np.mean(cast or [np.zeros(len(X))], 0) for cast in votes.values()])
    labels, scores = fitted.predict(X)
    assert (shares == 0.5).any()
    assert (scores == shares).all()
    assert (labels == (shares > 0.5)).all()


@pytest.mark.parametrize(("n_labels", "sets"), [(159, None), (31, None), (14, 4), (7, 3)])
def test_rakel_covers_every_label(n_labels, sets):
    for seed in range(30):
        subsets = RakelMethod(sets=sets).draw_subsets(n_labels, seed)
        assert set().union(*subsets) == set(range(n_labels))
        assert {len(set(subset)) for subset in subsets} == {3}
        assert len(set(subsets)) == max(sets or 2 * n_labels, -(-n_labels // 3))
