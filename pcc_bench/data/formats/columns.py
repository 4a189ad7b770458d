"""A file's named columns, in whichever format, and the dataset that they give."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from pcc_bench.arrays import Array, Floats, Ints, Matrix
from pcc_bench.data.dataset import Dataset, Reading, Source, Task
from pcc_bench.data.formats import limits
from pcc_bench.data.formats.roles import Roles, folded
from pcc_bench.data.formats.values import MARKS, MISSING, NO_VALUE, is_number, label_value
from pcc_bench.data.table import Categories
from pcc_bench.errors import InputError
from pcc_bench.text import listed

Tags = tuple[Array, list[str]]  # a dataset's `Y`, and the tag of each of its columns


@dataclass(eq=False)
class FileColumns(ABC):
    """The rows of a file, and after them those of its test file. Reading them adds to the notes."""

    path: Path
    names: list[str]
    place: Callable[[int], str]  # names a row's file and line, for a message
    test_rows: Ints | None = field(default=None, kw_only=True)
    strings: frozenset[str] = field(default=frozenset(), kw_only=True)  # typed so by the file
    notes: list[str] = field(default_factory=list, kw_only=True)
    warnings: list[str] = field(default_factory=list, kw_only=True)

    @abstractmethod
    def texts(self, column: int) -> Array:
        """The cells as strings."""

    @abstractmethod
    def numbers(self, column: int, advice: str = "") -> Floats:
        """The cells as numbers, with NaN where one is missing. Other text is an InputError."""

    @abstractmethod
    def features(self, roles: Roles) -> tuple[Matrix, tuple[Categories, ...]]:
        """A dataset's `X` and `categories`."""

    def factorized(self, column: int) -> tuple[Ints, Array]:
        """Each row's index into the column's distinct texts, and those."""
        return pd.factorize(self.texts(column))

    def outputs(self, columns: list[int], task: Task) -> Array:
        """A label or a target from each column."""
        if task == "classification":
            return _label_bits(self, columns)
        advice = " A regression target must be a number."
        return np.column_stack([self.numbers(column, advice) for column in columns])

    def place_of(self, column: int, text: str) -> str:
        codes, texts = self.factorized(column)
        return self.place(int(np.argmax(texts[codes] == text)))

    def dataset(self, source: Source, roles: Roles, tags: Tags | None = None) -> Dataset:
        """`tags` are the labels, if their columns do not each hold one."""

        def named(columns: Iterable[int]) -> list[str]:
            return [self.names[column] for column in columns]

        Y, label_names = tags or (self.outputs(roles.labels, source.task), named(roles.labels))
        X, categories = self.features(roles)
        features, as_written = named(roles.features), {*named(roles.nominal), *self.strings}
        reading = Reading(
            files=[path.name for path in source.paths],
            columns=list(self.names),
            label_columns=named(roles.labels),
            ignored=named(roles.ignored),
            group_column=None if roles.group is None else self.names[roles.group],
            declared=named(roles.nominal | roles.numeric),
            as_written=[name for name in features if name in as_written],
            notes=self.notes,
            warnings=self.warnings,
        )
        return Dataset(
            source.name, X, Y, tuple(features), tuple(label_names), categories, self.test_rows,
            task=source.task,
            groups=None if roles.group is None else _group_numbers(self, roles.group),
            texts={self.names[column]: self.texts(column) for column in roles.text} or None,
            reading=reading,
        )  # fmt: skip


def _label_bits(table: FileColumns, columns: list[int]) -> Array:
    """uint8 or, if some labels are unknown, floats with NaN for those.

    A blank is unknown, but no among marks. -1 means no, unless a label also says no in another way.
    """
    read = {}
    for column in columns:
        codes, texts = table.factorized(column)
        limits.check_shape(table.path, rows=len(codes), labels=len(columns))
        read[column] = codes, texts, [_label(table, column, text) for text in texts]
    found = {value for _, _, values in read.values() for value in values}
    bits, marked = [], []
    for column, (codes, texts, values) in read.items():
        if -1 in values and 0 in found:
            raise InputError(
                f'{table.place_of(column, texts[values.index(-1)])}: label "{table.names[column]}" '
                "is -1, but labels are also 0, so -1 may mean unknown. Use either 0/1 or -1/+1 "
                "throughout, and leave an unknown label empty."
            )
        meanings = np.array([np.nan if value is None else value == 1 for value in values], float)
        is_blank = np.isnan(meanings) & (texts != "?")
        if is_blank.any() and {0, -1}.isdisjoint(values if 1 in values else found):
            meanings[is_blank] = 0
            marked.append(table.names[column])
        bits.append((meanings if np.isnan(meanings).any() else meanings.astype(np.uint8))[codes])
    if -1 in found:
        table.notes.append("A label of -1 was read as absent.")
    if marked:
        note = f"A blank was read as no, since there are only marks, in {listed(marked)}."
        table.notes.append(note)
    return np.column_stack(bits)


def _label(table: FileColumns, column: int, text: str) -> int | None:
    value = 1 if text.lower() in MARKS else label_value(text)
    if value is None and text.lower() not in MISSING:
        advice = " For numeric targets, set `task: regression`." * is_number(text)
        raise InputError(
            f'{table.place_of(column, text)}: label "{table.names[column]}" is "{text}"; a label '
            f"must be 0/1, -1/+1, true/false, yes/no or Y/N.{advice}"
        )
    return value


def _group_numbers(table: FileColumns, column: int) -> Ints:
    """Groups in order of appearance. Case does not count: to join two groups leaks nothing."""
    codes, texts = table.factorized(column)
    for text in filter(NO_VALUE.__contains__, texts):
        raise InputError(
            f'{table.place_of(column, text)}: "{table.names[column]}" is missing, but it is the '
            "`groups` column. Give the row a group, even one of its own."
        )
    return np.asarray(pd.factorize(np.array([folded(text) for text in texts], object))[0][codes])
