"""The usual figures by which datasets are compared, and an account of what a file gave."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from pcc_bench.data.dataset import Dataset
from pcc_bench.text import listed, printable


class Description(NamedTuple):
    """The figures about labels are None for regression."""

    rows: int
    features: int
    labels: int
    nominal_features: int
    missing_cells: int
    unknown_labels: int  # cells; for regression, missing targets
    cardinality: float | None = None  # labels on a row, on average
    density: float | None = None  # cardinality / labels
    label_sets: int | None = None  # distinct ones
    mean_imbalance: float | None = None  # of the commonest label's count over each label's
    max_imbalance: float | None = None
    unused_labels: int | None = None  # never positive, so left out of the imbalance ratios


def describe_dataset(dataset: Dataset) -> Description:
    X, Y = dataset.X, dataset.positives
    n_nominal, n_unknown = int(np.count_nonzero(dataset.n_values)), int(np.isnan(dataset.Y).sum())
    n_missing = int(np.isnan(X.data if sparse.issparse(X) else X).sum())
    figures = Description(len(Y), X.shape[1], Y.shape[1], n_nominal, n_missing, n_unknown)
    if dataset.task == "regression":
        return figures
    counts = Y.sum(axis=0, dtype=np.int64)
    ratios = counts.max() / counts[counts > 0]
    return figures._replace(
        cardinality=float(counts.sum() / len(Y)),
        density=float(counts.sum() / Y.size),
        label_sets=len({row.tobytes() for row in np.packbits(Y, axis=1)}),
        mean_imbalance=float(ratios.mean()) if len(ratios) else None,
        max_imbalance=float(ratios.max()) if len(ratios) else None,
        unused_labels=len(counts) - len(ratios),
    )


def reading_lines(dataset: Dataset) -> list[str]:
    """What was read from a user's file, what was dropped or guessed, and any warnings.

    Of a pinned or built-in dataset, it tells only which labels and rows were dropped.
    """
    reading = dataset.reading
    if not reading.files:
        return [f"{dataset.name}: {note}" for note in reading.selection]
    figures = describe_dataset(dataset)
    rows = _counted(figures.rows, "row")
    if dataset.test_rows is not None:
        rows += f" ({len(dataset.test_rows):,} for testing)"
    if dataset.groups is not None and reading.group_column:
        n_groups = len(np.unique(dataset.groups))
        rows += f' in {_counted(n_groups, "group")} of "{reading.group_column}"'
    outputs = _counted(figures.labels, "target" if dataset.task == "regression" else "label")
    unknown = (
        f"Unknown, and so neither learnt from nor scored: {figures.unknown_labels:,} of their "
        f"{dataset.Y.size:,} values."
    )
    details = [
        f"Features: {_feature_types(dataset, figures)}.",
        f"{outputs}: {listed(dataset.label_names)}.",
        *([unknown] if figures.unknown_labels else []),
        *([f"Ignored: {listed(reading.ignored)}."] if reading.ignored else []),
        *reading.notes,
        *reading.selection,
        *(f"Warning: {warning}" for warning in reading.warnings),
    ]
    lines = [f"{dataset.name}: read {rows} from {' and '.join(reading.files)}."]
    return [printable(line) for line in lines + [f"  {detail}" for detail in details]]


def _feature_types(dataset: Dataset, figures: Description) -> str:
    counts = {
        "numeric": figures.features - figures.nominal_features,
        "nominal": figures.nominal_features,
        f"text ({listed(list(dataset.texts or ()))})": len(dataset.texts or ()),
    }
    types = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    missing = _counted(figures.missing_cells, "missing cell")
    return f"{types}; {missing}" if figures.missing_cells else types


def _counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"
