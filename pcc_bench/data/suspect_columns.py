"""Warnings about columns that can be read, but probably not as the user means them."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from pcc_bench.arrays import Floats
from pcc_bench.data.dataset import Dataset
from pcc_bench.data.formats.values import as_number
from pcc_bench.data.table import BINARY

_NEARLY_ALL = 0.8
_MANY = 20  # values, or rows
_UNSEEN = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")

# What the values of a nominal column may look like, and the remedy for each.
_LOOKS = {
    r"\d{1,4}[-/. ](\d\d?|[^\W\d]{3,9})[-/. ]\d{2,4}\b.*|[^\W\d]{3,9}\.? \d\d?,? \d{4}\b.*"
    r"|\d\d?:\d\d.*|\d{4}-\d\d": ("dates or times", "Turn it into numbers, such as year and month"),
    r"[\[({][-+\d.,eE\s]+[\])}]": ("lists of numbers", "Give each number a column of its own"),
    r"[-+]?\d+([.,]\d+)?\s?[^\W\d][^\s\d]{0,7}|[-+]?\d+([.,]\d+)?\s?°.?": (
        "numbers with a unit",
        "Remove the unit",
    ),
}


def column_warnings(dataset: Dataset) -> Iterator[str]:
    """A column that the user has listed under `nominal` is taken to be meant so."""
    yield from _near_twins("The labels include", dataset.label_names)
    meant = set(dataset.reading.as_written if dataset.reading else ())
    X = dataset.X.tocsc() if sparse.issparse(dataset.X) else dataset.X
    n_rows = X.shape[0]
    is_filled = np.diff(X.indptr) >= n_rows - 1 if sparse.issparse(X) else np.ones(X.shape[1], bool)
    for column, (name, values) in enumerate(
        zip(dataset.feature_names, dataset.categories, strict=True)
    ):
        if values and values != BINARY and name not in meant:
            yield from _near_twins(f'Column "{name}" has', values)
        # Two values split the rows alike, whether they are categories or numbers.
        has_few_values = values is not None and len(values) <= 2 < n_rows
        if name in meant or has_few_values or (values is None and not is_filled[column]):
            continue
        cells = X[:, column].toarray().ravel() if sparse.issparse(X) else X[:, column]
        if values is not None:
            yield from _nominal_warning(name, values, cells[~np.isnan(cells)])
        elif n_rows >= _MANY and (np.diff(cells) == 1).all():
            yield f'Column "{name}" counts the rows. If it is an id, list it under `ignore`.'


def _near_twins(subject: str, values: Sequence[str]) -> Iterator[str]:
    """Values that differ by a final full stop, or by a character that cannot be seen."""
    seen: dict[str, str] = {}
    for value in values:
        bare = _UNSEEN.sub("", value).rstrip(".,;:")
        if bare and (twin := seen.setdefault(bare, value)) != value:
            yield f"{subject} both {twin[:40]!r} and {value[:40]!r}. Is one a misspelling?"
            return


def _nominal_warning(name: str, values: tuple[str, ...], codes: Floats) -> Iterator[str]:
    used = [values[int(code)] for code in np.unique(codes)]
    if len(used) < 2 or (len(used) < _MANY and not np.isnan([as_number(v) for v in used]).any()):
        return
    keep = "drop it with `ignore`, or list it under `nominal` if its values are categories"
    for pattern, (what, remedy) in _LOOKS.items():
        if np.mean([bool(re.fullmatch(pattern, v)) for v in used[:1000]]) >= _NEARLY_ALL:
            yield (
                f'Column "{name}" seems to hold {what} ("{used[0][:40]}"), but each value was read '
                f"as an unrelated category. {remedy}, {keep}."
            )
            return
    if len(used) >= (0.5 if len(used) >= _MANY else _NEARLY_ALL) * len(codes):
        yield (
            f'Column "{name}" has {len(used):,} different values in {len(codes):,} rows. Each was '
            "read as a category, which teaches a model nothing and can lower its scores. "
            f"List it under `text` to learn from its words, {keep}."
        )
