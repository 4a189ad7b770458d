"""Features as a scikit-learn estimator takes them."""

import numpy as np

from pcc_bench.arrays import Ints, Matrix


def encode_features(X: Matrix, n_values: Ints) -> Matrix:
    """One-hot encode nominal columns of over two values, whose codes have no order.

    The indicators follow the other columns. A missing value stays NaN, in its first indicator.
    """
    is_wide = np.asarray(n_values) > 2
    if not is_wide.any():
        return X
    codes, widths = X[:, is_wide], np.asarray(n_values)[is_wide]
    codes = codes if isinstance(codes, np.ndarray) else codes.toarray()
    return join_columns(X[:, ~is_wide], _indicators(codes, widths))


def _indicators(codes: Matrix, widths: Ints) -> Matrix:
    from scipy import sparse

    is_known = (codes >= 0) & (codes < widths)
    columns = np.cumsum(widths) - widths + np.where(is_known, codes, 0)
    row_start = np.arange(0, codes.size + 1, len(widths), dtype=np.int32)
    entries = np.where(is_known, 1, np.nan).ravel(), columns.ravel().astype(np.int32), row_start
    return sparse.csr_array(entries, shape=(len(codes), widths.sum()))


def join_columns(X: Matrix, more: Matrix) -> Matrix:
    """`more` to the right of `X`; the result is sparse if `X` is."""
    from scipy import sparse

    if more.shape[1] == 0:
        return X
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csr_array(more)], format="csr")
    return np.hstack([X, more.toarray() if sparse.issparse(more) else more])
