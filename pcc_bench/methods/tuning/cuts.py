"""Choose the score from which a label is predicted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pcc_bench.arrays import Array, Floats, Ints, Matrix, Prediction
from pcc_bench.measures.catalog import Measure
from pcc_bench.measures.evaluation import evaluate
from pcc_bench.measures.regression import known_means
from pcc_bench.measures.sets import Counts, apply_rule, scope_of
from pcc_bench.methods.base import Predictor

CutRule = Literal["pcut", "tuned", "per_label"]

_CUTS_AT_ONCE = 48  # a search tries so many, and then as many around the best of them
_MAX_ROUNDS = 3  # through the labels, whose best cuts depend on each other
_USUAL_CUT = 0.5


@dataclass(frozen=True)
class FixedCut:
    model: Predictor
    cut: float | Floats  # one for all labels, or one each

    def predict(self, X: Matrix) -> Prediction:
        return Prediction.of(self.model.predict(X).scores, self.cut)


@dataclass(frozen=True)
class ProportionalCut:
    """pcut (Read et al. 2011). The cut depends on all the rows that are predicted together."""

    model: Predictor
    cardinality: float

    def predict(self, X: Matrix) -> Prediction:
        scores = self.model.predict(X).scores
        return Prediction.of(scores, proportional_cut(scores, self.cardinality))


@dataclass(frozen=True)
class AtLeastOne:
    model: Predictor

    def predict(self, X: Matrix) -> Prediction:
        return at_least_one(self.model.predict(X))


def at_least_one(prediction: Prediction) -> Prediction:
    """A row with no label gets the one with its highest score; of several, the first."""
    labels, scores = prediction.labels.copy(), prediction.scores
    empty = np.flatnonzero(~labels.any(axis=1))
    labels[empty, scores[empty].argmax(axis=1)] = 1
    return Prediction(labels, scores)


def merit(measure: Measure, truth: Array, prediction: Prediction) -> float:
    """Higher is better, and an undefined value is worst."""
    (value,) = evaluate(truth, *prediction, [measure], known_means(truth)).values()
    return -np.inf if np.isnan(value) else -value if measure.lower_is_better else value


def proportional_cut(scores: Floats, cardinality: float) -> float:
    """The cut at which the rows' mean number of labels comes nearest to `cardinality`."""
    cuts, n_predicted = _possible_cuts(scores)
    return float(cuts[np.abs(n_predicted - cardinality * len(scores)).argmin()])


def best_cut(measure: Measure, truth: Array, scores: Floats, *, fills: bool = False) -> float:
    """With `fills`, a cut is judged with every row getting at least one label."""

    def merit_of(cut: float) -> float:
        prediction = Prediction.of(scores, cut)
        return merit(measure, truth, at_least_one(prediction) if fills else prediction)

    return _search(scores, merit_of)


def best_cut_per_label(measure: Measure, truth: Array, scores: Floats) -> Floats:
    """From the best shared cut, move each label's in turn, for as long as that helps."""
    cuts = np.full(truth.shape[1], best_cut(measure, truth, scores))
    improve = _improve_by_trial if measure.function_path else _improve_by_counting
    for _ in range(_MAX_ROUNDS):
        before = cuts.copy()
        improve(measure, truth, scores, cuts)
        if (cuts == before).all():
            break
    return cuts


def _possible_cuts(scores: Floats) -> tuple[Floats, Ints]:
    """A cut for each distinct outcome, from the highest, and how many scores reach it."""
    ascending, counts = np.unique(np.nan_to_num(scores[~np.isnan(scores)]), return_counts=True)
    values = ascending[::-1]
    # A label that is best never predicted must not be predicted for a slightly higher score.
    above_all = max(_USUAL_CUT, np.nextafter(values.max(initial=0.0), np.inf))
    halfway = values[:-1] / 2 + values[1:] / 2
    between = np.where(halfway > values[1:], halfway, values[:-1])  # neighbouring floats
    return np.concatenate([[above_all], between, values[-1:]]), np.append(0, counts[::-1].cumsum())


def _search(scores: Floats, merit_of: Callable[[float], float]) -> float:
    """The trials lie closest among the highest scores, since most labels are rare."""
    cuts, _ = _possible_cuts(scores)
    coarse = np.unique(np.geomspace(1, len(cuts), _CUTS_AT_ONCE).round().astype(int)) - 1
    merits = {place: merit_of(cuts[place]) for place in coarse.tolist()}
    best = int(np.argmax(list(merits.values())))
    low, high = coarse[max(best - 1, 0)], coarse[min(best + 1, len(coarse) - 1)]
    fine = set(np.linspace(low, high, _CUTS_AT_ONCE).round().astype(int).tolist())
    merits |= {place: merit_of(cuts[place]) for place in fine - merits.keys()}
    return float(cuts[max(sorted(merits), key=merits.__getitem__)])


def _improve_by_trial(measure: Measure, truth: Array, scores: Floats, cuts: Floats) -> None:
    for label in range(len(cuts)):

        def merit_of(cut: float, label: int = label) -> float:
            trial = np.where(np.arange(len(cuts)) == label, cut, cuts)
            return merit(measure, truth, Prediction.of(scores, trial))

        found = _search(scores[:, label], merit_of)
        if merit_of(found) > merit_of(cuts[label]):
            cuts[label] = found


def _improve_by_counting(measure: Measure, truth: Array, scores: Floats, cuts: Floats) -> None:
    """A built-in measure follows from counts, so all of a label's cuts can be judged at once."""
    columns = list(zip(truth.T, scores.T, strict=True))
    by_row = sum(_cells(y, own >= cut) for (y, own), cut in zip(columns, cuts, strict=True))
    for label, (y, own) in enumerate(columns):
        others = by_row - _cells(y, own >= cuts[label])
        merits = _merits_of_top_rows(measure, y, np.argsort(-own), others)
        possible, n_predicted = _possible_cuts(own)
        best = merits[n_predicted].argmax()
        if merits[n_predicted[best]] > merits[np.count_nonzero(own >= cuts[label])] + 1e-12:
            cuts[label] = possible[best]
        by_row = others + _cells(y, own >= cuts[label])


def _merits_of_top_rows(measure: Measure, y: Array, order: Ints, others: Ints) -> Floats:
    """For each m, up to a constant, the merit if one label goes to the first m rows of `order`."""

    def rule(counts: Ints) -> Floats:
        values = apply_rule(measure.name, measure.convention, Counts(*counts))
        return -values if measure.lower_is_better else values

    scope = scope_of(measure.name)
    on, off = _cells(y, np.ones(len(y), bool)), _cells(y, np.zeros(len(y), bool))
    if scope == "rows":
        return np.append(0, (rule(others + on) - rule(others + off))[order].cumsum())
    start = (off + others if scope == "pooled" else off).sum(axis=1, keepdims=True)
    return rule(np.hstack([start, (on - off)[:, order]]).cumsum(axis=1))


def _cells(y: Array, predicted: Array) -> Ints:
    """One label's tp, fp, fn and tn, for each row. An unknown value is none of them."""
    yes, no = y == 1, y == 0
    return np.array([yes & predicted, no & predicted, yes & ~predicted, no & ~predicted], np.int64)
