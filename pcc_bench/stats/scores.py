"""Per-dataset means of a study's runs, always over the same folds and seeds for every method."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import pandas as pd

from pcc_bench.measures.catalog import MEASURES
from pcc_bench.stats.friedman import round_off

# The methods of one block saw the same rows and the same chain order.
BLOCK = ["dataset", "fold", "seed"]

TIMES = {
    "build_s": ("Build time", "measured"),
    "total_s": ("Total time", "measured"),
    "ideal_build_s": ("Build time", "ideal"),
    "ideal_total_s": ("Total time", "ideal"),
}

EVERY_KEY = (*MEASURES, *TIMES, "score")


@dataclass(frozen=True)
class Scores:
    """One measure as a complete table, a row per dataset and a column per method."""

    key: str
    title: str
    lower_is_better: bool
    means: pd.DataFrame
    deviations: pd.DataFrame | None = None
    timing: str | None = None  # "measured" or "ideal" for a time
    left_out: dict[str, str] = field(default_factory=dict)  # dataset -> why
    notes: tuple[str, ...] = ()

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.timing})" if self.timing else self.title

    def has(self, methods: Iterable[str]) -> bool:
        return not self.means.empty and all(method in self.means for method in methods)


def metric_scores(runs: pd.DataFrame, key: str, methods: list[str]) -> Scores:
    """`runs` holds the finished jobs of complete datasets, in the order to show them."""
    measure = MEASURES[key]
    blank = Scores(key, measure.title, measure.lower_is_better, pd.DataFrame())
    defined = runs[runs[key].notna()]
    return _averaged(blank, runs, _full_blocks(defined, methods), methods, "undefined")


def time_scores(runs: pd.DataFrame, key: str, methods: list[str]) -> Scores:
    """Times include preparation, as the paper's do. A block counts only if one host ran it all."""
    title, timing = TIMES[key]
    timed = runs[runs[key].notna() & ((runs["timing"] == "measured") | (timing == "ideal"))]
    datasets_of = timed.groupby("method")["dataset"].nunique()
    everywhere = datasets_of.index[datasets_of == timed["dataset"].nunique()]
    compared = [method for method in methods if method in everywhere]

    usable = _full_blocks(timed, compared)
    on_one_host = usable.groupby(BLOCK)["host"].transform("nunique") <= 1
    why = f"not {'measured' if timing == 'measured' else 'timed'} for every method"
    if not on_one_host.all():
        why += " on one and the same machine"
    usable = usable[on_one_host]
    usable = usable.assign(**{key: usable[key] + usable["prepare_s"].fillna(0)})

    notes = []
    if absent := [method for method in methods if method not in compared]:
        notes.append(f"Not compared, for lack of {timing} times: {', '.join(absent)}.")
    if len(hosts := sorted(usable["host"].dropna().unique())) > 1:
        notes.append(
            f"Times come from {len(hosts)} machines ({', '.join(hosts)}). The methods of each fold "
            "and seed ran on one of them, so ratios and ranks hold, but seconds mix machines."
        )
    blank = Scores(key, title, True, pd.DataFrame(), timing=timing, notes=tuple(notes))
    return _averaged(blank, runs, usable, compared, why) if compared else blank


def _full_blocks(runs: pd.DataFrame, methods: list[str]) -> pd.DataFrame:
    rows = runs[runs["method"].isin(methods)]
    return rows[rows.groupby(BLOCK)["method"].transform("size") == len(methods)]


def _averaged(
    blank: Scores, runs: pd.DataFrame, usable: pd.DataFrame, methods: list[str], why: str
) -> Scores:
    """Average the usable rows, and name each dataset that lost some or all of its blocks."""
    planned, kept = (
        rows.drop_duplicates(BLOCK)["dataset"].value_counts() for rows in (runs, usable)
    )
    datasets = list(runs["dataset"].unique())
    shown = [name for name in datasets if name in kept]
    left_out = {name: why for name in datasets if name not in kept}
    if not shown:
        return replace(blank, left_out=left_out)

    notes = blank.notes
    if partial := [f"{n} ({kept[n]} of {planned[n]})" for n in shown if kept[n] < planned[n]]:
        notes += (
            f"Averaged over the same part of the folds and seeds for all methods, the rest being "
            f"{why}: {', '.join(partial)}.",
        )
    cells = usable.groupby(["dataset", "method"])[blank.key]
    means, deviations = (
        values.unstack().loc[shown, methods].map(round_off)
        for values in (cells.mean(), cells.std())
    )
    return replace(blank, means=means, deviations=deviations, left_out=left_out, notes=notes)
