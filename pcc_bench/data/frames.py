"""An array, a sparse matrix or a frame of any library as a Table."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from pcc_bench.arrays import Array, Floats, Matrix, dense
from pcc_bench.data.formats.values import MISSING, as_nominal, as_number, in_order, number_text
from pcc_bench.data.matching import matched
from pcc_bench.data.table import BINARY, Categories, Schema, Table, holds_bits

# By position: a nominal column's values, None if they are to be found, or () for a number.
Declared = dict[int, Iterable[Any] | None]

_MOMENTS, _SPANS = {"date", "datetime", "datetime64", "period"}, {"timedelta", "timedelta64"}
_TRUTH = ("False", "True")
_MANY_VALUES = 20


def as_pandas(value: Any) -> Any:
    """A frame or series of another library as pandas holds it. Anything else is left alone."""
    if isinstance(value, np.ndarray | pd.DataFrame | pd.Series):
        return value
    found = nw.from_native(value, pass_through=True, allow_series=True)
    if isinstance(found, nw.LazyFrame):
        raise ValueError("a lazy frame has no rows yet; collect it first.")
    if isinstance(found, nw.DataFrame):
        return pd.DataFrame({each.name: _pandas_column(each) for each in found.iter_columns()})
    return _pandas_column(found) if isinstance(found, nw.Series) else value


def as_given(X: Any, names: Sequence[str], nominal: Collection[int] = ()) -> Table:
    """Numbers and dates as numbers, and all else as categories in no set order.

    An array holds text only in its `nominal` columns. `X` itself is left as it is.
    """
    if not isinstance(X, pd.DataFrame) and X.dtype.kind in "biuf":
        return _finite(Table(Schema(tuple(names), (None,) * len(names)), _as_floats(X)))
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X)
    kinds = [kind.kind if isinstance(kind, np.dtype) else "O" for kind in frame.dtypes]
    categories: list[Categories] = [_TRUTH if kind == "b" else None for kind in kinds]
    if set(kinds) <= set("biuf"):
        return _finite(Table(Schema(tuple(names), tuple(categories)), frame.to_numpy(float)))
    cells, dates = np.empty(frame.shape, order="F"), {}
    for place, column in enumerate(_columns_of(frame)):
        if kinds[place] in "biuf":
            cells[:, place] = np.asarray(column)
        elif holds_times(column):
            cells[:, place], dates[names[place]] = _days(pd.Series(column)), "month first"
        else:
            may_be_text = frame is X or place in nominal
            cells[:, place], categories[place] = _column(column, names[place], may_be_text)
    return _finite(Table(Schema(tuple(names), tuple(categories), dates=dates), cells))


def typed(
    table: Table, declared: Declared, blanks: Collection[str], *, bits_are_nominal: bool
) -> Table:
    """A table from `as_given`, with the categories that a file of the same cells would have.

    `blanks` are the texts that stand for a missing value.
    """
    names, found = table.schema.names, table.schema.categories
    ordered = {each: each and in_order({*map(str.strip, each)} - {*blanks}) for each in set(found)}
    categories = [ordered[each] for each in found]
    for column in np.flatnonzero(table.schema.n_values >= _MANY_VALUES).tolist():
        if column not in declared and _are_measurements(found[column] or ()):
            categories[column] = None
    is_bits = holds_bits(table.X) & (table.schema.n_values == 0)
    for column in np.flatnonzero(is_bits).tolist():
        categories[column] = BINARY if bits_are_nominal or column in declared else None
    for column, values in declared.items():
        if values is not None:
            categories[column] = tuple(dict.fromkeys(map(value_text, values))) or None
        elif categories[column] is None:
            categories[column] = as_nominal(dense(table.X[:, [column]]))[1]
    as_written = tuple(names[column] for column in declared if categories[column])
    schema = replace(table.schema, categories=tuple(categories), as_written=as_written)
    # Bits are their own codes, which spares a wide table the matching.
    found = tuple(
        BINARY if is_bits[j] and categories[j] == BINARY else v for j, v in enumerate(found)
    )
    result, misfits = matched(Table(replace(table.schema, categories=found), table.X), schema)
    for each in misfits:  # the value would count as missing, and its column be lost unnoticed
        raise ValueError(
            f'column "{each.column}" has the value {each.values[0]}, which categorical_features '
            "does not list."
        )
    return result


def own_categories(X: Any) -> Declared:
    """A frame's columns of the category type, with their values if someone chose their order."""
    declared: dict[int, Any] = {}
    for place, kind in enumerate(X.dtypes) if isinstance(X, pd.DataFrame) else ():
        if isinstance(kind, pd.CategoricalDtype):
            declared[place] = None if kind.categories.is_monotonic_increasing else kind.categories
    return declared


def value_text(value: Any) -> str:
    return number_text(float(value)) if isinstance(value, float | np.floating) else str(value)


def holds_times(cells: Array | pd.Series) -> bool:
    return cells.dtype.kind in "mM" or pd.api.types.infer_dtype(cells) in _MOMENTS | _SPANS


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


def _columns_of(frame: pd.DataFrame) -> Iterable[Any]:
    """For a few rows of plain objects, making a Series of each column would be most of the work."""
    if all(kind == np.dtype(object) for kind in frame.dtypes.tolist()):
        return list(frame.to_numpy().T)
    return (column for _, column in frame.items())


def _column(column: Any, name: str, may_be_text: bool) -> tuple[Floats, Categories]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.array.codes, column.dtype.categories.tolist()
        return np.where(codes < 0, np.nan, codes), tuple(map(value_text, values))
    if isinstance(column.dtype, pd.StringDtype) and may_be_text:
        return _factorized(column.array)
    if column.dtype.kind in "iuf":
        return column.to_numpy(float, na_value=np.nan), None
    if column.dtype.kind == "c":
        raise ValueError(f'column "{name}": Complex data not supported.')
    cells = np.asarray(column, object)
    cells = np.where(pd.isna(cells), np.nan, cells)
    kind = pd.api.types.infer_dtype(cells)
    if not may_be_text or kind in ("integer", "floating", "mixed-integer-float", "decimal"):
        return _numbers(cells, name), None
    if kind == "mixed":  # such as lists of values
        cells = np.array([_cell_text(cell, name) for cell in cells], object)
    return _factorized(cells)


def _factorized(cells: Array) -> tuple[Floats, Categories]:
    codes, values = pd.factorize(cells)
    return np.where(codes < 0, np.nan, codes), tuple(map(value_text, values.tolist())) or None


def _cell_text(cell: Any, name: str) -> str | None:
    if pd.api.types.is_list_like(cell):
        if any(isinstance(each, float | np.floating) and each % 1 > 0 for each in cell):
            raise ValueError(f'column "{name}" holds vectors; give each number its own column.')
        return repr(list(map(value_text, cell)))
    return None if pd.isna(cell) else value_text(cell)


def _days(column: pd.Series) -> Array:
    if pd.api.types.infer_dtype(column) == "period":
        column = column.infer_objects().dt.to_timestamp()
    if column.dtype.kind != "m" and pd.api.types.infer_dtype(column) not in _SPANS:
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    return (pd.to_timedelta(column) / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)


def _numbers(cells: Array, name: str) -> Floats:
    try:
        return cells.astype(float)
    except (TypeError, ValueError) as error:
        raise type(error)(
            f'column "{name}" should hold numbers ({error}). If it is nominal, name it in '
            "categorical_features when you fit."
        ) from None


def _as_floats(X: Matrix) -> Matrix:
    if not sparse.issparse(X):
        return X.astype(float, copy=False)
    X = sparse.csr_matrix(X, dtype=float, copy=not X.has_canonical_format)
    X.sum_duplicates()
    return X


def _finite(table: Table) -> Table:
    if np.isinf(table.X.data if sparse.issparse(table.X) else table.X).any():
        raise ValueError("Input X contains infinity, which no learner can take.")
    return table


def _are_measurements(values: Sequence[str]) -> bool:
    """As pandas leaves a column in which a "?" is missing. Whole numbers in text may be codes."""
    numbers = np.array([as_number(v) for v in values if v.strip().lower() not in MISSING])
    return bool(np.isfinite(numbers).all() and (numbers % 1).any())
