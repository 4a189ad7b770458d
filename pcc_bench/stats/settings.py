"""What a user can choose about an analysis. Light enough for `pcc --help`."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from pcc_bench.errors import InputError

POSTHOC_TITLES = {
    "shaffer": "Shaffer",
    "holm": "Holm",
    "bergmann-hommel": "Bergmann-Hommel",
    "nemenyi": "Nemenyi",
    "conover": "Conover-Holm",
    "wilcoxon-holm": "Wilcoxon-Holm",
}


@dataclass(frozen=True)
class AnalysisSettings:
    alpha: float
    posthoc: str
    baseline: str
    margin: float  # of the equivalence test, in the measure's own units
    control: str | None
    digits: int | None  # decimals of a score in a table


@dataclass(frozen=True)
class AnalysisOptions:
    """The command line's options. None leaves a choice to the study's config."""

    alpha: float | None = None
    posthoc: str = "shaffer"
    baseline: str | None = None
    margin: float | None = None
    lower_is_better: bool = False
    without: tuple[str, ...] = ()
    control: str | None = None
    digits: int | None = None

    def settle(self, methods: list[str], config: dict[str, Any]) -> AnalysisSettings:
        control = self.control and find_name("The control", self.control, methods, "methods")
        wanted = self.baseline and find_name("The baseline", self.baseline, methods, "methods")
        # The config's baseline may have been left out.
        usual = (match_name(name, methods) for name in (config.get("baseline"), "CC", "RC") if name)
        return AnalysisSettings(
            alpha=self.alpha or config.get("alpha", 0.01),
            posthoc=self.posthoc,
            baseline=wanted or control or next(filter(None, usual), methods[0]),
            margin=self.margin or config.get("margin", 0.01),
            control=control or None,
            digits=self.digits,
        )


def match_name(wanted: str, names: Collection[str]) -> str | None:
    """The name itself, or else one that differs in letter case only."""
    if wanted in names:
        return wanted
    return next((name for name in names if name.casefold() == wanted.casefold()), None)


def find_name(
    role: str, wanted: str, names: Collection[str], among: str = "methods and datasets"
) -> str:
    if (found := match_name(wanted, names)) is None:
        raise InputError(f'{role} "{wanted}" is not among the {among}: {", ".join(names)}.')
    return found
