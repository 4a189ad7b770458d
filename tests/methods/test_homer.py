import math

import numpy as np
import pytest

from pcc_bench.methods.homer import balanced_k_means
from tests.fitting import C45, fit_method


@pytest.mark.parametrize("seed", range(30))
def test_clusters_partition_the_labels_and_are_balanced(seed):
    generator = np.random.RandomState(seed)
    n_labels, k = generator.randint(2, 40), generator.randint(2, 6)
    Y = generator.rand(30, n_labels) < generator.choice([0, 0.02, 0.4])
    groups = balanced_k_means(Y.astype(np.uint8), k, generator)
    assert sorted(np.concatenate(groups)) == list(range(n_labels))
    assert 2 <= len(groups) <= k
    assert max(map(len, groups)) <= math.ceil(n_labels / k)


@pytest.mark.parametrize("seed", range(5))
def test_labels_that_occur_together_share_a_cluster(seed):
    generator = np.random.RandomState(seed)
    Y = np.tile(generator.rand(300, 3) < 0.3, 4) ^ (generator.rand(300, 12) < 0.03)
    groups = balanced_k_means(Y.astype(np.uint8), 3, generator)
    assert sorted(group.tolist() for group in groups) == [list(range(i, 12, 3)) for i in range(3)]


def test_homer_with_a_cluster_for_each_label_is_br(fold, problem):
    homer = fit_method("homer", {"clusters": 7}, fold, C45).predict(problem[2])
    assert (homer.scores == fit_method("br", {}, fold, C45).predict(problem[2]).scores).all()


def test_group_learns_from_its_own_rows_and_predicts_only_for_rows_sent_to_it(fold, problem):
    root, X = fit_method("homer", {}, fold, C45).model, problem[2]
    labels, scores = root.predict(X)
    for group in root.groups:
        has_any = fold.Y[:, group].max(axis=1, keepdims=True)
        enters = fit_method("br", {}, fold.with_labels(has_any), C45).predict(X).labels
        own_rows = fold.with_labels(fold.Y[:, group]).take(np.flatnonzero(has_any))
        within = fit_method("br", {}, own_rows, C45).predict(X).labels
        assert (labels[:, group] == enters & within).all()
    assert (labels == (scores >= 0.5)).all()
