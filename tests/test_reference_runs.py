"""BR and CC on real data, against what the authors' program gives with Mulan and Weka."""

import functools
import json
import math
from pathlib import Path

import numpy as np
import pytest

from pcc_bench.chain.plan import Plan
from pcc_bench.data.source import load_dataset
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.measures.catalog import MEASURES
from pcc_bench.measures.evaluation import evaluate
from tests.fitting import C45, fit_chain

REFERENCE = {
    path.stem: json.loads(path.read_bytes())
    for path in sorted((Path(__file__).parent / "reference" / "runs").glob("*.json"))
}


@functools.lru_cache(maxsize=1)
def split(key):
    """Every fifth row, from the first, is a test row."""
    data = load_dataset(key)
    test = np.arange(len(data.Y)) % 5 == 0
    return TrainingSet(data.X[~test], data.Y[~test], data.n_values), data.X[test], data.Y[test]


def plan(method, order, n_labels):
    if method == "br":
        return Plan(tuple(range(n_labels)), k=n_labels)
    return Plan(tuple(order), chain_on="truth" if method == "cc_truth" else "predictions")


def test_all_eleven_datasets_have_a_reference():
    assert len(REFERENCE) == 11
    assert all(len(runs[m]["metrics"]) == 25 for runs in REFERENCE.values() for m in ("br", "cc"))


@pytest.mark.usefixtures("real_data")
@pytest.mark.parametrize(
    ("key", "method"), [(key, method) for key, runs in REFERENCE.items() for method in runs]
)
def test_trees_predictions_and_measures_are_the_authors(key, method):
    expected = REFERENCE[key][method]
    training, X_test, Y_test = split(key)
    n_labels = Y_test.shape[1]

    chain = fit_chain(training, C45, plan(method, expected["order"], n_labels))
    trees = [chain.model(label) for label in range(n_labels)]
    assert [tree.n_nodes for tree in trees] == expected["tree_nodes"]
    assert [tree.n_leaves for tree in trees] == expected["tree_leaves"]

    labels, scores = chain.predict(X_test)
    assert [np.flatnonzero(row).tolist() for row in labels] == expected["test_predictions"]

    measures = {name: math.nan if v is None else v for name, v in expected["metrics"].items()}
    found = evaluate(Y_test, labels, scores, map(MEASURES.get, measures))
    assert found == pytest.approx(measures, rel=1e-12, abs=1e-12, nan_ok=True)
