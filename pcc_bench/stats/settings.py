"""What a user can choose about an analysis. Light enough for `pcc --help`."""

from dataclasses import dataclass
from typing import Any

from pcc_bench.errors import InputError

POSTHOC_TITLES = {
    "shaffer": "Shaffer",
    "holm": "Holm",
    "bergmann-hommel": "Bergmann-Hommel",
    "nemenyi": "Nemenyi",
    "wilcoxon-holm": "Wilcoxon-Holm",
}


@dataclass(frozen=True)
class AnalysisSettings:
    alpha: float
    posthoc: str
    baseline: str
    margin: float  # of the equivalence test, in the metric's own units


@dataclass(frozen=True)
class AnalysisOptions:
    """The command line's options. None leaves a choice to the study's config."""

    alpha: float | None = None
    posthoc: str = "shaffer"
    baseline: str | None = None
    margin: float | None = None
    lower_is_better: bool = False

    def settle(self, methods: list[str], config: dict[str, Any]) -> AnalysisSettings:
        return AnalysisSettings(
            alpha=self.alpha or config.get("alpha", 0.01),
            posthoc=self.posthoc,
            baseline=_find_baseline(self.baseline or config.get("baseline"), methods),
            margin=self.margin or config.get("margin", 0.01),
        )


def _find_baseline(wanted: str | None, methods: list[str]) -> str:
    """The method of that name in any letter case; by default CC, or else the first."""
    if wanted in methods:
        return wanted
    for method in methods:
        if method.casefold() == (wanted or "CC").casefold():
            return method
    if wanted is None:
        return methods[0]
    raise InputError(f'The baseline "{wanted}" is not among the methods: {", ".join(methods)}.')
