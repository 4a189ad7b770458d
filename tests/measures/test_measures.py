"""The vectorised measures against plain loops over their definitions."""

import math
from statistics import fmean

import numpy as np
import pytest
from sklearn import metrics as sk

from pcc_bench.errors import RunError
from pcc_bench.measures import evaluation
from pcc_bench.measures.catalog import (
    MEASURES,
    PAPER_MEASURES,
    REGRESSION_MEASURES,
    Measure,
    find_measure,
)

AT_K = [f"{rule}_at_{k}" for rule in ("precision", "ndcg") for k in (1, 3, 20)]


def evaluate(Y, labels, scores, names, convention="mulan", train_means=None):
    measures = [find_measure(name, convention) for name in names]
    values = evaluation.evaluate(Y, labels, scores, measures, train_means)
    return {measure.name: values[measure.key] for measure in measures}


def set_measures(true, predicted):
    pairs = list(zip(true.tolist(), predicted.tolist(), strict=True))
    tp, fp, fn, tn = (pairs.count(pair) for pair in [(1, 1), (0, 1), (1, 0), (0, 0)])
    nothing = tp == fp == fn == 0
    return {
        "precision": 1 if nothing else tp / (tp + fp or 1),
        "recall": 1 if nothing else tp / (tp + fn or 1),
        "f1": 1 if nothing else 2 * tp / (2 * tp + fp + fn),
        "f1_zero": 0 if nothing else 2 * tp / (2 * tp + fp + fn),
        "jaccard": 1 if nothing else tp / (tp + fp + fn),
        "specificity": 1 if tn == fp == fn == 0 else tn / (tn + fp or 1),
    }


def ranks(scores):
    groups = []
    for label in sorted(range(len(scores)), key=lambda label: scores[label]):
        if not groups or scores[label] - scores[groups[-1][0]] >= 1e-6:
            groups.append([])
        groups[-1].append(label)
    worst_first = [label for group in groups for label in sorted(group)]
    return [len(scores) - worst_first.index(label) for label in range(len(scores))]


def average_precision(relevant_ranks):
    return fmean(sum(other <= rank for other in relevant_ranks) / rank for rank in relevant_ranks)


def row_measures(true, scores):
    rank = np.array(ranks(scores))
    relevant, irrelevant = rank[true == 1].tolist(), rank[true == 0].tolist()
    wrong = sum(r > i for r in relevant for i in irrelevant)
    return {
        "one_error": 1 not in relevant,
        "coverage": max(relevant, default=1) - 1,
        "is_error": wrong > 0,
        "error_set_size": wrong,
        "ranking_loss": wrong / (len(relevant) * len(irrelevant) or 1),
        "average_precision": average_precision(relevant) if relevant else None,
    }


def label_precision(true, scores):
    rows = sorted(range(len(true)), key=lambda row: -scores[row])
    relevant = [place + 1 for place, row in enumerate(rows) if true[row]]
    return average_precision(relevant) if relevant else None


def auc(true, scores):
    wins = [(p > n) + (p == n) / 2 for p in scores[true == 1] for n in scores[true == 0]]
    return mean(wins)


def mean(values):
    values = [value for value in values if value is not None]
    return fmean(values) if values else math.nan


def plain_measures(Y, labels, scores):
    found = {
        "hamming_loss": np.mean(labels != Y),
        "subset_accuracy": mean(list(a) == list(b) for a, b in zip(Y, labels, strict=True)),
    }
    for prefix, parts in {
        "example_": list(map(set_measures, Y, labels)),
        "macro_": list(map(set_measures, Y.T, labels.T)),
        "micro_": [set_measures(Y.ravel(), labels.ravel())],
        "": list(map(row_measures, Y, scores)),
    }.items():
        found |= {prefix + name: mean(part[name] for part in parts) for name in parts[0]}
    precisions = list(map(label_precision, Y.T, scores.T))
    found["mean_average_precision"] = mean(precisions)
    found["geometric_mean_average_precision"] = (
        math.nan if None in precisions else math.prod(precisions) ** (1 / len(precisions))
    )
    found["micro_auc"] = auc(Y.ravel(), scores.ravel())
    found["macro_auc"] = mean(map(auc, Y.T, scores.T))
    return {name: found[name] for name in MEASURES}


def random_prediction(seed):
    """Few distinct scores, some nudged by less than a tie, and densities from none to all."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 14), rng.integers(1, 9)
    Y, labels = (
        (rng.random(shape) < rng.choice([0, 0.15, 0.5, 0.5, 0.9, 1])).astype(np.uint8)
        for _ in range(2)
    )
    nudges = rng.integers(0, 5, shape) * rng.choice([0, 4e-7, 1e-3])
    return Y, labels, rng.integers(0, 3, shape) / 3 + nudges


@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray])
def test_every_measure_follows_its_definition(layout):
    for seed in range(200):
        prediction = random_prediction(seed)
        expected = pytest.approx(plain_measures(*prediction), abs=1e-12, nan_ok=True)
        assert evaluate(*map(layout, prediction), MEASURES) == expected, seed


def test_measures_agree_with_scikit_learn_where_the_conventions_meet():
    rng = np.random.default_rng(0)
    Y, labels = (rng.random((2, 60, 7)) < 0.2).astype(np.uint8)
    scores = rng.random(Y.shape)
    expected = {
        "hamming_loss": sk.hamming_loss(Y, labels),
        "example_f1": sk.f1_score(Y, labels, average="samples", zero_division=1),
        "example_f1_zero": sk.f1_score(Y, labels, average="samples", zero_division=0),
        "macro_f1_zero": sk.f1_score(Y, labels, average="macro", zero_division=0),
        "ranking_loss": sk.label_ranking_loss(Y, scores),
        "mean_average_precision": sk.average_precision_score(Y, scores),
        "micro_auc": sk.roc_auc_score(Y, scores, average="micro"),
        "macro_auc": sk.roc_auc_score(Y, scores, average="macro"),
    }
    assert evaluate(Y, labels, scores, expected) == pytest.approx(expected)


def test_an_absent_label_counts_one_in_macro_f_and_zero_in_the_other_convention():
    Y = np.array([[1, 0], [0, 0]], dtype=np.uint8)
    found = evaluate(Y, Y, Y.astype(float), ["macro_f1", "macro_f1_zero"])
    assert found == {"macro_f1": 1, "macro_f1_zero": 0.5}


def test_a_missing_score_leaves_only_the_ranking_measures_undefined():
    Y = np.array([[1, 0], [0, 1]], dtype=np.uint8)
    found = evaluate(Y, Y, np.array([[1, np.nan], [0, 1]]), MEASURES)
    assert sum(map(math.isnan, found.values())) == 10
    assert not any(math.isnan(found[name]) for name in PAPER_MEASURES)


def test_predictions_of_another_shape_are_refused():
    Y = np.zeros((3, 2), dtype=np.uint8)
    with pytest.raises(ValueError, match=r"\(3, 2\).*\(3, 1\)"):
        evaluate(Y, Y[:, :1], Y.astype(float), PAPER_MEASURES)


def scikit_learns(Y, labels, scores):
    found = {
        "hamming_loss": sk.hamming_loss(Y, labels),
        "subset_accuracy": sk.accuracy_score(Y, labels),
        "example_jaccard": sk.jaccard_score(Y, labels, average="samples"),
        "average_precision": sk.label_ranking_average_precision_score(Y, scores),
        "coverage": sk.coverage_error(Y, scores),
        "ranking_loss": sk.label_ranking_loss(Y, scores),
        "mean_average_precision": sk.average_precision_score(Y, scores),
        "micro_auc": sk.roc_auc_score(Y, scores, average="micro") if Y.std() else math.nan,
        "macro_auc": mean(
            sk.roc_auc_score(y, s) for y, s in zip(Y.T, scores.T, strict=True) if y.std()
        ),
    }
    for prefix, average in {"example": "samples", "micro": "micro", "macro": "macro"}.items():
        values = sk.precision_recall_fscore_support(Y, labels, average=average)
        found |= {f"{prefix}_{r}": values[i] for i, r in enumerate(["precision", "recall", "f1"])}
    return found | {f"ndcg_at_{k}": sk.ndcg_score(Y, scores, k=k) for k in (1, 3, 20)}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_under_its_convention_every_measure_equals_scikit_learns():
    for seed in range(80):
        prediction = random_prediction(seed)
        if prediction[0].shape[1] > 1:  # scikit-learn takes one column for a binary problem
            expected = scikit_learns(*prediction)
            found = evaluate(*prediction, expected, "sklearn")
            assert found == pytest.approx(expected, abs=1e-12, nan_ok=True), seed


def test_exactly_the_measures_said_to_depend_on_the_convention_do():
    names, differ = [*MEASURES, *AT_K[:2], *AT_K[3:]], set()
    for seed in range(100):
        ours, theirs = (evaluate(*random_prediction(seed), names, c) for c in ("mulan", "sklearn"))
        differ |= {n for n in names if ours[n] != pytest.approx(theirs[n], nan_ok=True)}
    assert differ == {name for name in names if find_measure(name).convention == "sklearn"}
    assert {name for name in names if find_measure(name, "sklearn").key != name} == differ


def test_the_top_k_measures_follow_mulans_ranks():
    for seed in range(50):
        Y, labels, scores = random_prediction(seed)
        rank = np.array([ranks(row) for row in scores])
        found = evaluate(Y, labels, scores, AT_K)
        for k in (1, 3, 20):
            assert found[f"precision_at_{k}"] == pytest.approx((Y * (rank <= k)).sum() / k / len(Y))
            if Y.shape[1] > 1:
                assert found[f"ndcg_at_{k}"] == pytest.approx(sk.ndcg_score(Y, -rank, k=k))


def test_tied_labels_share_the_top_places_under_scikit_learns_convention():
    Y, scores = np.array([[1, 0, 0, 1]]), np.array([[0.9, 0.5, 0.5, 0.5]])
    found = evaluate(Y, Y, scores, ["precision_at_2"], "sklearn")
    assert found == pytest.approx({"precision_at_2": (1 + 1 / 3) / 2})


@pytest.mark.parametrize("convention", ["mulan", "sklearn"])
def test_the_per_label_values_average_to_the_macro_measures(convention):
    rng = np.random.default_rng(1)
    Y, labels = (rng.random((2, 40, 5)) < 0.3).astype(np.uint8)
    scores = rng.random(Y.shape).round(1)
    table = evaluation.per_label(Y, labels, scores, convention)
    names = {f"macro_{rule}": rule for rule in ("precision", "recall", "f1", "auc")}
    names["mean_average_precision"] = "average_precision"
    means = {name: table[column].mean() for name, column in names.items()}
    assert evaluate(Y, labels, scores, names, convention) == pytest.approx(means)
    assert table["support"].tolist() == Y.sum(axis=0).tolist()


def test_regression_measures_equal_scikit_learns_and_arrmse_uses_the_training_mean():
    rng = np.random.default_rng(0)
    Y, predicted = rng.normal(size=(2, 30, 3))
    Y[:, 2], means = 2.0, np.array([1.0, -1.0, 2.0])  # the last target has no relative error
    errors, of_mean = (
        sk.root_mean_squared_error(Y, guess, multioutput="raw_values")
        for guess in (predicted, np.tile(means, (30, 1)))
    )
    assert evaluate(Y, predicted, predicted, REGRESSION_MEASURES, "mulan", means) == pytest.approx(
        {
            "arrmse": (errors[:2] / of_mean[:2]).mean(),
            "rmse": sk.root_mean_squared_error(Y, predicted),
            "mae": sk.mean_absolute_error(Y, predicted),
            "r2": sk.r2_score(Y, predicted),
        }
    )


def lowest_difference(truth, predicted):
    truth -= predicted
    return truth.min()


def own_value(path):
    Y, measure = np.eye(2, dtype=np.uint8), Measure("own", "own", "own", function_path=path)
    value = evaluation.evaluate(Y, 1 - Y, Y / 2, [measure])[measure.key]
    assert Y.tolist() == [[1, 0], [0, 1]]
    return value


def test_a_users_function_gets_signed_copies():
    assert own_value(f"{__name__}.lowest_difference") == -1


@pytest.mark.parametrize(
    ("path", "cause"), [("math.pow", "math.pow raised TypeError"), ("numpy.add", "returned array")]
)
def test_a_users_function_that_gives_no_number_is_named(path, cause):
    with pytest.raises(RunError, match=cause):
        own_value(path)
