"""Read the y that an estimator is given, and answer in the same form."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array

from pcc_bench.arrays import Array, Bits, Floats, dense, has_missing_values
from pcc_bench.data.frames import as_pandas, holds_times

_NUMBERS = {"boolean", "integer", "floating", "mixed-integer", "mixed-integer-float"}
_BINARIZE = "make a column of 0 and 1 for each tag with sklearn.preprocessing.MultiLabelBinarizer."


def read_labels(y: Any) -> tuple[Array, Array, list[str]]:
    """The labels as 0, 1 and NaN in the shape that they came in; what 0 and 1 stand for; names."""
    y = as_pandas(y)
    cells = _cells(y)
    names = _names(y, cells)
    if cells.ndim == 1:
        return *_read_one_label(cells, names[0]), names
    _refuse_other_values(cells, names)
    classes = np.array([0, 1], np.int64 if cells.dtype == object else cells.dtype)
    if sparse.issparse(cells):
        cells = cells.astype(np.float32 if has_missing_values(cells) else np.uint8).toarray()
    elif cells.dtype == object:
        cells = np.where(pd.isna(cells), np.nan, cells).astype(float)
    return cells, classes, names


def read_numbers(y: Any) -> tuple[Floats, list[str]]:
    """Numeric targets in the shape that they came in, and their names. A table may hold NaN."""
    y = as_pandas(y)
    cells = _cells(y)
    if not sparse.issparse(cells) and holds_times(cells.ravel()):
        raise ValueError("y holds dates or times; turn them into numbers, such as days.")
    finite = "allow-nan" if cells.shape[1:] > (1,) else True
    cells = check_array(
        y, "csr", dtype=np.float64, ensure_2d=False, ensure_all_finite=finite, input_name="y"
    )
    return dense(cells), _names(y, cells)


def plain_labels(y: Any) -> Any:
    """`y` as scikit-learn's measures take it, which nullable and foreign frames are not."""
    return _unboxed(_cells(as_pandas(y)))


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


def _read_one_label(cells: Array, name: str) -> tuple[Bits, Array]:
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
    return (cells != classes[0]).astype(np.uint8), classes


def _unboxed(cells: Any) -> Any:
    """Nullable columns give numbers as objects."""
    if cells.dtype != object:
        return cells
    kind = pd.api.types.infer_dtype(cells.ravel(), skipna=False)
    return np.array(cells.tolist()) if kind in _NUMBERS else cells


def _refuse_other_values(cells: Any, names: list[str]) -> None:
    stored = cells.data if sparse.issparse(cells) else cells
    if cells.dtype.kind in "biuf" and ((stored == 0) | (stored == 1)).all():
        return
    for label, name in enumerate(names):
        for value in pd.unique(dense(cells[:, [label]]).ravel()).tolist():
            if not pd.isna(value) and value not in (0, 1):
                fault = f'label "{name}" has the value {value!r}; a label must be 0 or 1.'
                raise ValueError(fault + _remedy(value))


def _remedy(value: Any) -> str:
    if isinstance(value, str):
        return f" If y holds tags, {_BINARIZE}"
    return " If -1 means that the label is absent, give y > 0." if value == -1 else ""
