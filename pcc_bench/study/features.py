"""From a dataset's rows to a learner's matrix, alike for a study's fold and a saved model."""

import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pcc_bench.arrays import Ints, Matrix, has_missing_values
from pcc_bench.data.dataset import Dataset, stored
from pcc_bench.data.table import Texts
from pcc_bench.data.words import BagOfWords, with_words
from pcc_bench.learners.base import Form


@dataclass(frozen=True)
class FeatureMaker:
    """The training rows' words and storage, which later rows must be given too."""

    bag: BagOfWords
    form: Form
    is_sparse: bool

    def transform(self, X: Matrix, texts: Texts) -> Matrix:
        X = self.bag.transform(X, texts) if self.bag.words else X
        return _stored_as(X, self.is_sparse and _may_be_sparse(X, self.form))


class MadeFeatures(NamedTuple):
    X: Matrix  # of all the rows
    n_values: Ints
    maker: FeatureMaker
    words_s: float  # the time that the texts took


def make_features(dataset: Dataset, form: Form, train_rows: Ints | None = None) -> MadeFeatures:
    """The words come from `train_rows` alone; by default, those are all the rows."""
    if dataset.texts:
        BagOfWords.fit({"": np.array([""])})  # imports scikit-learn, off the clock
    start = time.perf_counter()
    whole, bag = with_words(dataset, train_rows)
    words_s = time.perf_counter() - start if dataset.texts else 0.0
    X = whole.X
    if not _may_be_sparse(X, form):
        X = _stored_as(X, is_sparse=False)
    elif form != "as stored" and not dataset.texts:
        X = stored(X)  # a result can depend on storage, so the content decides that, not the file
    return MadeFeatures(X, whole.n_values, FeatureMaker(bag, form, sparse.issparse(X)), words_s)


def _may_be_sparse(X: Matrix, form: Form) -> bool:
    """Few estimators take NaN in a sparse matrix."""
    return form != "dense" and not (form == "sparse allowed" and has_missing_values(X))


def _stored_as(X: Matrix, is_sparse: bool) -> Matrix:
    if is_sparse == sparse.issparse(X):
        return X
    return sparse.csr_matrix(X) if is_sparse else X.toarray()
