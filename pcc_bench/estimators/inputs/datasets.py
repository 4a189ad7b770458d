"""A loaded dataset as an estimator's X: its columns are coded already, and its texts are not."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pcc_bench.arrays import Ints, Matrix
from pcc_bench.data.dataset import Dataset
from pcc_bench.data.table import BINARY, Categories
from pcc_bench.data.words import BagOfWords, with_words
from pcc_bench.estimators.inputs.codes import read_matrix
from pcc_bench.estimators.inputs.coding import Coding
from pcc_bench.estimators.inputs.frames import as_pandas
from pcc_bench.estimators.inputs.recoding import recoded


@dataclass(frozen=True)
class DatasetCoding:
    """`names` and `categories` are those of the dataset's features, and then of the words."""

    names: list[str]
    categories: list[Categories]
    n_columns: int  # the features that are not words
    bag: BagOfWords

    @classmethod
    def learn(cls, dataset: Dataset) -> tuple["DatasetCoding", Matrix]:
        whole, bag = with_words(dataset)
        n_columns = len(dataset.feature_names)
        return cls(list(whole.feature_names), list(whole.categories), n_columns, bag), whole.X

    @property
    def n_values(self) -> Ints:
        return np.array([len(values or ()) for values in self.categories])

    def read(self, estimator: Any, X: Any) -> Matrix:
        """Another dataset, matched by names and values, or some rows of the same one's `X`."""
        if isinstance(X, Dataset):
            return self._matched(X)
        is_frame = isinstance(as_pandas(X), pd.DataFrame)
        if self.bag.words or (is_frame and set(self.categories) - {None, BINARY}):
            raise ValueError(
                "the model was fitted on a loaded dataset, and knows its columns only as that "
                "holds them. Read these rows with load_dataset too, or fit on a DataFrame."
            )
        codes = [None if values is None else list(range(len(values))) for values in self.categories]
        return Coding(self.names, codes).read(estimator, X)

    def _matched(self, dataset: Dataset) -> Matrix:
        """Each file numbers its own values, so equal codes need not mean equal values."""
        names, texts = self.names[: self.n_columns], dataset.texts or {}
        place_of = {name: place for place, name in enumerate(dataset.feature_names)}
        absent = [name for name in names if name not in place_of]
        if absent := absent + [name for name in self.bag.words if name not in texts]:
            raise ValueError(f"{dataset.name} lacks columns that the model needs: {absent[:10]}.")
        X, found = dataset.X, list(dataset.categories)
        if names != list(dataset.feature_names):
            places = [place_of[name] for name in names]
            X, found = X[:, places], [found[place] for place in places]
        differing = [j for j, values in enumerate(found) if values != self.categories[j]]
        X, numbers = read_matrix(X, [j for j in differing if found[j] is None])
        X = recoded(X, {j: self._codes(j, found[j] or numbers[j] or ()) for j in differing})
        if self.bag.words:
            return self.bag.transform(X, texts)
        return X.sorted_indices() if sparse.issparse(X) else X

    def _codes(self, column: int, found: Any) -> list[float]:
        """The model's number for each value: by its text or, failing that, as a number."""
        found = [0 if value is None else value for value in found]
        known, numbers = self.categories[column], [_number(value) for value in found]
        if known is None:
            if None in numbers:
                raise ValueError(
                    f'column "{self.names[column]}" has {found[numbers.index(None)]!r}, but the '
                    "model was fitted on numbers."
                )
            return [float(value) for value in found]
        code_of: dict[Any, float] = {_number(value): code for code, value in enumerate(known)}
        code_of |= {None: np.nan} | {value: code for code, value in enumerate(known)}
        return [
            code_of.get(value, code_of.get(number, np.nan))
            for value, number in zip(found, numbers, strict=True)
        ]


def _number(value: str | float) -> float | None:
    try:
        return float(value)
    except ValueError:
        return None
