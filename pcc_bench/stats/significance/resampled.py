"""The corrected resampled t-test (Nadeau and Bengio 2003), for methods on one dataset."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from pcc_bench.arrays import Floats
from pcc_bench.stats.significance.friedman import round_off
from pcc_bench.stats.significance.ranking import Pair, Ranking, holm_pairs


def with_resampled_test(ranking: Ranking, gains: pd.DataFrame, n_folds: int) -> Ranking:
    """`gains` has a row for each fold of each repeat. A method with a DNF is not tested."""
    gains = gains.dropna(axis="columns").map(round_off)
    if min(gains.shape) < 2:
        return ranking
    pairs = []
    for a, b in combinations(gains.columns, 2):
        t = corrected_t((gains[a] - gains[b]).to_numpy(), test_over_train=1 / (n_folds - 1))
        p = float(2 * stats.t.sf(abs(t), len(gains) - 1))
        pairs.append(Pair(a, b, p, p, None, t))
    return replace(ranking, pairs=holm_pairs(pairs, ranking.alpha), n_resamples=len(gains))


def corrected_t(differences: Floats, test_over_train: float) -> float:
    """Training sets overlap, so the variance of the mean does not fall as 1/n."""
    mean = float(differences.mean())
    variance = (1 / len(differences) + test_over_train) * float(np.var(differences, ddof=1))
    if variance == 0:
        return math.copysign(math.inf, mean) if mean else 0.0
    return mean / math.sqrt(variance)
