"""Turn an array, a sparse matrix or a frame into the matrix that learners take."""

import functools
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_array, validate_data

from pcc_bench.arrays import Ints, Matrix
from pcc_bench.data.dataset import Dataset
from pcc_bench.estimators.inputs.codes import CodedMatrix, Values, compacted, read_matrix
from pcc_bench.estimators.inputs.declared import Categorical, declared_values
from pcc_bench.estimators.inputs.frames import as_pandas, read_frame
from pcc_bench.estimators.inputs.recoding import Change, change_between, recoded


@dataclass(frozen=True)
class Coding:
    """A nominal cell becomes the index of its value. A value never heard of counts as missing."""

    names: list[str]
    categories: list[Values | None]  # None for a numeric column

    @classmethod
    def learn(cls, X: Any, categorical: Categorical, any_storage: bool) -> tuple["Coding", Matrix]:
        """The coding of `X`, which comes from `check_table`, and `X` so coded.

        With `any_storage`, the learner does not mind being given a sparse matrix for an array.
        """
        is_frame = isinstance(X, pd.DataFrame)
        keys = X.columns.tolist() if is_frame else []
        names = list(map(str, keys)) or [f"x{column}" for column in range(X.shape[1])]
        declared = declared_values(categorical, keys, X.shape[1])
        found = _read(X, declared, by_type=is_frame, any_storage=any_storage)
        categories, typed = list(found.categories), _typed_columns(X) if declared else set()
        for column, values in declared.items():
            if values is not None:
                categories[column] = list(dict.fromkeys(values))
            elif column not in typed:
                categories[column] = _in_order(categories[column] or [])
        coding = cls(names, categories)
        changes = coding._changes(found)
        _refuse_undeclared(found, changes, names)
        return coding, _checked(recoded(found.cells, changes))

    @property
    def n_values(self) -> Ints:
        return np.array([0 if values is None else len(values) for values in self.categories])

    def apply(self, X: Any) -> Matrix:
        """A float64 array, or a CSR matrix if `X` is sparse. `X` itself is left as it is."""
        nominal = {column for column, values in enumerate(self.categories) if values is not None}
        found = _read(X, nominal)
        changes = self._changes(found)
        for column in changes:
            _refuse_other_type(
                self.names[column], self.categories[column], found.categories[column]
            )
        return _checked(recoded(found.cells, changes))

    def read(self, estimator: Any, X: Any) -> Matrix:
        """The rows that a fitted estimator is to predict."""
        return self.apply(check_table(estimator, X, reset=False))

    def _changes(self, found: CodedMatrix) -> dict[int, Change]:
        """For each column that is coded otherwise than here."""
        between = functools.cache(change_between)  # many columns have the same values
        pairs = enumerate(zip(self.categories, found.categories, strict=True))
        return {
            column: change
            for column, (ours, theirs) in pairs
            if ours is not None and theirs and ours != theirs
            if (change := between(tuple(theirs), tuple(ours)))
        }


def check_table(estimator: Any, X: Any, *, reset: bool) -> Any:
    """Check the shape and the column names, but leave the cells alone: they may be text."""
    if isinstance(X, Dataset):
        raise ValueError(
            "the model was not fitted on a loaded dataset, so it cannot match this one's codes; "
            "give X as it was given to fit."
        )
    table = X = as_pandas(X)
    if not isinstance(X, pd.DataFrame):
        as_given = object if isinstance(X, list) else None  # numpy would make 1.5 beside "a" text
        table = check_array(X, "csr", dtype=as_given, ensure_all_finite=False)
    elif X.empty:
        check_array(np.empty(X.shape))  # raises scikit-learn's own message
    elif all(isinstance(kind, pd.SparseDtype) for kind in X.dtypes):
        table = check_array(X, "csr", ensure_all_finite=False)
    validate_data(
        estimator, X if hasattr(X, "columns") else table, reset=reset, skip_check_array=True
    )
    return table


def _read(
    X: Any, nominal: Collection[int], by_type: bool = False, any_storage: bool = False
) -> CodedMatrix:
    if isinstance(X, pd.DataFrame):
        kind, *others = X.dtypes
        is_number = isinstance(kind, np.dtype) and kind.kind in "biuf"
        if not (is_number and all(other is kind for other in others)):
            cells, categories = read_frame(X, nominal, by_type)
            is_worth_it = any_storage and any(categories)
            return CodedMatrix(compacted(cells) if is_worth_it else cells, categories)
        X, nominal = X.to_numpy(), range(X.shape[1]) if by_type and kind.kind == "b" else nominal
    if X.dtype.kind not in "biuf":
        return read_frame(pd.DataFrame(X).add_prefix("x"), nominal, by_type=False)
    if sparse.issparse(X) and not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return read_matrix(compacted(X) if any_storage and nominal else X, nominal)


def _checked(X: Matrix) -> Matrix:
    X = check_array(X, "csr", dtype=np.float64, ensure_all_finite="allow-nan", input_name="X")
    return sparse.csr_matrix(X) if sparse.issparse(X) else X


def _typed_columns(X: Any) -> set[int]:
    """Those whose values have an order of their own."""
    kinds = X.dtypes if isinstance(X, pd.DataFrame) else ()
    return {place for place, kind in enumerate(kinds) if isinstance(kind, pd.CategoricalDtype)}


def _in_order(values: Values) -> Values:
    if None in values:
        values = [value for value in values if value is not None]
    try:
        return sorted(values)
    except TypeError:  # values of several types
        return values


def _refuse_undeclared(found: CodedMatrix, changes: dict[int, Change], names: list[str]) -> None:
    """A value that was not declared would count as missing, and the column be lost unnoticed."""
    for column, codes in changes.items():
        if isinstance(codes, int):
            continue
        for code, value in enumerate(found.categories[column] or ()):
            # A frame's column may have categories that no cell has.
            if codes[code] != codes[code] and _occurs(found.cells[:, [column]], code):
                raise ValueError(
                    f'column "{names[column]}" has the value {value!r}, which '
                    "categorical_features does not list."
                )


def _occurs(cells: Matrix, code: int) -> bool:
    return bool(((cells.toarray() if sparse.issparse(cells) else cells) == code).any())


def _refuse_other_type(name: str, known: Values | None, found: Values | None) -> None:
    """Text for codes, or codes for text, would all count as missing."""
    was_text = {isinstance(value, str) for value in known or ()}
    for value in found or () if len(was_text) == 1 else ():
        if value is not None and isinstance(value, str) not in was_text:
            raise ValueError(
                f'column "{name}" has {value!r}, but the model was fitted on values such as '
                f"{(known or [])[0]!r}. Give the column as it was given to fit."
            )
