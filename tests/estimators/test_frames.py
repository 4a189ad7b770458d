import datetime
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from pcc_bench import C45Classifier, ClassifierChain, DataWarning, ParallelRegressorChain
from pcc_bench.data.formats.values import number_text

CELLS = {
    "zone": ["10", "20", "30", "20", None, "10"] * 6,
    "sky": ["fog", "sun", None, "hail"] * 9,
    "wet": [True, None, False] * 12,
    "floor": [1, 2, 3, None, 5, 6, 7, 8, 9] * 4,
}
LABELS = {"north": [0, 1, 0, 1, 0, 0] * 6, "bright": [0, 1, 0, 0] * 9}
X, Y = pd.DataFrame(CELLS).astype({"zone": "category"}), pd.DataFrame(LABELS)
ARROW = pa.table(CELLS | {"zone": pa.array(CELLS["zone"]).dictionary_encode()})
FRAMES = {
    "polars": (pl.DataFrame(CELLS).cast({"zone": pl.Categorical}), pl.DataFrame(LABELS)),
    "enum": (pl.DataFrame(CELLS).cast({"zone": pl.Enum(["10", "20", "30"])}), pl.DataFrame(LABELS)),
    "arrow": (ARROW, pa.table(LABELS)),
    "nullable": (X.convert_dtypes(), Y.convert_dtypes()),
    "arrow in pandas": (
        ARROW.to_pandas(types_mapper=pd.ArrowDtype),
        Y.convert_dtypes(dtype_backend="pyarrow"),
    ),
}


@pytest.mark.parametrize("learner", [None, DecisionTreeClassifier()])
@pytest.mark.parametrize("kind", FRAMES)
def test_any_frame_gives_what_pandas_gives(kind, learner):
    other_X, other_Y = FRAMES[kind]
    pl.Series(["elsewhere"], dtype=pl.Categorical)  # polars shares categories between columns
    expected = ClassifierChain(learner, random_state=0).fit(X, Y)
    chain = ClassifierChain(learner, random_state=0).fit(other_X, other_Y)
    assert (chain.label_names_, list(chain.feature_names_in_)) == (list(LABELS), list(CELLS))
    assert chain._model.encoder.features == expected._model.encoder.features
    for model, rows in ((chain, other_X), (chain, X), (expected, other_X)):
        assert (model.predict_proba(rows) == expected.predict_proba(X)).all()
    assert chain.score(other_X, other_Y) == expected.score(X, Y)


@pytest.mark.parametrize("y", [pl.Series("north", LABELS["north"]), Y.convert_dtypes()["north"]])
def test_any_series_is_one_label(y):
    assert ClassifierChain().fit(X, y).label_names_ == ["north"]
    assert C45Classifier().fit(X, y).to_text().startswith("zone = 10: 0")


def test_regression_takes_any_frame():
    features, targets = (
        pl.DataFrame({"a": [1, 2, 3]}),
        pl.DataFrame({"p": [2, 4, 6], "q": [0, 1, 2]}),
    )
    chain = ParallelRegressorChain(order=["q", "p"]).fit(features, targets)
    assert chain.score(features, targets) == pytest.approx(1)


@pytest.mark.parametrize(
    "dates",
    [
        X.assign(day=pd.date_range("2020", periods=36)),
        X.assign(day=pd.date_range("2020", periods=36, tz="UTC")),
        X.assign(day=datetime.date(2020, 1, 1)),
        X.assign(day=pd.Timedelta(days=2)),
        pl.DataFrame({"day": [datetime.date(2020, 1, 1)] * 36}),
    ],
)
def test_dates_become_days(dates):
    encoder = ClassifierChain().fit(dates, Y)._model.encoder
    assert encoder.features[-1] == ("day", "day", None)


def test_later_dates_lie_beyond_the_earlier_ones():
    days = pd.DataFrame({"day": pd.date_range("2020", periods=40)})
    for form in (days, days.astype(str)):
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            tree = C45Classifier().fit(form[:36], np.arange(36) >= 20)
        assert tree.to_text().startswith("day <= 18281: False")
        assert tree.predict(form[36:]).all()


def test_dates_are_no_numeric_target():
    with pytest.raises(ValueError, match="y holds dates"):
        ParallelRegressorChain().fit(np.eye(3), pd.Series(pd.date_range("2020", periods=3)))


TAGS = [["p"], ["p", "q"], []] * 12


@pytest.mark.parametrize(
    "y",
    [
        TAGS,
        [set(tags) for tags in TAGS],
        [["p", "q"], ["q", "r"]] * 18,
        pd.Series(TAGS),
        pd.DataFrame({"tags": TAGS}),
        pl.DataFrame({"tags": TAGS}),
    ],
)
def test_lists_of_tags_are_refused_with_the_remedy(y):
    with pytest.raises(ValueError, match=r"tags.*MultiLabelBinarizer"):
        ClassifierChain().fit(X, y)


def test_minus_one_is_a_class_of_one_label_but_not_of_a_table():
    assert set(ClassifierChain().fit(X, 2 * Y["north"] - 1).predict(X)) == {-1, 1}
    with pytest.raises(ValueError, match=r'"north" has the value -1;.*give y > 0'):
        ClassifierChain().fit(X, 2 * Y - 1)


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame])
def test_text_for_codes_and_codes_for_text_are_refused(form):
    codes, text = form({"sky": [0, 1, 2] * 12}), form({"sky": ["fog", "sun", "hail"] * 12})
    with pytest.raises(ValueError, match='"sky" has fog, but the model was fitted on values'):
        ClassifierChain(categorical_features=["sky"]).fit(codes, Y).predict(text)
    with pytest.raises(ValueError, match='"sky" has 0, but the model was fitted on values'):
        ClassifierChain().fit(text, Y).predict(codes)
    with pytest.raises(ValueError, match='"sky" should hold numbers'):
        ClassifierChain().fit(codes, Y).predict(text)


def coded_cell_by_cell(cells, categories):
    coded = cells.copy()
    for (row, column), cell in np.ndenumerate(cells):
        if (values := categories[column]) is not None:
            coded[row, column] = values.index(cell) if cell in values else np.nan
    return coded


@pytest.mark.parametrize("seed", range(60))
def test_coding_all_columns_at_once_is_coding_each_cell(seed):
    generator = np.random.default_rng(seed)
    values, shape = [0, 1, 2, -1, 0.5, 7, np.nan], (2, generator.integers(1, 9), 6)
    cells = generator.choice([values, [0, 1, 2, 7, np.nan], [1, 2, 1, np.nan]][seed % 3], shape)
    train, later = np.where(generator.random(shape) < generator.choice([0, 0.6, 0.95]), 0, cells)
    named = {0: None, 2: None, 3: generator.permutation(values[:-1]).tolist(), 5: None}
    seen = {
        j: given or sorted(set(train[:, j][~np.isnan(train[:, j])])) for j, given in named.items()
    }
    seen |= {j: [0, 1] for j, values in seen.items() if set(values) <= {0, 1}}
    categories = [seen.get(column) for column in range(6)]

    def mixed_frame(cells):
        return pd.DataFrame(cells).astype({0: object})

    for form in (np.array, np.asfortranarray, sparse.csr_array, pd.DataFrame, mixed_frame):
        given = form(train)
        estimator = C45Classifier(categorical_features=named | {1: (), 4: ()})
        estimator.fit(given, np.zeros(len(train)))
        assert estimator._model.encoder.schema.categories == tuple(
            values and tuple(map(number_text, values)) for values in categories
        )
        for cells in (train, later):
            found = estimator._features(form(cells))
            found = found.toarray() if sparse.issparse(found) else found
            np.testing.assert_array_equal(found, coded_cell_by_cell(cells, categories))
        untouched = given.toarray() if sparse.issparse(given) else np.asarray(given, float)
        np.testing.assert_array_equal(untouched, train)


@pytest.mark.parametrize("blank", ["", "?"])
def test_a_blank_is_a_value_to_a_learner_that_refuses_missing_ones(blank):
    filled, truth = X[["sky"]].fillna(blank), X[["sky"]].isna()
    assert ClassifierChain(LogisticRegression()).fit(filled, truth).score(filled, truth) == 1


@pytest.mark.parametrize("store", [np.array, sparse.csr_matrix])
def test_a_column_that_held_only_0_and_1_may_go_on_to_other_numbers(store):
    bits, others = np.array([[0.0], [1.0]] * 5), np.array([[0], [0.9], [1], [2], [-1]])
    tree = C45Classifier().fit(pd.DataFrame(bits, columns=["n"]), bits.ravel())
    given = store(others)
    with pytest.warns(UserWarning, match="feature names"):
        assert tree.predict_proba(given)[:, 1].tolist() == [0, 1, 1, 1, 0]
    assert given.sum() == 2.9


def test_measurements_that_pandas_left_as_text_are_numbers():
    cells = [f"{size:.2f}" for size in np.linspace(0, 5, 40)] + ["?"]
    tree = C45Classifier().fit(pd.DataFrame({"size": cells}), np.arange(41) > 20)
    assert tree.predict(pd.DataFrame({"size": ["0.001", "4.999"]})).tolist() == [False, True]


def test_vectors_are_not_taken_for_lists_of_words():
    with pytest.raises(ValueError, match='"embedding" holds vectors'):
        C45Classifier().fit(pd.DataFrame({"embedding": list(np.eye(4) / 3)}), [0, 1, 0, 1])


@pytest.mark.parametrize("container", [list, pd.Series, np.array, pl.Series])
def test_texts_alone_are_a_column(container):
    texts = [f"a {colour} thing, number {n}" for n in range(10) for colour in ("red", "blue")]
    with pytest.warns(DataWarning, match="read as text"):
        chain = ClassifierChain("linear").fit(container(texts), np.tile(np.eye(2), (10, 1)))
    assert chain.predict(container(["blue sky", "red wine"])).tolist() == [[0, 1], [1, 0]]


def test_a_regressor_is_scored_on_the_known_targets():
    rows = np.arange(10.0)[:, None]
    targets = np.where(np.eye(10, 2), np.nan, rows * [1, -2])
    chain = ParallelRegressorChain().fit(rows, targets)
    assert chain.score(rows, targets) == pytest.approx(1)
    assert chain.score(rows, targets + np.nanstd(targets, axis=0)) == pytest.approx(0, abs=1e-9)
