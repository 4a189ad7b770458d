"""The datasets that need no download: handwritten digits, and seeded generated sets.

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
# The digits that light each segment of a seven-segment display.
_SEGMENTS = {
    "top": "02356789",
    "upper-right": "01234789",
    "lower-right": "013456789",
    "bottom": "0235689",
    "lower-left": "0268",
    "upper-left": "045689",
    "middle": "2345689",
}


class Digits(NamedTuple):
    """scikit-learn's 8 × 8 images of digits, labelled with the segments that show the digit."""

    about: str = "scikit-learn's digits, with seven-segment labels"
    rows: int = 1797
    features: int = 64
    labels: int = len(_SEGMENTS)
    task: Task = "classification"

    def make(self, name: str) -> Dataset:
        from sklearn.datasets import load_digits  # slow to import

        digits = load_digits()
        lit = [[str(digit) in shown for shown in _SEGMENTS.values()] for digit in range(10)]
        X, Y = np.ascontiguousarray(digits.data, np.float64), np.array(lit, np.uint8)[digits.target]
        names = tuple(digits.feature_names)
        return Dataset(name, X, Y, names, tuple(_SEGMENTS), (None,) * self.features)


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
        names = tuple(f"x{column + 1}" for column in range(self.features))
        labels = tuple(f"y{label + 1}" for label in range(self.labels))
        X = stored(X)
        return Dataset(name, X, Y, names, labels, categories, generated=True, task=self.task)


def _signal(topics: Floats, noise: float, random: RandomState) -> Floats:
    """A noisy blend of two topics, a value for each row."""
    first, second = random.choice(len(topics), 2, replace=False)
    main, minor = random.choice([-1, 1]), random.uniform(-0.6, 0.6)
    blend: Floats = main * topics[first] + minor * topics[second]
    return blend + noise * random.standard_normal(len(blend))


def _highest(score: Floats, count: int) -> Bits:
    return np.asarray(score >= np.partition(score, -count)[-count], np.uint8)


def _features(
    plan: Blueprint, topics: Floats, random: RandomState
) -> tuple[Floats, tuple[Categories, ...]]:
    X = np.empty((plan.rows, plan.features))
    categories: list[Categories] = []
    word_counts = iter(_falling_counts(plan.rows, plan.words, _WORDS_PER_ROW, skew=0.6))
    for column in range(plan.features):
        signal = _signal(topics, _FEATURE_NOISE, random)
        if column < plan.numeric:
            X[:, column] = signal.round(5)
            categories.append(None)
        elif column < plan.numeric + plan.nominal:
            n_values = random.randint(2, len(_LETTERS) + 1)
            bins = np.digitize(signal, np.linspace(-2, 2, n_values + 1)[1:-1])
            X[:, column] = random.permutation(n_values)[bins]
            categories.append(tuple(_LETTERS[:n_values]))
        else:
            X[:, column] = _highest(signal, next(word_counts))
            categories.append(BINARY)
    if plan.missing:
        X[random.random_sample(X.shape) < plan.missing] = np.nan
    return X, tuple(categories)


def _labels(plan: Blueprint, topics: Floats, random: RandomState) -> Bits:
    counts = _falling_counts(plan.rows, plan.labels, plan.cardinality, plan.skew, plan.tail)
    Y = np.zeros((plan.rows, plan.labels), np.uint8)
    scores: list[Floats] = []
    for label, count in enumerate(random.permutation(counts)):
        score = _signal(topics, _LABEL_NOISE, random)
        if label:
            parent = random.randint(max(0, label - plan.reach), label)
            lean = scores[parent] + Y[:, parent]
            score = (1 - plan.dependence) * score + plan.dependence * lean
        scores.append(score)
        Y[:, label] = _highest(score, count)
    return Y


def _targets(plan: Blueprint, topics: Floats, random: RandomState) -> Floats:
    """Each target leans on the one before it, and has a scale and a mean of its own."""
    scores = [_signal(topics, _LABEL_NOISE, random)]
    for _ in range(1, plan.labels):
        own = _signal(topics, _LABEL_NOISE, random)
        scores.append((1 - plan.dependence) * own + plan.dependence * scores[-1])
    scales = np.arange(1, plan.labels + 1)
    return np.asarray((np.column_stack(scores) + scales) * scales).round(5)


def _falling_counts(
    rows: int, columns: int, per_row: float, skew: float, tail: float = 0.0
) -> list[int]:
    """How many rows have each column: a power law that sums to `per_row` a row."""
    shares = np.arange(1.0, columns + 1) ** -skew * np.exp(-np.linspace(0, tail, columns))
    for _ in range(50 * bool(columns)):  # capping the commonest leaves more for the others
        shares = np.minimum(shares * per_row / shares.sum(), _COMMONEST_LABEL)
    return [max(_FEWEST_POSITIVES, round(rows * share)) for share in shares]


BUILT_INS: dict[str, Digits | Blueprint] = {
    "digits": Digits(),
    "generated-dense": Blueprint(
        "continuous features", 1, rows=1000, numeric=40, labels=16, cardinality=4.2, skew=0.5
    ),
    "generated-sparse": Blueprint(
        "0/1 features, like a bag of words", 2,
        rows=2000, words=500, labels=40, cardinality=3.0, skew=0.6, tail=1.5,
    ),
    "generated-mixed": Blueprint(
        "numeric and nominal features, some missing", 3,
        rows=400, numeric=10, nominal=8, missing=0.02, labels=14, cardinality=3.0, skew=0.5,
    ),
    "generated-rare": Blueprint(
        "many labels, most of them rare", 4, rows=1200, numeric=24, labels=48, cardinality=1.6
    ),
    "generated-wide": Blueprint(
        "more features than rows", 5,
        rows=300, numeric=60, words=900, labels=20, cardinality=2.5, skew=0.7,
    ),
    "generated-chain": Blueprint(
        "each label follows the one before it", 6,
        rows=1000, numeric=20, labels=16, cardinality=5.0, skew=0.2, dependence=0.75, reach=1,
    ),
    "generated-mediamill-shape": Blueprint(
        "stand-in with the shape of Mediamill", 7,
        rows=43907, numeric=120, labels=101, cardinality=4.376, skew=1.1, tail=2.6,
    ),
    "generated-eukaryote-shape": Blueprint(
        "stand-in with the shape of EukaryotePseAAC", 8,
        rows=7766, numeric=440, labels=22, cardinality=1.146, skew=0.6, tail=3.2,
    ),
    "generated-regression": Blueprint(
        "numeric targets; some features missing", 9,
        rows=300, numeric=10, nominal=2, missing=0.02, labels=4, task="regression",
    ),
}  # fmt: skip
