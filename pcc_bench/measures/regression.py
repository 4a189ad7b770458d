"""The measures of predicted numbers. Each is a mean over the targets."""

import numpy as np

from pcc_bench.arrays import Floats


def by_target(name: str, truth: Floats, predicted: Floats, train_means: Floats | None) -> Floats:
    """A prediction that is not a finite number leaves all targets undefined."""
    if not np.isfinite(predicted).all():
        return np.full(truth.shape[1], np.nan)
    if name == "mae":
        return np.asarray(np.abs(truth - predicted).mean(axis=0))
    error = _mean_square(truth - predicted)
    if name == "rmse":
        return np.sqrt(error)
    if name == "r2":
        spread = _mean_square(truth - truth.mean(axis=0))
        # scikit-learn's rule for a constant target: 1 if it is predicted exactly, or else 0.
        return np.where(spread > 0, 1 - _ratio(error, spread), error == 0)
    if train_means is None:
        raise ValueError("arrmse needs each target's mean over the training rows.")
    # The mean of a constant column can miss its value by a rounding error.
    is_constant = np.isclose(truth, train_means, rtol=1e-12, atol=0).all(axis=0)
    return np.sqrt(_ratio(error, np.where(is_constant, 0, _mean_square(truth - train_means))))


def mean_of_defined(values: Floats) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else np.nan


def _mean_square(differences: Floats) -> Floats:
    return np.asarray(np.square(differences).mean(axis=0))


def _ratio(part: Floats, whole: Floats) -> Floats:
    return part / np.where(whole > 0, whole, np.nan)
