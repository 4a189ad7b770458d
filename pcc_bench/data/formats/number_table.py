"""ARFF, LIBSVM and MATLAB files as a sparse matrix, gathered without ever holding their zeros."""

from array import array
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from pcc_bench.arrays import Array, Floats, Ints, Matrix
from pcc_bench.data.dataset import stored
from pcc_bench.data.formats import limits
from pcc_bench.data.formats.columns import FileColumns
from pcc_bench.data.formats.roles import Roles
from pcc_bench.data.formats.values import as_nominal, as_number, as_written, cell_texts
from pcc_bench.data.table import BINARY, Categories, holds_bits, with_columns
from pcc_bench.errors import InputError

Row = list[float | None] | dict[int, float | None]  # dense or sparse; None is a missing value


@dataclass(eq=False)
class NumberTable(FileColumns):
    """`cells` is CSR. Where a column has `values`, its cells are indices into them."""

    cells: Matrix
    values: list[Categories]
    verbatim: frozenset[int] = frozenset()  # columns whose values were found, not declared
    written_sparse: bool = False

    def texts(self, column: int) -> Array:
        codes, texts = self.factorized(column, missing="")
        return np.asarray(texts[codes])

    def factorized(self, column: int, missing: str = "?") -> tuple[Ints, Array]:
        codes, numbers = pd.factorize(self._dense(column))  # -1 for a missing cell
        texts = cell_texts(numbers, self.values[column]) + [missing] * bool((codes < 0).any())
        return codes, np.array(texts, object)

    def numbers(self, column: int, advice: str = "") -> Floats:
        if not self.values[column]:
            return self._dense(column)
        codes, texts = self.factorized(column, missing="")
        for text in texts:
            if text and not np.isfinite(as_number(text)):
                raise InputError(
                    f'{self.place_of(column, text)}: column "{self.names[column]}" is "{text}", '
                    f"which is not a number.{advice}"
                )
        return np.array([as_number(text) for text in texts])[codes]

    def features(self, roles: Roles) -> tuple[Matrix, tuple[Categories, ...]]:
        recoded, categories = {}, [self.values[column] for column in roles.features]
        for feature, column in enumerate(roles.features):
            if column in roles.numeric:
                recoded[feature], categories[feature] = self.numbers(column), None
            elif column in self.verbatim:
                recoded[feature], categories[feature] = self._as_written(column)
            elif column in roles.nominal and not self.values[column]:
                recoded[feature], categories[feature] = as_nominal(self.numbers(column))
        X = with_columns(self.cells[:, roles.features], recoded)
        return stored(X, written_sparse=self.written_sparse), tuple(categories)

    def _as_written(self, column: int) -> tuple[Floats, Categories]:
        try:
            return as_written(self.texts(column), self.numbers(column))
        except InputError:
            return as_written(self.texts(column))

    def _dense(self, column: int) -> Floats:
        return np.asarray(self._by_column[:, column].toarray().ravel())

    @cached_property
    def _by_column(self) -> Matrix:
        return self.cells.tocsc()


def inferred_values(cells: Matrix) -> list[Categories]:
    """For a format that declares no types: a column of 0 and 1 is nominal."""
    return [BINARY if is_bits else None for is_bits in holds_bits(cells).tolist()]


class SparseRows:
    """The rows of one or more files, each remembered with the place it came from."""

    def __init__(self) -> None:
        self.columns, self._values, self._starts = array("i"), array("d"), array("q", [0])
        self.any_sparse = False
        self._files: list[tuple[int, Path]] = []  # each with its first row
        self._lines = array("q")

    def start_file(self, path: Path) -> None:
        self._files.append((len(self._lines), path))

    def n_in_file(self) -> int:
        return len(self._lines) - self._files[-1][0]

    def add(self, line: int, row: Row) -> None:
        if isinstance(row, dict):
            self.columns.extend(row)
            self._values.extend([np.nan if value is None else value for value in row.values()])
            self.any_sparse = True
        else:
            values = np.array(row, np.float64)
            filled = np.flatnonzero(values)
            self.columns.frombytes(filled.astype(np.intc).tobytes())
            self._values.frombytes(values[filled].tobytes())
        self._starts.append(len(self._values))
        self._lines.append(line)
        limits.check_shape(self._files[-1][1], rows=len(self._lines))

    def table(
        self, names: list[str], values: list[Categories] | None = None, columns: Ints | None = None
    ) -> NumberTable:
        """`columns` gives the cells other columns than they were added with."""
        parts = (self._values, self.columns if columns is None else columns, self._starts)
        cells = sparse.csr_matrix(parts, shape=(len(self._lines), len(names)), copy=True)
        for entry in np.flatnonzero(np.isinf(cells.data))[:1]:
            place = self._place(int(np.searchsorted(cells.indptr, entry, "right")) - 1)
            raise InputError(f'{place}: column "{names[cells.indices[entry]]}" is infinite.')
        cells.eliminate_zeros()
        (_, path), *others = self._files
        return NumberTable(
            path, names, self._place, cells, values or inferred_values(cells),
            written_sparse=self.any_sparse,
            test_rows=np.arange(others[0][0], len(self._lines)) if others else None,
        )  # fmt: skip

    def _place(self, row: int) -> str:
        path = next(path for first_row, path in reversed(self._files) if first_row <= row)
        return f"{path}, line {self._lines[row]}"
