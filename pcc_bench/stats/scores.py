"""One measure as a table with a row per dataset and a column per method."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

DNF = "DNF"


def round_off(value: float) -> float:
    """Keep 12 significant digits, so that equal scores tie however they were summed."""
    return float(f"{value:.12g}")


@dataclass(frozen=True)
class Scores:
    key: str
    title: str
    lower_is_better: bool
    means: pd.DataFrame  # of the datasets that are tested; NaN only for a DNF
    deviations: pd.DataFrame | None = None  # also of the untested datasets
    timing: str | None = None  # "measured" or "ideal" for a time
    left_out: dict[str, str] = field(default_factory=dict)  # dataset -> why
    notes: tuple[str, ...] = ()
    untested: pd.DataFrame = field(default_factory=pd.DataFrame)  # means of incomplete datasets
    unfinished: dict[tuple[str, str], str] = field(default_factory=dict)  # why, by dataset, method
    resamples: pd.DataFrame | None = None  # with one dataset, a row for each repeat and fold

    @property
    def timing_title(self) -> str | None:
        return "projected" if self.timing == "ideal" else self.timing

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.timing_title})" if self.timing else self.title

    @property
    def all_means(self) -> pd.DataFrame:
        return self.means if self.untested.empty else pd.concat([self.means, self.untested])

    @property
    def has_dnf(self) -> bool:
        return bool(self.means.isna().to_numpy().any())

    @cached_property
    def gains(self) -> pd.DataFrame:
        """The means turned so that higher is better, with a DNF below all others."""
        return (self.means.map(round_off) * (-1 if self.lower_is_better else 1)).fillna(-math.inf)

    def has(self, *methods: str) -> bool:
        return not self.means.empty and all(method in self.means for method in methods)

    def variations(self, baseline: str) -> pd.DataFrame:
        """Per dataset, (method − baseline) / baseline; NaN where the baseline is 0, and for a DNF.

        As in the paper, a loss is turned round so that negative is worse for every metric,
        while for a time negative is faster.
        """
        reference = self.means[baseline]
        sign = -1 if self.lower_is_better and not self.timing else 1
        change = sign * self.means.sub(reference, axis="index")
        return change.div(reference.abs().where(reference != 0), axis="index") + 0.0

    def tally(self, method: str, rival: str) -> dict[str, int]:
        """The datasets on which `method` is better than, equal to and worse than `rival`."""
        ours, theirs = self.gains[method], self.gains[rival]
        return {
            "wins": sum(ours > theirs),
            "ties": sum(ours == theirs),
            "losses": sum(ours < theirs),
        }
