"""The measures for Python users: by name, on any kind of table."""

from collections.abc import Iterable
from typing import Any, get_args

import numpy as np
import pandas as pd
from scipy import sparse

from pcc_bench.arrays import Array, Floats
from pcc_bench.errors import InputError
from pcc_bench.measures import catalog
from pcc_bench.measures.catalog import MEASURES, REGRESSION_MEASURES, Convention, Measure
from pcc_bench.measures.evaluation import evaluate
from pcc_bench.measures.regression import known_means
from pcc_bench.validation import unknown


def compute_measures(
    truth: Any,
    predicted: Any,
    scores: Any = None,
    *,
    measures: str | Iterable[str] | None = None,
    convention: Convention = "sklearn",
    train_targets: Any = None,
) -> dict[str, float]:
    """The values that a study would report, by name. An undefined one is NaN.

    Each table has a row for each example and a column for each label. `measures` are names, as
    in a config; by default, all those of classification that the arguments allow. A NaN in `truth`
    is unknown. arrmse and psp_at_k need `train_targets`, the truth of the training rows.
    """
    if convention not in get_args(Convention):
        raise unknown("convention", str(convention), list(get_args(Convention)))
    if measures is None:
        measures = [n for n, m in MEASURES.items() if scores is not None or m.needs == "labels"]
    names = [measures] if isinstance(measures, str) else measures
    chosen = [_find(name, convention) for name in names]
    _check_column_order(truth, predicted)
    truth, predicted = _numbers(truth, "truth"), _numbers(predicted, "predicted")
    if not all(measure.name in REGRESSION_MEASURES for measure in chosen):
        _check_bits(truth[~np.isnan(truth)], "truth")
        _check_bits(predicted, "predicted")
    for measure in chosen:
        if measure.needs == "scores" and scores is None:
            raise InputError(f"{measure.name} ranks the labels; give scores, from predict_proba.")
        if measure.name.startswith(("arrmse", "psp_")) and train_targets is None:
            raise InputError(f"{measure.name} rests on the training rows; give train_targets.")
    scores = predicted if scores is None else _numbers(scores, "scores")
    train = truth if train_targets is None else _numbers(train_targets, "train_targets")
    if train.shape[1] != truth.shape[1]:
        raise InputError(f"train_targets has {train.shape[1]} columns, but truth {truth.shape[1]}.")
    values = evaluate(truth, predicted, scores, chosen, known_means(train), len(train))
    return {measure.name: values[measure.key] for measure in chosen}


def _find(name: str, convention: Convention) -> Measure:
    if measure := catalog.find_measure(name.casefold(), convention):
        return measure
    raise unknown("measure", name, [*MEASURES, *REGRESSION_MEASURES, *catalog.TOP_K_EXAMPLES])


def _check_column_order(*tables: Any) -> None:
    """Columns are matched by position, so two frames must not name the same ones in two orders."""
    one, other = (list(map(str, getattr(table, "columns", ()))) for table in tables)
    if one != other and set(one) == set(other):
        raise InputError("truth and predicted have their columns in different orders.")


def _numbers(table: Any, name: str) -> Floats:
    cells = np.asarray(table.toarray() if sparse.issparse(table) else table)
    if cells.dtype.kind not in "biufO" or cells.ndim not in (1, 2) or not cells.size:
        raise InputError(f"{name} must be a table of numbers, with a row for each example.")
    try:
        numbers = np.where(pd.isna(cells), np.nan, cells).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers, a column for each label ({error}).") from None
    return numbers.reshape(len(numbers), -1)


def _check_bits(table: Array, name: str) -> None:
    if not np.isin(table, (0, 1)).all():
        raise InputError(
            f"{name} must hold only 0 and 1. Confidences go in `scores`; for numeric targets, "
            f"name the measures: {', '.join(REGRESSION_MEASURES)}."
        )
