"""What a user can choose about an analysis. Light enough for `pcc --help`."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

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
class AnalysisOptions:
    """The command line's options. Where one of the first three is empty, `settle` chooses it."""

    alpha: float = 0
    margin: float = 0  # within which a difference counts as none, in the measure's own units
    baseline: str = ""
    posthoc: str = "shaffer"
    control: str = ""
    without: tuple[str, ...] = ()
    lower_is_better: bool = False
    bayes: bool = False
    everything: bool = False  # all figures and tables, not only the main ones
    digits: int | None = None  # decimals of a score in a table
    no_deviations: bool = False
    no_ranks: bool = False

    def settle(self, methods: Collection[str], config: dict[str, Any]) -> Self:
        control = self.control and find_name("The control", self.control, methods, "methods")
        wanted = self.baseline and find_name("The baseline", self.baseline, methods, "methods")
        # The config's baseline may have been left out.
        usual = [match_name(name, methods) for name in (config.get("baseline"), "CC", "RC") if name]
        baseline = next(name for name in (wanted, control, *usual, *methods) if name)
        alpha = self.alpha or config.get("alpha", 0.01)
        margin = self.margin or config.get("margin", 0.01)
        return replace(self, alpha=alpha, margin=margin, baseline=baseline, control=control)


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
