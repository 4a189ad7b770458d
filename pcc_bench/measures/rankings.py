"""The measures that judge scores: each row's ranking of labels, and each label's of rows."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from pcc_bench.arrays import Array, Floats, Ints
from pcc_bench.measures.catalog import Convention, top_k
from pcc_bench.measures.regression import mean_of_defined

TIE = 1e-6  # to Mulan, scores this close are tied when a row's labels are ranked
_PROPENSITY_A, _PROPENSITY_B = 0.55, 1.5


class _Ranked:
    """Lists of items, best first, reduced to where their relevant items stand.

    If the sorted scores are given, equal ones share their places. An item then has the places
    from `_first` up to `_end`, and ranks no better than any that it is tied with.
    `lengths` counts each list's known items, which come before the others.
    """

    def __init__(self, relevant: Array, lengths: Ints, sorted_scores: Floats | None) -> None:
        self._n_lists, self._length = relevant.shape
        cells = np.flatnonzero(relevant)
        first, end = (cells, cells + 1) if sorted_scores is None else _ties(sorted_scores, cells)
        self._list = cells // self._length
        self._first, self._end = (place - self._list * self._length for place in (first, end))
        self.n_relevant = np.bincount(self._list, minlength=self._n_lists)
        self.n_pairs = self.n_relevant * (lengths - self.n_relevant)
        in_earlier_lists = np.cumsum(self.n_relevant) - self.n_relevant
        self._relevant_so_far = np.searchsorted(cells, end) - in_earlier_lists[self._list]

    def worst_rank(self) -> Ints:
        """0 for a list with no relevant item."""
        ranks = np.zeros(self._n_lists, np.int64)
        np.maximum.at(ranks, self._list, self._end)
        return ranks

    def wrong_pairs(self) -> Floats:
        return self._sum(self._end - self._relevant_so_far)

    def average_precisions(self, if_none_relevant: float) -> Floats:
        sums = self._sum(self._relevant_so_far / self._end)
        return np.where(self.n_relevant, sums / np.maximum(self.n_relevant, 1), if_none_relevant)

    def found_at(self, k: int, weights: Floats | float = 1.0) -> Floats:
        """The relevant items in the first k places. `weights` has one for each relevant item."""
        return self._gains(np.minimum(np.arange(self._length + 1), k), weights)

    def ndcgs_at(self, k: int) -> Floats:
        ranks = np.arange(1, self._length + 1)
        gain_up_to = np.cumsum(np.append(0, (ranks <= k) / np.log2(ranks + 1)))
        return np.asarray(self._gains(gain_up_to) / gain_up_to[np.maximum(self.n_relevant, 1)])

    def _gains(self, gain_up_to: Array, weights: Floats | float = 1.0) -> Floats:
        """Each relevant item gains the mean of the places that it shares."""
        shared = gain_up_to[self._end] - gain_up_to[self._first]
        return self._sum(weights * shared / (self._end - self._first))

    def _sum(self, values: Array) -> Floats:
        return np.bincount(self._list, values, self._n_lists).astype(np.float64)


def _ties(sorted_scores: Floats, cells: Ints) -> tuple[Ints, Ints]:
    """Where the run of equal scores around each cell starts and ends, as flat positions."""
    starts_run = np.ones(sorted_scores.shape, bool)
    starts_run[:, 1:] = sorted_scores[:, 1:] != sorted_scores[:, :-1]
    bounds = np.append(np.flatnonzero(starts_run), starts_run.size)
    after = np.searchsorted(bounds, cells, side="right")
    return bounds[after - 1], bounds[after]


class Rankings:
    """One sort for each direction, made when the first measure needs it.

    `truth` is 0 where it is not known. Such a cell gets the score NaN, which sorts last and is
    tied with nothing.
    """

    def __init__(self, truth: Array, scores: Floats, convention: Convention, known: Array | None):
        self._truth, self._known, self._as_mulan = truth != 0, known, convention == "mulan"
        self.defined = not np.isnan(scores if known is None else scores[known]).any()
        self._scores = scores if known is None else np.where(known, scores, np.nan)
        n, q = truth.shape
        self._row_lengths = np.full(n, q) if known is None else known.sum(axis=1)
        self._label_lengths = np.full(q, n) if known is None else known.sum(axis=0)

    def value(self, name: str, label_weights: Callable[[], Floats]) -> float:
        if not self.defined:
            return np.nan
        match top_k(name) or name:
            case "micro_auc":
                return _auc(np.sort(-self._scores, axis=None), -self._scores[self._truth])
            case "macro_auc":
                aucs = self.label_aucs()[self._label_lengths > 0]
                return np.nan if self._as_mulan and np.isnan(aucs).any() else mean_of_defined(aucs)
            case "mean_average_precision":
                return mean_of_defined(self.label_precisions())
            case "geometric_mean_average_precision":
                if not self._truth.any(axis=0)[self._label_lengths > 0].all():
                    return np.nan
                return float(np.exp(mean_of_defined(np.log(self.label_precisions()))))
            case "psp", k:
                return self._weighted_precision(k, label_weights())
        return mean_of_defined(np.where(self._row_lengths, self._row_values(name), np.nan))

    def label_precisions(self) -> Floats:
        relevant, losses = self._sorted_labels
        labels = _Ranked(relevant, self._label_lengths, None if self._as_mulan else losses)
        precisions = labels.average_precisions(np.nan if self._as_mulan else 0.0)
        return np.where(self._label_lengths, precisions, np.nan)

    def label_aucs(self) -> Floats:
        return np.array([_auc(row, row[r]) for r, row in zip(*self._sorted_labels, strict=True)])

    def _row_values(self, name: str) -> Array:
        rows = self._rows
        match top_k(name) or name:
            case "average_precision":
                return rows.average_precisions(np.nan if self._as_mulan else 1.0)
            case "coverage":
                return np.maximum(rows.worst_rank() - 1, 0) if self._as_mulan else rows.worst_rank()
            case "one_error":
                return 1 - rows.found_at(1)
            case "is_error":
                return rows.wrong_pairs() > 0
            case "error_set_size":
                return rows.wrong_pairs()
            case "precision", k:
                return rows.found_at(k) / k
            case "recall", k:
                return rows.found_at(k) / np.maximum(rows.n_relevant, 1)
            case "ndcg", k:
                return rows.ndcgs_at(k)
            case _:  # ranking_loss
                return rows.wrong_pairs() / np.maximum(rows.n_pairs, 1)

    def _weighted_precision(self, k: int, weights: Floats) -> float:
        """The weight of the relevant labels among each row's first k, as a share of the most."""
        order = self._label_order
        found = self._rows.found_at(k, weights[order[np.take_along_axis(self._truth, order, 1)]])
        heaviest_first = np.argsort(-weights)
        rows, places = np.nonzero(self._truth[:, heaviest_first])
        is_in_top = np.arange(len(rows)) - np.searchsorted(rows, rows) < k
        most = weights[heaviest_first][places[is_in_top]].sum()
        return float(found.sum() / most) if most else np.nan

    @cached_property
    def _rows(self) -> _Ranked:
        order = self._label_order
        scores = None if self._as_mulan else np.take_along_axis(self._scores, order, 1)
        return _Ranked(np.take_along_axis(self._truth, order, 1), self._row_lengths, scores)

    @cached_property
    def _label_order(self) -> Ints:
        if not self._as_mulan:
            return np.argsort(-self._scores, axis=1, kind="stable")
        order = _best_first(self._scores)
        if self._known is None:
            return order
        is_unknown = ~np.take_along_axis(self._known, order, 1)
        return np.take_along_axis(order, np.argsort(is_unknown, axis=1, kind="stable"), 1)

    @cached_property
    def _sorted_labels(self) -> tuple[Array, Floats]:
        """Each label's truth and negated scores, best first."""
        losses = np.ascontiguousarray(-self._scores.T)
        order = np.argsort(losses, axis=1, kind="stable")
        return np.take_along_axis(self._truth.T, order, 1), np.take_along_axis(losses, order, 1)


def inverse_propensities(counts: Floats, n_rows: int) -> Floats:
    """Jain, Prabhu and Varma (2016), from each label's number of positive training rows."""
    scale = max(np.log(n_rows) - 1, 0) * (_PROPENSITY_B + 1) ** _PROPENSITY_A
    return np.asarray(1 + scale * (counts + _PROPENSITY_B) ** -_PROPENSITY_A)


def _best_first(scores: Floats) -> Ints:
    """Each row's labels by falling score. Among tied labels the higher index comes first."""
    order = np.argsort(scores, axis=1, kind="stable")
    ascending = np.take_along_axis(scores, order, axis=1)
    lower, upper = ascending[:, :-1], ascending[:, 1:]
    with np.errstate(invalid="ignore"):  # infinite scores
        rows = np.flatnonzero(((upper > lower) & (upper - lower < TIE)).any(axis=1))
        if len(rows):
            regrouped = np.lexsort((order[rows], _group_floors(ascending[rows])), axis=1)
            order[rows] = np.take_along_axis(order[rows], regrouped, axis=1)
    return order[:, ::-1]


def _group_floors(ascending: Floats) -> Floats:
    """Replace each score by the smallest of its group: those within `TIE` of that smallest."""
    floors = ascending.T.copy()
    for place in range(1, len(floors)):
        np.copyto(floors[place], floors[place - 1], where=floors[place] - floors[place - 1] < TIE)
    return floors.T


def _auc(sorted_losses: Floats, relevant_losses: Floats) -> float:
    """The Mann-Whitney form, in which a tied pair counts a half."""
    n_relevant, n_known = len(relevant_losses), np.searchsorted(sorted_losses, np.nan)
    n_pairs = n_relevant * (int(n_known) - n_relevant)
    if n_pairs == 0:
        return np.nan
    better = np.searchsorted(sorted_losses, relevant_losses, side="left")
    better_or_tied = np.searchsorted(sorted_losses, relevant_losses, side="right")
    wrong_pairs = (better.sum() + better_or_tied.sum() - n_relevant**2) / 2
    return float(1 - wrong_pairs / n_pairs)
