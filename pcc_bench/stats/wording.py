"""How numbers and test results read, the same in the terminal, tables, figures and the page."""

import math
from collections.abc import Iterable
from typing import TypeVar

NO_VALUE = "–"
K = TypeVar("K")
V = TypeVar("V")


def number(value: float, decimals: int, unit: int = 1, sign: str = "") -> str:
    if math.isnan(value):
        return NO_VALUE
    return f"{unit * value:{sign}.{decimals}f}".replace("-", "−") if value else f"{0:.{decimals}f}"


def percent(fraction: float) -> str:
    return NO_VALUE if math.isnan(fraction) else number(fraction, 2, 100, "+") + "%"


def p_value(p: float) -> str:
    if math.isnan(p):
        return NO_VALUE
    return "< 1e-300" if p < 1e-300 else f"{p:.2e}" if p < 0.001 else f"{p:.3g}"


def setting(value: object) -> str:
    """An option's value, much as a config would have it."""
    if isinstance(value, dict) and "class" in value:
        params = ", ".join(f"{k}={setting(v)}" for k, v in value.get("params", {}).items())
        return str(value["class"]).rpartition(".")[2] + (f"({params})" if params else "")
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def paragraph(*sentences: str) -> str:
    """Of those that are not empty."""
    return " ".join(filter(None, sentences))


def grouped(pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    """The values of each key, so that what several names share is said once."""
    groups: dict[K, list[V]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def who_beats_whom(wins: Iterable[tuple[str, str]]) -> str:
    """For instance: `BR beats CC; PCC-8, PCC-12 beat CC, PCC-2`."""
    winners_over = grouped((", ".join(losers), winner) for winner, losers in grouped(wins).items())
    clauses = [
        f"{', '.join(winners)} {'beats' if len(winners) == 1 else 'beat'} {losers}"
        for losers, winners in winners_over.items()
    ]
    return "; ".join(clauses) or "no pair differs"


def by_reason(left_out: dict[str, str]) -> str:
    """For instance: `yeast, enron (3 jobs failed); birds (unavailable)`."""
    names_for = grouped((reason, name) for name, reason in left_out.items())
    return "; ".join(f"{', '.join(names)} ({reason})" for reason, names in names_for.items())
