import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

import pcc_bench
from pcc_bench import BinaryRelevance, ClassifierChain, ParallelRegressorChain

GENERATOR = np.random.default_rng(0)
X = pd.DataFrame({"colour": GENERATOR.choice(["red", "tan", "grey"], 200)})
X[["width", "depth"]] = GENERATOR.normal(size=(200, 2))
Y = (X[["width", "depth"]] > 0).to_numpy().astype(int)


def selecting(last, text=("colour",), numbers=("width", "depth")):
    one_hot = OneHotEncoder(handle_unknown="ignore")
    columns = make_column_transformer((one_hot, list(text)), (StandardScaler(), list(numbers)))
    return make_pipeline(columns, last)


@pytest.mark.parametrize(
    ("learner", "form"),
    [
        (selecting(LogisticRegression()), pd.DataFrame),
        (selecting(LogisticRegression()), pl.from_pandas),
        (selecting(LogisticRegression(), [0], [1, 2]), pd.DataFrame),
        (selecting(LogisticRegression(), [0], [-2, -1]), np.asarray),
        (GridSearchCV(selecting(LogisticRegression()), {}, cv=2), pd.DataFrame),
        (HistGradientBoostingClassifier(categorical_features=[0], max_iter=3), pd.DataFrame),
    ],
)
def test_learner_that_selects_columns_gives_what_it_does_in_scikit_learn(learner, form):
    ours = pickle.loads(pickle.dumps(BinaryRelevance(learner).fit(form(X[:100]), Y[:100])))
    theirs = MultiOutputClassifier(learner).fit(X[:100], Y[:100]).predict_proba(X[100:])
    assert ours.predict_proba(form(X[100:])) == pytest.approx(np.array(theirs)[:, :, 1].T)
    assert type(ours.estimators_[0]) is type(learner)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["EnsembleOfClassifierChains", "EnsembleOfPrunedSets", "RAkEL", "HOMER"]
)
def test_methods_that_sample_rows_look_up_the_right_ones(name):
    labels, shuffled = np.hstack([Y, 1 - Y]), X.set_axis(GENERATOR.permutation(200))
    model = getattr(pcc_bench, name)(selecting(LogisticRegression()), random_state=0)
    assert (model.fit(shuffled[:100], labels[:100]).predict(X[100:]) == labels[100:]).mean() > 0.9


def test_earlier_labels_pass_the_transformer():
    noise = GENERATOR.integers(2, size=200)
    chain = ClassifierChain(selecting(LogisticRegression()), order=None, chain_on="truth")
    weights = chain.fit(X, np.column_stack([noise, noise])).estimators_[1][-1].coef_[0]
    assert (len(weights), weights.argmax()) == (3 + 2 + 1, 5)


def test_earlier_labels_pass_a_transformer_inside_a_search():
    noise, search = (
        GENERATOR.integers(2, size=200),
        GridSearchCV(selecting(LogisticRegression()), {}),
    )
    chain = ClassifierChain(search, order=None, chain_on="truth")
    labels = np.column_stack([noise, noise])
    assert chain.fit(X, labels).conditional_proba(X, labels)[:, 1] == pytest.approx(noise, abs=0.1)


def test_regressors_get_their_own_columns_too():
    targets = X[["width", "depth"]] * 3
    assert ParallelRegressorChain(selecting(Ridge()), k=1).fit(X, targets).score(X, targets) > 0.99


def test_vectoriser_gets_the_texts():
    texts, labels = (
        ["came late", "came torn", "late and torn", "fine"],
        [[1, 0], [0, 1], [1, 1], [0, 0]],
    )
    chain = ClassifierChain(make_pipeline(TfidfVectorizer(), LinearSVC())).fit(
        texts * 9, labels * 9
    )
    assert chain.predict(["so late", "torn again"]).tolist() == [[1, 0], [0, 1]]


def test_other_learners_still_get_the_indicators_after_the_other_columns():
    ours = BinaryRelevance(make_pipeline(StandardScaler(), LogisticRegression())).fit(X, Y)
    encoded = pd.get_dummies(X).to_numpy(float)
    assert ours.estimators_[0][0].mean_ == pytest.approx(encoded.mean(axis=0))
