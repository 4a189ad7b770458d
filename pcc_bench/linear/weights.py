"""A fitted linear model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from pcc_bench.arrays import Array, Floats, Matrix
from pcc_bench.linear.design import as_array


@dataclass(frozen=True, eq=False)
class Weights:
    """A label's probability is `expit(margins(X) + other labels' values @ inputs)`."""

    features: Matrix  # (columns, labels): a float32 array, or CSR for a large sparse model
    inputs: Array  # (inputs, labels), float32
    intercept: Floats

    def margins(self, X: Matrix) -> Floats:
        """The features' part and the intercept, for rows that are scaled."""
        if sparse.issparse(self.features) or (sparse.issparse(X) and self.features.size > 100_000):
            X = sparse.csr_matrix(X, dtype=np.float32)  # or scipy would copy the weights to float64
        product = X @ self.features
        return as_array(product) + self.intercept

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The labels of `parts`, side by side. All must have the same features and inputs."""
        features = [part.features for part in parts]
        if any(map(sparse.issparse, features)):
            joined = sparse.hstack([sparse.csc_matrix(part) for part in features]).tocsr()
        else:
            joined = np.hstack(features)
        inputs = np.hstack([part.inputs for part in parts])
        return cls(joined, inputs, np.concatenate([part.intercept for part in parts]))
