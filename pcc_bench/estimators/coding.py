"""Turn what scikit-learn users pass as X into the matrix that learners take."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_array, validate_data

from pcc_bench.arrays import Floats, Ints, Matrix

# Positions, names or a mask; or a mapping from positions or names to each column's values.
Categorical: TypeAlias = Iterable[Any] | Mapping[Any, Iterable[Any]] | None
Values: TypeAlias = list[Any]


@dataclass(frozen=True)
class Coding:
    """A nominal cell becomes the index of its value. A value never heard of counts as missing."""

    names: list[str]
    categories: list[Values | None]  # None for a numeric column

    @classmethod
    def learn(cls, X: Any, categorical: Categorical) -> "Coding":
        """`X` comes from `check_table`."""
        is_frame = isinstance(X, pd.DataFrame)
        keys = list(X.columns) if is_frame else []
        names = [str(key) for key in keys] or [f"x{column}" for column in range(X.shape[1])]
        declared = _declared_values(categorical, keys, X.shape[1])
        if is_frame:
            declared = _nominal_by_type(X) | declared
        X = X.tocsc() if declared and sparse.issparse(X) else X
        categories: list[Values | None] = [None] * len(names)
        for column, values in declared.items():
            categories[column] = _values_of(_cells_of(X, column), values, names[column])
        return cls(names, categories)

    @property
    def n_values(self) -> Ints:
        return np.array([0 if values is None else len(values) for values in self.categories])

    def apply(self, X: Any) -> Matrix:
        """A float64 array, or a CSR matrix if `X` is sparse. `X` itself is left as it is."""
        nominal = {j: values for j, values in enumerate(self.categories) if values is not None}
        if nominal:
            X = (_code_sparse if sparse.issparse(X) else _code_dense)(X, nominal)
        X = check_array(X, "csr", dtype=np.float64, ensure_all_finite="allow-nan", input_name="X")
        return sparse.csr_matrix(X) if sparse.issparse(X) else X


def check_table(estimator: Any, X: Any, *, reset: bool) -> Any:
    """Check the shape and the column names, but leave the cells alone: they may be text."""
    table = X
    if not isinstance(X, pd.DataFrame):
        as_given = object if isinstance(X, list) else None  # numpy would make 1.5 beside "a" text
        table = check_array(X, ["csr", "csc"], dtype=as_given, ensure_all_finite=False)
    elif len(X.columns) and all(isinstance(kind, pd.SparseDtype) for kind in X.dtypes):
        table = check_array(X, "csr", ensure_all_finite=False)
    validate_data(
        estimator, X if hasattr(X, "columns") else table, reset=reset, skip_check_array=True
    )
    return table


def _declared_values(categorical: Categorical, keys: list[Any], width: int) -> dict[int, Any]:
    if isinstance(categorical, Mapping):
        return {_position(key, keys, width): values for key, values in categorical.items()}
    if categorical is None:
        return {}
    given: list[Any] = [categorical] if np.isscalar(categorical) else list(categorical)
    if given and all(isinstance(item, bool | np.bool_) for item in given):
        if len(given) != width:
            raise ValueError(f"categorical_features masks {len(given)} columns; X has {width}.")
        given = np.flatnonzero(np.array(given)).tolist()
    return {_position(key, keys, width): None for key in given}


def _position(key: Any, keys: list[Any], width: int) -> int:
    if isinstance(key, int | np.integer) and -width <= key < width:
        return int(key) % width
    if isinstance(key, str) and key in keys:
        return keys.index(key)
    raise ValueError(f"categorical_features has {key!r}, which is none of X's {width} columns.")


def _nominal_by_type(X: pd.DataFrame) -> dict[int, Any]:
    """Categories, booleans and text."""
    return {
        column: None
        for column, (_, cells) in enumerate(X.items())
        if isinstance(cells.dtype, pd.CategoricalDtype)
        or pd.api.types.infer_dtype(cells) in ("boolean", "string")
    }


def _cells_of(X: Any, column: int) -> pd.Categorical:
    if sparse.issparse(X):
        stored = X.data[X.indptr[column] : X.indptr[column + 1]]
        cells = np.append(stored, 0) if len(stored) < X.shape[0] else stored
    else:
        cells = _dense_column(X, column)
    return pd.Categorical(cells)


def _values_of(cells: pd.Categorical, declared: Iterable[Any] | None, name: str) -> Values:
    """A value that was not declared would count as missing, and the column be lost unnoticed."""
    if declared is None:
        return cells.categories.tolist()
    values = dict.fromkeys(declared)
    for cell in cells.remove_unused_categories().categories.tolist():
        if cell not in values:
            raise ValueError(
                f'column "{name}" has the value {cell!r}, which categorical_features does not list.'
            )
    return list(values)


def _dense_column(X: Any, column: int) -> Any:
    return X.iloc[:, column] if isinstance(X, pd.DataFrame) else X[:, column]


def _codes(cells: Any, values: Values) -> Floats:
    code_of = {value: code for code, value in enumerate(values)}
    which, distinct = pd.factorize(cells)  # a missing cell gets -1
    codes = [code_of.get(value, np.nan) for value in distinct.tolist()]
    return np.asarray(np.take([*codes, np.nan], which))


def _code_dense(X: Any, nominal: dict[int, Values]) -> Floats:
    coded = np.empty(X.shape)
    numeric = [column for column in range(X.shape[1]) if column not in nominal]
    if numeric:
        cells = X.iloc[:, numeric] if isinstance(X, pd.DataFrame) else X[:, numeric]
        coded[:, numeric] = check_array(cells, dtype=np.float64, ensure_all_finite=False)
    for column, values in nominal.items():
        coded[:, column] = _codes(_dense_column(X, column), values)
    return coded


def _code_sparse(X: Matrix, nominal: dict[int, Values]) -> Matrix:
    X = sparse.csc_matrix(X, dtype=np.float64, copy=True)
    X.sum_duplicates()
    rows, cells = np.split(X.indices, X.indptr[1:-1]), np.split(X.data, X.indptr[1:-1])
    for column, values in nominal.items():
        if len(values) == 0 or values[0] != 0:  # then the cells left out have a code to store
            rows[column], cells[column] = np.arange(X.shape[0]), X[:, column].toarray().ravel()
        cells[column] = _codes(cells[column], values)
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csc_matrix((np.concatenate(cells), np.concatenate(rows), starts), X.shape)
