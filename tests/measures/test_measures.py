"""The vectorised measures against plain loops over their definitions."""

import math
from statistics import fmean

import numpy as np
import pytest
from sklearn import metrics as sk

from pcc_bench.measures.catalog import MEASURES, PAPER_MEASURES
from pcc_bench.measures.sets import evaluate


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
