import json
import tracemalloc
from pathlib import Path

import arff
import numpy as np
import pytest
from scipy import sparse

from pcc_bench.tree.columns import prepare_columns
from pcc_bench.tree.fit import fit_tree
from pcc_bench.tree.rules import Options
from tests.tree.test_weka_trees import OPTIONS

FOLDER = Path(__file__).parents[1] / "reference" / "many_classes"
CASES = sorted(path.stem for path in FOLDER.glob("*.json"))


def read(case, part):
    content = arff.loads((FOLDER / f"{case}.{part}.arff").read_text(), encode_nominal=True)
    sizes = [len(kind) if isinstance(kind, list) else 0 for _, kind in content["attributes"]]
    table = np.array(content["data"], float)
    return table[:, :-1], table[:, -1].astype(int), np.array(sizes[:-1]), sizes[-1]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("case", CASES)
def test_many_class_tree_has_wekas_size_classes_and_probabilities(case, form):
    (X, y, n_values, n_classes), X_test = read(case, "train"), form(read(case, "test")[0])
    columns = prepare_columns(form(X), n_values)
    for flags, weka in json.loads((FOLDER / f"{case}.json").read_text()).items():
        tree = fit_tree(columns, y, n_classes, OPTIONS[flags])
        expected = np.zeros((X_test.shape[0], n_classes))
        for row, distribution in zip(expected, weka["distributions"], strict=True):
            row[list(map(int, distribution))] = list(distribution.values())
        assert (tree.n_nodes, tree.n_leaves) == (weka["nodes"], weka["leaves"]), flags
        assert abs(tree.predict_proba(X_test) - expected).max() < 1e-8, flags
        assert tree.predict(X_test).tolist() == weka["classes"], flags


def test_tree_stores_only_the_classes_present_in_each_leaf():
    X, y, n_values, n_classes = read("three_hundred_mixed", "train")
    tree = fit_tree(
        prepare_columns(X[:, n_values == 0], n_values[n_values == 0]), y, n_classes, Options()
    )
    assert tree.n_leaves > 100
    assert len(tree.class_weights.weight) <= len(y)


def test_memory_grows_with_the_data_however_deep_the_tree():
    def peak(n_classes):
        """Each class has a column of its own, so each split takes off just one class."""
        y = np.arange(n_classes).repeat(2)
        columns = prepare_columns(sparse.eye_array(n_classes, format="csr")[y], [2] * n_classes)
        tracemalloc.start()
        assert fit_tree(columns, y, n_classes, Options()).n_leaves == n_classes
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(3)  # loading the kernels takes memory too
    assert peak(400) < 10 * peak(50)
