"""Pruned sets and their ensemble (Read, Pfahringer and Holmes 2008)."""

from typing import Annotated, Literal

import numpy as np
from scipy import sparse

from pcc_bench.arrays import Bits, Floats, Ints, Matrix
from pcc_bench.learners.base import Learner
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.methods.base import Build, Count, Fitted, Method, Predictor, Share, parts_in, timed
from pcc_bench.methods.ensemble import Draw, EnsembleMethod, Voting
from pcc_bench.methods.label_sets.powerset import Powerset, distinct_sets, fit_powerset
from pcc_bench.validation import ANY_CASE

Strategy = Annotated[Literal["a", "b"], ANY_CASE]
Ties = Annotated[Literal["first", "smallest"], ANY_CASE]


class PSMethod(Method):
    """The letters are those of Read, Pfahringer and Holmes."""

    title = "PS"
    uses_prepared_fold = False
    many_classes = True

    p: Count = 3  # label sets seen this often or less are pruned
    strategy: Strategy = "a"  # a: keep the b best subsets; b: keep all of more than b labels
    b: Count = 2
    ties: Ties = "first"  # of equally good subsets: the first seen, or the smallest 0/1 string

    def revision(self, learner: Learner) -> int:
        return 0 if learner.gives_probabilities or self.options.get("voting") == "hard" else 1

    def never_predicted(self, predictor: Predictor) -> list[int]:
        sets = [part.label_sets for part in parts_in(predictor) if isinstance(part, Powerset)]
        shares = np.mean([each.any(axis=0) for each in sets], axis=0)  # of the members
        is_lost = (shares == 0) | (shares < getattr(predictor, "threshold", 0))
        return [int(label) for label in np.flatnonzero(is_lost)]

    def fit(self, data: TrainingSet, learner: Learner, build: Build) -> Fitted:
        return timed(_fit_pruned, data, np.arange(len(data.Y)), learner, self)


class EPSMethod(EnsembleMethod, PSMethod):
    title = "EPS"

    sample_share: Share = 0.63
    replacement: bool = False
    voting: Voting = "hard"

    def fit_member(self, data: TrainingSet, learner: Learner, build: Build, draw: Draw) -> Fitted:
        return timed(_fit_pruned, data, draw.rows, learner, self)


def prune_sets(Y: Bits, options: PSMethod, weights: Floats | None = None) -> tuple[Ints, Bits]:
    """The rows to learn from, and the label set of each.

    A row with a frequent set stays. One with a rare set returns once for each frequent subset
    that the strategy keeps, and so perhaps not at all.
    """
    label_sets, classes = distinct_sets(Y)
    counts, sizes = np.bincount(classes, weights), label_sets.sum(axis=1, dtype=np.int64)
    ties = label_sets.T[::-1] if options.ties == "smallest" else ()
    ranked = np.lexsort((*ties, -counts, -sizes))  # the largest sets first, then the commonest
    frequent = ranked[counts[ranked] > options.p]
    subsets = _subsets(label_sets, label_sets[frequent])
    stand_ins = [
        np.array([own]) if counts[own] > options.p else _kept(frequent[ranks], sizes, options)
        for own, ranks in enumerate(np.split(subsets.indices, subsets.indptr[1:-1]))
    ]
    by_row = [stand_ins[own] for own in classes]
    rows = np.repeat(np.arange(len(Y)), [len(sets) for sets in by_row])
    return rows, label_sets[np.concatenate(by_row)]


def _subsets(label_sets: Bits, candidates: Bits) -> Matrix:
    """A CSR matrix whose row i lists, in order, the non-empty candidates that lie within set i."""
    shared = sparse.csr_array(label_sets, dtype=int) @ sparse.csr_array(candidates.T, dtype=int)
    shared.data *= shared.data == candidates.sum(axis=1)[shared.indices]
    shared.eliminate_zeros()
    return shared.sorted_indices()


def _kept(subsets: Ints, sizes: Ints, options: PSMethod) -> Ints:
    return subsets[: options.b] if options.strategy == "a" else subsets[sizes[subsets] > options.b]


def _fit_pruned(data: TrainingSet, rows: Ints, learner: Learner, options: PSMethod) -> Powerset:
    weights = None if data.weights is None else data.weights[rows]
    kept, Y = prune_sets(data.Y[rows], options, weights)
    if len(kept) == 0:  # no label set is frequent, so there is none to predict
        return Powerset(np.zeros((1, Y.shape[1]), np.uint8), None)
    return fit_powerset(data.take(rows[kept]), Y, learner)
