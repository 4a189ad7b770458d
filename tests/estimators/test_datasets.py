import numpy as np
import pandas as pd
import pytest

from pcc_bench import C45Classifier, ClassifierChain, ParallelRegressorChain, load_dataset
from pcc_bench.learners.training_set import TrainingSet
from tests.fitting import C45, fit_method

ROWS = pd.DataFrame(
    {
        "sky": ["fog", "hail", "sun", "sun"] * 6,
        "floor": [0, 1, 5] * 8,
        "note": ["came late", "on time"] * 12,
        "bright": [0, 0, 1, 1] * 6,
        "late": [1, 0] * 12,
        "high": [0, 1, 1] * 8,
    }
)
LABELS = ["bright", "late", "high"]


@pytest.fixture
def loaded(tmp_path):
    def load(rows):
        rows.to_csv(tmp_path / "rows.csv", index=False)
        return load_dataset(tmp_path / "rows.csv", labels=LABELS, text=["note"])

    return load


def test_dataset_gives_the_model_of_a_study_whole_or_by_its_codes():
    data = load_dataset("generated-mixed")
    study = fit_method("cc", {}, TrainingSet(data.X, data.Y, data.n_values), C45, seed=3)
    whole = ClassifierChain(random_state=3).fit(data)
    parts = ClassifierChain(random_state=3, categorical_features=data.categorical_features)
    for chain, rows in ((whole, data), (whole, data.X), (parts.fit(data.X, data.Y), data.X)):
        # An even vote is one float above a half.
        assert chain.predict_proba(rows) == pytest.approx(study.predict(data.X).scores, abs=2e-16)
    assert whole.label_names_ == list(data.label_names)
    with pytest.raises(ValueError, match="not fitted on a loaded dataset"):
        parts.predict(data)


def test_another_file_is_matched_by_names_and_values(loaded):
    chain = ClassifierChain(order=None).fit(loaded(ROWS))
    assert "sky = sun: 1" in chain.to_text("bright")
    later = ROWS.query("sky != 'fog' and floor < 5").iloc[:, ::-1]
    assert (chain.predict(loaded(later)) == later[LABELS].to_numpy()).all()
    assert chain.score(loaded(later)) == 1
    with pytest.raises(ValueError, match="needs 1 column that the rows lack: floor"):
        chain.predict(loaded(ROWS.drop(columns="floor")))
    assert (chain.predict(later) == later[LABELS].to_numpy()).all()


def test_single_tree_and_regression_take_a_dataset(loaded):
    data = loaded(ROWS)
    assert C45Classifier().fit(data, data.Y[:, 1]).score(data, data.Y[:, 1]) == 1
    from sklearn.tree import DecisionTreeRegressor

    targets = load_dataset("generated-regression")
    assert ParallelRegressorChain(DecisionTreeRegressor()).fit(targets).score(targets) > 0.99


def test_trees_of_a_chain_are_estimators_that_take_features_and_inputs():
    data = load_dataset("generated-mixed")
    chain = ClassifierChain(random_state=0).fit(data)
    labels, scores = chain.predict(data), chain.predict_proba(data)
    for label, tree in zip(chain.order_, chain.estimators_, strict=True):
        seen = np.hstack([data.X, labels[:, chain.inputs_[label]]])
        assert tree.predict_proba(seen)[:, 1] == pytest.approx(scores[:, label])
        assert tree.to_text() == chain.to_text(label)
