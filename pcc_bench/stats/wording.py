"""How numbers and test results read, the same in the terminal, tables, figures and the page."""

import math
from collections.abc import Iterable

NO_VALUE = "–"


def signed(value: float, decimals: int) -> str:
    if math.isnan(value):
        return NO_VALUE
    return f"{value:+.{decimals}f}".replace("-", "−") if value else f"{0:.{decimals}f}"


def percent(fraction: float) -> str:
    return NO_VALUE if math.isnan(fraction) else signed(100 * fraction, 2) + "%"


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


def who_beats_whom(wins: Iterable[tuple[str, str]]) -> str:
    """For instance: `BR beats CC; PCC-8, PCC-12 beat CC, PCC-2`."""
    losers_of: dict[str, list[str]] = {}
    for winner, loser in wins:
        losers_of.setdefault(winner, []).append(loser)
    winners_over: dict[tuple[str, ...], list[str]] = {}
    for winner, losers in losers_of.items():
        winners_over.setdefault(tuple(losers), []).append(winner)
    clauses = [
        f"{', '.join(winners)} {'beats' if len(winners) == 1 else 'beat'} {', '.join(losers)}"
        for losers, winners in winners_over.items()
    ]
    return "; ".join(clauses) or "no pair differs"


def by_reason(left_out: dict[str, str]) -> str:
    """For instance: `yeast, enron (3 jobs failed); birds (unavailable)`."""
    names_for: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        names_for.setdefault(reason, []).append(name)
    return "; ".join(f"{', '.join(names)} ({reason})" for reason, names in names_for.items())


def one_line(text: str) -> str:
    """Line breaks and control characters in a name would act on a terminal or break a table."""
    return "".join(character if character.isprintable() else " " for character in text)
