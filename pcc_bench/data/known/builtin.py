"""The datasets that need no download: handwritten digits, and seeded generated sets."""

from typing import NamedTuple

import numpy as np

from pcc_bench.data.dataset import Dataset, Task
from pcc_bench.data.known.generate import Blueprint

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
