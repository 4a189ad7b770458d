"""Frames of any library as pandas frames, and their columns as numbers or codes."""

from collections.abc import Collection
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from pcc_bench.arrays import Array
from pcc_bench.estimators.inputs.codes import CodedMatrix, Values

_TIMES = {"date", "datetime", "datetime64", "period", "time", "timedelta", "timedelta64"}


def as_pandas(value: Any) -> Any:
    """A frame or series of another library as pandas holds it. Anything else is left alone."""
    if isinstance(value, np.ndarray | pd.DataFrame | pd.Series):
        return value
    found = nw.from_native(value, pass_through=True, allow_series=True)
    if isinstance(found, nw.LazyFrame):
        raise ValueError("a lazy frame has no rows yet; collect it first.")
    if isinstance(found, nw.DataFrame):
        return pd.DataFrame(
            {column.name: _pandas_column(column) for column in found.iter_columns()}
        )
    return _pandas_column(found) if isinstance(found, nw.Series) else value


def read_frame(X: pd.DataFrame, nominal: Collection[int], by_type: bool) -> CodedMatrix:
    """Code the `nominal` columns and, with `by_type`, all categories, booleans and text."""
    cells = np.empty(X.shape[::-1])
    categories: list[Values | None] = [None] * X.shape[1]
    for place, (name, column) in enumerate(X.items()):
        if place in nominal or (by_type and _is_nominal(column)):
            cells[place], categories[place] = _codes(column)
        else:
            cells[place] = _numbers(column, str(name))
    return CodedMatrix(cells.T, categories)


def holds_times(cells: Array | pd.Series) -> bool:
    return cells.dtype.kind in "mM" or pd.api.types.infer_dtype(cells) in _TIMES


def _pandas_column(column: Any) -> pd.Series:
    """Not `to_pandas`, for which polars needs pyarrow."""
    if column.dtype.is_numeric():
        return pd.Series(column.to_numpy(), name=column.name)
    if column.dtype not in (nw.Categorical, nw.Enum):
        return pd.Series(column.to_list(), name=column.name)
    # The categories of polars are shared by all of a program's columns.
    is_shared = column.dtype == nw.Categorical and column.implementation.is_polars()
    values = None if is_shared else column.cat.get_categories().to_list()
    return pd.Series(pd.Categorical(column.to_list(), values), name=column.name)


def _is_nominal(column: pd.Series) -> bool:
    kind = column.dtype
    if isinstance(kind, pd.CategoricalDtype) or _is_dictionary(column):
        return True
    return kind.kind not in "iuf" and pd.api.types.infer_dtype(column) in ("boolean", "string")


def _is_dictionary(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.ArrowDtype) and _narwhals(column).dtype == nw.Categorical


def _narwhals(column: pd.Series) -> Any:
    return nw.from_native(column, series_only=True)


def _codes(column: pd.Series) -> tuple[Array, Values]:
    cells: Any = column.array
    if not isinstance(cells, pd.Categorical):
        if _is_dictionary(column):
            import pyarrow

            cells = as_pandas(pyarrow.chunked_array(pyarrow.array(cells))).array
        else:
            cells = pd.Categorical(cells)
    codes = cells.codes
    return np.where(
        codes < 0, np.nan, codes
    ) if codes.min() < 0 else codes, cells.categories.tolist()


def _numbers(column: pd.Series, name: str) -> Array:
    if column.dtype.kind not in "biuf" and holds_times(column):
        raise ValueError(
            f'column "{name}" holds dates or times, which a learner cannot take. Turn it into '
            "numbers, such as the days since a start or the month, or leave it out."
        )
    if column.dtype.kind == "c":
        raise ValueError(f'column "{name}": Complex data not supported.')
    try:
        if column.dtype.kind in "biuf":
            return column.to_numpy(np.float64, na_value=np.nan)
        return np.where(column.isna(), np.nan, column.to_numpy(object)).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise type(error)(
            f'column "{name}" should hold numbers ({error}). If it is nominal, give it values of '
            "one type, and name it in categorical_features when you fit."
        ) from None
