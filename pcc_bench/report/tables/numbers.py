"""How the scores of one measure are written in a table."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from pcc_bench.stats.analysis import Analysis
from pcc_bench.stats.scores import Scores


@dataclass(frozen=True)
class NumberFormat:
    unit: int  # times are shown in milliseconds
    decimals: int

    def __call__(self, value: float, deviation: float = math.nan) -> str:
        shown = [each for each in (value, deviation) if not math.isnan(each)]
        return " ± ".join(f"{self.unit * each:.{self.decimals}f}" for each in shown).replace(
            "-", "−"
        )


def number_format(analysis: Analysis, scores: Scores, values: Iterable[float]) -> NumberFormat:
    """Four decimals for shares; otherwise enough for three or four digits of the smallest value."""
    unit = 1000 if scores.timing else 1
    sizes = [unit * abs(value) for value in values if value and not math.isnan(value)] or [1]
    if analysis.settings.digits is not None:
        return NumberFormat(unit, analysis.settings.digits)
    if not scores.timing and 0.001 <= scores.all_means.abs().max().max() <= 1:
        return NumberFormat(unit, 4)
    digits = 3 if scores.timing else 4
    return NumberFormat(unit, min(max(digits - 1 - math.floor(math.log10(min(sizes))), 0), 12))
