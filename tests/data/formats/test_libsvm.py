import pytest

from pcc_bench.data.source import load_dataset
from pcc_bench.errors import InputError


@pytest.mark.parametrize(
    "text",
    [
        "0,2 0:0.5 2:1\n 1:3\n1 2:1\n",
        "1,3 1:0.5 3:1\n2:3\n2 3:1\n",
        "# made by hand\n\n1, 3\t3:1 1:.5 # first\r\n 2:3\r\n2 3:1",
        "3 3 3\n0,2 0:0.5 2:1\n 1:3\n1 2:1\n",
    ],
)
def test_numbers_may_start_at_zero_or_one(write, cells, text):
    dataset = load_dataset(write("a.svm", text))
    assert cells(dataset) == [[0.5, 0, 1], [0, 3, 0], [0, 0, 1]]
    assert dataset.Y.tolist() == [[1, 0, 1], [0, 0, 0], [0, 1, 0]]
    assert dataset.categories == (None, None, ("0", "1"))


def test_a_declared_shape_keeps_unused_columns_and_empty_rows(write):
    dataset = load_dataset(write("a.svm", "2 5 4\n1 1:2\n \n"))
    assert dataset.X.shape == (2, 5)
    assert dataset.Y.tolist() == [[0, 1, 0, 0], [0, 0, 0, 0]]
    assert load_dataset(write("b.svm", "0 1:2\n"), labels=3).Y.tolist() == [[1, 0, 0]]


def test_columns_are_named_by_their_numbers(write, cells):
    train, test = write("a.svm", "1 1:9 2:7\n2 2:-1\n"), write("b.svm", "1 3:2.5\n")
    dataset = load_dataset(train, test=test, ignore=["1"], nominal=["2"])
    assert dataset.categories == (("-1", "0", "7"), None)
    assert cells(dataset) == [[2, 0], [0, 0], [1, 2.5]]
    assert dataset.test_rows.tolist() == [2]


@pytest.mark.parametrize(
    ("text", "labels", "message"),
    [
        ("1 1:2\n-2 1:3\n", None, 'line 2: label "-2" is not a LIBSVM label'),
        ("1 1:2 2:x\n", None, 'line 1: "2:x" is not a feature'),
        ("1 1:2 1:3\n", None, "line 1: feature 1 is given twice"),
        ("1 1:inf\n", None, 'line 1: column "1" is infinite'),
        ("5 2 2\n1 1:2\n", None, "declares 5 rows, but there are 1"),
        ("7 1:2\n", 3, "3 labels are declared, but one is 7"),
        ("1 1:2\n", ["happy"], "can only be their count"),
        (" 1:2\n", None, "no row has a label"),
        ("1\n", None, "no features"),
        ("", None, "no rows"),
    ],
)
def test_a_fault_is_named_with_its_place(write, text, labels, message):
    with pytest.raises(InputError, match=f"a.svm.*{message}"):
        load_dataset(write("a.svm", text), labels=labels)


def test_minus_one_and_plus_one_are_one_label(write):
    assert load_dataset(write("a.txt", "+1 1:2\n-1 1:3\n")).Y.tolist() == [[1], [0]]
    with pytest.raises(InputError, match="only if every row has just -1 or"):
        load_dataset(write("b.svm", "2 1:2\n-1 1:3\n"))
