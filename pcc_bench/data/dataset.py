"""A multi-label dataset in memory, what its user asked for, and what its reader made of that."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy import sparse

from pcc_bench.arrays import Array, Bits, Ints, Matrix
from pcc_bench.data.table import Categories, Schema, Table, Texts
from pcc_bench.data.tokens import words

Task = Literal["classification", "regression"]
Labels = tuple[str, ...] | Path | int  # names, a Mulan XML file, or the first n or last -n columns

_MOSTLY_ZERO = 0.25  # the largest share of non-zero cells that is held as CSR


@dataclass(frozen=True)
class Source:
    """A file with what the user says of its columns or, with no path, a known dataset's name."""

    name: str
    path: Path | None = None
    test: Path | None = None
    labels: Labels | None = None
    nominal: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    groups: str | None = None
    task: Task = "classification"
    published: bool = False  # whether to keep the split that the data was published with
    numeric: tuple[str, ...] = ()
    header: bool | None = None
    min_positives: int = 0
    drop_unlabelled: bool = False

    @property
    def paths(self) -> list[Path]:
        return [Path(path) for path in (self.path, self.test) if path is not None]


@dataclass
class Reading:
    """What a reader made of a file's columns, and what it has to tell the user."""

    files: list[str] = field(default_factory=list)  # empty unless they are the user's own
    columns: list[str] = field(default_factory=list)  # all of the file's, in its order
    label_columns: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    group_column: str | None = None
    declared: list[str] = field(default_factory=list)  # features whose kind is not to be guessed
    as_written: list[str] = field(default_factory=list)  # these three as in `Schema`
    dates: dict[str, str] = field(default_factory=dict)
    lists: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # what was dropped or guessed
    selection: list[str] = field(default_factory=list)  # the labels and rows dropped on request
    warnings: list[str] = field(default_factory=list)  # what is probably not what the user wants


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features `X` and 0/1 labels `Y`, a row per example.

    `X` is a float64 array or CSR matrix, with NaN for a missing value. `categories[j]` is None
    for a numeric column; for a nominal one it lists the values, and a cell holds an index into it.
    `test_rows` are the rows that came from a separate test file. For regression, `Y` holds float64
    targets. `Y` is uint8 unless some labels are unknown, which are NaN, as missing targets are.
    `groups` numbers the sets of rows that no fold may split. `texts` are free-text
    columns, which stay raw because their vocabulary must come from training rows alone.
    """

    name: str
    X: Matrix = field(repr=False)
    Y: Array = field(repr=False)
    feature_names: tuple[str, ...] = field(repr=False)
    label_names: tuple[str, ...] = field(repr=False)
    categories: tuple[Categories, ...] = field(repr=False)
    test_rows: Ints | None = field(default=None, repr=False)
    generated: bool = False
    task: Task = "classification"
    groups: Ints | None = field(default=None, repr=False)
    texts: Texts | None = field(default=None, repr=False)
    reading: Reading = field(default_factory=Reading, repr=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A field that a pickle lacks has its default."""
        vars(self).update(state, reading=Reading(**vars(state.get("reading") or Reading())))

    @cached_property
    def table(self) -> Table:
        texts, reading = self.texts or {}, self.reading
        schema = Schema(
            self.feature_names,
            self.categories,
            tuple(texts),
            lists=reading.lists,
            dates=reading.dates,
            as_written=tuple(reading.as_written),
        )
        return Table(schema, self.X, texts)

    @property
    def n_values(self) -> Ints:
        return self.table.schema.n_values

    @property
    def positives(self) -> Bits:
        """The labels as uint8, with an unknown one as 0."""
        return self.Y if self.Y.dtype == np.uint8 else (self.Y == 1).astype(np.uint8)

    @property
    def categorical_features(self) -> dict[int, range]:
        """The codes of each nominal column, for an estimator that is given rows of `X`."""
        return {column: range(n) for column, n in enumerate(self.n_values.tolist()) if n}

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that results depend on: not of names, file format or storage."""
        X = sparse.csr_matrix(self.X, copy=True)
        X.eliminate_zeros()
        X.sort_indices()
        test_rows = None if self.test_rows is None else self.test_rows.tolist()
        outline = [X.shape, self.Y.shape, self.n_values.tolist(), test_rows]
        digest = hashlib.sha256(json.dumps(outline).encode())
        digest.update(X.indptr.astype("<i8"))
        digest.update(X.indices.astype("<i4"))
        digest.update(np.where(np.isnan(X.data), np.nan, X.data).astype("<f8", copy=False).data)
        if self.task == "regression":
            targets = np.where(np.isnan(self.Y), np.nan, self.Y + 0.0)  # -0.0 becomes 0.0
            digest.update(b"targets" + targets.astype("<f8").tobytes())
        else:
            digest.update(np.nan_to_num(self.Y, nan=2).astype(np.uint8).tobytes())
        if self.groups is not None:
            digest.update(b"groups" + self.groups.astype("<i8").tobytes())
        for name, texts in (self.texts or {}).items():
            digest.update(self.table.schema.lists.get(name, "").encode())
            digest.update(b"text" + json.dumps(list(texts)).encode())
            digest.update(json.dumps(odd).encode() if (odd := _unusual_words(texts)) else b"")
        return digest.hexdigest()


def _unusual_words(texts: Array) -> list[list[str]]:
    """The words of the texts in which they are not just the runs of letters and digits."""
    found = zip(texts, map(words, texts), strict=True)
    return [split for text, split in found if split != re.findall(r"\w+", text.lower())]


def stored(X: Matrix, *, written_sparse: bool = False) -> Matrix:
    """X as CSR if its file was sparse or it is mostly zero, else as an array."""
    most = _MOSTLY_ZERO * X.shape[0] * X.shape[1]
    if sparse.issparse(X):
        is_kept = written_sparse or X.nnz <= most
        return sparse.csr_matrix(X).sorted_indices() if is_kept else X.toarray(order="C")
    if np.count_nonzero(is_filled := X != 0) > most and not written_sparse:
        return np.ascontiguousarray(X)
    # Several times as quick as scipy's own way.
    rows, columns = np.divmod(np.flatnonzero(is_filled), max(X.shape[1], 1))
    starts = rows.searchsorted(np.arange(len(X) + 1))
    return sparse.csr_matrix((X[rows, columns], columns, starts), X.shape)
