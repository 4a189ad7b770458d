import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from pcc_bench.data import new_rows
from pcc_bench.data.new_rows import OtherColumns, read_new_rows, read_truth
from pcc_bench.data.source import load_dataset
from pcc_bench.errors import InputError

TICKETS = """\
id,size,shop,paid,zip,day,body,tags
007,1.5,north,1,01234,13/01/1970,"Late, and torn",late;torn
008,,south,0,1234,02/01/1970,late again,late
009,2.5,east,1,9,,size was torn,torn
-10,4,north,,9,04/01/1970,wrong size,
011,0,north,0,9,05/01/1970,"",
"""
HEADER = TICKETS.partition(",tags")[0] + "\n"
nan = np.nan


class Read:
    """All the batches of a file, for a model of this dataset."""

    def __init__(self, path, dataset):
        self._request = path, dataset.table.schema, OtherColumns.of(dataset)
        self.batches = list(read_new_rows(*self._request))
        tables = [batch.table for batch in self.batches]
        self.X = sparse.vstack([sparse.csr_matrix(table.X) for table in tables]).toarray()
        self.texts = [text for table in tables for cells in table.texts.values() for text in cells]
        self.ids = [cell for each in self.batches for ids in each.ignored.values() for cell in ids]
        self.notes = [note for batch in self.batches for note in batch.notes]

    def truth(self):
        return read_truth(*self._request)


@pytest.fixture
def tickets(write):
    return load_dataset(write("a.csv", TICKETS), labels="tags", nominal="zip", text="body")


@pytest.mark.parametrize("seed", range(16))
def test_a_row_reads_alike_among_any_rows_in_any_column_order(tickets, tmp_path, seed):
    rng = np.random.default_rng(seed)
    frame = pd.read_csv(tmp_path / "a.csv", dtype=str, keep_default_na=False)
    rows = rng.integers(len(frame), size=rng.integers(1, 5))
    frame = frame.iloc[rows][rng.permutation(frame.columns)]
    path = tmp_path / f"new.{['csv', 'xlsx', 'pq', 'json'][seed % 4]}"
    save = [frame.to_csv, frame.to_excel, frame.to_parquet, frame.to_json][seed % 4]
    save(path, index=False, **({"orient": "records"} if seed % 4 == 3 else {}))
    new = Read(path, tickets)
    np.testing.assert_array_equal(new.X, tickets.X[rows])
    assert new.texts == tickets.texts["body"][rows].tolist()
    assert (new.ids, new.notes) == (frame["id"].tolist(), [])
    assert new.truth().Y.tolist() == tickets.Y[rows].tolist()


def test_types_come_from_the_schema(tickets, write):
    text = "SIZE;shop;paid;zip;day;body;more\n1;North;yes;9,0;1970-01-02;12;x\n"
    new = Read(write("new.csv", text + "big;7;2;001234;soon;NA;y\n"), tickets)
    np.testing.assert_array_equal(new.X, [[1, 1, 1, 0, 1], [nan, nan, 2, nan, nan]])
    assert new.texts == ["12", "NA"]
    unused, absent, *bad = new.notes
    assert unused.endswith(": more.") and absent.endswith(": id.")
    cells = [f'"{cell}" in row 3.' for cell in ("big", "7", "001234", "soon")]
    assert [note.rpartition(": ")[2] for note in bad] == cells


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TICKETS.replace("shop", "store"), "1 column that the file lacks: shop"),
        (HEADER + "1,big,east,1,9,,a\n" * 2, 'row 2: column "size" is "big". Most'),
        ((HEADER + "1,2.500,east,1,9,,a\n2,700,,,,,b\n").replace(",", ";"), "or thousands"),
    ],
)
def test_an_unfit_file_is_refused(tickets, write, text, message):
    with pytest.raises(InputError, match=message):
        Read(write("new.csv", text), tickets)


def test_batches_keep_every_row_and_its_number(tickets, write, monkeypatch):
    monkeypatch.setattr(new_rows, "_BATCH_CELLS", 1)
    rows = [f"{i},{i},east,1,9,,a\n" for i in range(700)]
    rows[199], rows[450] = ",,,,,,\n", "450,big,east,1,9,,a\n"
    new = Read(write("new.csv", "Title\n" + HEADER + "".join(rows) + "\n"), tickets)
    assert len(new.batches) > 2
    np.testing.assert_array_equal(new.X[:, 0], [nan if i in (199, 450) else i for i in range(700)])
    assert new.notes[-1].endswith('in 1 row: "big" in row 453.')


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'body\nlate, torn\n""\n\nbody\n\n'),
        ("a.txt", "late, torn\n\n\nbody\n"),
        ("a.valid", "__label__a late, torn\n__label__b\n\nbody\n"),
        ("a.jsonl", '{"body": "late, torn"}\n{"body": null}\n{}\n{"body": "body"}\n'),
    ],
)
def test_each_text_is_a_row_even_if_empty(write, name, content):
    dataset = load_dataset(write("b.csv", "body,tags\nx,a;b\ny,a\n"), labels=-1, text="body")
    assert Read(write(name, content), dataset).texts == ["late, torn", "", "", "body"]


@pytest.mark.parametrize("row", ["a\t{}\tr1", "\t{}\tr1", "{}\tr1", "{}"])
def test_a_file_with_no_header_may_lack_the_labels(write, row):
    path = write("a.tsv", "a,b\tx\tr1\nb\ty\tr2\n")
    dataset = load_dataset(path, labels="column1", text="column2", ignore="column3")
    texts = ["late, torn", "fine, thanks"]
    assert Read(write("b.tsv", "\n".join(map(row.format, texts))), dataset).texts == texts


def test_the_truth_has_the_models_labels(write):
    dataset = load_dataset(write("a.csv", 'x,y\n0.5,"a, b;c"\n1.5,d\n'), labels="y")
    truth = Read(write("b.csv", 'x,y\n1,"A, b"\n,\n2,new\n3,NA\n'), dataset).truth()
    np.testing.assert_array_equal(truth.Y, [[1, 0, 0], [0, 0, 0], [0, 0, 0], [nan] * 3])
    assert truth.notes[-1] == "Tags that the model does not know are not scored (1): new."
    dataset = load_dataset(write("c.csv", "x,a,b\n0.5,1,0\n1.5,0,1\n"), labels=-2)
    truth = Read(write("d.csv", "b,a,x\n0,1,1\n0,,2\n0,0,3\n"), dataset).truth()
    np.testing.assert_array_equal(truth.Y, [[1, 0], [nan, 0], [0, 0]])
    header = "@relation r\n@attribute b {1,0}\n@attribute a real\n@attribute x real\n@data\n"
    assert Read(write("d.arff", header + "0,1,5\n"), dataset).truth().Y.tolist() == [[1, 0]]
    with pytest.raises(InputError, match="that the file lacks: a, b"):
        Read(write("e.csv", "x\n1\n"), dataset).truth()


def test_arff_rows_are_recoded_by_their_values(tickets, write):
    declared = "body string;shop {south,north};id real;size real;paid {1,0};zip real;day string"
    header = "@relation r\n" + "".join(f"@attribute {line}\n" for line in declared.split(";"))
    rows = "@data\n'a b',north,007,1.5,1,01234,03/01/1970\n{4 0,5 9}\n"
    new = Read(write("new.arff", header + rows), tickets)
    np.testing.assert_array_equal(new.X, [[1.5, 1, 1, 1, 2], [0, 2, 0, 0, nan]])
    assert (new.texts, new.ids) == (["a b", ""], ["007", "0"])


def test_libsvm_and_matlab_rows_keep_their_columns(write, tmp_path):
    dataset = load_dataset(write("a.svm", "0 1:2\n1 4:1\n"))
    new = Read(write("b.svm", "1,2 1:3 2:1 9:5\n"), dataset)
    assert (new.X.tolist(), new.truth().Y.tolist()) == ([[3, 1, 0, 0]], [[0, 1]])
    assert new.notes[0].endswith(": 9.")
    X = np.arange(6.0).reshape(3, 2)
    savemat(tmp_path / "a.mat", {"data": X, "target": np.eye(3)[:2]})
    savemat(tmp_path / "b.mat", {"data": X[:1]})
    assert Read(tmp_path / "b.mat", load_dataset(tmp_path / "a.mat")).X.tolist() == [[0, 1]]
