"""Read the y that an estimator is given, and answer in the same form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array

from pcc_bench.arrays import Array, Bits, Floats
from pcc_bench.estimators.inputs.frames import as_pandas, holds_times

_NUMBERS = {"boolean", "integer", "floating", "mixed-integer", "mixed-integer-float"}
_BINARIZE = "make a column of 0 and 1 for each tag with sklearn.preprocessing.MultiLabelBinarizer."


@dataclass(frozen=True)
class Targets:
    """A table of 0 and 1 with a column for each label, or a single label of any two classes."""

    classes: Array  # what 0 and 1 stand for
    is_table: bool

    def labels(self, Y: Bits) -> Array:
        answer: Array = self.classes[Y if self.is_table else Y[:, 0]]
        return answer

    def probabilities(self, scores: Floats) -> Floats:
        return scores if self.is_table else np.hstack([1 - scores, scores])[:, : len(self.classes)]


def read_labels(y: Any) -> tuple[Bits, Targets, list[str]]:
    """The labels as a table of bits, the form that they came in, and their names."""
    y = as_pandas(y)
    cells = _cells(y)
    names = _names(y, cells)
    if cells.ndim == 1:
        return *_read_one_label(cells, names[0]), names
    _refuse_other_values(cells, names)
    classes = np.array([0, 1], np.int64 if cells.dtype == object else cells.dtype)
    Y: Any = cells.astype(np.uint8)
    return Y.toarray() if sparse.issparse(Y) else Y, Targets(classes, is_table=True), names


def read_numbers(y: Any) -> tuple[Floats, list[str]]:
    """Numeric targets in the shape that they came in, and their names."""
    y = as_pandas(y)
    cells = _cells(y)
    if not sparse.issparse(cells) and holds_times(cells.ravel()):
        raise ValueError("y holds dates or times; turn them into numbers, such as days.")
    cells = check_array(y, "csr", dtype=np.float64, ensure_2d=False, input_name="y")
    return cells.toarray() if sparse.issparse(cells) else cells, _names(y, cells)


def plain_labels(y: Any) -> Any:
    """`y` as scikit-learn's measures take it, which nullable and foreign frames are not."""
    cells = _cells(as_pandas(y))
    return _unboxed(cells)


def _cells(y: Any) -> Any:
    if isinstance(y, pd.DataFrame | pd.Series):
        cells = y.to_numpy()  # as objects if need be, so that a bad cell can be named
    elif isinstance(y, list | tuple) and _is_ragged(y):
        raise ValueError(f"y holds lists of tags; {_BINARIZE}")
    else:
        cells = check_array(y, "csc", dtype=None, ensure_2d=False, ensure_all_finite=False)
    if cells.dtype == object:
        for name, column in zip(_names(y, cells), cells.reshape(len(cells), -1).T, strict=True):
            if any(map(pd.api.types.is_list_like, column)):
                raise ValueError(f'label "{name}" holds lists of tags; {_BINARIZE}')
    return cells


def _is_ragged(rows: Sequence[Any]) -> bool:
    return len({len(row) for row in rows if pd.api.types.is_list_like(row)}) > 1


def _names(y: Any, cells: Any) -> list[str]:
    if isinstance(y, pd.Series) and y.name not in (None, ""):
        return [str(y.name)]
    if isinstance(y, pd.DataFrame):
        return [str(name) for name in y.columns]
    return [f"y{target}" for target in range(cells.shape[1] if cells.ndim == 2 else 1)]


def _read_one_label(cells: Array, name: str) -> tuple[Bits, Targets]:
    if pd.isna(cells).any() or (cells.dtype.kind == "f" and np.isinf(cells).any()):
        raise ValueError(f'label "{name}" has missing values (NaN) or infinity.')
    cells = _unboxed(cells)
    check_classification_targets(cells)
    classes = np.unique(cells)
    if len(classes) > 2:
        raise ValueError(
            f'Only binary classification is supported. Label "{name}" has {len(classes)} classes; '
            "give each class a column of 0 and 1."
        )
    if classes.dtype.kind in "biuf" and np.isin(classes, (0, 1)).all():
        classes = np.array([0, 1], classes.dtype)
    return (cells != classes[0]).astype(np.uint8)[:, None], Targets(classes, is_table=False)


def _unboxed(cells: Any) -> Any:
    """Nullable columns give numbers as objects."""
    if cells.dtype != object:
        return cells
    kind = pd.api.types.infer_dtype(cells.ravel(), skipna=False)
    return np.array(cells.tolist()) if kind in _NUMBERS else cells


def _refuse_other_values(cells: Any, names: list[str]) -> None:
    is_sparse = sparse.issparse(cells)
    stored = cells.data if is_sparse else cells
    if cells.dtype.kind in "biuf" and ((stored == 0) | (stored == 1)).all():
        return
    for label, name in enumerate(names):
        column = (
            cells.data[slice(*cells.indptr[label : label + 2])] if is_sparse else cells[:, label]
        )
        for value in pd.unique(column).tolist():
            if pd.isna(value) or value not in (0, 1):
                raise ValueError(
                    f'label "{name}" has the value {value!r}; a label must be 0 or 1.'
                    + _remedy(value)
                )


def _remedy(value: Any) -> str:
    if isinstance(value, str):
        return f" If y holds tags, {_BINARIZE}"
    is_minus_one = not pd.isna(value) and value == -1
    return " If -1 means that the label is absent, give y > 0." if is_minus_one else ""
