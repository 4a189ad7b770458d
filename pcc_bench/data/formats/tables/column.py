"""One column, read down a training table and on through its test table."""

from collections.abc import Sequence

import numpy as np

from pcc_bench.arrays import Array, Floats
from pcc_bench.data.formats.tables.table import CellTable

_ADVICE = " If the column holds categories, list it under `nominal`; `ignore` drops it."


class CellColumn:
    def __init__(self, tables: Sequence[CellTable], index: int) -> None:
        self._tables, self._index = tables, index
        self.path, self.name = tables[0].path, tables[0].names[index]
        self.cells: Array = np.concatenate([table.cells[:, index] for table in tables])

    def numbers(self) -> Floats:
        return np.concatenate([table.numbers(self._index, _ADVICE) for table in self._tables])

    def place_of(self, text: str) -> str:
        """The file and row where this cell first occurs."""
        return next(
            table.place(int(row))
            for table in self._tables
            for row in np.flatnonzero(table.cells[:, self._index] == text)
        )
