import csv
import io
import json
import random
import warnings

import numpy as np
import pytest

from pcc_bench.data.describe import reading_lines
from pcc_bench.data.folds import make_folds
from pcc_bench.data.source import load_dataset
from pcc_bench.errors import DataWarning, InputError


@pytest.fixture
def labelled(write):
    """Loads a table whose last column has these cells."""

    def labelled(*cells, **options):
        text = io.StringIO()
        csv.writer(text).writerows([("x", "y"), *((i * i + 0.5, c) for i, c in enumerate(cells))])
        return load_dataset(write("a.csv", text.getvalue()), labels="y", **options)

    return labelled


@pytest.mark.parametrize(
    "cells",
    [
        ("<oak><pine>", "<pine>", ""),
        ("<oak> <pine>", "<pine>", "<>"),
        ("&lt;oak&gt;&lt;pine&gt;", "&lt;pine&gt;", ""),
        ("|oak|pine|", "|pine|", ""),
        ("oak#pine", "pine", ""),
        ('{"choices": ["oak", "pine"]}', "pine", ""),
        ("[oak][pine]", "[pine]", "[]"),
        ("[oak]; [pine]", "[pine]", ""),
        ('c("oak", "pine")', "pine", "character(0)"),
        ("c('oak','pine')", '"pine"', "c()"),
        ('list("oak", "pine")', 'list("pine")', "list()"),
        ("{'oak', 'pine'}", "{'pine'}", "set()"),
        ("frozenset({'oak', 'pine'})", "frozenset({'pine'})", "frozenset()"),
        ("('oak', 'pine')", "('pine',)", "()"),
        ("['oak' 'pine']", "['pine']", "[]"),
        ("[u'oak', u'pine']", '["pin\\u0065"]', "[]"),
        ("[np.str_('oak'), np.str_('pine')]", "[np.str_('pine')]", "[]"),
        ("array(['oak', 'pine'], dtype=object)", "array(['pine'], dtype='<U4')", "array([])"),
        ("ARRAY['oak','pine']", "WrappedArray(pine)", "{}"),
        ('{oak,"pine"}', "{pine}", "{}"),
        ("{'oak': 1, 'pine': 1}", "{'oak': 0, 'pine': True}", '{"oak": false, "pine": 0}'),
        ("[{'id': 3, 'name': 'oak'}, {'id': 8, 'name': 'pine'}]", '[{"Name": "pine"}]', "[]"),
    ],
    ids=lambda cells: cells[0],
)
def test_lists_of_tags_read_alike_in_any_syntax(labelled, cells):
    dataset = labelled(*cells)
    assert dataset.label_names == ("oak", "pine")
    assert dataset.Y.tolist() == [[1, 1], [0, 1], [0, 0]]


def test_ordinary_punctuation_stays_in_a_tag(labelled):
    dataset = labelled("Children's|Mercury (planet)|c++", "(no genres listed)", "<18|a > b")
    expected = {"Children's", "Mercury (planet)", "c++", "no genres listed", "<18", "a > b"}
    assert set(dataset.label_names) == expected


@pytest.mark.parametrize("write_list", [json.dumps, repr])
@pytest.mark.parametrize("seed", range(10))
def test_any_tag_survives_in_a_quoted_list(labelled, write_list, seed):
    rng = random.Random(seed)
    tags = [f"t{i}" + "".join(rng.choices("aé ,;|'\"\\[]{}()<>:", k=4)) + "z" for i in range(5)]
    rows = [tags, *(rng.sample(tags, rng.randrange(4)) for _ in range(8))]
    dataset = labelled(*map(write_list, rows))
    assert dataset.label_names == tuple(tags)
    assert dataset.Y.tolist() == [[tag in row for tag in tags] for row in rows]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (("<oak><pine", "<oak>"), "bracket or quote"),
        (("['oak', 'pi", "['oak']"), "bracket or quote"),
        (('oak;"pine', "oak"), "bracket or quote"),
        (("Tag(oak);Tag(pine)", "Tag(oak)"), "bracket or quote"),
        (("[('oak', 0.9), ('pine', 0.1)]", "[]"), "bracket or quote"),
        (("['oak', 'pine'], ['elm']", "[]"), "list of lists"),
        (("[nan]", "['oak', 'pine']"), "missing value"),
        (('["oak", null]', "[]"), "missing value"),
        (("[{'id': 3}]", "[]"), 'objects with no "name"'),
        (("{'oak': 0.7, 'pine': 0.3}", "{}"), 'objects with no "name"'),
        (("0101", "1100", "0011"), "a value for each label"),
        (("101", "1100", "11"), "a value for each label"),
        (("YNN", "NYY"), "a value for each label"),
        (("[1, 0]", "[0, 1]"), "a value for each label"),
        (("1 -1 -1", "-1 1 -1"), "a value for each label"),
        (("oak:1;pine:0", "oak:0;pine:1"), "a value for each label"),
        (("0.25", "0.7", "0.9"), "task: regression"),
        (("0,25", "0,7", "0,9"), "task: regression"),
        (("0.25", "-", "0.9"), "task: regression"),
        (("c(1, 3)", "1:3"), "R's short form"),
        (("12.5%", "7%"), "task: regression"),
        (("[0.2, 0.8]", "[0.6, 0.4]"), "task: regression"),
        (tuple(range(100, 120)), "task: regression"),
        (("1", "0", "-1"), "-1 may mean unknown"),
        (("Y", "N", "maybe"), 'label "y" is "maybe"'),
    ],
    ids=str,
)
def test_what_only_looks_like_tags_is_refused(labelled, cells, message):
    with pytest.raises(InputError, match=rf"a.csv, row \d+: .*{message}"):
        labelled(*cells)


@pytest.mark.parametrize(
    ("no", "yes"),
    [("-1", "1"), ("−1", "+1"), ("-1.0", "1.0"), ("N", "Y"), ("f", "t"), ("n", "Yes")],
)
def test_one_column_of_two_opposites_is_one_label(labelled, write, no, yes):
    dataset = labelled(no, yes, no)
    assert (dataset.label_names, dataset.Y.tolist()) == (("y",), [[0], [1], [0]])
    two = write("b.csv", f"x,a,b\n0.5,{no},{yes}\n7.5,{yes},{no}\n")
    assert load_dataset(two, labels=-2).Y.tolist() == [[0, 1], [1, 0]]


def test_minus_one_beside_zero_in_another_label_is_not_guessed(write):
    with pytest.raises(InputError, match='row 2: label "a" is -1, but labels are also 0'):
        load_dataset(write("a.csv", "x,a,b\n0.5,-1,1\n7.5,1,0\n"), labels=-2)


def test_numbers_may_still_be_tags(labelled):
    assert labelled("3.0", "3", "3,4").Y.tolist() == [[1, 0], [1, 0], [1, 1]]
    assert labelled("250.0;401.9", "250").label_names == ("250", "250.0", "401.9")


@pytest.mark.parametrize("cells", [("ja", "nein", "ja"), ("F", "M", "F"), ("a/b", "b", "b")])
def test_a_column_with_one_value_in_each_row_gets_a_warning(labelled, cells):
    with pytest.warns(DataWarning, match='No row has more than one tag in "y"'):
        assert labelled(*cells).Y.shape == (3, 2)


def test_lists_of_tags_get_no_warning(labelled):
    with warnings.catch_warnings(action="error"):
        assert labelled("a;b", "b").Y.shape == (2, 2)


@pytest.mark.parametrize(
    ("cells", "rows"),
    [
        (("Paint, in; Garden", "Paint, out"), [["Garden", "Paint, in"], ["Paint, out"]]),
        (("a;b", "a, b", "c|a"), [["a", "b"], ["a", "b"], ["a", "c"]]),
        (("late post#torn box", "late post"), [["late post", "torn box"], ["late post"]]),
        (("c##java", "java#c#", "c#"), [["c#", "java"], ["c#", "java"], ["c#"]]),
        (("c# java", "c#-4.0 c#", "java"), [["c#", "java"], ["c#", "c#-4.0"], ["java"]]),
        (('{"choices": ["a, b", "c d"]}', "a, b", "c d"), [["a, b", "c d"], ["a, b"], ["c d"]]),
        (
            ("null", "java;null", "nan;java", "NaN"),
            [["null"], ["java", "null"], ["java", "nan"], ["nan"]],
        ),
    ],
    ids=str,
)
def test_a_column_has_one_separator(labelled, cells, rows):
    dataset = labelled(*cells)
    assert [np.array(dataset.label_names)[row == 1].tolist() for row in dataset.Y] == rows


def test_several_columns_may_hold_a_tag_each(write):
    path = write(
        "a.csv", 'x,tag1,tag2,tag3\n0.5,hip hop,"a, b",\n1.5,soul,NA,\n2.5,Soul,hip hop,\n'
    )
    dataset = load_dataset(path, labels=-3)
    assert dataset.label_names == ("a, b", "hip hop", "soul")
    assert dataset.Y.tolist() == [[1, 1, 0], [0, 0, 1], [0, 1, 1]]
    with pytest.raises(InputError, match='label "a" is "ja"'):
        load_dataset(write("b.csv", "x,a,b\n0.5,ja,ja\n1.5,nein,ja\n"), labels=-2)


def test_a_tag_that_only_the_test_file_has_is_no_label(write):
    test = write("b.csv", "x,tags\n2.5,b;new\n")
    dataset = load_dataset(write("a.csv", "x,tags\n0.5,a;b\n"), test=test, labels="tags")
    assert (dataset.label_names, dataset.Y.tolist()) == (("a", "b"), [[1, 1], [0, 1]])
    assert dataset.reading.notes[-1].endswith("not scored (1): new.")


def test_a_blank_is_unknown_beside_yes_and_no_and_means_no_among_marks(write, labelled):
    text = "x,a,b,c,d\n0.5,1,x,1,0\n1.5,0,,,\n2.5,,X,?,0\n3.5,NA,,1,0\n"
    dataset = load_dataset(write("a.csv", text), labels=-4)
    nan = np.nan
    expected = [[1, 1, 1, 0], [0, 0, 0, nan], [nan, 1, nan, 0], [nan, 0, 1, 0]]
    np.testing.assert_array_equal(dataset.Y, expected)
    assert "scored: 4 of their 16 values" in "".join(reading_lines(dataset))
    assert len(make_folds(dataset, 2, 0, "stratified")) == 2
    filled = load_dataset(write("b.csv", text.replace("NA", "0")), labels=-4)
    assert filled.fingerprint != dataset.fingerprint
    assert labelled("✓", "", "✓").Y.dtype == np.uint8
    np.testing.assert_array_equal(labelled("a;b", "", "NA").Y, [[1, 1], [0, 0], [nan, nan]])
