import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError

from pcc_bench import C45Classifier

SKY = ["sun", "rain", "snow"] * 8
COAT = ["none", "mac", "parka"] * 8


def sky_tree(name, values):
    coats = ("mac", "parka", "none")
    return "\n".join(f"{name} = {v}: {coat} (8.0)" for v, coat in zip(values, coats, strict=True))


@pytest.mark.parametrize("dtype", ["category", "str", "string", object])
def test_text_and_categories_in_a_dataframe_are_nominal(dtype):
    X = pd.DataFrame({"wind": 1.5, "sky": pd.Series(SKY, dtype=dtype)})
    tree = C45Classifier().fit(X, COAT)
    assert tree.to_text() == sky_tree("sky", ["rain", "snow", "sun"])
    assert (tree.n_nodes_, tree.n_leaves_) == (4, 3)


@pytest.mark.parametrize("named", [[1], [-1], 1, [False, True], np.array([1]), {1: None}])
@pytest.mark.parametrize("form", [list, lambda rows: np.array(rows, object)])
def test_categorical_features_names_the_nominal_columns_of_an_array(named, form):
    X = form([[1.5, sky] for sky in SKY])
    tree = C45Classifier(categorical_features=named).fit(X, COAT)
    assert tree.to_text() == sky_tree("x1", ["rain", "snow", "sun"])


@pytest.mark.parametrize("values", [(0, 1, 2), (0, 10, 99), (-1, 0, 1), (1, 2, 3)])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_any_numbers_can_be_nominal_values_in_dense_and_sparse_input(values, form):
    X = form(np.array([[values[2]], [values[0]], [values[1]]] * 8))
    tree = C45Classifier(categorical_features=[0]).fit(X, COAT)
    assert tree.to_text() == sky_tree("x0", values)
    assert tree.predict(X).tolist() == COAT
    unseen = form(np.array([[7 if 0 in values else 0], [np.nan]]))
    assert tree.predict_proba(unseen) == pytest.approx(np.full((2, 3), 1 / 3))
    assert X.sum() == 8 * sum(values)


def test_categories_are_matched_by_value_and_a_new_one_counts_as_missing():
    tree = C45Classifier().fit(pd.DataFrame({"sky": pd.Categorical(SKY)}), COAT)
    later = pd.DataFrame({"sky": pd.Categorical(["sun", "fog", None], ["sun", "fog"])})
    expected = np.array([[0, 1, 0], [1 / 3] * 3, [1 / 3] * 3])
    assert tree.predict_proba(later) == pytest.approx(expected)


def test_declared_values_get_a_branch_each_in_their_order():
    values = ["sun", "fog", "snow", "rain"]
    declared = C45Classifier(categorical_features={"sky": values})
    declared.fit(pd.DataFrame({"sky": SKY}), COAT)
    typed = C45Classifier().fit(pd.DataFrame({"sky": pd.Categorical(SKY, values)}), COAT)
    assert declared.to_text() == typed.to_text()
    assert [line.split(":")[0] for line in typed.to_text().splitlines()] == [
        f"sky = {value}" for value in values
    ]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize(("values", "absent"), [([0, 1], 2), ([1, 2], 0), (["1", "2"], 0)])
def test_training_value_that_was_not_declared_is_refused(form, values, absent):
    X = form(np.array([[0], [1], [2]] * 8))
    with pytest.raises(ValueError, match=f'0" has the value {absent}, which categorical_features'):
        C45Classifier(categorical_features={0: values}).fit(X, COAT)


def test_missing_cells_and_unused_categories_need_no_declaring():
    X = pd.DataFrame({"sky": pd.Categorical([*SKY, None], ["sun", "fog", "snow", "rain"])})
    tree = C45Classifier(categorical_features={"sky": SKY[:3]}).fit(X, [*COAT, "mac"])
    assert tree.n_leaves_ == 3


def test_nullable_columns_give_missing_values():
    X = pd.DataFrame(
        {
            "wet": pd.array([True, False, None, True] * 6, "boolean"),
            "wind": pd.array([1, None, 1, 1] * 6, "Int64"),
        }
    )
    tree = C45Classifier().fit(X, [1, 0, 1, 1] * 6)
    assert tree.to_text() == "wet = False: 0 (8.0/2.0)\nwet = True: 1 (16.0)"


@pytest.mark.parametrize(
    ("named", "message"),
    [(["ski"], "has 'ski', which is none"), ([2], "has 2, which"), ([True], "masks 1 columns")],
)
def test_column_that_does_not_exist_is_named(named, message):
    with pytest.raises(ValueError, match=message):
        C45Classifier(categorical_features=named).fit(pd.DataFrame({"sky": SKY, "n": 1}), COAT)


def test_each_option_reaches_the_tree():
    generator = np.random.default_rng(0)
    X, y = generator.integers(4, size=(400, 5)), generator.integers(3, size=400)
    changes = [{}, {"prune": False}, {"confidence": 0.05}, {"min_leaf": 9}]
    changes.append({"subtree_raising": False})
    assert len({C45Classifier(**change).fit(X, y).n_nodes_ for change in changes}) == len(changes)


@pytest.mark.parametrize(
    ("name", "value"),
    [("prune", "no"), ("subtree_raising", None), ("confidence", "0.1"), ("min_leaf", 2.5)],
)
def test_option_of_the_wrong_type_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=f"{name} is {value!r}; it must be"):
        C45Classifier(**{name: value}).fit(np.eye(4), [0, 1, 0, 1])


def test_failed_fit_leaves_no_old_tree():
    tree = C45Classifier().fit(np.eye(4), [0, 1, 0, 1])
    with pytest.raises(ValueError, match="inconsistent"):
        tree.fit(np.eye(5), [0, 1])
    with pytest.raises(NotFittedError):
        tree.predict(np.eye(5))


def test_sparse_input_is_never_made_dense():
    X, y = sparse.eye_array(5000, format="csr"), np.arange(5000) % 3
    tree = C45Classifier(categorical_features=range(50))
    tree.fit(X[:9], y[:9]).predict(X[:9])  # loading the kernels takes memory too
    tracemalloc.start()
    tree.fit(X, y).predict(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5000 * 5000 / 2  # half a byte for each cell
