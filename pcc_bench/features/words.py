"""A text column as 0/1 features: whether a row has each word, or each value of a list."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
from scipy import sparse

from pcc_bench.arrays import Array, Matrix
from pcc_bench.data.kinds import listed_values
from pcc_bench.data.tokens import words

MAX_WORDS = 10_000  # of one column


@dataclass(frozen=True, eq=False)
class BagOfWords:
    names: tuple[str, ...]
    separator: str | None = None  # of a column that lists values
    letters_only: bool = False  # whether a word is just a run of letters and digits

    @classmethod
    def fit(cls, texts: Array, separator: str | None, most: int | None) -> tuple[Self, Matrix]:
        """The words that most texts have, in alphabetical order. One text alone teaches nothing."""
        bag = cls((), separator)
        rows = [set(bag.split(text)) for text in texts]
        counts = Counter(chain.from_iterable(rows))
        least = min(2, max(counts.values(), default=0))
        common = sorted((-count, word) for word, count in counts.items() if count >= least)
        bag = replace(bag, names=tuple(sorted(word for _, word in common[:most])))
        return bag, bag._matrix(rows)

    def transform(self, texts: Array) -> Matrix:
        return self._matrix([set(self.split(text)) for text in texts])

    def split(self, text: str) -> list[str]:
        if self.separator:
            return listed_values(text, self.separator)
        return re.findall(r"\w+", text.lower()) if self.letters_only else words(text)

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.names)}

    def _matrix(self, rows: list[set[str]]) -> Matrix:
        known = self._columns
        columns = [sorted(known[word] for word in row if word in known) for row in rows]
        starts = np.cumsum([0, *map(len, columns)])
        entries = np.ones(starts[-1]), np.fromiter(chain.from_iterable(columns), np.int32), starts
        return sparse.csr_matrix(entries, (len(rows), len(self.names)))
