import json
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from pcc_bench.data.source import load_dataset
from pcc_bench.tree.columns import prepare_columns
from pcc_bench.tree.fit import fit_tree
from pcc_bench.tree.rules import Options
from tests.tree.plain import fit_on_plain_path

FOLDER = Path(__file__).parents[1] / "reference" / "trees"
CASES = sorted(path.stem for path in FOLDER.glob("*.json"))
OPTIONS = {
    "default": Options(),
    "-U": Options(prune=False),
    "-C 0.1": Options(confidence=0.1),
    "-M 5": Options(min_leaf=5),
    "-S": Options(subtree_raising=False),
}


def read(case, part):
    data = load_dataset(FOLDER / f"{case}.{part}.arff", labels=-1)
    return data, data.X.toarray() if sparse.issparse(data.X) else data.X


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("path", ["fast", "plain"])
@pytest.mark.parametrize("case", CASES)
def test_tree_has_wekas_size_and_probabilities(case, path, form):
    (train, X), (_, X_test) = read(case, "train"), read(case, "test")
    columns = prepare_columns(form(X), train.n_values)
    fit = fit_tree if path == "fast" else fit_on_plain_path
    reference = json.loads((FOLDER / f"{case}.json").read_text())
    for flags, options in OPTIONS.items():
        tree, weka = fit(columns, train.Y[:, 0], 2, options), reference[flags]
        assert (tree.n_nodes, tree.n_leaves) == (weka["nodes"], weka["leaves"]), flags
        assert tree.predict_proba(form(X_test))[:, 1] == pytest.approx(weka["p1"], abs=1e-9), flags


@pytest.mark.parametrize("case", ["nominal", "missing_nominal", "raising_nominal"])
def test_tree_prints_the_branches_that_weka_prints(case):
    train, X = read(case, "train")
    tree = fit_tree(prepare_columns(X, train.n_values), train.Y[:, 0], 2, Options())
    weka = json.loads((FOLDER / f"{case}.json").read_text())["default"]["tree"]
    assert tree.to_text(train.feature_names, train.categories, "01") == weka.split("\n\n")[1]
