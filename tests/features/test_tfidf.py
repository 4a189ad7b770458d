"""TF-IDF: its terms, its weights against scikit-learn's, and odd texts."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from pcc_bench.data.tokens import words
from pcc_bench.features import tfidf
from pcc_bench.features.tfidf import TfIdf

TEXTS = ["Cast iron pans, cast well", "season cast iron!", "iron [sic] rusts", "", "seasoned pans"]


@pytest.mark.parametrize(
    ("spelling", "share", "options"),
    [
        ("{}", 0.3, {"analyzer": words}),
        ("[{}]", 0.5, {"analyzer": "char_wb", "ngram_range": (3, 5), "min_df": 2}),
    ],
)
def test_words_and_n_grams_are_weighted_as_scikit_learn_does(spelling, share, options):
    fitted, X = TfIdf.fit(TEXTS)
    theirs = TfidfVectorizer(sublinear_tf=True, **options)
    wanted = theirs.fit_transform(TEXTS).toarray() * share**0.5
    columns = [fitted.names.index(spelling.format(term)) for term in theirs.get_feature_names_out()]
    assert X[:, columns].toarray() == pytest.approx(wanted, abs=1e-6)


def test_a_pair_of_words_needs_two_texts():
    names = TfIdf.fit(TEXTS)[0].names
    assert [name for name in names if " " in name and name[0] != "["] == ["cast iron"]


def test_a_new_word_is_known_by_its_n_grams():
    fitted, _ = TfIdf.fit(TEXTS)
    found = {fitted.names[column] for column in fitted.transform(["SEASONS"]).indices}
    assert "[ seas]" in found and all(name[0] == "[" for name in found)


def test_codes_keep_their_case_and_single_characters():
    fitted, _ = TfIdf.fit(["c1ccccc1O", "C1CCCCC1O", "CC(=O)c1ccccc1", "", "", "", ""])
    assert {"[c]", "[C]", "[c1c]"} <= set(fitted.names)


@pytest.mark.parametrize(("most", "sizes"), [(100, (4,)), (10, ())])
def test_a_large_table_gets_fewer_sizes(monkeypatch, most, sizes):
    monkeypatch.setattr(tfidf, "_MOST_GRAMS", most)
    fitted, _ = TfIdf.fit(TEXTS)
    assert {len(name) - 2 for name in fitted.names if name[0] == "["} == set(sizes)
    assert "rusts" in fitted.names


@pytest.mark.parametrize("seed", range(30))
def test_transform_gives_the_rows_of_fit_one_at_a_time_too(seed):
    rng = np.random.default_rng(seed)
    pieces = [*"aB [],\n\0é猫😀", "e\u0301", "\ud800"] if seed else [" "]
    draws = (rng.integers(len(pieces), size=rng.integers(12)) for _ in range(rng.integers(1, 9)))
    texts = np.array(["".join(pieces[at] for at in draw) for draw in draws], object)
    fitted, X = TfIdf.fit(texts)
    assert len(set(fitted.names)) == X.shape[1]
    assert (X.multiply(X).sum(axis=1) <= 1 + 1e-6).all()
    for row in range(len(texts)):
        assert fitted.transform(texts[row : row + 1]).toarray() == pytest.approx(X[row].toarray())
    assert fitted.transform(texts[:0]).shape == (0, X.shape[1])
