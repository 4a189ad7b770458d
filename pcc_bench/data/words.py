"""Free-text columns as a sparse bag of words, with a vocabulary from the training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from pcc_bench.arrays import Array, Ints, Matrix
from pcc_bench.data.dataset import Dataset
from pcc_bench.data.table import BINARY, Texts
from pcc_bench.errors import InputError

MAX_WORDS = 10_000  # of one column


@dataclass(frozen=True)
class BagOfWords:
    """Each text column's words. A word is a nominal 0/1 feature: whether the text has it."""

    words: dict[str, tuple[str, ...]]

    @classmethod
    def fit(cls, texts: Texts) -> "BagOfWords":
        return cls({column: _vocabulary(cells) for column, cells in texts.items()})

    def transform(self, X: Matrix, texts: Texts) -> Matrix:
        """`X` and then the words, as CSR."""
        bags = [
            _vectorizer(words).transform(texts[column])
            for column, words in self.words.items()
            if words
        ]
        return sparse.hstack([sparse.csr_matrix(X), *bags], "csr", np.float64).sorted_indices()

    def feature_names(self, others: Sequence[str]) -> tuple[str, ...]:
        """The other features' names, then the words; `column:word` where a word is ambiguous."""
        taken = set(others)
        return (
            *others,
            *(
                f"{column}:{word}" if len(self.words) > 1 or word in taken else word
                for column, words in self.words.items()
                for word in words
            ),
        )

    def n_values(self, others: Ints) -> Ints:
        n_words = sum(map(len, self.words.values()))
        return np.concatenate([others, np.full(n_words, len(BINARY))]).astype(np.int32)


def with_words(dataset: Dataset, train_rows: Ints | None = None) -> tuple[Dataset, BagOfWords]:
    """All the rows, with their texts turned into the words of the training rows (by default, all).

    A dataset with no text is returned as it is.
    """
    if not dataset.texts:
        return dataset, BagOfWords({})
    rows = slice(None) if train_rows is None else train_rows
    bag = BagOfWords.fit({column: cells[rows] for column, cells in dataset.texts.items()})
    names = bag.feature_names(dataset.feature_names)
    if not names:
        columns = ", ".join(dataset.texts)
        raise InputError(f"{dataset.name}: the training rows have no words in {columns}.")
    X = bag.transform(dataset.X, dataset.texts)
    categories = dataset.categories + (BINARY,) * (len(names) - len(dataset.categories))
    return replace(dataset, X=X, feature_names=names, categories=categories, texts=None), bag


def _vectorizer(words: Sequence[str] | None = None) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer  # slow to import

    # The default pattern drops words of one letter, such as C and R.
    return CountVectorizer(token_pattern=r"\w+", binary=True, vocabulary=words)


def _vocabulary(texts: Array) -> tuple[str, ...]:
    """The words that most texts have, in alphabetical order. One text alone teaches nothing."""
    vectorizer = _vectorizer()
    if not any(map(vectorizer.build_analyzer(), texts)):
        return ()
    counts = np.asarray(vectorizer.fit_transform(texts).sum(axis=0)).ravel()
    # `max_features` would break ties with an unstable sort, which differs between machines.
    commonest = np.argsort(-counts, kind="stable")[:MAX_WORDS]
    kept = commonest[counts[commonest] >= min(2, counts.max())]
    return tuple(vectorizer.get_feature_names_out()[np.sort(kept)])
