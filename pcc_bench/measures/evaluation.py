"""Compute any measures of one prediction (docs/measures.md)."""

import functools
import math
import numbers
import pkgutil
from collections.abc import Iterable

import numpy as np

from pcc_bench.arrays import Array, Floats
from pcc_bench.errors import RunError
from pcc_bench.measures.catalog import REGRESSION_MEASURES, Convention, Measure
from pcc_bench.measures.rankings import Rankings, inverse_propensities
from pcc_bench.measures.regression import by_target, known_means, mean_of_defined
from pcc_bench.measures.sets import Confusion


def evaluate(
    truth: Array,
    labels: Array,
    scores: Floats,
    measures: Iterable[Measure],
    train_means: Floats | None = None,
    n_train: int | None = None,
) -> dict[str, float]:
    """The values of the measures, by key, for (rows, labels) matrices. An undefined one is NaN.

    A NaN in `truth` is unknown, and no measure counts its cell. In regression `labels` and
    `scores` both hold the predicted values. arrmse needs each target's mean over the training
    rows. psp_at_k needs their number too; without it, these rows are the training rows.
    """
    positive, known = _positive_and_known(truth, labels, scores)
    confusion = functools.cache(lambda: Confusion(positive, labels, known))
    rankings = functools.cache(lambda convention: Rankings(positive, scores, convention, known))

    def label_weights() -> Floats:
        means = known_means(truth) if train_means is None else train_means
        n_rows = n_train or len(truth)
        return inverse_propensities(np.nan_to_num(means) * n_rows, n_rows)

    def value(measure: Measure) -> float:
        if path := measure.function_path:
            return _call(path, truth, labels if measure.needs == "labels" else scores)
        if measure.name in REGRESSION_MEASURES:
            return mean_of_defined(by_target(measure.name, truth, scores, train_means))
        if measure.needs == "scores":
            return rankings(measure.convention).value(measure.name, label_weights)
        return mean_of_defined(confusion().values(measure.name, measure.convention))

    return {measure.key: value(measure) for measure in measures}


def per_label(
    truth: Array, labels: Array, scores: Floats, convention: Convention = "sklearn"
) -> dict[str, Array]:
    """For each label, its numbers of true and predicted rows, and what the macro measures average.

    An undefined value is NaN.
    """
    positive, known = _positive_and_known(truth, labels, scores)
    confusion = Confusion(positive, labels, known)
    rankings = Rankings(positive, scores, convention, known)
    counts, undefined = confusion.counts("labels"), np.full(truth.shape[1], np.nan)
    rules = ("precision", "recall", "f1")
    return {
        "support": counts.tp + counts.fn,
        "predicted": counts.tp + counts.fp,
        **{rule: confusion.values(f"macro_{rule}", convention) for rule in rules},
        "average_precision": rankings.label_precisions() if rankings.defined else undefined,
        "auc": rankings.label_aucs() if rankings.defined else undefined,
    }


def per_target(
    truth: Floats, predicted: Floats, train_means: Floats | None = None
) -> dict[str, Array]:
    """For each target, what the regression measures average."""
    names = [name for name in REGRESSION_MEASURES if name != "arrmse" or train_means is not None]
    return {name: by_target(name, truth, predicted, train_means) for name in names}


def _positive_and_known(truth: Array, labels: Array, scores: Floats) -> tuple[Array, Array | None]:
    """Of a truth that fits the prediction. The second is None if every cell is known."""
    if not truth.shape == labels.shape == scores.shape:
        raise ValueError(
            f"The true labels have shape {truth.shape}, but the predicted labels have "
            f"{labels.shape} and the scores {scores.shape}."
        )
    if truth.dtype.kind != "f" or not (unknown := np.isnan(truth)).any():
        return truth, None
    return truth == 1, ~unknown


def _call(path: str, truth: Array, predicted: Array) -> float:
    """The user's function gets copies, and signed ones, since 0 − 1 is 255 in a byte."""
    tables = [t.astype(float if t.dtype.kind == "f" else np.int64) for t in (truth, predicted)]
    try:
        result = pkgutil.resolve_name(path)(*tables)
    except (Exception, SystemExit) as error:
        raise RunError(f"the measure {path} raised {type(error).__name__}: {error}") from error
    if isinstance(result, np.ndarray | np.generic) and result.ndim == 0:
        result = result.item()
    if not isinstance(result, numbers.Real) or math.isinf(result):
        raise RunError(
            f"the measure {path} returned {result!r:.80}; it must return one finite number, "
            "or NaN where it is undefined."
        )
    return float(result)
