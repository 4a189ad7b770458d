"""Read the y that a multi-label classifier is given, and answer in the same form."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array

from pcc_bench.arrays import Array, Bits, Floats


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


def target_names(y: Any, n_targets: int) -> list[str]:
    if isinstance(y, pd.Series) and y.name is not None:
        return [str(y.name)]
    if isinstance(y, pd.DataFrame):
        return [str(name) for name in y.columns]
    return [f"y{target}" for target in range(n_targets)]


def read_labels(y: Any) -> tuple[Bits, Targets]:
    if isinstance(y, pd.DataFrame):
        cells = y.to_numpy()  # as objects if need be, so that a bad cell can be named
    else:
        cells = check_array(y, "csc", dtype=None, ensure_2d=False, ensure_all_finite=False)
    if cells.ndim == 1:
        return _read_one_label(cells, target_names(y, 1)[0])
    _refuse_other_values(cells, target_names(y, cells.shape[1]))
    classes = np.array([0, 1], np.int64 if cells.dtype == object else cells.dtype)
    Y: Any = cells.astype(np.uint8)
    return Y.toarray() if sparse.issparse(Y) else Y, Targets(classes, is_table=True)


def _read_one_label(cells: Array, name: str) -> tuple[Bits, Targets]:
    if pd.isna(cells).any() or (cells.dtype.kind == "f" and np.isinf(cells).any()):
        raise ValueError(f'label "{name}" has missing values (NaN) or infinity.')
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


def _refuse_other_values(cells: Any, names: list[str]) -> None:
    is_sparse = sparse.issparse(cells)
    for label, name in enumerate(names):
        column = (
            cells.data[slice(*cells.indptr[label : label + 2])] if is_sparse else cells[:, label]
        )
        for value in pd.unique(column).tolist():
            if pd.isna(value) or value not in (0, 1):
                raise ValueError(f'label "{name}" has the value {value!r}; a label must be 0 or 1.')
