"""Another program's predictions of a study's folds, scored as one more method."""

from pathlib import Path

import numpy as np

from pcc_bench.arrays import Array, Floats
from pcc_bench.data.dataset import Dataset
from pcc_bench.data.formats.files import sha256
from pcc_bench.data.formats.tables.table import CellTable, read_table
from pcc_bench.errors import InputError
from pcc_bench.measures.regression import known_means
from pcc_bench.store.manifest import predictions_file
from pcc_bench.store.predictions import Predictions
from pcc_bench.study.machine import versions_cell
from pcc_bench.study.runners.batch import Attempt, Batch, JobSpec
from pcc_bench.text import counted, listed, unescape_cell


def file_hashes(folder: Path) -> dict[str, str]:
    """Job ids rest on these, so a changed file is scored again."""
    files = sorted(filter(Path.is_file, folder.glob("*/[0-9]*-*[0-9].csv")))
    return {path.relative_to(folder).as_posix(): sha256(path)[:16] for path in files}


def score_file(dataset: Dataset, batch: Batch, spec: JobSpec, folder: Path) -> Attempt:
    """A file that does not fit is an InputError. One that is not there yet only fails its job."""
    job, rows, attempt = spec.job, batch.test_rows, Attempt(spec, versions=versions_cell())
    if (path := folder / predictions_file(job.dataset, job.repeat, job.fold)).is_file():
        means = known_means(np.delete(dataset.Y, rows, axis=0))
        predictions = Predictions(rows, dataset.Y[rows], *_read(path, dataset, len(rows)), means)
        attempt.succeed(predictions, batch, len(dataset.Y))
    else:
        attempt.fail(f"there is no {path.relative_to(folder.parent).as_posix()}")
    return attempt


def _read(path: Path, dataset: Dataset, n_rows: int) -> tuple[Array, Floats]:
    """The labels and their scores. As for any method without scores, the labels stand in."""
    names = list(dataset.label_names)
    table = read_table(path, names, header=True)
    if len(table.rows) != n_rows:
        raise InputError(
            f"{path} has {counted(len(table.rows), 'row')}, but that fold has {n_rows} test rows. "
            "It needs one for each row of the test file that `pcc folds` writes."
        )
    labels = _numbers(table, names)
    if dataset.task == "regression":
        return labels, labels
    for row, label in np.argwhere(~np.isin(labels, (0, 1)))[:1]:
        raise InputError(
            f'{table.place(row)}: "{names[label]}" is {labels[row, label]:g}, not 0 or 1. '
            f'Scores go under "{names[label]}_score".'
        )
    of_scores = [f"{name}_score" for name in names]
    has_scores = any(_column(table, name) is not None for name in set(of_scores) - set(names))
    return labels.astype(np.uint8), _numbers(table, of_scores) if has_scores else labels


def _numbers(table: CellTable, names: list[str]) -> Floats:
    found = {name: at for name in names if (at := _column(table, name)) is not None}
    if missing := [name for name in names if name not in found]:
        raise InputError(f"{table.path} has no column for {listed(missing)}.")
    numbers = np.column_stack([table.numbers(column) for column in found.values()])
    for row, column in np.argwhere(np.isnan(numbers))[:1]:
        raise InputError(f'{table.place(row)}: "{names[column]}" has no value.')
    return numbers


def _column(table: CellTable, name: str) -> int | None:
    """By its exact name, or else by the only one that differs just in letter case."""
    if name in table.names:
        return table.names.index(name)
    alike = [at for at, each in enumerate(table.names) if _plain(each) == _plain(name)]
    return alike[0] if len(alike) == 1 else None


def _plain(name: str) -> str:
    return unescape_cell(name).strip().casefold()
