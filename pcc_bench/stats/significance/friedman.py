"""Ranks within datasets, and Friedman's test in its three usual forms."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from pcc_bench.arrays import Floats


@dataclass(frozen=True)
class Friedman:
    """`chi2` and `p` are the paper's form, which has no tie correction."""

    chi2: float
    df: int
    p: float
    tie_corrected_chi2: float
    tie_corrected_p: float
    iman_davenport_f: float
    iman_davenport_df: int
    iman_davenport_p: float
    smallest_p: float  # what perfect agreement among this many datasets would give


def round_off(value: float) -> float:
    """Keep 12 significant digits, so that equal scores tie however they were summed."""
    return float(f"{value:.12g}")


def rank_within_datasets(scores: pd.DataFrame, lower_is_better: bool) -> pd.DataFrame:
    """Rank 1 is the best of a row; a DNF (NaN) is last; ties share the mean of their ranks."""
    return scores.map(round_off).rank(axis="columns", ascending=lower_is_better, na_option="bottom")


def friedman_test(ranks: Floats) -> Friedman:
    """Test a datasets × methods table of ranks, with at least two of each."""
    n, k = ranks.shape
    # Centred ranks are multiples of a half: the sums are exact, and so are the edge cases.
    centred = ranks - (k + 1) / 2
    between = float(np.sum(centred.sum(axis=0) ** 2))
    spread = float(np.sum(centred**2))
    spread_without_ties = n * k * (k * k - 1) / 12

    chi2 = (k - 1) * between / spread_without_ties
    corrected = (k - 1) * between / spread if spread else 0.0
    disagreement = n * spread_without_ties - between
    f = (n - 1) * between / disagreement if disagreement else math.inf
    df, df_within = k - 1, (k - 1) * (n - 1)
    # F is infinite if all datasets give one order, and the chance of that is known exactly.
    f_p = stats.f.sf(f, df, df_within) if disagreement else math.exp((1 - n) * math.lgamma(k + 1))
    return Friedman(
        chi2=chi2,
        df=df,
        p=float(stats.chi2.sf(chi2, df)),
        tie_corrected_chi2=corrected,
        tie_corrected_p=float(stats.chi2.sf(corrected, df)),
        iman_davenport_f=f,
        iman_davenport_df=df_within,
        iman_davenport_p=float(f_p),
        smallest_p=float(stats.chi2.sf(n * df, df)),
    )
