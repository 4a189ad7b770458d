"""Against Mulan 1.5.0 with Weka 3.7.13. Every fifth row, from the first, is a test row."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from pcc_bench.data.source import load_dataset
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.measures.catalog import MEASURES
from pcc_bench.measures.evaluation import evaluate
from tests.fitting import fit_method

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("real_data")]

REFERENCE = {
    path.stem: json.loads(path.read_bytes())
    for path in sorted((Path(__file__).parents[1] / "reference" / "mulan").glob("*.json"))
}


def run(key, kind, options, with_gaps=False):
    data = load_dataset(key)
    X, test = data.X, np.arange(len(data.Y)) % 5 == 0
    if with_gaps:
        X = X.toarray() if sparse.issparse(X) else X.copy()
        rows, columns = np.indices(X.shape)
        X[(31 * rows + 17 * columns) % 50 == 0] = np.nan
    fitted = fit_method(kind, options, TrainingSet(X[~test], data.Y[~test], data.n_values))
    return fitted.model, data.Y[test], *fitted.predict(X[test])


def label_lists(labels):
    return [np.flatnonzero(row).tolist() for row in labels]


@pytest.mark.parametrize(
    ("key", "entry"),
    [
        (key, entry)
        for key, entries in REFERENCE.items()
        for entry in ("br_missing", "mlknn", "mlknn_missing", "clr")
        if entry in entries and not any(entries[entry].get("tied_rows", ()))
    ],
)
def test_predictions_scores_and_measures_are_mulans(key, entry):
    expected, (kind, _, gaps) = REFERENCE[key][entry], entry.partition("_")
    _, truth, labels, scores = run(key, kind, {}, with_gaps=bool(gaps))
    assert label_lists(labels) == expected["test_predictions"]
    first_scores = np.array(expected["first_scores"])
    assert scores[: len(first_scores)] == pytest.approx(first_scores, abs=1e-9)
    measures = {name: math.nan if v is None else v for name, v in expected["metrics"].items()}
    found = evaluate(truth, labels, scores, map(MEASURES.get, measures))
    assert found == pytest.approx(measures, abs=1e-9, nan_ok=True)


def test_mlknn_differs_only_a_little_where_mulan_breaks_ties_by_accident():
    ours = label_lists(run("medical", "mlknn", {})[2])
    theirs = REFERENCE["medical"]["mlknn"]["test_predictions"]
    assert sum(a != b for a, b in zip(ours, theirs, strict=True)) == 26


@pytest.mark.parametrize("key", REFERENCE)
@pytest.mark.parametrize(
    ("kind", "options"), [("lp", {"scores": "winner"}), ("ps", {"ties": "smallest"})]
)
def test_label_sets_are_mulans_wherever_it_draws_no_lot(key, kind, options):
    expected = REFERENCE[key][kind]
    model, _, labels, scores = run(key, kind, options)
    assert model.classifier.n_nodes == expected["tree_nodes"]
    tied = expected.get("ties") or expected.get("ties_as_training_rows", {})
    for row, ours in enumerate(label_lists(labels)):
        if str(row) not in tied:
            assert ours == expected["test_predictions"][row]
            assert row > 2 or scores[row] == pytest.approx(expected["first_scores"][row], abs=1e-9)
