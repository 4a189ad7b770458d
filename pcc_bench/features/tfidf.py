"""A column of texts as TF-IDF of words, pairs of words and character n-grams."""

import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count, pairwise
from typing import Self

import numpy as np
from scipy import sparse

from pcc_bench.arrays import Array, Matrix
from pcc_bench.data.tokens import words

_WORD, _PAIR, _GRAM = range(3)
_SHARES = np.array([0.3, 0.2, 0.5])  # of a row's squared length, by kind
_SENTENCE_SIZES, _CODE_SIZES = (4, 3, 5), (3, 2, 4, 1, 5)  # of n-grams, the most useful first
# Each size makes an n-gram for every character. To stay within memory, a large table gets fewer
# sizes, and a very large one words alone.
_MOST_GRAMS, _MOST_DISTINCT_GRAMS = 16_000_000, 4_000_000
_BATCH = 1024  # rows that are weighted at once


@dataclass(frozen=True, eq=False)
class TfIdf:
    """Columns are named as in `iron`, `cast iron` and, for an n-gram, `[ iro]`.

    N-grams lie within a chunk: what stands between spaces, punctuation and all, with a space at
    either end. So they are worked out once for each distinct chunk.
    """

    names: tuple[str, ...]
    kinds: Array
    idf: Array
    sizes: tuple[int, ...]
    keeps_case: bool  # in n-grams, for codes and formulas: in SMILES, c and C are different atoms

    @classmethod
    def fit(cls, texts: Array) -> tuple[Self, Matrix]:
        """Keeps every word, and the pairs and n-grams that two texts have. Gives the rows too."""
        n_words = np.array([len(text.split(None, 1)) for text in texts])
        are_codes = bool((n_words == 1).sum() > (n_words > 1).sum())
        distinct = {chunk for text in texts for chunk in text.split()}
        n_sizes = min(
            _MOST_GRAMS // (1 + sum(map(len, texts))),
            _MOST_DISTINCT_GRAMS // (1 + sum(map(len, distinct))),
        )
        sizes = (_CODE_SIZES if are_codes else _SENTENCE_SIZES)[:n_sizes]
        seen: dict[str, int] = defaultdict(count().__next__)
        cells = _cells(texts, sizes, are_codes, lambda terms: map(seen.__getitem__, terms))
        counts, names = _counts(*cells, len(seen)), list(seen)
        del cells, distinct
        seen.clear()
        kinds = np.array([_GRAM if n[0] == "[" else _PAIR if " " in n else _WORD for n in names])
        n_texts = counts.getnnz(axis=0)
        kept = np.flatnonzero((n_texts > 1) | (kinds == _WORD))
        kept = kept[np.argsort(-n_texts[kept], kind="stable")]  # the solver's cache likes this
        idf = 1 + np.log((1 + len(texts)) / (1 + n_texts[kept]), dtype=np.float32)
        fitted = cls(
            tuple(names[at] for at in kept), kinds[kept].astype(np.uint8), idf, sizes, are_codes
        )
        counts = counts[:, kept]
        counts.sort_indices()
        return fitted, fitted._weighted(counts)

    def transform(self, texts: Array) -> Matrix:
        """A float32 CSR matrix. Terms that were not kept are passed over."""

        def known(terms: Iterable[str]) -> list[int]:
            return [column for column in map(self._columns.get, terms) if column is not None]

        cells = _cells(texts, self.sizes, self.keeps_case, known)
        return self._weighted(_counts(*cells, len(self.names)))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    def _weighted(self, counts: Matrix) -> Matrix:
        """In place: (1 + log count) × idf, with each kind of term at its share of unit length."""
        for first in range(0, counts.shape[0], _BATCH):
            starts = counts.indptr[first : first + _BATCH + 1]
            n, cells = len(starts) - 1, slice(starts[0], starts[-1])
            columns = counts.indices[cells]
            values = (1 + np.log(counts.data[cells])) * self.idf[columns]
            groups = np.repeat(np.arange(n) * 3, np.diff(starts)) + self.kinds[columns]
            squares = np.bincount(groups, values**2, 3 * n).reshape(n, 3)
            counts.data[cells] = values * np.sqrt(_SHARES / np.maximum(squares, 1)).ravel()[groups]
        return counts


def _cells(
    texts: Array,
    sizes: tuple[int, ...],
    keeps_case: bool,
    columns_of: Callable[[Iterable[str]], Iterable[int]],
) -> tuple[Array, Array]:
    """The column of every term of every text, and where each text's terms start."""

    @cache
    def grams(chunk: str) -> "array[int]":
        chunk = f" {unicodedata.normalize('NFC', chunk)} "
        found = [f"[{chunk[at : at + n]}]" for n in sizes for at in range(len(chunk) - n + 1)]
        return array("i", columns_of(found))

    columns, starts = array("i"), [0]
    for text in texts:
        columns.extend(columns_of(in_order := words(text)))
        if sizes:
            columns.extend(columns_of(map(" ".join, pairwise(in_order))))
            for chunk in (text if keeps_case else text.casefold()).split():
                columns += grams(chunk)
        starts.append(len(columns))
    return np.frombuffer(columns, np.intc), np.array(starts)


def _counts(columns: Array, starts: Array, width: int) -> Matrix:
    ones = np.ones(len(columns), np.float32)
    counts = sparse.csr_matrix((ones, columns, starts), (len(starts) - 1, width))
    counts.sum_duplicates()
    return counts
