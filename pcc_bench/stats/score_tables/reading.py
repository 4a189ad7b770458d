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
_SUMMARY = "a summary, not a dataset"
_Frames = tuple[pd.DataFrame, pd.DataFrame]  # scores, and the value of each one's last digit


def read_scores(path: Path, lower_is_better: bool, without: Collection[str] = ()) -> list[Scores]:
    """Whatever is left out or guessed is named in the results' `left_out` and `notes`."""
    known, found = set(read_lock()), {}
    for measure, table in _by_measure(read_table(path)).items():
        notes = list(table.notes)
        long = shapes.long_columns(table, known)
        read = _read_long(table, *long, notes) if long else {"": _read_wide(table, known, notes)}
        for column, frames in read.items():
            name = f"{measure} {column}".strip() if len(read) > 1 else measure or column
            found[name] = frames, notes

    names = dict.fromkeys(n for (means, _), _ in found.values() for n in (*means, *means.index))
    unwanted = [find_name("--without", str(name), [*map(str, names)]) for name in without]
    scores, is_alone = [], len(found) == 1
    for name, (frames, notes) in found.items():
        lower, guess = shapes.direction(name, lower_is_better, is_alone)
        key, title = ("score", name or "Score") if is_alone else (name, name)
        blank = Scores(key, title, lower, pd.DataFrame(), notes=(*notes, *filter(None, [guess])))
        scores.append(_without_summaries(blank, *frames, unwanted, known))
        if scores[-1].means.columns.empty:
            raise InputError(f"{path}: no method is left to compare.")
    return scores


def _by_measure(table: CellTable) -> dict[str, CellTable]:
    if (column := shapes.measure_column(table)) is None:
        return {"": table}
    first: dict[str, str] = {}
    names = np.array([first.setdefault(name.casefold(), name) for name in _names(table, column)])
    rest = replace(
        table,
        names=table.names[:column] + table.names[column + 1 :],
        cells=np.delete(table.cells, column, axis=1),
        notes=(*table.notes, f'Each value of "{table.names[column]}" is analysed alone.'),
    )
    return {name: _rows(rest, names == name) for name in first.values()}


def _without_summaries(
    blank: Scores, means: pd.DataFrame, steps: pd.DataFrame, unwanted: list[str], known: set[str]
) -> Scores:
    notes = list(blank.notes)
    deviations, column_notes = summaries.deviation_columns(means)
    means = means.drop(columns=deviations)
    totals = summaries.summary_columns(means, steps)
    means = means.drop(columns=totals)
    for what, names in [("deviations", deviations), ("summaries", totals)]:
        notes += [f"Columns of {what}, left out: {', '.join(names)}."] if names else []

    rows, row_notes = summaries.summary_rows(means, steps[means.columns], known)
    left_out = dict.fromkeys(rows, _SUMMARY)
    means = means.drop(index=[*rows, *unwanted], columns=unwanted, errors="ignore")
    for dataset, holes in means.isna().iterrows():
        if holes.any():
            left_out[str(dataset)] = f"no score for {', '.join(holes.index[holes])}"
    notes += [note for name, note in (column_notes | row_notes).items() if name not in unwanted]
    return replace(blank, means=means.dropna(), left_out=left_out, notes=tuple(notes))


def _read_wide(table: CellTable, known: Collection[str], notes: list[str]) -> _Frames:
    named_by = shapes.name_column(table)
    names = [f"row {row}" for row in table.rows] if named_by is None else _names(table, named_by)
    tallies = [
        sum(bool(_TALLY.fullmatch(cell)) for cell in row[1:]) >= max(1, len(row) - 2)
        for row in table.cells
    ]
    notes += [f'"{n}" counts wins, and is left out.' for n in np.array(names)[tallies]]
    table, names = _rows(table, ~np.array(tallies)), np.array(names)[~np.array(tallies)].tolist()
    remarks = [row for row, name in enumerate(names) if summaries.named_as_summary(name)]
    _check_names(table, names, remarks)
    values, steps = _numbers(table, [named_by], remarks, notes)
    counts, doubts = summaries.count_columns(values.drop(index=remarks), are_methods=True)
    values, steps = values.drop(columns=counts), steps.drop(columns=counts)
    notes += doubts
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
) -> dict[str, _Frames]:
    """Each column of scores is a measure."""
    firsts = _spelt_alike(_names(table, datasets), _names(table, methods), notes)
    pairs = list(zip(firsts, _spelt_alike(_names(table, methods), firsts, notes), strict=True))
    _check_names(table, [" on ".join(pair[::-1]) if all(pair) else "" for pair in pairs], [])
    values, steps = _numbers(table, [datasets, methods], [], notes)
    counts, doubts = summaries.count_columns(values, are_methods=False)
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
    notes += [*doubts, f"Read as {shape}, with {held}."]
    index = pd.MultiIndex.from_tuples(pairs)
    rows, columns = (index.unique(level) for level in (0, 1))

    def wide(cells: "pd.Series[float]") -> pd.DataFrame:
        return cells.set_axis(index).unstack().loc[rows, columns]

    return {name: (wide(values[name]), wide(steps[name])) for name in scores}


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
) -> _Frames:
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
    if 0 < len(counts := [*filter(summaries.DESCRIBES.fullmatch, columns)]) < len(columns):
        notes.append(f"Columns of counts, left out: {', '.join(counts)}.")
        columns = {name: column for name, column in columns.items() if name not in counts}
    cells = read_cells(table, list(columns.values()), remarks)
    notes += cells.notes
    values, steps = (pd.DataFrame(each, columns=[*columns]) for each in (cells.values, cells.steps))
    return values, steps


def _starts_with_numbers(cells: Collection[str]) -> bool:
    """Numbers that cannot be read must give an error, and not pass for remarks."""
    return holds_scores(cells) or any(re.match(r"[\W_]*\d", cell) for cell in cells)


def _names(table: CellTable, column: int) -> list[str]:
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
