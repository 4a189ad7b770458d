"""From the entries under `methods` to named variants, and their keys."""

import json

import pytest

from pcc_bench.config.study import Config
from pcc_bench.errors import InputError
from pcc_bench.study.method_keys import stored_methods
from tests.fitting import variants

TREE = "sklearn.tree.DecisionTreeClassifier"
COST = {"function": "sklearn.metrics.zero_one_loss", "lower_is_better": True}


def keys(*methods, **more):
    config = Config.checked({"name": "t", "datasets": ["emotions"], "methods": methods} | more)
    return [method["key"] for method in stored_methods(config, {}, {})]


def test_default_names_tell_methods_apart():
    found = variants(
        "br",
        {"method": "br", "learner": "Logistic"},
        {"method": "br", "learner": "logistic", "tune": {"learner.C": [1, 2]}},
        {"method": "br", "learner": TREE},
        {"method": "cc", "threshold": "pcut"},
        "ecc",
        {"method": "ecc", "threshold": "pcut"},
        {"method": "ecc", "members": 5},
    )
    assert [variant.name for variant in found] == [
        "BR", "BR-logistic", "BR-logistic-tuned", "BR-DecisionTreeClassifier", "CC", "ECC",
        "ECC-pcut", "ECC-members=5",
    ]  # fmt: skip


def test_a_second_swept_option_gives_a_curve_for_each_of_its_values():
    entry = {"method": "br", "sweep": {"learner.C": [1, 5], "learner": ["logistic", "svm"]}}
    found = variants(entry)
    assert (len(found), found[3].name) == (4, "BR-C=5-learner=svm")
    assert found[3].sweep == {"family": "BR-learner=svm", "option": "learner.C", "value": 5}
    written_out = {"method": "br", "learner": {"class": "svm", "params": {"C": 5}}}
    assert keys(entry)[3] == keys(written_out)[0]


def test_a_sweep_gives_a_curve_for_each_k():
    found = variants({"method": "epcc", "sweep": {"Members": [5, 10]}, "k": [2, 3]}, "br")
    assert [variant.name for variant in found[:2]] == ["EPCC-members=5-2", "EPCC-members=5-3"]
    assert found[3].sweep == {"family": "EPCC-3", "option": "members", "value": 10}
    assert (found[3].method.members, found[4].sweep) == (10, None)
    json.dumps([variant.resolved() for variant in found])


@pytest.mark.parametrize(
    ("base", "sweep", "written_out"),
    [
        ({"method": "ecc"}, {"members": [10, 5]}, [{}, {"members": 5}]),
        ({"method": "ecc"}, {"threshold": [0.5, "pcut"]}, [{}, {"threshold": "PCut"}]),
        ({"method": "cc"}, {"train_share": [1, 0.5]}, [{}, {"train_share": 0.5}]),
        ({"method": "cc"}, {"learner": ["j48", "svm"]}, [{}, {"learner": "svm"}]),
        (
            {"method": "cc"},
            {"learner.min_leaf": [2, 5]},
            [{}, {"learner": {"params": {"min_leaf": 5}}}],
        ),
        (
            {"class": TREE},
            {"max_depth": [2, "None"]},
            [{"params": {"max_depth": d}} for d in (2, None)],
        ),
    ],
)
def test_a_swept_variant_has_the_key_of_the_method_written_out(base, sweep, written_out):
    assert keys(base | {"sweep": sweep}) == [keys(base | each)[0] for each in written_out]


def test_a_key_changes_with_all_that_decides_the_results_and_nothing_else():
    tuned = {"method": "br", "threshold": "tuned"}
    changes = [{}, {"tune_for": "macro_f1"}, {"tune_for": COST}, {"tune_folds": 5}]
    changes += [{"tune": {"learner.min_leaf": [1, 5]}}, {"train_share": 0.5}, {"threshold": 0.5}]
    assert len({keys(tuned | change)[0] for change in changes} | {*keys("br")}) == 8
    assert keys(tuned | {"timeout": 5}, convention="sklearn") == keys(tuned)
    assert keys("br", train_share=0.5) == keys({"method": "br", "train_share": 0.5})


def test_class_paths_reach_into_parameters_grids_and_the_measure():
    forest, extra = "sklearn.ensemble.BaggingClassifier", "sklearn.tree.ExtraTreeClassifier"
    learner = {"class": forest, "params": {"estimator": {"class": TREE}}}
    tune = {"learner.estimator": [{"class": extra}]}
    found = variants({"method": "br", "learner": learner, "tune": tune, "tune_for": COST}, "cc")
    assert found[0].class_paths() == sorted([forest, extra, TREE, COST["function"]])
    assert found[1].class_paths() == []


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"threshold": "pcat"}, 'did you mean "pcut"'),
        ({"threshold": 50}, "less than or equal to 1"),
        ({"treshold": 0.5}, 'did you mean "threshold"'),
        ({"tune": {"C": [1]}}, "learner.PARAMETER"),
        ({"tune": {"parallel": [True]}}, "unknown option to tune"),
        ({"tune": {"learner.min_leaf": [2, 0]}}, "entry 1: min_leaf is 0"),
        ({"tune": {"learner.min_leaf": []}}, "has no values"),
        ({"tune": ["learner.min_leaf"]}, "give an option and its values"),
        ({"learner": "svm", "tune": {"learner.c": [1]}}, 'did you mean "C"'),
        ({"tune_for": "macro_f1"}, "has no effect"),
        ({"threshold": "tuned", "tune_for": "coverage"}, "no threshold changes"),
        ({"sweep": {"threshold": [0.1], "train_share": [1], "learner": ["c45"]}}, "one or two"),
        ({"sweep": {"threshold": [0.1]}, "tune": {"threshold": [0.2]}}, "both tuned and swept"),
        ({"train_share": 50}, "less than or equal to 1"),
        ({"timeout": 0}, "greater than 0"),
        ({"method": "rc"}, "task: regression"),
        ({"learner": "ridge"}, "not a learner for classification"),
        ({"learner": "sklearn.linear_model.Ridge"}, "not a scikit-learn classifier"),
    ],
)
def test_a_mistake_is_named(entry, cause):
    with pytest.raises(InputError, match=cause):
        variants({"method": "br"} | entry)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("cc", "predicts labels"),
        ({"method": "st", "learner": "c45"}, "not a learner for regression"),
        ({"method": "st", "learner": "logistic"}, "ridge"),
        ({"method": "st", "learner": TREE}, "not a scikit-learn regressor"),
        ({"method": "erc", "threshold": 0.5}, "regression has none"),
        ({"method": "erc", "tune": {"members": [2]}, "tune_for": "micro_f1"}, "judges labels"),
        ({"class": TREE}, "is for classification"),
    ],
)
def test_what_is_for_labels_is_refused_in_regression(entry, cause):
    with pytest.raises(InputError, match=cause):
        variants(entry, task="regression")
