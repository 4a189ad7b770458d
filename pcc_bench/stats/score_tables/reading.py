"""A user's file of scores, as a table with a row per dataset and a column per method."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pcc_bench.data.formats.tables.table import CellTable, read_table
from pcc_bench.data.known.lock import read_lock
from pcc_bench.errors import InputError
from pcc_bench.stats.score_tables import shapes, summaries
from pcc_bench.stats.score_tables.cells import LAYOUT, holds_scores, read_cells
from pcc_bench.stats.scores import Scores
from pcc_bench.stats.settings import find_name
from pcc_bench.text import unescape_cell

_TALLY = re.compile(r"\d+(\s*[/:|–-]\s*\d+){1,2}")  # wins, ties and losses
_SUMMARY = "a summary, not a dataset"


def read_scores(path: Path, lower_is_better: bool, without: Collection[str] = ()) -> Scores:
    """Whatever is left out or guessed is named in the result's `left_out` and `notes`."""
    table, known = read_table(path), set(read_lock())
    notes = list(table.notes)
    if long := shapes.long_columns(table, known):
        means, steps = _read_long(table, *long, notes)
    else:
        means, steps = _read_wide(table, known, notes)

    unwanted = [find_name("--without", name, [*means.columns, *means.index]) for name in without]
    deviations, column_notes = summaries.deviation_columns(means)
    means = means.drop(columns=deviations)
    totals = summaries.summary_columns(means, steps)
    means = means.drop(columns=totals)
    for what, names in [("deviations", deviations), ("summaries", totals)]:
        notes += [f"Columns of {what}, left out: {', '.join(names)}."] if names else []

    rows, row_notes = summaries.summary_rows(means, steps[means.columns], known)
    left_out = dict.fromkeys(rows, _SUMMARY)
    means = means.drop(index=[*rows, *unwanted], columns=unwanted, errors="ignore")
    if means.columns.empty:
        raise InputError(f"{path}: no method is left to compare.")
    for dataset, gaps in means.isna().iterrows():
        if gaps.any():
            left_out[str(dataset)] = f"no score for {', '.join(gaps.index[gaps])}"
    notes += [note for name, note in (column_notes | row_notes).items() if name not in unwanted]
    return Scores(
        "score", "Score", lower_is_better, means.dropna(), left_out=left_out, notes=tuple(notes)
    )


def _read_wide(
    table: CellTable, known: Collection[str], notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    named_by = shapes.name_column(table)
    names = [f"row {row}" for row in table.rows] if named_by is None else _names(table, named_by)
    tallies = [
        sum(bool(_TALLY.fullmatch(cell)) for cell in row[1:]) >= max(1, len(row) - 2)
        for row in table.cells
    ]
    notes += [f'"{n}" counts wins, and is left out.' for n in np.array(names)[tallies]]
    table, names = _rows(table, names, [not tally for tally in tallies])
    remarks = [row for row, name in enumerate(names) if summaries.named_as_summary(name)]
    _check_names(table, names, remarks)
    values, steps = _numbers(table, [named_by], remarks, notes)
    values.index = steps.index = pd.Index(names)
    values, steps = (frame[~frame.index.duplicated()] for frame in (values, steps))
    if named_by is None or not shapes.is_turned(table.names[named_by], names, [*values], known):
        return values, steps
    notes.append(
        "The table was turned round, since its rows look like methods and its columns like "
        'datasets. If the rows are datasets, head their names "dataset".'
    )
    return values.T, steps.T


def _read_long(
    table: CellTable, datasets: int, methods: int, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    firsts = _spelt_alike(_names(table, datasets), _names(table, methods), notes)
    pairs = list(zip(firsts, _spelt_alike(_names(table, methods), firsts, notes), strict=True))
    _check_names(table, [" on ".join(pair[::-1]) if all(pair) else "" for pair in pairs], [])
    values, steps = _numbers(table, [datasets, methods], [], notes)
    scores = values.columns.drop(summaries.deviation_columns(values)[0])
    shape = f'a row for each "{table.names[datasets]}" and "{table.names[methods]}"'
    if len(scores) > 1:
        raise InputError(
            f"{table.path}: it has {shape}, and several columns of numbers ({', '.join(scores)}). "
            "Keep the one to compare by; or, if they are methods, keep one row per dataset, and "
            "average its folds first."
        )
    notes.append(f'Read as {shape}, with the score in "{scores[0]}".')
    index = pd.MultiIndex.from_tuples(pairs)
    rows, columns = (index.unique(level) for level in (0, 1))
    wide = [
        frame[scores[0]].set_axis(index).unstack().loc[rows, columns] for frame in (values, steps)
    ]
    return wide[0], wide[1]


def _spelt_alike(names: list[str], partners: list[str], notes: list[str]) -> list[str]:
    """Names that differ only in case are one, unless both have a score with the same partner."""
    first: dict[str, str] = {}
    alike = [first.setdefault(name.casefold(), name) for name in names]
    if len(set(zip(alike, partners, strict=True))) < len(set(zip(names, partners, strict=True))):
        return names
    changes = dict(zip(names, alike, strict=True))
    notes += [f'"{old}" was read as "{new}".' for old, new in changes.items() if old != new]
    return alike


def _numbers(
    table: CellTable, naming: list[int | None], remarks: list[int], notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    # A column with no header holds the row numbers of pandas or R.
    others = {unescape_cell(n): c for c, n in enumerate(table.names) if n and c not in naming}
    body = (
        np.delete(table.cells, remarks, axis=0) if len(remarks) < len(table.cells) else table.cells
    )
    columns = {name: c for name, c in others.items() if _starts_with_numbers(body[:, c])}
    if not columns:
        raise InputError(f"{table.path}: it holds no scores.{LAYOUT}")
    if skipped := [name for name in others if name not in columns]:
        notes.append(f"Columns with no scores: {', '.join(skipped)}.")
    cells = read_cells(table, list(columns.values()), remarks)
    notes += cells.notes
    return pd.DataFrame(cells.values, columns=[*columns]), pd.DataFrame(
        cells.steps, columns=[*columns]
    )


def _starts_with_numbers(cells: Collection[str]) -> bool:
    """Numbers that cannot be read must give an error, and not pass for remarks."""
    return holds_scores(cells) or any(re.match(r"[\W_]*\d", cell) for cell in cells)


def _names(table: CellTable, column: int) -> list[str]:
    return [unescape_cell(cell) for cell in table.cells[:, column]]


def _rows(table: CellTable, names: list[str], kept: list[bool]) -> tuple[CellTable, list[str]]:
    table = replace(table, cells=table.cells[kept], rows=table.rows[kept])
    return table, [name for name, keep in zip(names, kept, strict=True) if keep]


def _check_names(table: CellTable, names: list[str], may_repeat: list[int]) -> None:
    first_row: dict[str, int] = {}
    for row, name in enumerate(names):
        if not name:
            raise InputError(f"{table.place(row)}: the dataset has no name.{LAYOUT}")
        if (earlier := first_row.setdefault(name, row)) != row and row not in may_repeat:
            raise InputError(
                f'{table.place(row)}: "{name}" is also in row {table.rows[earlier]}. Folds of one '
                f"dataset are not independent, so average them first.{LAYOUT}"
            )
