"""Beam search, orders, parents, inner folds, undersampling and Laplace's smoothing."""

import itertools

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from pcc_bench import (
    BinaryRelevance,
    Blend,
    C45Classifier,
    ClassifierChain,
    Dataset,
    EnsembleOfClassifierChains,
    InputError,
    LabelPowerset,
    LinearClassifier,
    MLkNN,
    MultiLabelForest,
    ParallelClassifierChain,
)
from pcc_bench.chain.model import LabelModels
from pcc_bench.model.label_picture import chains_of
from tests.fitting import fit_entry, variants

LEARNERS = [C45Classifier(laplace=True), LinearClassifier(), LogisticRegression()]


def joint(chain, X, labels):
    ones = chain.conditional_proba(X, labels)
    return np.where(labels, ones, 1 - ones).prod(axis=1)


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
@pytest.mark.parametrize("options", [{}, {"chain_on": "truth"}, {"parents": 2}], ids=str)
def test_a_beam_of_all_sets_finds_the_most_probable_and_its_marginals(learner, options, problem):
    X, Y, X_test = problem[0], problem[1][:, :5], problem[2]
    chain = ClassifierChain(learner, beam=32, random_state=1, **options).fit(X, Y)
    sets = np.array([*itertools.product([0, 1], repeat=5)])
    table = np.column_stack([joint(chain, X_test, np.tile(each, (60, 1))) for each in sets])
    assert table.sum(axis=1) == pytest.approx(1)
    assert joint(chain, X_test, chain.predict(X_test)) == pytest.approx(table.max(axis=1))
    assert chain.predict_proba(X_test) == pytest.approx(table @ sets, abs=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_a_narrow_beam_keeps_the_likeliest_beginnings(seed, problem):
    X, Y, X_test = problem
    width, learner = 2 + seed, LEARNERS[1 + seed % 2]
    chain = ClassifierChain(learner, beam=width, chain_on="truth", random_state=seed).fit(X, Y)
    for row, found in zip(X_test[:8], chain.predict(X_test[:8]), strict=True):
        kept = [(1.0, np.zeros(7, int))]
        for label in chain.order_:
            given = np.array([labels for _, labels in kept])
            ones = chain.conditional_proba(np.tile(row, (len(kept), 1)), given)[:, label]
            longer = [
                (mass * (p if bit else 1 - p), labels + bit * np.eye(7, dtype=int)[label])
                for (mass, labels), p in zip(kept, ones, strict=True)
                for bit in (0, 1)
            ]
            kept = sorted(longer, key=lambda each: -each[0])[:width]
        assert found.tolist() == kept[0][1].tolist()


@pytest.mark.parametrize("learner", LEARNERS[:2], ids=str)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_the_compiled_ways_give_what_the_general_one_does(learner, form, problem):
    X, Y, X_test = problem
    X_test[::7, 0] = np.nan
    (chain,) = chains_of(ClassifierChain(learner, random_state=0).fit(form(X), Y)._predictor)
    models, given = chain.models, (form(X_test), chain.label_inputs)
    for ours, general in (
        (models.greedy(*given), LabelModels.greedy(models, *given)),
        (models.beam(*given, 3), LabelModels.beam(models, *given, 3)),
    ):
        assert (ours.labels == general.labels).all()
        assert ours.scores == pytest.approx(general.scores, abs=1e-6)


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
@pytest.mark.parametrize("chain_on", ["predictions", "truth"])
def test_as_many_parents_as_labels_is_the_plain_chain(learner, chain_on, problem):
    X, Y, X_test = problem
    chain = ClassifierChain(learner, chain_on=chain_on, random_state=0).fit(X, Y)
    scores = chain.predict_proba(X_test)
    assert chain.conditional_proba(X_test, chain.predict(X_test)) == pytest.approx(scores, abs=1e-6)
    assert clone(chain).set_params(parents=7).fit(X, Y).predict_proba(X_test) == pytest.approx(
        scores
    )


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
def test_parents_are_the_earlier_labels_that_tell_most(learner, problem):
    X, Y, _ = problem
    chain = ParallelClassifierChain(learner, k=2, order=None, parents=2, chain_on="truth").fit(X, Y)
    for label, inputs in enumerate(chain.inputs_):
        told = {each: mutual_info_score(Y[:, label], Y[:, each]) for each in range(label - 1)}
        assert inputs == sorted(sorted(told, key=told.get)[-2:])
        assert not np.delete(chain.label_importances_[label], inputs).any()


def test_a_chain_on_folds_does_not_trust_a_label_that_was_only_memorised():
    generator = np.random.default_rng(0)
    X, noise = generator.random((300, 3)), generator.integers(2, size=300)

    class Spy(KNeighborsClassifier):
        def fit(self, X, y):
            self.agreement_ = (X[:, -1] == y).mean()
            return super().fit(X, y)

    for chain_on, expected in (("predictions", 1), ("folds", 0.5)):
        chain = ClassifierChain(Spy(1), order=None, chain_on=chain_on, random_state=0)
        chain.fit(X, np.column_stack([noise, noise]))
        assert chain.estimators_[1].agreement_ == pytest.approx(expected, abs=0.1)


def rarest_first(X, Y):
    return np.argsort(Y.sum(axis=0), kind="stable")


def test_an_order_by_rule_or_function_is_stored(fold):
    function = {"function": f"{__name__}.rarest_first"}
    counts = fold.Y.sum(axis=0)
    for order, signs in (("Frequency", -1), (function, 1)):
        fitted = fit_entry({"method": "cc", "order": order, "threshold": 0.4}, fold)
        assert (signs * np.diff(counts[fitted.chosen["order"]].astype(int)) >= 0).all()
        assert chains_of(fitted.model)[0].order == tuple(fitted.chosen["order"])
    assert ClassifierChain(order=rarest_first).fit(fold.X, fold.Y).order_ == fitted.chosen["order"]
    assert variants({"method": "cc", "order": function})[0].class_paths() == [function["function"]]
    with pytest.raises(ValueError, match="each label's number once"):
        ClassifierChain(order=lambda X, Y: [0] * 7).fit(fold.X, fold.Y)


@pytest.mark.parametrize("order", [None, "columns"])
def test_no_order_is_that_of_the_columns_in_a_config_too(order, fold):
    assert fit_entry({"method": "cc", "order": order}, fold).model.order == tuple(range(7))


def test_undersampling_gives_each_label_as_many_rows_of_either_class(problem):
    X, Y = problem[0], (problem[0][:, :3] > 1.2).astype(int)
    options = {"undersample": True, "replacement": False, "members": 2, "random_state": 0}
    for chain in chains_of(EnsembleOfClassifierChains(**options).fit(X, Y)._predictor):
        roots = [chain.model(label).nodes[0] for label in range(3)]
        assert [(root["weight"], root["positives"]) for root in roots] == [
            (2 * n, n) for n in Y.sum(axis=0)
        ]
    assert variants({"method": "ecc", "undersample": True})[0].name == "ECCRU"


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
def test_each_member_has_its_own_share_of_the_features(learner, problem):
    X, Y, _ = problem
    model = EnsembleOfClassifierChains(learner, feature_share=0.5, random_state=0).fit(X, Y)
    columns = [tuple(member.columns) for member in model._predictor.members]
    assert {len(each) for each in columns} == {3} and len(set(columns)) > 3
    assert (model.predict(X) == Y).mean() > 0.72


def test_laplace_adds_a_row_of_each_class():
    X, y = np.repeat([[0], [1], [2]], [8, 4, 3], axis=0), np.repeat([0, 1, 2], [8, 4, 3])
    tree = C45Classifier(laplace=True, categorical_features=[0])
    assert clone(tree).fit(X, y).predict_proba([[0]])[0] == pytest.approx(np.array([9, 1, 1]) / 11)
    scores = BinaryRelevance(tree).fit(X, (y == 1)[:, None]).predict_proba([[0], [1], [np.nan]])
    assert scores.ravel() == pytest.approx([1 / 10, 5 / 6, (8 / 10 + 4 * 5 / 6 + 3 / 5) / 15])


def test_a_beam_needs_probabilities(problem):
    with pytest.raises(ValueError, match="beam needs a learner that gives probabilities"):
        ClassifierChain(LinearSVC(), beam=3).fit(*problem[:2])


def test_lp_with_an_svm_scores_by_its_margins(problem):
    X, Y, X_test = problem
    for labels in (Y, Y[:, :1]):
        assert len(np.unique(LabelPowerset(LinearSVC()).fit(X, labels).predict_proba(X_test))) > 50


def test_the_linear_learner_is_scikit_learns_logistic_regression(problem):
    X, Y, X_test = problem
    theirs = LogisticRegression(C=0.3, tol=1e-9).fit(X, Y[:, 0])
    ours = LinearClassifier(C=0.3, scale=False).fit(X, Y[:, 0])
    assert ours.coef_ == pytest.approx(theirs.coef_, abs=1e-3)
    assert ours.predict_proba(X_test) == pytest.approx(theirs.predict_proba(X_test), abs=1e-3)
    chain = ClassifierChain("linear", chain_on="truth", random_state=0).fit(X, Y)
    scores = chain.predict_proba(X_test)
    assert (clone(chain).set_params(n_jobs=2).fit(X, Y).predict_proba(X_test) == scores).all()
    last = chain.order_[-1]
    seen = np.hstack([X_test, chain.predict(X_test)[:, chain.inputs_[last]]])
    assert chain.estimators_[-1].predict_proba(seen)[:, 1] == pytest.approx(scores[:, last])


def test_the_forest_is_scikit_learns(problem):
    from sklearn.ensemble import RandomForestRegressor

    X, Y, X_test = problem
    theirs = RandomForestRegressor(13, max_features="sqrt", random_state=5).fit(X, Y)
    ours = MultiLabelForest(trees=13, random_state=5).fit(X, Y)
    assert ours.predict_proba(X_test) == pytest.approx(theirs.predict(X_test), abs=1e-12)


def test_the_blend_is_the_mean_of_its_members(problem, fold):
    X, Y, X_test = problem
    members = [MultiLabelForest(trees=50), EnsembleOfClassifierChains(), BinaryRelevance("linear")]
    each = [one.set_params(random_state=0).fit(X, Y).predict_proba(X_test) for one in members]
    scores = Blend(random_state=0, n_jobs=2).fit(X, Y).predict_proba(X_test)
    assert scores == pytest.approx(np.mean(each, axis=0))
    assert fit_entry("blend", fold).predict(X_test).scores == pytest.approx(scores)
    named = ["ecc", {"method": "br", "learner": "linear"}]
    for scores in (
        Blend(of=[members[1], named[1]], random_state=0).fit(X, Y).predict_proba(X_test),
        fit_entry({"method": "blend", "of": named}, fold).predict(X_test).scores,
    ):
        assert scores == pytest.approx(np.mean(each[1:], axis=0))


@pytest.mark.parametrize("method", ["br", "mlknn", "rakel"])
def test_at_least_one_fills_only_the_empty_rows(method, fold, problem):
    plain = fit_entry(method, fold).predict(problem[2])
    filled = fit_entry({"method": method, "at_least_one": True}, fold).predict(problem[2]).labels
    is_empty = ~plain.labels.any(axis=1)
    assert is_empty.any() and (filled[~is_empty] == plain.labels[~is_empty]).all()
    assert (filled[is_empty] == np.eye(7)[plain.scores[is_empty].argmax(axis=1)]).all()


def test_clr_refuses_at_once_what_it_could_not_finish():
    with pytest.raises(ValueError, match="5,000 labels make 12,497,500 pairs"):
        variants("clr")[0].method.check_label_count(5000)


SVM_BEAM = {"method": "cc", "learner": "svm", "beam": 2}
PICKER = {
    "class": "sklearn.ensemble.HistGradientBoostingClassifier",
    "params": {"categorical_features": [0]},
}


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (SVM_BEAM, "gives probabilities"),
        ({"method": "cc", "learner": "svm", "tune": {"beam": [1, 2]}}, "gives probabilities"),
        ({"method": "ecc", "beam": 2, "sweep": {"learner": ["c45", "svm"]}}, "gives probabilities"),
        ({"method": "blend", "of": ["br", SVM_BEAM]}, "gives probabilities"),
        (
            {"class": "pcc_bench.ClassifierChain", "learner": "svm", "params": {"beam": 2}},
            "gives probabilities",
        ),
        ({"class": "pcc_bench.ClassifierChain", "params": {"beam": 0}}, "beam"),
        ({"method": "ecc", "learner": PICKER, "feature_share": 0.5}, "picks itself"),
    ],
    ids=str,
)
def test_what_a_learner_cannot_serve_is_refused_with_the_config(entry, message):
    with pytest.raises(InputError, match=message):
        variants(entry)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"method": "cc", "order": ["wet", "cols"]}, 'did you mean "cold"'),
        ({"method": "cc", "tune": {"order": [["wet", "wet"], "columns"]}}, "once"),
        ({"class": "pcc_bench.ClassifierChain", "params": {"order": ["wet", "x"]}}, "'x' is not"),
        ({"class": "pcc_bench.MLkNN"}, "ML-kNN needs every label"),
        ({"method": "blend", "of": ["br", "lp"]}, "LP needs every label"),
    ],
    ids=str,
)
def test_what_does_not_suit_the_labels_is_refused_before_any_fit(entry, message):
    X, Y = np.eye(2, 1), np.array([[1, 0], [np.nan, 1]])
    (variant,) = variants(entry, datasets=[{"path": __file__, "labels": 2}])
    with pytest.raises(InputError, match=message):
        variant.check_fits(Dataset("days", X, Y, ("x",), ("wet", "cold"), (None,)))


@pytest.mark.parametrize("options", [{"k": 1}, {"k": 3}, {"k": 9}, {"parents": 1}], ids=str)
@pytest.mark.parametrize("chain_on", ["truth", "predictions"])
def test_a_linear_chain_gives_all_conditionals_at_once(options, chain_on, problem):
    X, Y, _ = problem
    fitted = ParallelClassifierChain("linear", chain_on=chain_on, **options).fit(X, Y)
    (chain,) = chains_of(fitted._predictor)
    in_turn = LabelModels.conditional(chain.models, X, chain.label_inputs, Y)
    assert fitted.conditional_proba(X, Y) == pytest.approx(in_turn, abs=1e-5)


def test_at_least_one_can_be_swept_and_tuned(fold):
    grid = {"at_least_one": [False, True]}
    assert [each.at_least_one for each in variants({"method": "br", "sweep": grid})] == [
        False,
        True,
    ]
    for measure, is_filled in (("micro_recall", True), ("micro_specificity", False)):
        fitted = fit_entry({"method": "br", "tune": grid, "tune_for": measure}, fold)
        assert fitted.chosen == {"at_least_one": is_filled}
        assert fitted.predict(fold.X).labels.any(axis=1).all() == is_filled
    with pytest.raises(InputError, match="regression has none"):
        variants({"method": "st", "sweep": grid}, task="regression")


def test_a_blend_does_not_pass_over_the_nominal_columns_of_a_member(problem):
    member = BinaryRelevance(C45Classifier(categorical_features=[0]))
    with pytest.raises(ValueError, match="give categorical_features to the Blend"):
        Blend(of=[member]).fit(*problem[:2])


def test_mlknn_refuses_at_once_what_it_could_not_finish():
    with pytest.raises(ValueError, match="these are 1,000,001; the limit is 1,000,000"):
        MLkNN().fit(np.zeros((1_000_001, 1)), np.zeros((1_000_001, 1)))
