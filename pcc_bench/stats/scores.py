"""One measure as a table with a row per dataset and a column per method."""

import math
from dataclasses import dataclass, field

import pandas as pd

DNF = "DNF"


def round_off(value: float | str) -> float:
    """Keep 12 significant digits, so that equal scores tie however they were summed."""
    return float(f"{float(value):.12g}")


@dataclass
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

    def __post_init__(self) -> None:
        means, untested = self.means, self.untested
        self.timing_title = "projected" if self.timing == "ideal" else self.timing
        self.heading = f"{self.title} ({self.timing_title})" if self.timing else self.title
        self.all_means = means if untested.empty else pd.concat([means, untested])
        self.has_dnf = bool(means.isna().to_numpy().any())
        self.sign = -1 if self.lower_is_better else 1
        # The means turned so that higher is better, with a DNF below all others.
        self.gains = (self.sign * means.map(round_off)).fillna(-math.inf)

    def has(self, *methods: str) -> bool:
        return not self.means.empty and all(method in self.means for method in methods)

    def variations(self, baseline: str) -> pd.DataFrame:
        """Per dataset, (method − baseline) / baseline; NaN where the baseline is 0, and for a DNF.

        As in the paper, a loss is turned round so that negative is worse for every metric,
        while for a time negative is faster.
        """
        reference = self.means[baseline]
        change = (1 if self.timing else self.sign) * self.means.sub(reference, axis="index")
        return change.div(reference.abs().where(reference != 0), axis="index") + 0.0

    def tally(self, method: str, rival: str) -> dict[str, int]:
        """The datasets on which `method` is better than, equal to and worse than `rival`."""
        a, b = self.gains[method], self.gains[rival]
        return {"wins": sum(a > b), "ties": sum(a == b), "losses": sum(a < b)}
