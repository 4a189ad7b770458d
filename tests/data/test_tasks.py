"""Regression targets, groups, texts and published splits."""

import pickle

import numpy as np
import pytest

from pcc_bench.data.dataset import Dataset, Source
from pcc_bench.data.describe import describe_dataset, reading_lines
from pcc_bench.data.source import has_published_split, load, load_dataset
from pcc_bench.errors import DataWarning, InputError

TABLE = "x,who,a,b\n1.5,Ann,0.25,-3\n2.5,bob,0.5,4\n3.5,ann,0.75,5\n"
ARFF = (
    "@relation r\n@attribute x real\n@attribute who string\n@attribute a real\n"
    "@attribute b real\n@data\n" + TABLE.partition("\n")[2]
)
FILES = {"a.csv": TABLE, "a.arff": ARFF}


@pytest.mark.parametrize("name", FILES)
def test_targets_groups_and_texts_in_each_format_and_from_the_cache(write, name):
    path = write(name, FILES[name])
    for _ in range(2):
        grouped = load_dataset(path, labels=-2, groups="who", task="regression")
        assert grouped.Y.tolist() == [[0.25, -3], [0.5, 4], [0.75, 5]]
        assert (grouped.feature_names, grouped.groups.tolist()) == (("x",), [0, 1, 0])
        text = load_dataset(path, labels=-2, text="who", ignore="x", task="regression")
        assert (text.X.shape, text.texts["who"].tolist()) == ((3, 0), ["Ann", "bob", "ann"])
        assert describe_dataset(text).cardinality is None


def test_the_fingerprint_covers_targets_groups_and_texts(write):
    def fingerprint(content, **options):
        return load_dataset(
            write("a.csv", content), labels=-2, task="regression", **options
        ).fingerprint

    other = TABLE.replace("ann", "cy")
    fingerprints = {
        fingerprint(TABLE, ignore="who"),
        fingerprint(TABLE.replace("0.25", "0.26"), ignore="who"),
        *(
            fingerprint(text, **{key: "who"})
            for text in (TABLE, other)
            for key in ("groups", "text")
        ),
    }
    assert len(fingerprints) == 6


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.5,4", "high,4", 'column "a" is "high", which is not a'),
        ("bob", "?", '"who" is missing, but it is the `groups` column'),
    ],
)
def test_a_bad_target_or_a_missing_group_is_refused(write, name, old, new, message):
    path = write(name, FILES[name].replace(old, new))
    with pytest.raises(InputError, match=f"(row 3|line 8): {message}"):
        load_dataset(path, labels=-2, groups="who", task="regression")


@pytest.mark.parametrize("name", FILES)
def test_a_missing_target_is_nan(write, name):
    path = write(name, FILES[name].replace("0.5,4", "?,4"))
    dataset = load_dataset(path, labels=-2, task="regression")
    np.testing.assert_array_equal(dataset.Y, [[0.25, -3], [np.nan, 4], [0.75, 5]])


def test_rare_labels_and_then_unlabelled_rows_may_be_dropped(write):
    train = write("a.csv", "x,t,tags\n0.5,p,a;b\n1.5,q,c\n2.5,r,\n3.5,s,b\n")
    test = write("b.csv", "x,t,tags\n4.5,t,\n5.5,u,a\n")
    options = {"labels": "tags", "text": "t", "test": test, "drop_unlabelled": True}
    dataset = load_dataset(train, min_positives=2, **options)
    assert (dataset.label_names, dataset.Y.tolist()) == (("a", "b"), [[1, 1], [0, 1], [1, 0]])
    assert (dataset.texts["t"].tolist(), dataset.test_rows.tolist()) == (["p", "s", "u"], [2])
    with pytest.raises(InputError, match="leave no label"):
        load_dataset(train, min_positives=3, **options)
    counts = load_dataset("generated-rare").Y.sum(axis=0)
    known = load_dataset("generated-rare", min_positives=20)
    assert known.Y.sum(axis=0).tolist() == counts[counts >= 20].tolist()
    assert f"Dropped {sum(counts < 20)} labels" in reading_lines(known)[0]


def test_the_wrong_task_is_refused(write):
    with pytest.raises(InputError, match="set `task: regression`"):
        load_dataset(write("a.csv", TABLE), labels=-2)
    with pytest.raises(InputError, match="andro is a dataset for regression"):
        load(Source("andro"))
    with pytest.raises(InputError, match="scene is a dataset for classification"):
        load_dataset("scene", task="regression")
    with pytest.raises(InputError, match="must be classification or regression"):
        load_dataset(write("a.csv", TABLE), labels=-2, task="ranking")


def test_a_column_has_one_role(write):
    with pytest.raises(InputError, match='"who" is under both `text` and `ignore`'):
        load_dataset(write("a.csv", TABLE), labels=-2, text="who", ignore="WHO")


def test_the_generated_targets_depend_on_each_other():
    dataset = load_dataset("generated-regression")
    assert (dataset.task, dataset.Y.shape, dataset.Y.dtype) == ("regression", (300, 4), np.float64)
    assert np.diag(np.corrcoef(dataset.Y.T), 1).max() > 0.5


def test_which_sources_have_a_published_split(write):
    path = write("a.csv", TABLE)
    sources = Source("Scene"), Source("birds"), Source("a", path, path), Source("a", path)
    assert list(map(has_published_split, sources)) == [True, True, True, False]
    with pytest.raises(InputError, match="digits has no published split"):
        load(Source("digits", published=True))


def test_a_given_split_through_a_group_gets_a_warning(write):
    path = write("a.csv", TABLE)
    with pytest.warns(DataWarning, match="share 2 groups"):
        load_dataset(path, test=path, labels=-2, groups="who", task="regression")


def test_a_dataset_pickled_with_only_the_first_fields_still_works():
    dataset = load_dataset("generated-mixed")
    old = object.__new__(Dataset)
    first = "name X Y feature_names label_names categories test_rows generated"
    vars(old).update({field: getattr(dataset, field) for field in first.split()})
    loaded = pickle.loads(pickle.dumps(old))
    assert loaded.fingerprint == dataset.fingerprint
    assert (loaded.task, loaded.groups, loaded.texts) == ("classification", None, None)
