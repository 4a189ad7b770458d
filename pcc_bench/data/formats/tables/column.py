"""One column, read down a training table and on through its test table."""

from collections.abc import Sequence

import numpy as np

from pcc_bench.arrays import Array, Floats
from pcc_bench.data.formats.tables.table import CellTable


class CellColumn:
    def __init__(self, tables: Sequence[CellTable], index: int) -> None:
        self._tables, self._index = tables, index
        self.path, self.name = tables[0].path, tables[0].names[index]
        self.cells: Array = np.concatenate([table.texts(index) for table in tables])

    def numbers(self, advice: str) -> Floats:
        return np.concatenate([table.numbers(self._index, advice) for table in self._tables])

    def place(self, row: int) -> str:
        for table in self._tables:
            if row < len(table.rows):
                break
            row -= len(table.rows)
        return table.place(row)

    def place_of(self, text: str) -> str:
        """The file and row where this cell first occurs."""
        return self.place(self.cells.tolist().index(text))
