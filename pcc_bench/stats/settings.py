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


@dataclass(frozen=True, kw_only=True)
class _Choices:
    posthoc: str = "shaffer"
    control: str | None = None
    without: tuple[str, ...] = ()
    lower_is_better: bool = False
    bayes: bool = False
    everything: bool = False  # all figures and tables, not only the main ones
    digits: int | None = None  # decimals of a score in a table
    no_deviations: bool = False
    no_ranks: bool = False


@dataclass(frozen=True)
class AnalysisSettings(_Choices):
    alpha: float
    baseline: str
    margin: float  # within which a difference counts as none, in the measure's own units


@dataclass(frozen=True)
class AnalysisOptions(_Choices):
    """The command line's options. None leaves a choice to the study's config."""

    alpha: float | None = None
    baseline: str | None = None
    margin: float | None = None

    def settle(self, methods: list[str], config: dict[str, Any]) -> AnalysisSettings:
        control = self.control and find_name("The control", self.control, methods, "methods")
        wanted = self.baseline and find_name("The baseline", self.baseline, methods, "methods")
        # The config's baseline may have been left out.
        usual = (match_name(name, methods) for name in (config.get("baseline"), "CC", "RC") if name)
        settled: dict[str, Any] = {
            "alpha": self.alpha or config.get("alpha", 0.01),
            "baseline": wanted or control or next(filter(None, usual), methods[0]),
            "margin": self.margin or config.get("margin", 0.01),
            "control": control or None,
        }
        return AnalysisSettings(**vars(self) | settled)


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
