"""Give a table the columns and codes of another: by name and by value, never by position."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from pcc_bench.arrays import Array, Floats, Matrix, dense
from pcc_bench.data.formats import values
from pcc_bench.data.formats.roles import folded
from pcc_bench.data.kinds import days
from pcc_bench.data.table import BINARY, Categories, Schema, Table, with_columns
from pcc_bench.errors import InputError
from pcc_bench.text import counted, listed


class Misfit(NamedTuple):
    """Values that a column cannot have, and that therefore count as missing."""

    column: str
    known: Categories
    values: list[str]
    n_rows: int

    @property
    def note(self) -> str:
        kind = "that the model has not seen" if self.known else "that are not numbers"
        return (
            f'Column "{self.column}" has values {kind}, which count as missing in '
            f"{counted(self.n_rows, 'row')}: {listed(self.values)}."
        )


class _Change(NamedTuple):
    """What is to be done to a column. Wide tables have many columns and few changes."""

    found: Categories
    known: Categories
    as_written: bool
    date_order: str | None

    def new_cells(self, texts: list[str]) -> Floats:
        if self.known is not None:
            codes = value_codes(texts, self.known, self.as_written)
            if self.found is None:  # as numbers, codes such as 00123 have lost their spelling
                codes = np.where(
                    np.isnan(codes), _codes(texts, self.known, values.as_number), codes
                )
            return codes
        if self.date_order:
            return days(np.array([text.strip() for text in texts], object), self.date_order)
        numbers = np.array(
            [values.TRUTH_WORDS.get(t.lower(), values.as_number(t)) for t in texts], float
        )
        return np.where(np.isinf(numbers), np.nan, numbers)


def matched(table: Table, schema: Schema) -> tuple[Table, list[Misfit]]:
    """`table` may have other columns too, in any order."""
    if table.schema == schema:
        return table, []
    places = _places([*table.schema.names, *table.texts], [*schema.names, *schema.text])
    columns = places[: len(schema.names)]
    texts = dict(zip(schema.text, (_cells(table, p) for p in places[len(columns) :]), strict=True))
    if max(columns, default=-1) >= table.X.shape[1]:
        table = _with_texts_as_categories(table)
    X = table.X if columns == list(range(table.X.shape[1])) else table.X[:, columns]
    changes, as_written = defaultdict[_Change, list[int]](list), set(schema.as_written)
    for column, (name, known) in enumerate(zip(schema.names, schema.categories, strict=True)):
        found = table.schema.categories[columns[column]]
        # A column that only happened to hold 0 and 1 may go on to other numbers.
        if found != known and (found or known != BINARY or name in as_written):
            change = _Change(found, known, name in as_written, schema.dates.get(name))
            changes[change].append(column)
    X, misfits = X.copy() if changes else X, list[Misfit]()
    for change, alike in changes.items():
        X = _changed(X, change, alike, schema.names, misfits)
    return Table(schema, X.sorted_indices() if sparse.issparse(X) else X, texts), misfits


def value_codes(texts: Sequence[str], known: tuple[str, ...], as_written: bool) -> Floats:
    """Each text's index among the known values, by its spelling or else its meaning, or NaN."""
    codes = _codes(texts, known, str)
    if np.isnan(codes).any():
        are_bits = set(known) == set(BINARY) or all(v.lower() in values.TRUTH_WORDS for v in known)
        key = values.label_value if are_bits else _plain_number if as_written else _plain_text
        codes = np.where(np.isnan(codes), _codes(texts, known, key), codes)
    return codes


def _codes(texts: Sequence[str], known: tuple[str, ...], key: Callable[[str], object]) -> Floats:
    code_of = _code_by_key(known, key)
    return np.array([code_of.get(key(text), np.nan) for text in texts], float)


@functools.lru_cache(256)
def _code_by_key(known: tuple[str, ...], key: Callable[[str], object]) -> dict[object, float]:
    codes: dict[object, float] = {}
    for code, meaning in enumerate(map(key, known)):
        codes[meaning] = np.nan if meaning in codes else code
    return codes


def _plain_number(text: str) -> str:
    """Spreadsheets and pandas write 3 as 3.0, and 1.5 as 1,5. They do not write 1.1 as 1.10."""
    if not re.fullmatch(r"[+−-]?\d+([.,]\d+)?", text := text.strip()):
        return text
    return re.sub(r"\.0+$", "", text.replace(",", ".").replace("−", "-"))


def _plain_text(text: str) -> str:
    return folded(_plain_number(text))


def _places(names: list[str], wanted: list[str]) -> list[int]:
    if names == wanted:
        return list(range(len(names)))
    exact = {name: place for place, name in enumerate(names)}
    loose = {} if exact.keys() >= set(wanted) else {folded(n): p for n, p in exact.items()}
    if absent := [name for name in wanted if name not in exact and folded(name) not in loose]:
        raise InputError(
            f"the model needs {counted(len(absent), 'column')} that the rows lack: "
            f"{listed(absent)}. They have {listed(names)}."
        )
    return [exact[name] if name in exact else loose[folded(name)] for name in wanted]


def _cells(table: Table, place: int) -> Array:
    """Any column as text."""
    if place >= table.X.shape[1]:
        return table.texts[list(table.texts)[place - table.X.shape[1]]]
    rows, distinct = pd.factorize(dense(table.X[:, [place]]).ravel())
    texts = values.cell_texts(distinct, table.schema.categories[place])
    return np.asarray(np.array([*texts, ""], object)[rows])


def _with_texts_as_categories(table: Table) -> Table:
    codes, distinct = zip(*map(pd.factorize, table.texts.values()), strict=True)
    names, categories = table.schema.names, table.schema.categories
    schema = Schema((*names, *table.texts), (*categories, *map(tuple, distinct)))
    X = sparse.hstack([sparse.csr_matrix(part) for part in (table.X, np.transpose(codes))], "csr")
    return replace(table, schema=schema, X=X.astype(float), texts={})


def _changed(
    X: Matrix, change: _Change, columns: list[int], names: Sequence[str], misfits: list[Misfit]
) -> Matrix:
    """In place, unless a sparse matrix must store cells that were 0."""

    def converted(cells: Floats, column_of: Array) -> Floats:
        which, distinct = pd.factorize(cells.ravel())  # -1 for a missing cell
        texts = values.cell_texts(distinct, change.found)
        missing = values.NO_VALUE if change.as_written else values.MISSING
        new = np.append(change.new_cells(texts), np.nan)
        is_odd = np.isnan(new) & [*(t.strip().lower() not in missing for t in texts), False]
        if is_odd.any():
            column_of = np.broadcast_to(column_of, cells.shape).ravel()
            for column in np.unique(column_of[is_odd[which]]):
                odd = which[is_odd[which] & (column_of == column)]
                shown = [texts[each] for each in pd.unique(odd)]
                misfits.append(Misfit(names[column], change.known, shown, len(odd)))
        return np.asarray(new[which]).reshape(cells.shape)

    if not sparse.issparse(X):
        X[:, columns] = converted(X[:, columns], np.array(columns))
    elif change.new_cells(values.cell_texts(np.zeros(1), change.found))[0] == 0:
        stored = np.flatnonzero(np.isin(X.indices, columns))
        X.data[stored] = converted(X.data[stored], X.indices[stored])
    else:
        block = converted(X[:, columns].toarray(), np.array(columns))
        X = with_columns(X, dict(zip(columns, block.T, strict=True)))
    return X
