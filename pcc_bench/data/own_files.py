"""Reading a user's own files, in whichever format, so that nothing in them leaks the labels."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from pcc_bench.data.copies import copy_groups, joined
from pcc_bench.data.dataset import Dataset, Source, stored
from pcc_bench.data.formats import arff, libsvm, matlab
from pcc_bench.data.formats.cache import read_cached
from pcc_bench.data.formats.files import format_of
from pcc_bench.data.formats.tables import reader
from pcc_bench.data.kinds import misfit, settle
from pcc_bench.data.table import BINARY
from pcc_bench.errors import InputError
from pcc_bench.text import counted

_UNSEEN = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_READERS = {
    "arff": arff.read_dataset,
    "table": reader.read_dataset,
    "libsvm": libsvm.read_dataset,
    "matlab": matlab.read_dataset,
}


def read_own_files(source: Source) -> Dataset:
    """A file's rows, followed by those of its test file if it has one."""
    kind, *others = map(format_of, source.paths)
    if others and others != [kind]:
        raise InputError(f"{source.test}: a test file needs the format of its training file.")
    if kind == "arff" and source.labels is None:
        source = replace(source, labels=arff.label_xml_beside(source.paths[0]))
    return read_cached(partial(_read, kind), source)


def _read(kind: str, source: Source) -> Dataset:
    dataset = _settled(_READERS[kind](source), has_types=kind != "table")
    if not dataset.table.shape[1]:
        raise InputError(f"{source.path}: no feature is left. {dataset.reading.notes[-1]}")
    for label in np.flatnonzero(np.isnan(dataset.Y).all(axis=0))[:1]:
        raise InputError(f'{source.path}: "{dataset.label_names[label]}" is missing in every row.')
    for find in (_column_warnings, _split_warnings, _summary_row_warnings):
        dataset.reading.warnings += find(dataset)
    return _with_copies_grouped(dataset)


def _settled(dataset: Dataset, has_types: bool) -> Dataset:
    table, reading = dataset.table, dataset.reading
    if has_types:  # values that a file declares apart stay apart
        table = replace(table, schema=replace(table.schema, as_written=table.schema.names))
    n_training = None if dataset.test_rows is None else int(dataset.test_rows[0])
    table, left_out, notes = settle(table, reading.declared, n_training)
    if not notes:
        return dataset
    schema = table.schema
    reading.notes += notes
    reading.ignored += left_out
    reading.dates, reading.lists = schema.dates, schema.lists
    reading.as_written = [name for name in reading.as_written if name in schema.as_written]
    return replace(
        dataset,
        X=stored(table.X, written_sparse=has_types and sparse.issparse(table.X)),
        feature_names=schema.names,
        categories=schema.categories,
        texts={name: table.texts[name] for name in reading.columns if name in table.texts} or None,
    )


def _with_copies_grouped(dataset: Dataset) -> Dataset:
    if (copies := copy_groups(dataset.table)) is None:
        return dataset
    n_copies = len(copies) - int(copies.max()) - 1
    note = f"Rows that copy an earlier row's features: {n_copies:,}. Copies stay in one fold"
    if (tested := dataset.test_rows) is not None:
        n_seen = np.isin(copies[tested], np.delete(copies, tested)).sum()
        note += f", but a given split is kept, in which {n_seen:,} test rows copy a training row"
    dataset.reading.notes.append(f"{note}.")
    groups = copies if dataset.groups is None else joined(dataset.groups, copies)
    return replace(dataset, groups=groups)


def _column_warnings(dataset: Dataset) -> Iterator[str]:
    meant = set(dataset.reading.declared)
    yield from _near_twins("The labels include", dataset.label_names)
    for name, values in zip(dataset.feature_names, dataset.categories, strict=True):
        if values and values != BINARY and name not in meant:
            yield from _near_twins(f'Column "{name}" has', values)
            # Two values split the rows alike, whether they are categories or numbers.
            if len(values) > 2 and (what := misfit(values)):
                yield (
                    f'Column "{name}" seems to hold {what} ("{values[0][:40]}"), but each value '
                    "was read as an unrelated category. Write plain numbers, one in a column, drop "
                    "it with `ignore`, or list it under `nominal` if its values are categories."
                )


def _near_twins(subject: str, values: Sequence[str]) -> Iterator[str]:
    """Values that differ by a final full stop, or by a character that cannot be seen."""
    seen: dict[str, str] = {}
    for value in values:
        bare = _UNSEEN.sub("", value).rstrip(".,;:")
        if bare and (twin := seen.setdefault(bare, value)) != value:
            yield f"{subject} both {twin[:40]!r} and {value[:40]!r}. Is one a misspelling?"
            return


def _split_warnings(dataset: Dataset) -> Iterator[str]:
    groups, test_rows = dataset.groups, dataset.test_rows
    if groups is None or test_rows is None:
        return
    if n_shared := len(np.intersect1d(groups[test_rows], np.delete(groups, test_rows))):
        yield (
            f"The given training and test rows share {counted(n_shared, 'group')}; "
            "`groups` does not change a given split."
        )


def _summary_row_warnings(dataset: Dataset) -> Iterator[str]:
    """A row of totals is refused among yes/no labels, but passes beside targets or tags."""
    is_regression = dataset.task == "regression"
    if len(dataset.Y) < 5 or (not is_regression and dataset.positives[-1].any()):
        return
    numbers = dataset.Y if is_regression else dataset.X[:, np.flatnonzero(dataset.n_values == 0)]
    if sparse.issparse(numbers):
        return
    above, last = numbers[:-1], numbers[-1]
    for what, values in (("sum", above.sum(axis=0)), ("mean", above.mean(axis=0))):
        fits = np.isclose(last, values, 1e-6, 0) | np.isnan(last)
        if np.nansum(abs(last)) and above.std(axis=0).all() and fits.all():
            remedy = "If it is a summary, remove it."
            yield f"The last row's numbers are the {what} of those above. {remedy}"
