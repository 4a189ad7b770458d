import io

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from pcc_bench import ClassifierChain, EnsembleOfClassifierChains

GENERATOR = np.random.default_rng(0)
X, BITS = GENERATOR.normal(size=(300, 2)), GENERATOR.integers(2, size=300)
X[::9, 1] = np.nan
Y = np.column_stack([BITS, X[:, 0] > 0, BITS])
FILLED = SimpleImputer(add_indicator=True)


@pytest.mark.parametrize(
    "learner", [None, DecisionTreeClassifier(), make_pipeline(FILLED, LogisticRegression())]
)
def test_a_label_that_is_only_offered_is_not_used(learner):
    chain = ClassifierChain(learner, order=[1, 2, 0], chain_on="truth").fit(X, Y)
    assert chain.inputs_[0] == [1, 2]
    assert chain.label_importances_[0] == pytest.approx([0, 0, 1], abs=0.1)
    assert not chain.label_importances_[1].any()


def test_an_ensemble_gives_the_mean_of_its_chains():
    table = (
        EnsembleOfClassifierChains(chain_on="truth", random_state=0).fit(X, Y).label_importances_
    )
    assert 0 < table[0, 2] < 1
    assert table[0, 2] + table[2, 0] == pytest.approx(1)


def test_learner_that_does_not_tell_is_named():
    with pytest.raises(AttributeError, match="GaussianNB does not tell"):
        ClassifierChain(GaussianNB()).fit(X[:, :1], Y).plot_dependencies()


@pytest.mark.parametrize("n_labels", [1, 3, 14])
def test_names_stay_text_and_each_link_is_drawn(n_labels):
    names = [rf"$\bad{{{label}$" for label in range(n_labels)]
    labels = pd.DataFrame(np.tile(Y, 5)[:, :n_labels], columns=names)
    chain = ClassifierChain(order=None, chain_on="truth").fit(X, labels)
    figure = chain.plot_dependencies()
    figure.savefig(io.BytesIO(), dpi=20)
    axes = figure.axes[0]
    assert [text.get_text() for text in axes.get_yticklabels()] == names
    n_drawn = axes.images[0].get_array().count() if axes.images else len(axes.patches)
    assert n_drawn == np.count_nonzero(chain.label_importances_)
