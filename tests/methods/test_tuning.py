"""Tuning, thresholds and shares of the rows, as a config asks for them."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import BaseEstimator

from pcc_bench.data.dataset import Dataset
from pcc_bench.data.folds import inner_folds
from pcc_bench.errors import RunError
from pcc_bench.learners.training_set import TrainingSet
from pcc_bench.measures.catalog import MEASURES
from pcc_bench.measures.evaluation import evaluate
from pcc_bench.methods.base import Build
from pcc_bench.study.runners.executor import FoldData
from pcc_bench.system.clocks import cpu_clock
from tests.fitting import fit_entry, variants

ONE_FOR_EACH_LABEL = {
    "class": "sklearn.multioutput.MultiOutputClassifier",
    "params": {"estimator": {"class": "sklearn.linear_model.LogisticRegression"}},
}
WRAPPED = [
    {"method": "br", "learner": "logistic", "tune": {"learner.C": [0.01, 1]}, "threshold": "tuned"},
    {"method": "pcc", "schedule": "window", "tune": {"learner.min_leaf": [2, 20]}},
    {"method": "ecc", "members": 3, "threshold": "pcut"},
    {"method": "rakel", "tune": {"set_size": [2, 3]}, "threshold": "per_label"},
    {"method": "lp", "learner": "naive_bayes", "threshold": 0.3, "train_share": 0.5},
    {"method": "homer", "tune": {"threshold": [0.2, "pcut"]}, "tune_for": "macro_f1"},
    ONE_FOR_EACH_LABEL | {"tune": {"estimator.C": [0.01, 1]}, "threshold": "per_label"},
]


class Spy(BaseEstimator):
    """Notes the first feature of the rows that it is given."""

    seen = []  # noqa: RUF012

    def __init__(self, answer=0):
        self.answer = answer

    def fit(self, X, Y):
        self.rows_, self.n_labels_, started = set(X[:, 0]), Y.shape[1], cpu_clock()
        while cpu_clock() < started + 0.01:
            pass
        return self

    def predict(self, X):
        Spy.seen.append((self.rows_, set(X[:, 0])))
        return np.full((len(X), self.n_labels_), self.answer)


@pytest.mark.slow
@pytest.mark.parametrize("entry", WRAPPED, ids=range(len(WRAPPED)))
def test_the_test_rows_labels_change_no_prediction(entry, problem):
    X, Y, _ = problem
    Y[:, 0] = np.arange(len(Y)) == 1  # a label with one positive row
    dataset = Dataset("d", X, Y, tuple("abcdef"), tuple("ABCDEFG"), (None,) * 6)
    test_rows, flipped = np.arange(0, len(Y), 4), Y.copy()
    flipped[test_rows] ^= 1
    (variant,), results = variants(entry), []
    for each in (dataset, replace(dataset, Y=flipped)):
        learner = variant.build_learner(0)
        fold = FoldData(each, test_rows, learner.form)
        fitted = variant.fit(fold.unprepared(), learner, Build(variant.k))
        labels, scores = pickle.loads(pickle.dumps(fitted.model)).predict(fold.test_X)
        results.append((labels.tolist(), scores.tolist(), json.dumps(fitted.chosen)))
    assert results[0] == results[1]
    assert (labels == Y[test_rows]).mean() > 0.7


def test_tuning_picks_what_is_best_on_the_inner_folds_and_refits_on_all_rows(fold):
    def entry(size):
        return {"method": "br", "learner": {"params": {"min_leaf": size}}}

    def loss(size):
        labels = np.empty_like(fold.Y)
        for train, test in inner_folds(fold.Y, 3, 0):
            labels[test] = fit_entry(entry(size), fold.take(train)).predict(fold.X[test]).labels
        return evaluate(fold.Y, labels, labels, [MEASURES["hamming_loss"]])["hamming_loss"]

    sizes = [100, 1, 10, 40]
    tuned = {"method": "br", "tune": {"learner.min_leaf": sizes}, "tune_for": "hamming_loss"}
    fitted, best = fit_entry(tuned, fold), min(sizes, key=loss)
    assert fitted.chosen == {"learner.min_leaf": best} != {"learner.min_leaf": 100}
    expected = fit_entry(entry(best), fold).predict(fold.X)
    assert (fitted.predict(fold.X).scores == expected.scores).all()


def test_inner_folds_keep_groups_together_and_count_in_the_ideal_time(problem):
    groups = np.arange(200) // 10
    data = TrainingSet(groups[:, None] * 1.0, problem[1], np.zeros(1, int), groups=groups)
    Spy.seen.clear()
    fitted = fit_entry({"class": f"{__name__}.Spy", "tune": {"answer": [0, 1]}}, data)
    assert fitted.chosen == {"params.answer": 1}
    assert len(Spy.seen) == 6
    assert all(len(train | test) == 20 and not train & test for train, test in Spy.seen)
    assert fitted.ideal_s >= 7 * 0.01


def test_a_larger_share_holds_the_rows_of_a_smaller(fold):
    entries = [{"class": f"{__name__}.Spy", "train_share": share} for share in (0.1, 0.5)]
    small, large = (fit_entry(entry, fold).model.estimator.rows_ for entry in entries)
    assert (len(small), len(large)) == (20, 100)
    assert small < large


def test_pcut_matches_the_cardinality_and_a_fixed_cut_judges_each_row_alone(fold, problem):
    entry, X = {"method": "br", "learner": "logistic", "threshold": "pcut"}, problem[2]
    labels = fit_entry(entry, fold).predict(X).labels
    assert labels.sum() == round(fold.Y.sum() / len(fold.Y) * len(X))
    fixed = fit_entry(entry, fold, fixed_cut=True)
    labels, scores = fixed.predict(X)
    assert (labels == (scores >= fixed.chosen["threshold"])).all()
    assert (labels[:3] == fixed.predict(X[:3]).labels).all()


def test_a_number_cuts_any_methods_scores_and_rakels_keeps_its_meaning(fold):
    labels, scores = fit_entry({"method": "cc", "threshold": 1}, fold).predict(fold.X)
    assert 0 < labels.sum() == (scores == 1).sum()
    labels, scores = fit_entry({"method": "rakel", "threshold": 1}, fold).predict(fold.X)
    assert labels.sum() == 0 < (scores == 1).sum()


def test_a_measure_that_is_undefined_cannot_be_tuned_for(fold):
    fold.Y[:, 0] = 0
    entry = {"method": "homer", "tune": {"clusters": [2, 3]}}
    assert fit_entry(entry | {"tune_for": "macro_auc"}, fold).chosen
    with pytest.raises(RunError, match="undefined on the inner folds"):
        fit_entry(entry | {"tune_for": "geometric_mean_average_precision"}, fold)
