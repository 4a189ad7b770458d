"""ML-kNN against scikit-learn's brute-force search for the same rows' neighbours."""

from functools import partial

from scipy import sparse
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import MaxAbsScaler

from benchmarks.cases import Settings, cases
from benchmarks.tables import Target, print_section, times
from benchmarks.timing import rounds, timed
from pcc_bench.arrays import Matrix, has_missing_values
from pcc_bench.learners.c45 import C45Learner
from pcc_bench.methods.base import Build
from pcc_bench.methods.knn.mlknn import MLkNNMethod

_MAX_ROWS = 20_000  # the time grows with their square
_METHOD = """
    Ours is the whole fit, which finds the 10 neighbours of every training row. scikit-learn only
    finds them, in features that were scaled beforehand, stored as in the dataset. Each time is the
    best of up to five rounds, on one thread.
"""


def _search(X: Matrix) -> None:
    NearestNeighbors(n_neighbors=10, algorithm="brute").fit(X).kneighbors(return_distance=False)


def run(settings: Settings) -> list[Target]:
    rows, ratios = [], []
    for case in cases(settings):
        X = case.fold.X
        if X.shape[0] > _MAX_ROWS or has_missing_values(X):
            continue
        sides = (
            partial(MLkNNMethod().fit, case.fold, C45Learner(), Build()),
            partial(_search, MaxAbsScaler().fit_transform(X)),
        )
        seconds = [[timed(side)[0] for side in sides] for _ in rounds(settings.effort, 5)]
        ours, theirs = map(min, zip(*seconds, strict=True))
        ratios.append(theirs / ours)
        rows.append(
            {
                "Dataset": case.name,
                "Input": "sparse" if sparse.issparse(X) else "dense",
                "Ours (s)": f"{ours:.3f}",
                "scikit-learn (s)": f"{theirs:.3f}",
                "Ratio": times(ratios[-1]),
            }
        )
    if not rows:
        return []
    print_section("ML-kNN against scikit-learn's neighbour search", _METHOD, rows)
    what = "ML-kNN against scikit-learn's neighbour search, worst dataset"
    return [Target(what, "1×", times(min(ratios)), min(ratios) >= 1)]
