"""CC against scikit-learn's `ClassifierChain(DecisionTreeClassifier())`."""

from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.multioutput import ClassifierChain
from sklearn.tree import DecisionTreeClassifier

from benchmarks import peers
from benchmarks.cases import Case, Settings, cases
from benchmarks.tables import Target, print_section
from benchmarks.timing import timed
from pcc_bench.arrays import Array, Matrix
from pcc_bench.chain.plan import Plan, seeded_order

_METHOD = f"""
    {peers.METHOD}
    Both chains have the same order. scikit-learn gets float32, nominal columns as their codes, and
    the faster of dense and sparse input, found on two labels where at least half the cells are 0.
    Only its trees' `fit` calls are counted, not its chain's own work.
"""


class _TimedTree(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Fits a tree only at the sampled positions of a chain, which it tells by the width of X."""

    def __init__(self, widths: frozenset[int]) -> None:
        self.widths = widths

    def fit(self, X: Matrix, y: Array) -> Self:
        self.classes_ = np.array([0, 1])
        if X.shape[1] in self.widths:
            self.seconds_, _ = timed(lambda: DecisionTreeClassifier(random_state=0).fit(X, y))
        return self

    def predict(self, X: Matrix) -> Array:
        raise NotImplementedError("a chain asks for this method, but only fitting is timed")


def _fit(X: Matrix, Y: Array, order: Sequence[int], labels: Sequence[int]) -> dict[int, float]:
    positions = {label: order.index(label) for label in labels}
    tree = _TimedTree(frozenset(X.shape[1] + position for position in positions.values()))
    chain = ClassifierChain(tree, order=list(order)).fit(X, Y)
    return {label: chain.estimators_[position].seconds_ for label, position in positions.items()}


def _faster_input(case: Case, order: Sequence[int]) -> tuple[str, peers.Peer]:
    compressed = sparse.csr_matrix(case.fold.X, dtype=np.float32)
    compressed.data = np.nan_to_num(compressed.data)  # its chain refuses missing values
    forms = {"dense": compressed.toarray(), "sparse": compressed}
    chains = {form: partial(_fit, X, case.fold.Y, order) for form, X in forms.items()}
    if compressed.nnz > forms["dense"].size / 2:
        return "dense", chains["dense"]
    probe = [order[len(order) // 3], order[2 * len(order) // 3]]
    form = min(chains, key=lambda form: sum(chains[form](probe).values()))
    return form, chains[form]


def run(settings: Settings) -> list[Target]:
    races, rows = [], []
    for case in cases(settings):
        order = seeded_order(case.n_labels, seed=0)
        form, peer = _faster_input(case, order)
        races.append(peers.race(case, Plan(order), peer, settings.effort))
        rows.append(races[-1].row("scikit-learn", Input=form))
    print_section("CC against scikit-learn", _METHOD, rows)
    return peers.speed_targets("CC against scikit-learn", races, mean=40, each=10)
