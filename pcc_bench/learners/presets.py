"""The learners that a config names in one word, and how each wants its features."""

from typing import Any, Literal, NamedTuple

from pcc_bench.data.dataset import Task

# "filled": each gap gets its column's median. "scaled": filled, and then scaled.
Preprocessing = Literal["none", "filled", "scaled"]


class Preset(NamedTuple):
    class_path: str
    params: dict[str, Any]
    preprocessing: Preprocessing


_NO_VALIDATION_SPLIT = {"early_stopping": False}  # it would refuse a label with one positive row

PRESETS: dict[Task, dict[str, Preset]] = {
    "classification": {
        "logistic": Preset("sklearn.linear_model.LogisticRegression", {"max_iter": 1000}, "scaled"),
        "svm": Preset("sklearn.svm.LinearSVC", {"dual": False}, "scaled"),
        "forest": Preset("sklearn.ensemble.RandomForestClassifier", {}, "filled"),
        "boosting": Preset(
            "sklearn.ensemble.HistGradientBoostingClassifier", _NO_VALIDATION_SPLIT, "filled"
        ),
        "naive_bayes": Preset("pcc_bench.learners.naive_bayes.MixedNaiveBayes", {}, "filled"),
    },
    "regression": {
        "extra_trees": Preset(
            "sklearn.ensemble.ExtraTreesRegressor",
            {"n_estimators": 10, "max_features": "sqrt", "min_samples_leaf": 3},
            "filled",
        ),
        "ridge": Preset("sklearn.linear_model.Ridge", {}, "scaled"),
        "svm": Preset("sklearn.svm.SVR", {}, "scaled"),
        "forest": Preset("sklearn.ensemble.RandomForestRegressor", {}, "filled"),
        "boosting": Preset("sklearn.ensemble.HistGradientBoostingRegressor", {}, "filled"),
    },
}
