"""The measures of predicted numbers. Each is a mean over the targets."""

import numpy as np

from pcc_bench.arrays import Array, Floats


def by_target(name: str, truth: Floats, predicted: Floats, train_means: Floats | None) -> Floats:
    """Over each target's known rows. A prediction that is not finite leaves all undefined."""
    known = ~np.isnan(truth)
    if not np.isfinite(predicted).all(where=known):
        return np.full(truth.shape[1], np.nan)

    def mean(values: Floats) -> Floats:
        return _ratio(np.where(known, values, 0).sum(axis=0), known.sum(axis=0))

    if name == "mae":
        return mean(np.abs(truth - predicted))
    error = mean(np.square(truth - predicted))
    if name == "rmse":
        return np.sqrt(error)
    if name == "r2":
        spread = mean(np.square(truth - mean(truth)))
        # scikit-learn's rule for a constant target: 1 if it is predicted exactly, or else 0.
        return np.where(spread == 0, error == 0, 1 - _ratio(error, spread))
    if train_means is None:
        raise ValueError("arrmse needs each target's mean over the training rows.")
    # The mean of a constant column can miss its value by a rounding error.
    is_constant = np.isclose(truth, train_means, rtol=1e-12, atol=0).all(axis=0, where=known)
    return np.sqrt(_ratio(error, np.where(is_constant, 0, mean(np.square(truth - train_means)))))


def known_means(table: Array) -> Floats:
    """Of each column, over its cells that are not NaN."""
    return _ratio(np.nansum(table, axis=0), (~np.isnan(table)).sum(axis=0))


def mean_of_defined(values: Floats) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else np.nan


def _ratio(part: Array, whole: Array) -> Floats:
    return part / np.where(whole > 0, whole, np.nan)
