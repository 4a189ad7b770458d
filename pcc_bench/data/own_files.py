"""Reading a user's own files, in whichever format, with warnings about what seems amiss."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from pcc_bench.data.cache import Reader, read_cached
from pcc_bench.data.dataset import Dataset
from pcc_bench.data.formats.arff.reader import label_xml_beside, read_arff
from pcc_bench.data.formats.detect import Format, format_of
from pcc_bench.data.formats.libsvm import read_libsvm
from pcc_bench.data.formats.matlab import read_matlab
from pcc_bench.data.formats.roles import Choices
from pcc_bench.data.formats.tables.reader import read_tables
from pcc_bench.data.suspect_columns import column_warnings
from pcc_bench.errors import InputError
from pcc_bench.text import counted

_READERS: dict[Format, Reader] = {
    "arff": read_arff,
    "table": read_tables,
    "libsvm": read_libsvm,
    "matlab": read_matlab,
}


def read_own_files(name: str, paths: Sequence[Path], choices: Choices) -> Dataset:
    """A file's rows, followed by those of its test file if it has one."""
    kind, *others = map(format_of, paths)
    if others and others != [kind]:
        raise InputError(f"{paths[-1]}: a test file needs the format of its training file.")
    if kind == "arff" and choices.labels is None:
        choices = choices._replace(labels=label_xml_beside(paths[0]))

    def read(name: str, paths: Sequence[Path], choices: Choices) -> Dataset:
        dataset = _READERS[kind](name, paths, choices)
        if dataset.reading:
            dataset.reading.warnings += [
                *column_warnings(dataset),
                *_split_warnings(dataset),
                *_summary_row_warnings(dataset),
            ]
        return dataset

    return read_cached(read, name, paths, choices)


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
    """A row of totals is refused among labels, but passes for an example among targets."""
    if dataset.task != "regression" or len(dataset.Y) < 5:
        return
    above, last = dataset.Y[:-1], dataset.Y[-1]
    for what, values in (("sum", above.sum(axis=0)), ("mean", above.mean(axis=0))):
        if last.any() and above.std(axis=0).all() and np.allclose(last, values, 1e-6, 0):
            yield (
                f"The last row's targets are the {what} of those above. If it is a summary, "
                "remove it."
            )
