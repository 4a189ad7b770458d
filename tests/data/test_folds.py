from dataclasses import replace

import numpy as np
import pytest

from pcc_bench.data.dataset import Dataset
from pcc_bench.data.folds import inner_folds, make_folds, rare_label_warning
from pcc_bench.errors import InputError


def labelled(Y, test_rows=None):
    names = tuple(map(str, range(Y.shape[1])))
    return Dataset("d", np.ones((len(Y), 1)), Y.astype(np.uint8), ("x",), names, (None,), test_rows)


@pytest.mark.parametrize("split", ["random", "stratified"])
def test_folds_partition_the_rows_and_none_is_empty(split):
    rng = np.random.default_rng(0)
    for seed in range(100):
        n_rows = int(rng.integers(2, 25))
        n_folds = int(rng.integers(2, n_rows + 1))
        Y = rng.random((n_rows, rng.integers(1, 5))) < rng.choice([0, 0.2, 0.6, 1])
        folds = make_folds(labelled(Y), n_folds, seed, split)
        assert len(folds) == n_folds
        assert sorted(np.concatenate([test for _, test in folds])) == list(range(n_rows))
        for train, test in folds:
            assert len(test) > 0
            assert train.tolist() == [row for row in range(n_rows) if row not in test]


@pytest.mark.parametrize("split", ["random", "stratified"])
def test_the_seed_decides_the_folds(split):
    dataset = labelled(np.random.default_rng(0).random((60, 4)) < 0.3)
    first, again, other = (make_folds(dataset, 3, s, split)[0][1].tolist() for s in (1, 1, 2))
    assert first == again != other


def test_random_folds_are_even_and_never_change():
    folds = make_folds(labelled(np.ones((10, 1))), 3, 0)
    assert [test.tolist() for _, test in folds] == [[3, 5, 7, 8], [2, 4, 6], [0, 1, 9]]


def test_stratified_folds_share_out_rare_labels():
    Y = np.zeros((200, 8))
    for label in range(8):
        Y[np.random.default_rng(label).choice(200, 5, replace=False), label] = 1
    assert all(
        (Y[test].sum(axis=0) == 1).all() for _, test in make_folds(labelled(Y), 5, 0, "stratified")
    )


def test_a_given_split_is_the_only_fold():
    ((train, test),) = make_folds(labelled(np.ones((4, 1)), np.array([2, 3])), 5, 0)
    assert (train.tolist(), test.tolist()) == ([0, 1], [2, 3])


def test_more_folds_than_rows_are_refused():
    with pytest.raises(InputError, match="4 rows and cannot be split into 5 folds"):
        make_folds(labelled(np.ones((4, 1))), 5, 0)


def grouped(seed, n_groups=40):
    rng = np.random.default_rng(seed)
    groups = rng.integers(n_groups, size=200)
    Y = (rng.random((n_groups, 4)) < [0.5, 0.3, 0.2, 0.15])[groups].astype(np.uint8)
    return Dataset("d", np.zeros((200, 1)), Y, ("x",), tuple("abcd"), (None,), groups=groups)


@pytest.mark.parametrize("split", ["random", "stratified"])
@pytest.mark.parametrize(("seed", "n_groups"), [(0, 5), (1, 6), (2, 40), (3, 150)])
def test_no_fold_splits_a_group_or_is_empty(split, seed, n_groups):
    dataset = grouped(seed, n_groups)
    folds = make_folds(dataset, 5, seed, split)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(200))
    for train, test in folds + inner_folds(dataset.Y, 3, seed, dataset.groups):
        assert len(test) and not set(dataset.groups[train]) & set(dataset.groups[test])


def test_stratifying_groups_spreads_labels_more_evenly():
    def unevenness(split):
        return sum(
            np.std([d.Y[test].sum(axis=0) for _, test in make_folds(d, 4, 0, split)], axis=0).sum()
            for d in map(grouped, range(5))
        )

    assert unevenness("stratified") < 0.6 * unevenness("random")


@pytest.mark.parametrize("split", ["random", "stratified"])
@pytest.mark.parametrize("has_groups", [False, True])
def test_each_seed_and_repeat_has_folds_of_its_own(split, has_groups):
    dataset = grouped(0) if has_groups else replace(grouped(0), groups=None)
    tests = {
        frozenset(tuple(test) for _, test in make_folds(dataset, 3, seed, split, repeat))
        for seed in range(3)
        for repeat in range(3)
    }
    assert len(tests) == 9


def test_too_few_groups_and_stratified_targets_are_refused():
    with pytest.raises(InputError, match="has 3 groups and cannot be split into 5"):
        make_folds(grouped(0, 3), 5, 0)
    with pytest.raises(InputError, match="needs labels"):
        make_folds(replace(grouped(0), task="regression"), 5, 0, "stratified")


@pytest.mark.parametrize("dtype", [np.uint8, float])
def test_inner_folds_survive_rare_labels_and_few_rows(dtype):
    Y = np.array([[1, 0], [0, 0], [0, 0]], dtype)
    assert sorted(test.tolist() for _, test in inner_folds(Y, 5, 0)) == [[0], [1], [2]]
    with pytest.raises(InputError, match="tuning needs"):
        inner_folds(Y[:1], 5, 0)


def test_labels_that_a_training_fold_lacks_are_named():
    dataset = replace(grouped(0), groups=None)
    folds = make_folds(dataset, 5, 0)
    assert rare_label_warning(dataset, folds) is None
    dataset.Y[:, 2:] = 0
    dataset.Y[folds[0][1][:2], 2] = 1
    assert "2 of 4 labels" in rare_label_warning(dataset, folds)
    assert "(c, d)" in rare_label_warning(dataset, folds)
