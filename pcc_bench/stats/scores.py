"""One measure as a table with a row per dataset and a column per method."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd

DNF = "DNF"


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

    def has(self, methods: Iterable[str]) -> bool:
        return not self.means.empty and all(method in self.means for method in methods)
