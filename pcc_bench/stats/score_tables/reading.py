"""A user's CSV of scores: a row per dataset and a column per method."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pcc_bench.arrays import Array, Floats
from pcc_bench.data.formats.tables.table import MISSING, CellTable, read_table
from pcc_bench.errors import InputError
from pcc_bench.stats.scores import Scores
from pcc_bench.text import unescape_cell

_NAMES_HEADER = re.compile(r"data[ _-]?sets?", re.IGNORECASE)
_SUMMARY = re.compile(
    r"((mean|average|avg|median|grand|total|sum|rank(ing)?s?|wins|std|dev)[\W_]*)+", re.IGNORECASE
)
_STARTS_AS_NUMBER = re.compile(r"[\W_]*\d")
_LAYOUT = " A score table has a row per dataset and a column of numbers per method."
_LARGEST_SCORE = 1e100  # its square must not overflow


def read_scores(path: Path, lower_is_better: bool) -> Scores:
    """Rows with an empty cell, rows of means and columns of remarks are left out by name."""
    table = read_table(path)
    named_by = _name_column(table)
    names = [f"row {row}" for row in table.rows]
    if named_by is not None:
        names = [unescape_cell(cell) for cell in table.cells[:, named_by]]
    left_out = {name: "a summary, not a dataset" for name in names if _SUMMARY.fullmatch(name)}
    is_dataset = np.array([name not in left_out for name in names])
    table = replace(table, cells=table.cells[is_dataset], rows=table.rows[is_dataset])
    datasets = [name for name in names if name not in left_out]
    _check_names(table, datasets)

    # A column with no header holds the row numbers of pandas or R.
    others = {
        unescape_cell(name): c for c, name in enumerate(table.names) if name and c != named_by
    }
    methods = {name: c for name, c in others.items() if _has_numbers(table.cells[:, c])}
    if not methods:
        raise InputError(f"{path}: it holds no scores.{_LAYOUT}")
    means = pd.DataFrame({name: _scores(table, c) for name, c in methods.items()}, index=datasets)
    for dataset, gaps in means.isna().iterrows():
        if gaps.any():
            left_out[str(dataset)] = f"no score for {', '.join(gaps.index[gaps])}"
    skipped = [name for name in others if name not in methods]
    notes = (f"Columns with no scores: {', '.join(skipped)}.",) if skipped else ()
    return Scores("score", "Score", lower_is_better, means.dropna(), left_out=left_out, notes=notes)


def _name_column(table: CellTable) -> int | None:
    """The one headed "dataset"; or the first, unless it holds row numbers or scores."""
    for column, header in enumerate(table.names):
        if _NAMES_HEADER.fullmatch(header):
            return column
    first = [cell for cell in table.cells[:, 0] if cell.lower() not in MISSING]
    if not all(re.fullmatch(r"[\d.,eE+−-]+", cell) for cell in first):
        return 0
    for column, cells in enumerate(table.cells.T):
        if all(cells) and len(set(cells)) == len(cells) and not _has_numbers(cells):
            return column
    if table.names[0] and all(map(str.isdecimal, first)):
        raise InputError(
            f'{table.path}: column "{table.names[0]}" could be scores or the datasets\' numbers. '
            'Head the column that names the datasets "dataset".'
        )
    return None if table.names[0] else 0


def _has_numbers(cells: Array) -> bool:
    return any(map(_STARTS_AS_NUMBER.match, cells))


def _check_names(table: CellTable, datasets: list[str]) -> None:
    first_row: dict[str, int] = {}
    for row, name in enumerate(datasets):
        if not name:
            raise InputError(f"{table.place(row)}: the dataset has no name.{_LAYOUT}")
        if (earlier := first_row.setdefault(name, row)) != row:
            raise InputError(
                f'{table.place(row)}: "{name}" is also in row {table.rows[earlier]}. Folds of one '
                f"dataset are not independent, so average them first.{_LAYOUT}"
            )


def _scores(table: CellTable, column: int) -> Floats:
    scores = table.numbers(column, _LAYOUT)
    for row in np.flatnonzero(np.abs(scores) > _LARGEST_SCORE)[:1]:
        method = table.names[column]
        raise InputError(f'{table.place(int(row))}: the score of "{method}" is too large.')
    return scores
