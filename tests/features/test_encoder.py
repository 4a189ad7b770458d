import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pcc_bench.data.frames import as_given, typed
from pcc_bench.data.table import BINARY, Schema, Table
from pcc_bench.errors import DataWarning
from pcc_bench.features.encoder import Encoder, Form
from pcc_bench.features.words import BagOfWords


def dense(X):
    return sparse.csr_array(X).toarray()


def shops(n_rows, n_shops):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame({"x": generator.random(n_rows), "shop": np.arange(n_rows) % n_shops})
    frame.loc[: n_rows // 2, "shop"] = 7
    return typed(as_given(frame, list(frame)), {1: range(n_shops)}, (), bits_are_nominal=True)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_nominal_columns_of_over_two_values_become_indicators(form):
    schema = Schema(("sky", "wet", "wind"), (("fog", "hail", "sun"), BINARY, None))
    table = Table(schema, form([[2, 1, 0.5], [0, 0, 7], [np.nan, 1, 0]]))
    encoder, X = Encoder.fit(table, Form("indicators", "sparse"), keep_storage=True)
    assert sparse.issparse(X) == (form is sparse.csr_matrix)
    np.testing.assert_array_equal(
        dense(X), [[1, 0.5, 0, 0, 1], [0, 7, 1, 0, 0], [1, 0, np.nan, 0, 0]]
    )
    assert [each.name for each in encoder.features][1:3] == ["wind", "sky = fog"]
    assert encoder.n_values.tolist() == [2, 0, 2, 2, 2]


def test_many_categories_are_sparse_or_else_only_the_commonest_are_kept():
    table = shops(20_000, 10_000)
    _, X = Encoder.fit(table, Form("indicators", "sparse"))
    assert (X.shape, X.nnz) == ((20_000, 10_001), 40_000)
    with pytest.warns(DataWarning, match="only the 419 commonest of the 10,000 categories in shop"):
        encoder, X = Encoder.fit(table, Form("indicators", "dense"))
    assert X.size < 10_000_000
    assert "shop = 7" in [each.name for each in encoder.features]
    np.testing.assert_array_equal(encoder.transform(table[:50]), X[:50])


def test_words_come_from_the_training_rows_alone():
    texts = np.array(["Late, and torn", "late again", "size was torn", "wrong size"], object)
    table = Table(Schema(("size",), (None,), ("body",)), np.ones((4, 1)), {"body": texts})
    assert [each.name for each in Encoder.fit(table[:2], Form("codes"))[0].features] == [
        "size",
        "late",
    ]
    encoder, X = Encoder.fit(table, Form("codes"))
    assert [each.name for each in encoder.features] == ["size", "late", "body:size", "torn"]
    assert dense(X)[:3, 1:].tolist() == [[1, 0, 1], [1, 0, 0], [0, 1, 1]]
    np.testing.assert_array_equal(dense(encoder.transform(table)), dense(X))


def test_the_commonest_words_are_kept_with_ties_by_alphabet():
    assert BagOfWords.fit(["c b z", "z b c", "z"], None, 2)[0].names == ("b", "z")
    assert BagOfWords.fit(["", "?"], None, 2)[0].names == ()


@pytest.mark.parametrize("coding", ["codes", "tf-idf"])
def test_a_cell_that_lists_values_is_a_set_of_features(coding):
    cast = np.array(["Ann Lee|Bo Wu", "Bo Wu|Ann Lee", "Bo Wu", "Cy"], object)
    table = Table(Schema((), (), ("cast",), {"cast": "|"}), np.empty((4, 0)), {"cast": cast})
    encoder, X = Encoder.fit(table, Form(coding, "sparse"))
    assert [each.name for each in encoder.features] == ["ann lee", "bo wu"]
    assert dense(X).tolist() == [[1, 1], [1, 1], [0, 1], [0, 0]]


def test_a_model_keeps_the_way_that_its_words_were_split():
    text = np.array(["c++"], object)
    assert BagOfWords(("c",), letters_only=True).transform(text).nnz == 1
    assert BagOfWords(("c",)).transform(text).nnz == 0
