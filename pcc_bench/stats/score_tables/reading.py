"""A user's file of scores, as a table of datasets and methods for each measure."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pcc_bench.arrays import Array
from pcc_bench.data.formats.tables.table import CellTable, read_table
from pcc_bench.data.pinned import read_lock
from pcc_bench.errors import InputError
from pcc_bench.stats.score_tables import shapes, summaries
from pcc_bench.stats.score_tables.cells import LAYOUT, holds_scores, read_cells
from pcc_bench.stats.scores import Scores
from pcc_bench.stats.settings import find_name
from pcc_bench.text import unescape_cell

_TALLY = re.compile(r"\d+(\s*[/:|–-]\s*\d+){1,2}")  # wins, ties and losses


def read_scores(path: Path, lower_is_better: bool, without: Collection[str] = ()) -> list[Scores]:
    """Whatever is left out or guessed is named in the results' `left_out` and `notes`."""
    known, found = set(read_lock()), {}
    for measure, table in _by_measure(read_table(path)).items():
        notes = list(table.notes)
        long = shapes.long_columns(table, known)
        read = _read_long(table, *long, notes) if long else {"": _read_wide(table, known, notes)}
        for column, numbers in read.items():
            name = f"{measure} {column}".strip() if len(read) > 1 else measure or column
            found[name] = numbers, notes.copy()

    names = {str(n): None for numbers, _ in found.values() for n in (*numbers, *numbers.index)}
    unwanted = [find_name("--without", name, names) for name in without]
    scores, is_alone = [], len(found) == 1
    for name, (numbers, notes) in found.items():
        lower = shapes.direction(name, lower_is_better, is_alone, notes)
        means, left_out = summaries.without_summaries(numbers, unwanted, known, notes)
        if means.columns.empty:
            raise InputError(f"{path}: no method is left to compare.")
        key, title = ("score", name or "Score") if is_alone else (name, name)
        scores.append(Scores(key, title, lower, means, left_out=left_out, notes=tuple(notes)))
    return scores


def _by_measure(table: CellTable) -> dict[str, CellTable]:
    if (column := shapes.measure_column(table)) is None:
        return {"": table}
    names = _first_spellings(_names(table, column))
    rest = replace(
        table,
        names=table.names[:column] + table.names[column + 1 :],
        cells=np.delete(table.cells, column, axis=1),
        notes=(*table.notes, f'Each value of "{table.names[column]}" is analysed alone.'),
    )
    return {name: _rows(rest, np.array(names) == name) for name in dict.fromkeys(names)}


def _read_wide(table: CellTable, known: Collection[str], notes: list[str]) -> pd.DataFrame:
    named_by = shapes.name_column(table)
    tallies = [sum(bool(_TALLY.fullmatch(cell)) for cell in row[1:]) for row in table.cells]
    is_tally = np.array(tallies) >= max(1, len(table.names) - 2)
    for name in _names(_rows(table, is_tally), named_by):
        notes.append(f'"{name}" counts wins, and is left out.')
    table = _rows(table, ~is_tally)
    names = _names(table, named_by)
    remarks = [row for row, name in enumerate(names) if summaries.named_as_summary(name)]
    _check_names(table, names, remarks)
    numbers = _numbers(table, [named_by], remarks, notes)
    counts = summaries.count_columns(numbers.drop(index=remarks).astype(float), True, notes)
    numbers = numbers.drop(columns=counts).set_axis(names)
    numbers = numbers[~numbers.index.duplicated()]
    if named_by is None or not shapes.is_turned(table.names[named_by], names, [*numbers], known):
        return numbers
    notes.append(
        "The table was turned round, since its rows look like methods and its columns like "
        'datasets. If the rows are datasets, head their names "dataset".'
    )
    return numbers.T


def _read_long(
    table: CellTable, datasets: int, methods: int, notes: list[str]
) -> dict[str, pd.DataFrame]:
    """Each column of scores is a measure."""
    firsts = _spelt_alike(_names(table, datasets), _names(table, methods), notes)
    pairs = list(zip(firsts, _spelt_alike(_names(table, methods), firsts, notes), strict=True))
    _check_names(table, [" on ".join(pair[::-1]) if all(pair) else "" for pair in pairs], [])
    numbers = _numbers(table, [datasets, methods], [], notes)
    values = numbers.astype(float)
    counts = summaries.count_columns(values, False, notes)
    scores = values.columns.drop([*counts, *summaries.deviation_columns(values)[0]])
    shape = f'a row for each "{table.names[datasets]}" and "{table.names[methods]}"'
    are_measures = any(shapes.is_loss(name) is not None for name in scores)
    if len(scores) > 1 and not (are_measures or shapes.METHODS.fullmatch(table.names[methods])):
        raise InputError(
            f"{table.path}: it has {shape}, and several columns of numbers ({', '.join(scores)}). "
            f'If they are measures, head "{table.names[methods]}" "method". If they are methods, '
            "keep one row per dataset, and average its folds first."
        )
    held = f'the score in "{scores[0]}"' if len(scores) == 1 else "a measure in each column"
    notes.append(f"Read as {shape}, with {held}.")
    numbers.index = index = pd.MultiIndex.from_tuples(pairs)
    return {n: numbers[n].unstack().loc[index.unique(0), index.unique(1)] for n in scores}


def _first_spellings(names: list[str]) -> list[str]:
    first: dict[str, str] = {}
    return [first.setdefault(name.casefold(), name) for name in names]


def _spelt_alike(names: list[str], partners: list[str], notes: list[str]) -> list[str]:
    """Names that differ only in case are one, unless both have a score with the same partner."""
    alike = _first_spellings(names)
    if len(set(zip(alike, partners, strict=True))) < len(set(zip(names, partners, strict=True))):
        return names
    changes = dict(zip(names, alike, strict=True))
    notes += [f'"{old}" was read as "{new}".' for old, new in changes.items() if old != new]
    return alike


def _numbers(
    table: CellTable, naming: list[int | None], remarks: list[int], notes: list[str]
) -> pd.DataFrame:
    # A column with no header holds the row numbers of pandas or R.
    others = {unescape_cell(n): c for c, n in enumerate(table.names) if n and c not in naming}
    body = np.delete(table.cells, remarks if len(remarks) < len(table.cells) else [], axis=0)
    columns = {name: c for name, c in others.items() if _starts_with_numbers(body[:, c])}
    if not columns:
        raise InputError(f"{table.path}: it holds no scores.{LAYOUT}")
    if skipped := [name for name in others if name not in columns]:
        notes.append(f"Columns with no scores: {', '.join(skipped)}.")
    if 0 < len(counts := [*filter(summaries.DESCRIBES.fullmatch, columns)]) < len(columns):
        summaries.note_columns(counts, "counts", notes)
        columns = {name: column for name, column in columns.items() if name not in counts}
    return read_cells(table, columns, remarks, notes)


def _starts_with_numbers(cells: Collection[str]) -> bool:
    """Numbers that cannot be read must give an error, and not pass for remarks."""
    return holds_scores(cells) or any(re.match(r"[\W_]*\d", cell) for cell in cells)


def _names(table: CellTable, column: int | None) -> list[str]:
    if column is None:
        return [f"row {row}" for row in table.rows]
    return [unescape_cell(cell) for cell in table.cells[:, column]]


def _rows(table: CellTable, kept: Array) -> CellTable:
    return replace(table, cells=table.cells[kept], rows=table.rows[kept])


def _check_names(table: CellTable, names: list[str], may_repeat: list[int]) -> None:
    first_row: dict[str, int] = {}
    for row, name in enumerate(names):
        if not name:
            raise InputError(f"{table.place(row)}: the dataset has no name.{LAYOUT}")
        if (earlier := first_row.setdefault(name, row)) != row and row not in may_repeat:
            cells = zip(table.names, table.cells[row], table.cells[earlier], strict=True)
            apart = [f'"{head}"' for head, a, b in cells if a != b and not holds_scores([a, b])]
            advice = f' If {apart[0]} names a measure, head it "measure".' if apart else ""
            raise InputError(
                f'{table.place(row)}: "{name}" is also in row {table.rows[earlier]}.{advice} Folds '
                f"of one dataset are not independent, so average them first.{LAYOUT}"
            )
