"""A study's tables beside the measures: datasets, tuned values, overhead and single labels."""

import json
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from pcc_bench.report.captions import describe_convention, option_name
from pcc_bench.report.tables.table import TextTable, strong_if
from pcc_bench.stats.analysis import Analysis
from pcc_bench.stats.jobs import LONG_BUILD_S, TIMES
from pcc_bench.stats.wording import NO_VALUE, grouped, number, paragraph, percent, setting
from pcc_bench.store.study import Study

_MOST_LABELS = 30
_DATASET_COLUMNS = {  # title, decimals and meaning
    "rows": ("Rows", 0, ""),
    "features": ("Features", 0, ""),
    "labels": ("Labels", 0, ""),
    "cardinality": ("Cardinality", 3, "the mean number of labels in a row"),
    "density": ("Density", 3, "their share of all labels"),
    "label_sets": ("Label sets", 0, "distinct combinations of labels"),
    "imbalance": ("Imbalance", 1, "the commonest label's count over each label's, on average"),
}


def datasets_table(study: Study) -> TextTable:
    """A figure that no dataset has, as in regression, gets no column."""
    datasets, notes = study.info["datasets"], []
    columns = {"Dataset": [d["name"] + " (generated)" * d["generated"] for d in datasets]}
    stored = pd.DataFrame(datasets, columns=[*_DATASET_COLUMNS], dtype=float)
    stored["density"] = stored["cardinality"] / stored["labels"]
    for key, (title, decimals, meaning) in _DATASET_COLUMNS.items():
        if stored[key].notna().any():
            title = "Targets" if key == "labels" and study.info["task"] == "regression" else title
            columns[title] = [NO_VALUE if pd.isna(n) else f"{n:,.{decimals}f}" for n in stored[key]]
            notes.append(meaning and f"{title}: {meaning}.")
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return TextTable("datasets", "Datasets", [*columns], rows, paragraph(*notes))


def tuned_tables(analysis: Analysis) -> list[TextTable]:
    runs = analysis.runs.dropna(subset="chosen")
    # A fit also records what it worked out without tuning, such as a chain's order.
    entries = analysis.study.info["config"].get("methods", []) if analysis.study else []
    tuned = {"threshold", "cut", *(key for each in entries for key, _ in each.get("tune") or ())}
    chosen = grouped(
        ((f"{method}: {option_name(option)}", dataset), value)
        for dataset, method, values in runs[["dataset", "method", "chosen"]].to_numpy()
        for option, value in json.loads(values).items()
        if option in tuned
    )
    titles, datasets = dict.fromkeys(title for title, _ in chosen), runs["dataset"].unique()
    rows = [[d, *(_usual(chosen.get((title, d), [])) for title in titles)] for d in datasets]
    note = (
        "The value that tuning chose most often, and in how many of the jobs. Of values that never "
        "repeat or that differ by label, the median and range."
    )
    return [TextTable("tuned", "Tuned values", ["Dataset", *titles], rows, note)] if chosen else []


def _usual(values: list[Any]) -> str:
    if not values:
        return NO_VALUE
    ((value, count),) = Counter(map(setting, values)).most_common(1)
    numbers = [n for each in values for n in (each if isinstance(each, list) else [each])]
    is_spread = len(numbers) > len(values) or count == 1 < len(values)
    if is_spread and all(type(n) is float for n in numbers):
        return "{:.3g} [{:.3g}, {:.3g}]".format(*np.quantile(numbers, [0.5, 0, 1]))
    return f"{value:.40} ({count}/{len(values)})"


def overhead_tables(analysis: Analysis) -> list[TextTable]:
    """How far measured build times lie above projected ones, in the jobs that have both."""
    runs = analysis.runs[analysis.runs["timing"] == "measured"]
    rows = []
    for method, jobs in runs.dropna(subset=[*TIMES]).groupby("method", sort=False):
        means = jobs.groupby("dataset")[["prepare_s", *TIMES]].mean()
        excess = means["build_s"] / means["ideal_build_s"] - 1
        long = excess[means["build_s"] > LONG_BUILD_S]
        share = means["prepare_s"] / (means["prepare_s"] + means["build_s"])
        cells = [len(excess), percent(excess.median()), len(long)]
        cells += [percent(long.median()), f"{share.median():.0%}"]
        rows.append([str(cell) for cell in (method, *cells)])
    title = "Measured against projected build time"
    header = ["Method", "Datasets", "Overhead", "Over 50 ms", "Their overhead", "Preparation"]
    note = (
        "Overhead is (measured − projected) / projected, without preparation. Preparation is its "
        "share of the build time that the other tables compare. All are medians over datasets."
    )
    return [TextTable("overhead", title, header, rows, note)] if rows else []


def label_tables(analysis: Analysis, labels: pd.DataFrame) -> list[TextTable]:
    datasets = [] if labels.empty else list(labels.groupby("dataset", sort=False))
    return [_label_table(analysis, n, rows) for n, (_, rows) in enumerate(datasets, 1)]


def _label_table(analysis: Analysis, place: int, labels: pd.DataFrame) -> TextTable:
    dataset, by_method = labels["dataset"].iloc[0], labels.groupby("method", sort=False)
    f1 = pd.DataFrame({method: rows["f1"].to_numpy() for method, rows in by_method})
    first, rows = labels[: len(f1)].reset_index(), []
    digits = 3 if analysis.settings.digits is None else analysis.settings.digits
    for label in first["support"].nlargest(_MOST_LABELS).index:
        values = f1.loc[label]
        cells = [strong_if(f == values.max() > values.min(), number(f, digits)) for f in values]
        rows.append([first["label"][label], str(first["support"][label]), *cells])
    note = paragraph(
        "From the test rows of the first seed and repeat, pooled.",
        "Generated data." if dataset in analysis.generated else "",
        describe_convention(analysis),
        f"The {len(rows)} most frequent of {len(first)} labels." if len(rows) < len(first) else "",
        "All labels, with precision, recall and AUC, are in the report's tables/labels.csv.",
    )
    header = ["Label", "Positive rows", *f1.columns]
    return TextTable(f"labels_{place}", f"F of each label of {dataset}", header, rows, note)
