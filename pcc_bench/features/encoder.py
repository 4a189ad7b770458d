"""From a Table to the matrix that a learner takes: in a study, in `pcc fit` and in Python."""

import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from scipy import sparse

from pcc_bench.arrays import Array, Ints, Matrix, dense, has_missing_values
from pcc_bench.data.dataset import stored
from pcc_bench.data.table import BINARY, Categories, Schema, Table
from pcc_bench.errors import DataWarning, InputError
from pcc_bench.features.own_rows import OwnRows
from pcc_bench.features.tfidf import TfIdf
from pcc_bench.features.words import MAX_WORDS, BagOfWords
from pcc_bench.text import listed

# codes: a nominal cell is an index, and a word is 0 or 1.
# indicators: nominal columns of over two values are one-hot encoded, after all the others.
# tf-idf: as indicators, but words are weighted, and come with character n-grams.
# frame: a DataFrame, for a learner that picks columns. table: the Table itself.
Coding = Literal["codes", "indicators", "tf-idf", "frame", "table"]
Storage = Literal["as given", "sparse", "sparse if complete", "dense"]

WEIGHTED = -1  # among `n_values`: a column of TF-IDF
_MOST_DENSE_INDICATORS = 1 << 23  # cells


class Form(NamedTuple):
    """How a learner takes its features. Learners of one form share a fold's."""

    coding: Coding
    storage: Storage = "as given"


class Feature(NamedTuple):
    """A column of the matrix."""

    source: str  # the table's column
    name: str
    values: Categories


@dataclass(frozen=True, eq=False)
class Encoder:
    """All that it knows comes from training rows."""

    schema: Schema
    form: Form
    is_sparse: bool | None = None  # None: as the rows come
    vocabularies: dict[str, BagOfWords | TfIdf] = field(default_factory=dict)
    kept: Ints | None = None  # the commonest indicators, where a dense learner cannot take all

    @classmethod
    def fit(cls, table: Table, form: Form, *, keep_storage: bool = False) -> tuple[Self, Matrix]:
        """With `keep_storage`, a matrix stays dense or sparse, as its user made it."""
        if isinstance(table, OwnRows):  # a user's own, for a learner that picks its columns
            return cls(Schema((), ()), Form("table")), table
        encoder = cls(table.schema, form)
        if form.coding in ("frame", "table"):
            return encoder, encoder.transform(table)
        bags = []
        for name, texts in table.texts.items():
            separator, is_linear = table.schema.lists.get(name), form.coding == "tf-idf"
            encoder.vocabularies[name], bag = (
                TfIdf.fit(texts)
                if is_linear and not separator
                else BagOfWords.fit(texts, separator, None if is_linear else MAX_WORDS)
            )
            bags.append(bag)
        if not (width := sum(part.shape[1] for part in (table.X, *bags))):
            raise InputError(f"the training rows have no words in {', '.join(table.texts)}.")
        encoder = encoder._for_storage(table.X, width, keep_storage)
        return encoder, encoder._joined(table.X, bags)

    def transform(self, table: Table) -> Matrix:
        """`table` must have this schema; `data.matching` gives it that."""
        if self.form.coding in ("frame", "table"):
            return OwnRows.of(table) if self.form.coding == "frame" else table
        bags = [each.transform(table.texts[name]) for name, each in self.vocabularies.items()]
        return self._joined(self._with_bits(table.X), bags)

    @cached_property
    def n_values(self) -> Ints:
        """For each column of the matrix: its number of values, 0 if numeric, or WEIGHTED."""
        if self.form.coding == "frame":
            return np.zeros(len(self.schema.names) + len(self.schema.text), np.int32)
        words = [
            np.full(len(each.names), WEIGHTED if isinstance(each, TfIdf) else 2)
            for each in self.vocabularies.values()
        ]
        n_indicators = self._widths.sum() if self.kept is None else len(self.kept)
        parts = self.schema.n_values[~self._is_wide], *words, np.full(n_indicators, 2)
        return np.concatenate(parts).astype(np.int32)

    @cached_property
    def features(self) -> list[Feature]:
        """A word is called `column:word` where the word alone is ambiguous."""
        columns = list(map(Feature, self.schema.names, self.schema.names, self.schema.categories))
        taken, has_several = set(self.schema.names), len(self.vocabularies) > 1
        words = [
            Feature(name, f"{name}:{word}" if has_several or word in taken else word, BINARY)
            for name, vocabulary in self.vocabularies.items()
            for word in vocabulary.names
        ]
        indicators = [
            Feature(columns[wide].name, f"{columns[wide].name} = {value}", BINARY)
            for wide in np.flatnonzero(self._is_wide)
            for value in columns[wide].values or ()
        ]
        indicators = indicators if self.kept is None else [indicators[j] for j in self.kept]
        return [*(columns[j] for j in np.flatnonzero(~self._is_wide)), *words, *indicators]

    @cached_property
    def _is_wide(self) -> Array:
        return (self.schema.n_values > 2) & (self.form.coding in ("indicators", "tf-idf"))

    @cached_property
    def _is_bit(self) -> Array:
        """By column: whether it only happened to hold 0 and 1, and the learner takes codes."""
        declared = set(self.schema.as_written)
        columns = zip(self.schema.names, self.schema.categories, strict=True)
        is_bit = [values == BINARY and name not in declared for name, values in columns]
        return np.array(is_bit if self.form.coding == "codes" else [], bool)

    def _with_bits(self, X: Matrix) -> Matrix:
        """A 2 or a 0.9 in such a column is no code. It counts as 1, as under a test of > 0."""
        if not self._is_bit.any():
            return X
        is_sparse = sparse.issparse(X)
        cells, is_bit = (X.data, self._is_bit[X.indices]) if is_sparse else (X, self._is_bit)
        if (is_odd := is_bit & (cells != 1) & (np.abs(cells) > 0)).any():
            X = X.copy()
            (X.data if is_sparse else X)[is_odd] = cells[is_odd] > 0
        return X

    @property
    def _widths(self) -> Ints:
        return self.schema.n_values[self._is_wide]

    def _for_storage(self, X: Matrix, width: int, keep_storage: bool) -> Self:
        """A result can depend on storage, so the content decides that, and not the file."""
        most = max(_MOST_DENSE_INDICATORS // X.shape[0], 2 * width, 100)
        are_many, may_be_sparse = self._widths.sum() > most, self._may_be_sparse(X)
        if are_many and not may_be_sparse:
            counts = np.ravel((self._indicators(X) == 1).sum(axis=0))
            kept = np.sort(np.argsort(-counts, kind="stable")[:most])
            names = listed([self.schema.names[at] for at in np.flatnonzero(self._is_wide)])
            note = (
                f"The learner needs a dense matrix, so it gets only the {most:,} commonest of the "
                f"{len(counts):,} categories in {names}. C4.5 and `linear` take them all."
            )
            warnings.warn(note, DataWarning, stacklevel=2)
            return replace(self, is_sparse=False, kept=kept)
        if self.form.storage == "as given" or (keep_storage and not are_many):
            return self
        is_worth_it = are_many or bool(self.vocabularies) or sparse.issparse(stored(X))
        return replace(self, is_sparse=bool(may_be_sparse and is_worth_it))

    def _may_be_sparse(self, X: Matrix) -> bool:
        """Few estimators take NaN in a sparse matrix."""
        if self.form.storage == "sparse if complete":
            return not has_missing_values(X)
        return self.form.storage != "dense"

    def _joined(self, X: Matrix, bags: list[Matrix]) -> Matrix:
        """The table's other columns, then the words, and then the indicators."""
        parts = [X, *bags]
        if self._is_wide.any():
            parts = [X[:, np.flatnonzero(~self._is_wide)], *bags, self._indicators(X)]
        parts = [part for part in parts if part.shape[1]]
        is_sparse = bool(bags) or sparse.issparse(X)
        if self.is_sparse is not None:
            is_sparse = self.is_sparse and self._may_be_sparse(X)
        if not is_sparse:
            return dense(parts[0]) if len(parts) == 1 else np.hstack([*map(dense, parts)])
        parts = [part if sparse.issparse(part) else sparse.csr_matrix(part) for part in parts]
        return parts[0] if len(parts) == 1 else sparse.hstack(parts, "csr")

    def _indicators(self, X: Matrix) -> Matrix:
        """As CSR. A missing value stays NaN, in its column's first indicator."""
        codes, widths = dense(X[:, np.flatnonzero(self._is_wide)]), self._widths
        is_known = (codes >= 0) & (codes < widths)
        columns = np.cumsum(widths) - widths + np.where(is_known, codes, 0)
        starts = np.arange(0, codes.size + 1, len(widths), dtype=np.int32)
        entries = np.where(is_known, 1, np.nan).ravel(), columns.ravel().astype(np.int32), starts
        matrix = sparse.csr_matrix(entries, (len(codes), widths.sum()))
        return matrix if self.kept is None else matrix[:, self.kept]
