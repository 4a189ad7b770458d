import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.feature_selection import SelectFromModel
from sklearn.naive_bayes import GaussianNB

from pcc_bench import BinaryRelevance, C45Classifier, ClassifierChain
from pcc_bench.tree.model import information_gains


def test_importance_is_the_share_of_the_information_gained():
    X = np.array([[0, 0, 5], [0, 1, 5], [1, 0, 5], [1, 0, 5]] * 8)
    tree = C45Classifier().fit(X, ["a", "b", "c", "c"] * 8)
    assert tree.feature_importances_ == pytest.approx([1 / 1.5, 0.5 / 1.5, 0])
    assert C45Classifier().fit(X, [0] * 32).feature_importances_.tolist() == [0, 0, 0]


@pytest.mark.parametrize("n_classes", [2, 3, 40])
def test_gains_add_up_to_the_entropy_that_the_leaves_remove(n_classes):
    generator = np.random.default_rng(n_classes)
    X = generator.integers(6, size=(400, 4))
    y = (X[:, 0] * X[:, 1] + generator.integers(2, size=400) * X[:, 2]) % n_classes
    tree = C45Classifier(categorical_features=[1]).fit(X, y)
    removed = entropy(np.bincount(y), base=2) - entropy(tree.predict_proba(X).T, base=2).mean()
    assert information_gains(tree._classifier, 4).sum() == pytest.approx(removed)


def test_chain_adds_up_its_trees_and_can_select_features():
    X = np.random.default_rng(0).integers(2, size=(100, 4))
    Y = X[:, [3, 3, 1]]
    gains = entropy([Y.mean(axis=0), 1 - Y.mean(axis=0)])
    expected = np.array([0, gains[2], 0, gains[0] + gains[1]]) / gains.sum()
    assert BinaryRelevance().fit(X, Y).feature_importances_ == pytest.approx(expected)
    selector = SelectFromModel(ClassifierChain(), threshold=0.1).fit(X, Y)
    assert selector.get_support().tolist() == [False, True, False, True]
    assert not hasattr(ClassifierChain(GaussianNB()).fit(X, Y), "feature_importances_")
