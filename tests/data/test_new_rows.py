import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from pcc_bench.data import new_rows
from pcc_bench.data.source import load_dataset
from pcc_bench.errors import InputError

TICKETS = """\
id,size,shop,paid,zip,body,tags
007,1.5,north,1,01234,"Late, and torn",late;torn
008,,south,0,1234,late again,late
009,2.5,east,1,9,size was torn,torn
010,4,north,,9,wrong size,
011,0,north,0,9,"",
"""


def columns_of(dataset):
    return dataset.table.schema, new_rows.OtherColumns.of(dataset)


def read_new_rows(path, columns):
    (batch,) = new_rows.read_new_rows(path, *columns)
    return batch


@pytest.fixture
def tickets(write):
    path = write("a.csv", TICKETS)
    return load_dataset(path, labels="tags", ignore="id", nominal="zip", text="body")


@pytest.fixture
def schema(tickets):
    return pickle.loads(pickle.dumps(columns_of(tickets)))


@pytest.mark.parametrize("seed", range(24))
def test_a_row_reads_alike_among_any_rows_in_any_column_order(tickets, schema, tmp_path, seed):
    rng = np.random.default_rng(seed)
    frame = pd.read_csv(tmp_path / "a.csv", dtype=str, keep_default_na=False)
    rows = rng.integers(len(frame), size=rng.integers(1, 5))
    frame = frame.iloc[rows][rng.permutation(frame.columns[: 6 + seed % 2])]
    suffix, save = [("csv", frame.to_csv), ("xlsx", frame.to_excel), ("pq", frame.to_parquet)][
        seed % 3
    ]
    save(tmp_path / f"new.{suffix}", index=False)
    new = read_new_rows(tmp_path / f"new.{suffix}", schema)
    np.testing.assert_array_equal(new.table.X, tickets.X[rows])
    assert new.table.texts["body"].tolist() == tickets.texts["body"][rows].tolist()
    assert (new.ignored["id"].tolist(), new.notes) == (frame["id"].tolist(), [])


def test_types_come_from_the_schema(schema, write):
    text = "SIZE;shop;paid;zip;body;more\n1;North;yes;9,0;12;x\n0;7;2;001234;NA;y\n"
    new = read_new_rows(write("new.csv", text), schema)
    np.testing.assert_array_equal(new.table.X, [[1, 1, 1, 0], [0, np.nan, np.nan, np.nan]])
    assert new.table.texts["body"].tolist() == ["12", "NA"]
    unused, absent, *unseen = new.notes
    assert unused.endswith(": more.") and absent.endswith(": id.")
    assert [note.rpartition(": ")[2] for note in unseen] == ["7.", "2.", "001234."]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("shop", "store", "1 column that the file lacks: shop"), ("2.5", "big", 'row 4: .*"big"')],
)
def test_an_unfit_file_is_refused(schema, write, old, new, message):
    with pytest.raises(InputError, match=message):
        read_new_rows(write("new.csv", TICKETS.replace(old, new)), schema)


def test_arff_rows_are_recoded_by_their_values(schema, write):
    declared = "body string", "shop {south,north}", "id real", "size real", "paid {1,0}", "zip real"
    header = "@relation r\n" + "".join(f"@attribute {line}\n" for line in declared)
    path = write("new.arff", header + "@data\n'a b',north,007,1.5,1,01234\n{4 0,5 9}\n")
    new = read_new_rows(path, schema)
    assert new.table.X.toarray().tolist() == [[1.5, 1, 1, 1], [0, 2, 0, 0]]
    assert (new.table.texts["body"].tolist(), new.ignored["id"].tolist()) == (
        ["a b", ""],
        ["007", "0"],
    )


def test_a_file_may_have_just_a_text_column(write):
    dataset = load_dataset(write("a.csv", "body,tags\nx,a;b\ny,a\n"), labels=-1, text="body")
    new = read_new_rows(write("b.csv", 'body\nlate, torn\n"a;b"\n'), columns_of(dataset))
    assert (new.table.X.shape, new.table.texts["body"].tolist()) == ((2, 0), ["late, torn", "a;b"])


def test_libsvm_and_matlab_rows_keep_their_columns_and_storage(write, tmp_path):
    schema = columns_of(load_dataset(write("a.svm", "0 1:2\n1 4:1\n")))
    new = read_new_rows(write("b.svm", "1:3 2:1 9:5\n"), schema)
    assert sparse.issparse(new.table.X) and new.table.X.toarray().tolist() == [[3, 1, 0, 0]]
    assert new.notes[0].endswith(": 9.")
    X = np.arange(6.0).reshape(3, 2)
    savemat(tmp_path / "a.mat", {"data": X, "target": np.eye(3)[:2]})
    savemat(tmp_path / "b.mat", {"data": X[:1]})
    schema = columns_of(load_dataset(tmp_path / "a.mat"))
    assert read_new_rows(tmp_path / "b.mat", schema).table.X.toarray().tolist() == [[0, 1]]
