"""Each row's k nearest training rows: exact, and in bounded memory."""

import numpy as np

from pcc_bench.arrays import Array, Floats, Ints, Matrix
from pcc_bench.methods.knn.distance import Distance, Estimates

_CELLS_AT_ONCE = 1 << 21
_GROUPS_FOR_EACH_NEIGHBOUR = 8


def nearest(distance: Distance, k: int, queries: Matrix | None = None) -> Ints:
    """k row numbers for each query, in no set order. Of equally distant rows the earliest wins.

    Without `queries`, those of the training rows, none of which is its own neighbour.
    """
    asking = distance.X if queries is None else distance.like_training(queries)
    found = np.empty((asking.shape[0], k), np.int64)
    if found.size == 0:
        return found
    estimator = Estimates(distance, asking)
    step = max(16, _CELLS_AT_ONCE // max(distance.X.shape))
    for start in range(0, len(found), step):
        block = asking[start : start + step]
        estimates, errors = estimator.of(block)
        if queries is None:
            np.fill_diagonal(estimates[start : start + step], np.inf)
        found[start : start + step] = _nearest_in_block(distance, block, estimates, errors, k)
    return found


def _nearest_in_block(
    distance: Distance, queries: Matrix, estimates: Array, errors: Floats, k: int
) -> Ints:
    reach = np.nextafter((_bound_on_kth(estimates, k) + 2 * errors).astype(np.float32), np.inf)
    cells = np.flatnonzero(estimates < reach)
    rows, asking = np.divmod(cells, len(errors))
    values = estimates.ravel()[cells].astype(float)
    first_k = _first_k(asking, values, k)
    # Only rows that are about as far as the k-th can be on the wrong side of it.
    beyond, doubt = values - values[first_k[:, -1]][asking], 2 * errors[asking]
    is_crowded = np.bincount(asking[beyond <= doubt]) > k
    in_doubt = np.flatnonzero((np.abs(beyond) <= doubt) & (doubt > 0) & is_crowded[asking])
    if len(in_doubt):
        values = np.where(beyond < -doubt, -1.0, np.where(beyond > doubt, np.inf, 0.0))
        values[in_doubt] = distance.exact(queries, asking[in_doubt], rows[in_doubt])
        first_k = _first_k(asking, values, k)
    return np.asarray(rows[first_k])


def _bound_on_kth(estimates: Array, k: int) -> Array:
    """The k-th smallest of some groups' minima. It is seldom much above the k-th smallest of all,
    and far quicker to find."""
    n_groups = min(len(estimates), _GROUPS_FOR_EACH_NEIGHBOUR * k)
    whole = len(estimates) // n_groups * n_groups
    minima = estimates[:whole].reshape(-1, n_groups, estimates.shape[1]).min(axis=0)
    return np.asarray(np.partition(minima, k - 1, axis=0)[k - 1])


def _first_k(asking: Ints, values: Floats, k: int) -> Ints:
    """For each query, the positions of its k smallest values. The sort is stable."""
    counts = np.bincount(asking)
    order: Ints = np.lexsort((values, asking))
    return np.asarray(order[(counts.cumsum() - counts)[:, None] + np.arange(k)])
