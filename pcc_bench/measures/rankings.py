"""The measures that judge scores: each row's ranking of labels, and each label's of rows."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from pcc_bench.arrays import Array, Bits, Floats, Ints

TIE = 1e-6  # scores this close are tied when a row's labels are ranked


class _Ranked:
    """Lists of items, best first, reduced to where their relevant items stand."""

    def __init__(self, relevant: Array) -> None:
        self._n_lists, length = relevant.shape
        self._list, self._place = np.divmod(np.flatnonzero(relevant), length)
        self.n_relevant = np.bincount(self._list, minlength=self._n_lists)
        self.n_pairs = self.n_relevant * (length - self.n_relevant)
        first = np.cumsum(self.n_relevant) - self.n_relevant
        self._relevant_above = np.arange(len(self._list)) - first[self._list]

    def misses_top(self) -> Array:
        return np.logical_not(self._sum(self._place == 0))

    def last_place(self) -> Floats:
        return self._sum(self._place * (self._relevant_above == self.n_relevant[self._list] - 1))

    def wrong_pairs(self) -> Floats:
        return self._sum(self._place - self._relevant_above)

    def average_precisions(self) -> Floats:
        """Of the lists that have a relevant item."""
        sums = self._sum((self._relevant_above + 1) / (self._place + 1))
        return np.divide(sums[self.n_relevant > 0], self.n_relevant[self.n_relevant > 0])

    def _sum(self, values: Array) -> Floats:
        return np.bincount(self._list, values, self._n_lists).astype(np.float64)


class Rankings:
    """One sort for each direction, made when the first measure needs it."""

    def __init__(self, Y_true: Bits, scores: Floats) -> None:
        self._truth, self._scores = Y_true, scores

    @cached_property
    def defined(self) -> bool:
        return not np.isnan(self._scores).any()

    @cached_property
    def by_row(self) -> _Ranked:
        return _Ranked(np.take_along_axis(self._truth != 0, _best_first(self._scores), axis=1))

    @cached_property
    def by_label(self) -> _Ranked:
        return _Ranked(self._sorted_labels[0])

    def macro_auc(self) -> float:
        if not self.by_label.n_pairs.all():
            return np.nan
        relevant, losses = self._sorted_labels
        return _mean(np.array([_auc(row, row[r]) for r, row in zip(relevant, losses, strict=True)]))

    def micro_auc(self) -> float:
        return _auc(np.sort(-self._scores, axis=None), -self._scores[self._truth != 0])

    @cached_property
    def _sorted_labels(self) -> tuple[Array, Floats]:
        """For each label, the truth and the negated scores of the rows, best first."""
        losses = np.ascontiguousarray(-self._scores.T)
        order = np.argsort(losses, axis=1, kind="stable")
        return np.take_along_axis(self._truth.T != 0, order, 1), np.take_along_axis(
            losses, order, 1
        )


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
    n_relevant = len(relevant_losses)
    n_pairs = n_relevant * (len(sorted_losses) - n_relevant)
    if n_pairs == 0:
        return np.nan
    better = np.searchsorted(sorted_losses, relevant_losses, side="left")
    better_or_tied = np.searchsorted(sorted_losses, relevant_losses, side="right")
    wrong_pairs = (better.sum() + better_or_tied.sum() - n_relevant**2) / 2
    return float(1 - wrong_pairs / n_pairs)


def _geometric_mean_average_precision(rankings: Rankings) -> float:
    if not rankings.by_label.n_relevant.all():
        return np.nan
    return float(np.exp(np.log(rankings.by_label.average_precisions()).mean()))


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else np.nan


RANKING_MEASURES: dict[str, Callable[[Rankings], float]] = {
    "average_precision": lambda r: _mean(r.by_row.average_precisions()),
    "coverage": lambda r: _mean(r.by_row.last_place()),
    "one_error": lambda r: _mean(r.by_row.misses_top()),
    "is_error": lambda r: _mean(r.by_row.wrong_pairs() > 0),
    "error_set_size": lambda r: _mean(r.by_row.wrong_pairs()),
    "ranking_loss": lambda r: _mean(r.by_row.wrong_pairs() / np.maximum(r.by_row.n_pairs, 1)),
    "mean_average_precision": lambda r: _mean(r.by_label.average_precisions()),
    "geometric_mean_average_precision": _geometric_mean_average_precision,
    "micro_auc": Rankings.micro_auc,
    "macro_auc": Rankings.macro_auc,
}
