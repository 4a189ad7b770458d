"""A study's tables beside the measures: datasets, tuned values, overhead and single labels."""

import json
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from pcc_bench.measures.evaluation import per_label
from pcc_bench.report.captions import describe_convention, option_name
from pcc_bench.report.tables.table import TextTable, make_table, strong_if
from pcc_bench.stats import wording
from pcc_bench.stats.analysis import Analysis
from pcc_bench.stats.averaging import TIMES, FinishedJobs
from pcc_bench.stats.timing import LONG_BUILD_S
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
    stored = pd.DataFrame(study.info["datasets"], columns=[*_DATASET_COLUMNS, "name", "generated"])
    stored["density"] = stored["cardinality"].astype(float) / stored["labels"]
    columns = {key: each for key, each in _DATASET_COLUMNS.items() if stored[key].notna().any()}
    header = ["Dataset", *(title for title, _, _ in columns.values())]
    if study.info["task"] == "regression":
        header = ["Targets" if title == "Labels" else title for title in header]
    rows = [
        [
            row["name"] + (" (generated)" if row["generated"] else ""),
            *(
                wording.NO_VALUE if pd.isna(row[key]) else f"{row[key]:,.{decimals}f}"
                for key, (_, decimals, _) in columns.items()
            ),
        ]
        for row in stored.to_dict("records")
    ]
    notes = [f"{title}: {meaning}." for title, _, meaning in columns.values() if meaning]
    return make_table("datasets", "Datasets", header, rows, notes)


def tuned_tables(analysis: Analysis) -> list[TextTable]:
    runs = analysis.runs.dropna(subset="chosen")
    # A fit also records what it worked out without tuning, such as a chain's order.
    entries = analysis.study.info["config"].get("methods", []) if analysis.study else []
    tuned = {"threshold", "cut", *(key for each in entries for key, _ in each.get("tune") or ())}
    chosen: dict[str, dict[str, list[Any]]] = {}
    for dataset, method, values in zip(
        runs["dataset"], runs["method"], runs["chosen"], strict=True
    ):
        for option, value in json.loads(values).items():
            if option in tuned:
                column = chosen.setdefault(f"{method}: {option_name(option)}", {})
                column.setdefault(dataset, []).append(value)
    rows = [
        [dataset, *(_usual(column.get(dataset, [])) for column in chosen.values())]
        for dataset in runs["dataset"].unique()
    ]
    note = (
        "The value that tuning chose most often, and in how many of the jobs. Of values that never "
        "repeat or that differ by label, the median and range."
    )
    header = ["Dataset", *chosen]
    return [make_table("tuned", "Tuned values", header, rows, [note])] if chosen else []


def _usual(values: list[Any]) -> str:
    if not values:
        return wording.NO_VALUE
    ((value, count),) = Counter(map(wording.setting, values)).most_common(1)
    numbers = [n for each in values for n in (each if isinstance(each, list) else [each])]
    is_spread = len(numbers) > len(values) or count == 1 < len(values)
    if is_spread and all(type(number) is float for number in numbers):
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
        cells = [len(excess), wording.percent(excess.median()), len(long)]
        cells += [wording.percent(long.median()), f"{share.median():.0%}"]
        rows.append([str(cell) for cell in (method, *cells)])
    title = "Measured against projected build time"
    header = ["Method", "Datasets", "Overhead", "Over 50 ms", "Their overhead", "Preparation"]
    note = (
        "Overhead is (measured − projected) / projected, without preparation. Preparation is its "
        "share of the build time that the other tables compare. All are medians over datasets."
    )
    return [make_table("overhead", title, header, rows, [note])] if rows else []


def label_scores(study: Study | None) -> pd.DataFrame:
    """A row per dataset, method and label; none for a method whose predictions were not kept.

    The folds of the first repeat and seed are pooled, so no row of the data counts twice.
    """
    if study is None or study.info["task"] != "classification":
        return pd.DataFrame()
    info, runs = study.info, FinishedJobs(study).runs
    names = {dataset["name"]: dataset["label_names"] for dataset in info["datasets"]}
    first = runs[(runs["repeat"] == 0) & (runs["seed"] == info["seeds"][0])]
    frames = []
    for _, jobs in first.groupby(["dataset", "method"], sort=False):
        if not all(map(study.has_predictions, jobs["job_id"])):
            continue
        dataset, method = jobs[["dataset", "method"]].iloc[0]
        folds = [study.predictions(dataset, method, fold) for fold in jobs["fold"]]
        truth, labels, scores = (
            np.concatenate([getattr(fold, part) for fold in folds])
            for part in ("truth", "labels", "scores")
        )
        values = per_label(
            truth, labels, scores, "mulan" if info["convention"] == "mulan" else "sklearn"
        )
        label = names[dataset] or [f"label {n}" for n in range(truth.shape[1])]
        frames.append(
            pd.DataFrame({"dataset": dataset, "method": method, "label": label, **values})
        )
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def label_tables(analysis: Analysis, labels: pd.DataFrame) -> list[TextTable]:
    datasets = [] if labels.empty else list(labels.groupby("dataset", sort=False))
    return [
        _label_table(analysis, n, str(name), rows) for n, (name, rows) in enumerate(datasets, 1)
    ]


def _label_table(analysis: Analysis, number: int, dataset: str, labels: pd.DataFrame) -> TextTable:
    by_method = {m: rows.reset_index(drop=True) for m, rows in labels.groupby("method", sort=False)}
    first = next(iter(by_method.values()))
    f1 = pd.DataFrame({method: rows["f1"] for method, rows in by_method.items()})
    digits = 3 if analysis.settings.digits is None else analysis.settings.digits
    rows = []
    for label in first["support"].nlargest(_MOST_LABELS).index:
        values = f1.loc[label]
        cells = [
            wording.NO_VALUE
            if pd.isna(value)
            else strong_if(value == values.max() > values.min(), f"{value:.{digits}f}")
            for value in values
        ]
        rows.append([first["label"][label], str(first["support"][label]), *cells])
    notes = [
        "From the test rows of the first seed and repeat, pooled.",
        "Generated data." if dataset in analysis.generated else "",
        describe_convention(analysis),
        f"The {len(rows)} most frequent of {len(first)} labels." if len(rows) < len(first) else "",
        "All labels, with precision, recall and AUC, are in the report's tables/labels.csv.",
    ]
    header = ["Label", "Positive rows", *f1.columns]
    return make_table(f"labels_{number}", f"F of each label of {dataset}", header, rows, notes)
