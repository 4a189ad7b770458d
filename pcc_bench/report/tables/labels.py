"""Each label's F under each method, in a table for each dataset."""

import pandas as pd

from pcc_bench.report.captions import describe_convention
from pcc_bench.report.tables.table import TextTable, make_table, strong_if
from pcc_bench.stats import wording
from pcc_bench.stats.analysis import Analysis

_MOST_LABELS = 30


def label_tables(analysis: Analysis, labels: pd.DataFrame) -> list[TextTable]:
    if labels.empty:
        return []
    datasets = labels.groupby("dataset", sort=False)
    return [_table(analysis, n, str(name), rows) for n, (name, rows) in enumerate(datasets, 1)]


def _table(analysis: Analysis, number: int, dataset: str, labels: pd.DataFrame) -> TextTable:
    scores = analysis.shown[0].scores
    by_method = {m: rows.reset_index(drop=True) for m, rows in labels.groupby("method", sort=False)}
    first = next(iter(by_method.values()))
    f1 = pd.DataFrame({method: rows["f1"] for method, rows in by_method.items()})
    f1 = f1.reindex(columns=scores.all_means.columns)
    digits = 3 if analysis.settings.digits is None else analysis.settings.digits
    rows = []
    for label in first["support"].nlargest(_MOST_LABELS).index:
        values = f1.loc[label]
        cells = [
            scores.gaps.get((dataset, method), wording.NO_VALUE)
            if pd.isna(value)
            else strong_if(value == values.max() > values.min(), f"{value:.{digits}f}")
            for method, value in values.items()
        ]
        rows.append([first["label"][label], str(first["support"][label]), *cells])
    notes = [
        "From the stored predictions of the first seed and repeat, with the folds pooled.",
        "Generated data." if dataset in analysis.generated else "",
        describe_convention(analysis),
        f"The {len(rows)} most frequent of {len(first)} labels." if len(rows) < len(first) else "",
        "All labels, with precision, recall and AUC, are in the report's tables/labels.csv.",
    ]
    header = ["Label", "Positive rows", *f1.columns]
    return make_table(f"labels_{number}", f"F of each label of {dataset}", header, rows, notes)
