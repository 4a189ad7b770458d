"""Seeded datasets whose labels depend on the features and on each other.

Hidden topics drive both features and labels, and a label also leans on an earlier one. The bits
must be alike on every machine, so this uses numpy's frozen legacy generator, and no matrix product.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from pcc_bench.arrays import Array, Bits, Floats
from pcc_bench.data.dataset import Dataset, Task, stored
from pcc_bench.data.table import BINARY, Categories

_FEATURE_NOISE = 0.6
_LABEL_NOISE = 0.35
_COMMONEST_LABEL = 0.77  # the share of rows that no label exceeds
_FEWEST_POSITIVES = 3
_WORDS_PER_ROW = 25
_LETTERS = "abcdef"


class Blueprint(NamedTuple):
    about: str
    seed: int
    rows: int
    labels: int
    cardinality: float = 0.0  # the mean number of labels on a row
    numeric: int = 0
    nominal: int = 0
    words: int = 0  # 0/1 features that are mostly 0
    missing: float = 0.0  # the share of cells
    skew: float = 1.0  # the i-th commonest label has a frequency in proportion to 1 / i**skew
    tail: float = 0.0  # on top of that, the rarest label is e**tail times rarer
    dependence: float = 0.45  # the weight of an earlier label in a label's score
    reach: int = 5  # how many labels back that earlier one may be
    task: Task = "classification"

    @property
    def features(self) -> int:
        return self.numeric + self.nominal + self.words

    def make(self, name: str) -> Dataset:
        random = RandomState(self.seed)
        topics = random.standard_normal((max(4, min(self.labels, self.features) // 3), self.rows))
        X, categories = _features(self, topics, random)
        Y: Array = (_targets if self.task == "regression" else _labels)(self, topics, random)
        feature_names = tuple(f"x{column + 1}" for column in range(self.features))
        label_names = tuple(f"y{label + 1}" for label in range(self.labels))
        return Dataset(
            name,
            stored(X),
            Y,
            feature_names,
            label_names,
            categories,
            generated=True,
            task=self.task,
        )


def _signal(topics: Floats, noise: float, random: RandomState) -> Floats:
    """A noisy blend of two topics, a value for each row."""
    first, second = random.choice(len(topics), 2, replace=False)
    main, minor = random.choice([-1, 1]), random.uniform(-0.6, 0.6)
    blend: Floats = main * topics[first] + minor * topics[second]
    return blend + noise * random.standard_normal(len(blend))


def _highest(score: Floats, count: int) -> Bits:
    return np.asarray(score >= np.partition(score, -count)[-count], np.uint8)


def _features(
    recipe: Blueprint, topics: Floats, random: RandomState
) -> tuple[Floats, tuple[Categories, ...]]:
    X = np.empty((recipe.rows, recipe.features))
    categories: list[Categories] = []
    word_counts = iter(_falling_counts(recipe.rows, recipe.words, _WORDS_PER_ROW, skew=0.6))
    for column in range(recipe.features):
        signal = _signal(topics, _FEATURE_NOISE, random)
        if column < recipe.numeric:
            X[:, column] = signal.round(5)
            categories.append(None)
        elif column < recipe.numeric + recipe.nominal:
            n_values = random.randint(2, len(_LETTERS) + 1)
            bins = np.digitize(signal, np.linspace(-2, 2, n_values + 1)[1:-1])
            X[:, column] = random.permutation(n_values)[bins]
            categories.append(tuple(_LETTERS[:n_values]))
        else:
            X[:, column] = _highest(signal, next(word_counts))
            categories.append(BINARY)
    if recipe.missing:
        X[random.random_sample(X.shape) < recipe.missing] = np.nan
    return X, tuple(categories)


def _labels(recipe: Blueprint, topics: Floats, random: RandomState) -> Bits:
    counts = _falling_counts(
        recipe.rows, recipe.labels, recipe.cardinality, recipe.skew, recipe.tail
    )
    Y = np.zeros((recipe.rows, recipe.labels), np.uint8)
    scores: list[Floats] = []
    for label, count in enumerate(random.permutation(counts)):
        score = _signal(topics, _LABEL_NOISE, random)
        if label:
            parent = random.randint(max(0, label - recipe.reach), label)
            lean = scores[parent] + Y[:, parent]
            score = (1 - recipe.dependence) * score + recipe.dependence * lean
        scores.append(score)
        Y[:, label] = _highest(score, count)
    return Y


def _targets(recipe: Blueprint, topics: Floats, random: RandomState) -> Floats:
    """Each target leans on the one before it, and has a scale and a mean of its own."""
    scores = [_signal(topics, _LABEL_NOISE, random)]
    for _ in range(1, recipe.labels):
        own = _signal(topics, _LABEL_NOISE, random)
        scores.append((1 - recipe.dependence) * own + recipe.dependence * scores[-1])
    scales = np.arange(1, recipe.labels + 1)
    return np.asarray((np.column_stack(scores) + scales) * scales).round(5)


def _falling_counts(
    rows: int, columns: int, per_row: float, skew: float, tail: float = 0.0
) -> list[int]:
    """How many rows have each column: a power law that sums to `per_row` a row."""
    shares = np.arange(1.0, columns + 1) ** -skew * np.exp(-np.linspace(0, tail, columns))
    for _ in range(50 * bool(columns)):  # capping the commonest leaves more for the others
        shares = np.minimum(shares * per_row / shares.sum(), _COMMONEST_LABEL)
    return [max(_FEWEST_POSITIVES, round(rows * share)) for share in shares]
