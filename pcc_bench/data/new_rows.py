"""Reading a file of new rows by a model's columns, and their true labels if it has them."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pcc_bench.arrays import Array, Floats
from pcc_bench.data.dataset import Dataset, Source, Task, stored
from pcc_bench.data.formats import arff, libsvm, matlab
from pcc_bench.data.formats.files import format_of
from pcc_bench.data.formats.number_table import NumberTable
from pcc_bench.data.formats.roles import find_columns, folded
from pcc_bench.data.formats.tables.grid import open_grid
from pcc_bench.data.formats.tables.layout import are_positions
from pcc_bench.data.formats.tables.reader import UNNAMED, JoinedTables
from pcc_bench.data.formats.tables.table import CellTable, read_batches
from pcc_bench.data.formats.tables.tags import tag_bits
from pcc_bench.data.formats.values import MISSING, NO_VALUE
from pcc_bench.data.kinds import days
from pcc_bench.data.matching import matched, value_codes
from pcc_bench.data.table import BINARY, Schema, Table, Texts
from pcc_bench.errors import InputError
from pcc_bench.text import counted, listed

_BATCH_CELLS = 200_000
_SHOWN = 8  # of a column's bad cells

_Part = CellTable | NumberTable


@dataclass(frozen=True)
class OtherColumns:
    """What a model remembers of the columns that were not features."""

    label_names: tuple[str, ...]
    task: Task = "classification"
    ignored: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()  # not the labels' names, if they held tags
    group_column: str | None = None
    positions: tuple[str, ...] = ()  # all the columns, if they were named by position

    @classmethod
    def of(cls, dataset: Dataset) -> "OtherColumns":
        reading = dataset.reading
        label_columns = tuple(reading.label_columns or dataset.label_names)
        others = tuple(reading.ignored), label_columns, reading.group_column
        positions = tuple(reading.columns) if are_positions(reading.columns) else ()
        return cls(dataset.label_names, dataset.task, *others, positions)

    def unused_notes(self, names: Sequence[str], schema: Schema) -> list[str]:
        """A note on those of the new rows' columns that the training rows lacked, if any."""
        known = *schema.names, *schema.text, *self.ignored, *self.label_columns, *self.label_names
        expected = set(map(folded, [*known, self.group_column or ""]))
        unused = listed([name for name in names if folded(name) not in expected])
        return [f"Not used, since the model was not trained on them: {unused}."] if unused else []


class NewRows(NamedTuple):
    table: Table  # with the model's schema
    ignored: Texts  # those of the model's ignored columns that the file has, as their text
    notes: list[str]


class Truth(NamedTuple):
    Y: Array  # as a dataset's, with the model's labels
    notes: list[str]


def read_new_rows(path: Path, schema: Schema, others: OtherColumns) -> Iterator[NewRows]:
    """Every row, in batches. Columns are matched by name and typed by the schema."""
    bad, parts = _BadCells(), _parts(path, schema, others)
    part = next(parts)
    present = set(map(folded, part.names))
    ignored = [name for name in others.ignored if folded(name) in present]
    notes = others.unused_notes(part.names, schema)
    if absent := [name for name in others.ignored if name not in ignored]:
        notes.append(f"Ignored in training, and not in this file: {listed(absent)}.")
    for following in itertools.chain(parts, [None]):
        columns = _places(part, [*schema.names, *schema.text])[: len(schema.names)]
        if isinstance(part, NumberTable):
            found = Schema(schema.names, tuple(part.values[column] for column in columns))
            table, misfits = matched(Table(found, part.cells[:, columns]), replace(schema, text=()))
            X = table.X
            notes += [misfit.note for misfit in misfits]
        else:
            cells = [_feature(part, c, schema, j, bad) for j, c in enumerate(columns)]
            X = np.column_stack([np.empty((len(part.rows), 0)), *cells])
        notes += [*part.notes, *(() if following else bad.notes())]
        table = Table(schema, stored(X), _texts(part, schema.text))
        yield NewRows(table, _texts(part, ignored), notes)
        part, notes = following or part, []


def read_truth(path: Path, schema: Schema, others: OtherColumns) -> Truth:
    """The labels or targets of the rows that `read_new_rows` gives."""
    names, kind = others.label_names, format_of(path, has_text=bool(schema.text))
    if kind in ("libsvm", "matlab"):
        read = libsvm.read_dataset if kind == "libsvm" else matlab.read_dataset
        dataset = read(Source("", path, task=others.task))
        frame = pd.DataFrame(dataset.Y, columns=list(dataset.label_names))
        new = [name for name in dataset.label_names if name not in names]
        notes = [f"Labels that the model does not know are not scored: {listed(new)}."] * bool(new)
        return Truth(frame.reindex(columns=names, fill_value=0).to_numpy(dataset.Y.dtype), notes)
    if kind == "arff":
        file = replace(arff.read_columns(path, names, ()), notes=[])  # the rows come with those
        return Truth(file.outputs(_places(file, names), others.task), file.notes)
    are_tags = not set(names) <= set(others.label_columns or names)
    wanted = list(others.label_columns if are_tags else names)
    batches = _cell_tables(path, schema, others)
    parts = [replace(b, names=wanted, cells=b.cells[:, _places(b, wanted)]) for b in batches]
    table, columns = JoinedTables(parts), list(range(len(wanted)))
    Y = tag_bits(table, columns, names)[0] if are_tags else table.outputs(columns, others.task)
    return Truth(Y, table.notes)


def _parts(path: Path, schema: Schema, others: OtherColumns) -> Iterator[_Part]:
    wanted = (*schema.names, *schema.text, *others.ignored)
    match format_of(path, has_text=bool(schema.text)):
        case "arff":
            as_text = (*schema.text, *others.ignored, *schema.as_written)
            yield arff.read_columns(path, wanted, as_text)
        case "libsvm":
            yield libsvm.read_columns(path, wanted)
        case "matlab":
            yield matlab.read_columns(path, wanted)
        case "table":
            yield from _cell_tables(path, schema, others)


def _cell_tables(path: Path, schema: Schema, others: OtherColumns) -> Iterator[CellTable]:
    needed = (*schema.names, *schema.text)
    only_text = needed[0] if len(needed) == len(schema.text) == 1 else None
    grid = open_grid(path, needed, others.label_columns, only_text)
    top = list(itertools.islice(grid.rows, 1))
    has_names = any(set(map(folded, needed)) <= set(map(folded, row)) for row in top)
    grid = grid._replace(rows=itertools.chain(top, grid.rows))
    header = False if others.positions and not has_names else None
    for table in read_batches(path, grid, needed, header, _BATCH_CELLS):
        names = [table.names[0] or UNNAMED, *table.names[1:]]
        if table.is_headless and len(names) < len(others.positions):
            unlabelled = [name for name in others.positions if name not in others.label_columns]
            fitting = (unlabelled, [name for name in unlabelled if name in needed])
            if not (names := next((each for each in fitting if len(each) == len(names)), [])):
                raise InputError(
                    f"{path}: with no header, it needs the {len(others.positions)} columns of the "
                    "training file, or those without the labels, or just the features."
                )
        yield replace(table, names=names)


def _places(part: _Part, names: Sequence[str]) -> list[int]:
    present = set(map(folded, part.names))
    if absent := [name for name in names if folded(name) not in present]:
        raise InputError(
            f"{part.path}: the model needs {counted(len(absent), 'column')} that the file lacks: "
            f"{listed(absent)}. The file's columns are {listed(part.names)}."
        )
    return find_columns(part.path, part.names, names, "the model")


def _texts(part: _Part, names: Sequence[str]) -> Texts:
    return dict(zip(names, map(part.texts, _places(part, names)), strict=True))


class _BadCells:
    """The cells that count as missing though they are filled, gathered over all the batches."""

    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._shown = defaultdict[str, list[str]](list)

    def add(self, subject: str, table: CellTable, column: int, rows: Array) -> None:
        self._counts[subject] += len(rows)
        shown = self._shown[subject]
        for row in rows[: _SHOWN - len(shown)]:
            shown.append(f'"{table.cells[row, column][:40]}" in row {table.rows[row]}')

    def notes(self) -> list[str]:
        return [
            f"{subject}, which count as missing in {counted(count, 'row')}: "
            f"{', '.join(self._shown[subject])}{', ..' * (count > _SHOWN)}."
            for subject, count in self._counts.items()
        ]


def _feature(table: CellTable, column: int, schema: Schema, feature: int, bad: _BadCells) -> Floats:
    name, values = schema.names[feature], schema.categories[feature]
    as_written = values is not None and name in schema.as_written
    codes, texts = pd.factorize(table.texts(column))
    if values is not None:
        cells, fault = value_codes(list(texts), values, as_written)[codes], "the model has not seen"
        if values == BINARY and not as_written and np.isnan(cells).any():
            # A column that only happened to hold 0 and 1 may go on to other numbers.
            cells = np.where(np.isnan(cells), table.parsed(column)[0], cells)
    elif name in schema.dates:
        cells, fault = days(texts, schema.dates[name])[codes], "are not dates"
    else:
        cells, fault = table.parsed(column)[0], "are not plain numbers"
    missing = NO_VALUE if as_written else MISSING
    is_filled = np.array([text.lower() not in missing for text in texts])[codes]
    if len(rows := np.flatnonzero(is_filled & np.isnan(cells))):
        if values is None and table.first_batch is None and len(rows) > max(1, is_filled.sum() / 2):
            raise InputError(
                f'{table.place(rows[0])}: column "{name}" is "{table.cells[rows[0], column][:40]}"'
                f". Most of its cells {fault}, but the model was trained on such."
            )
        bad.add(f'Column "{name}" has values that {fault}', table, column, rows)
    return cells
