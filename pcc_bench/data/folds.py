"""Cross-validation folds. They depend on the seed and the rows, never on method or machine."""

from collections.abc import Sequence

import numpy as np
from numpy.random import RandomState
from scipy import sparse

from pcc_bench.arrays import Array, Bits, Ints
from pcc_bench.data.dataset import Dataset
from pcc_bench.errors import InputError
from pcc_bench.text import counted, listed

Fold = tuple[Ints, Ints]


def make_folds(
    dataset: Dataset, n_folds: int, seed: int, split: str = "random", repeat: int = 0
) -> list[Fold]:
    """(training rows, test rows) of each fold, in file order. A given test set is the one fold."""
    n_rows = len(dataset.Y)
    if dataset.test_rows is not None:
        return [(np.setdiff1d(np.arange(n_rows), dataset.test_rows), dataset.test_rows)]
    _check_split(dataset, n_folds, split)
    random = _generator(seed, repeat)
    is_stratified = {"random": False, "stratified": True}[split]
    return _folds(dataset.positives, dataset.groups, n_folds, random, is_stratified)


def make_holdout(dataset: Dataset, share: float, seed: int, split: str, repeat: int) -> Fold:
    """One split, with about `share` of the rows to test on. Groups stay whole."""
    groups = np.arange(len(dataset.Y)) if dataset.groups is None else dataset.groups
    _, unit_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    _check_split(dataset, 2, split)
    random = _generator(seed, repeat)
    order = random.permutation(len(sizes))
    if split == "stratified":
        from iterstrat.ml_stratifiers import IterativeStratification

        labels = np.zeros((len(sizes), dataset.Y.shape[1]), bool)
        np.logical_or.at(labels, unit_of, dataset.positives)
        parts = IterativeStratification(labels[order], np.array([share, 1 - share]), random)
        order = order[np.argsort(parts, kind="stable")]
    n_held = np.abs(np.cumsum(sizes[order])[:-1] - share * len(groups)).argmin() + 1
    is_held = np.isin(unit_of, order[:n_held])
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


def inner_folds(Y: Array, n_folds: int, seed: int, groups: Ints | None = None) -> list[Fold]:
    """Folds of some training rows, as positions in `Y`; fewer if rows or groups are too few.

    Labels are stratified, so that a rare one is in as many training parts as it can be.
    Float targets are split at random.
    """
    n_folds = min(n_folds, _n_units(len(Y), groups))
    if n_folds < 2:
        units = "rows" if groups is None else "groups"
        raise InputError(f"tuning needs at least 2 folds, and 2 {units} among the training rows.")
    return _folds(Y, groups, n_folds, RandomState(seed % 2**32), Y.dtype.kind != "f")


def rare_label_warning(dataset: Dataset, folds: Sequence[Fold]) -> str | None:
    """Names the labels that have no positive row in some fold's training rows."""
    if dataset.task == "regression":
        return None
    Y = dataset.positives
    totals = Y.sum(axis=0, dtype=np.int64)
    absent = np.zeros(len(totals), bool)
    for _, test_rows in folds:
        absent |= Y[test_rows].sum(axis=0, dtype=np.int64) == totals
    if not (names := [dataset.label_names[label] for label in np.flatnonzero(absent)]):
        return None
    return (
        f"{dataset.name}: {len(names)} of {counted(len(totals), 'label')} cannot be learnt in some "
        f"fold, for want of a positive training row ({listed(names)})."
    )


def _check_split(dataset: Dataset, n_folds: int, split: str) -> None:
    if split == "published":
        raise InputError(f"{dataset.name} has no published split.")
    if split == "stratified" and dataset.task == "regression":
        raise InputError("`split: stratified` needs labels; for regression, use `split: random`.")
    n_units = _n_units(len(dataset.Y), dataset.groups)
    if not 2 <= n_folds <= n_units:
        units = counted(n_units, "row" if dataset.groups is None else "group")
        raise InputError(f"{dataset.name} has {units} and cannot be split into {n_folds} folds.")


def _generator(seed: int, repeat: int) -> RandomState:
    """numpy promises that its legacy generator, unlike the default one, will never change."""
    return RandomState([seed % 2**32, repeat] if repeat else seed % 2**32)


def _n_units(n_rows: int, groups: Ints | None) -> int:
    return n_rows if groups is None else len(np.unique(groups))


def _folds(
    Y: Array, groups: Ints | None, n_folds: int, random: RandomState, is_stratified: bool
) -> list[Fold]:
    if groups is not None:
        fold_of = _by_group(Y if is_stratified else Y[:, :0], groups, n_folds, random)
    elif is_stratified:
        fold_of = _stratified(Y, n_folds, random)
    else:
        fold_of = random.permutation(len(Y)) % n_folds
    return [(np.flatnonzero(fold_of != f), np.flatnonzero(fold_of == f)) for f in range(n_folds)]


def _by_group(Y: Array, groups: Ints, n_folds: int, random: RandomState) -> Ints:
    """Each group in turn joins the fold that has the least of its labels, and the fewest rows."""
    group_of = np.unique(groups, return_inverse=True)[1]
    members = sparse.csr_matrix((np.ones(len(Y)), (group_of, np.arange(len(Y)))))
    counts = members @ sparse.hstack([np.ones((len(Y), 1)), sparse.csr_matrix(Y)], format="csr")
    totals = np.maximum(np.asarray(counts.sum(axis=0)).ravel(), 1)
    weights = 1 / totals
    weights[0] *= max(1, Y.shape[1] / 4)  # so that many labels do not outweigh the folds' sizes
    # Groups that hold much of some column go first, loosely, so that seeds give other folds.
    shares = counts.multiply(1 / totals).max(axis=1).toarray().ravel()
    order = np.argsort(-shares * random.random_sample(len(shares)), kind="stable")
    loads, fold_of = np.zeros((n_folds, len(totals))), np.empty(len(order), np.int64)
    for group in order:
        entries = slice(counts.indptr[group], counts.indptr[group + 1])
        columns, held = counts.indices[entries], counts.data[entries]
        fold_of[group] = (loads[:, columns] * held * weights[columns]).sum(axis=1).argmin()
        loads[fold_of[group], columns] += held
    return fold_of[group_of]


def _stratified(Y: Bits, n_folds: int, random: RandomState) -> Ints:
    """Iterative stratification (Sechidis, Tsoumakas and Vlahavas, 2011)."""
    from iterstrat.ml_stratifiers import MultilabelStratifiedKFold  # imports scikit-learn

    if Y.shape[1] == 1:  # the package takes one column for a binary problem, and refuses it
        Y = np.hstack([Y, 1 - Y])
    fold_of = np.empty(len(Y), np.int64)
    splitter = MultilabelStratifiedKFold(n_folds, shuffle=True, random_state=random)
    for fold, (_, test_rows) in enumerate(splitter.split(Y, Y)):
        fold_of[test_rows] = fold
    # Where rows are few, balancing the labels can leave a fold empty.
    for empty in np.setdiff1d(np.arange(n_folds), fold_of):
        fold_of[np.argmax(fold_of == np.bincount(fold_of).argmax())] = empty
    return fold_of
