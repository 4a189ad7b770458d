"""The measures for Python users: by name, on any kind of table."""

from collections.abc import Iterable
from typing import Any, get_args

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.errors import InputError
from pcc_bench.estimators.inputs.targets import read_numbers
from pcc_bench.measures.catalog import (
    MEASURES,
    REGRESSION_MEASURES,
    Convention,
    Measure,
    find_measure,
)
from pcc_bench.measures.evaluation import evaluate
from pcc_bench.validation import unknown


def compute_measures(
    truth: Any,
    predicted: Any,
    scores: Any = None,
    *,
    measures: str | Iterable[str] | None = None,
    convention: Convention = "mulan",
    train_targets: Any = None,
) -> dict[str, float]:
    """The values that a study would report, by name. An undefined one is NaN.

    Each table has a row for each example and a column for each label. `measures` are names, as
    in a config; by default, all those of classification that the arguments allow. arrmse needs
    `train_targets`, the targets of the training rows.
    """
    if convention not in get_args(Convention):
        raise unknown("convention", str(convention), list(get_args(Convention)))
    if measures is None:
        measures = [
            n for n, each in MEASURES.items() if scores is not None or each.needs != "scores"
        ]
    chosen = [
        _find(name, convention) for name in ([measures] if isinstance(measures, str) else measures)
    ]
    truth, predicted = _tables(truth, predicted)
    if not all(measure.name in REGRESSION_MEASURES for measure in chosen):
        truth, predicted = _bits(truth, "truth"), _bits(predicted, "predicted")
    for measure in chosen:
        if measure.needs == "scores" and scores is None:
            raise InputError(f"{measure.name} ranks the labels; give scores, from predict_proba.")
        if measure.name == "arrmse" and train_targets is None:
            raise InputError("arrmse compares with the training rows' means; give train_targets.")
    scores = predicted.astype(float) if scores is None else _tables(scores)[0]
    means = None if train_targets is None else _tables(train_targets)[0].mean(axis=0)
    values = evaluate(truth, predicted, scores, chosen, means)
    return {measure.name: values[measure.key] for measure in chosen}


def _find(name: str, convention: Convention) -> Measure:
    if measure := find_measure(name.casefold(), convention):
        return measure
    raise unknown("measure", name, [*MEASURES, *REGRESSION_MEASURES, "precision_at_3", "ndcg_at_5"])


def _tables(*given: Any) -> list[Array]:
    """Columns are matched by position, so two frames must not name the same ones in two orders."""
    tables, names = zip(*map(read_numbers, given), strict=True)
    if names[0] != names[-1] and set(names[0]) == set(names[-1]):
        raise InputError("truth and predicted have their columns in different orders.")
    return [table.reshape(len(table), -1) for table in tables]


def _bits(table: Array, name: str) -> Array:
    if not np.isin(table, (0, 1)).all():
        raise InputError(
            f"{name} must hold only 0 and 1. Confidences go in `scores`; for numeric targets, "
            f"name the measures: {', '.join(REGRESSION_MEASURES)}."
        )
    return table.astype(np.uint8)
