"""A training fold, prepared once for all its trees."""

from typing import Any, NamedTuple

import numpy as np

from pcc_bench.arrays import Floats, Ints, Matrix
from pcc_bench.tree.columns.features import Features
from pcc_bench.tree.columns.layout import Layout, lay_out
from pcc_bench.tree.columns.team import ALONE, Team

_MOST_WEIGHT = 1e12  # beyond this, rounding outgrows the tolerances of C4.5
_FEW_DENSE, _FEW_SPARSE = 30_000, 250_000  # so few stored cells are not worth a second thread


class Columns(NamedTuple):
    features: Features
    layout: Layout


def prepare_columns(
    X: Matrix, n_values: Ints, weights: Floats | None = None, team: Team = ALONE
) -> Columns:
    """Sort and code the features. Nominal values are their indices, and NaN is missing.

    A row of weight w counts as w rows. Leave out the rows of weight 0.
    """
    weights = np.ones(X.shape[0]) if weights is None else checked_weights(weights, X.shape[0])
    if not weights.all():
        raise ValueError("rows of weight 0 must be left out before the columns are prepared.")
    team = team if X.size > (_FEW_DENSE if isinstance(X, np.ndarray) else _FEW_SPARSE) else ALONE
    features = Features.of(X, n_values, weights, team)
    return Columns(features, lay_out(features, team))


def checked_weights(sample_weight: Any, n_rows: int) -> Floats:
    """A copy, as float64."""
    weights = np.array(sample_weight, np.float64)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}; it needs {n_rows} numbers.")
    for row in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0))):
        raise ValueError(
            f"sample_weight[{row}] is {weights[row]}; it must be 0 or more, and finite."
        )
    if not weights.any():
        raise ValueError("sample_weight is zero for every row; at least one must be positive.")
    if weights.sum() > _MOST_WEIGHT:
        raise ValueError(
            f"sample_weight sums to {weights.sum():.3g}, which is over {_MOST_WEIGHT:.0e}. "
            "Divide it by its mean."
        )
    return weights
