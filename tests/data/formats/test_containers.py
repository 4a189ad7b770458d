"""Encodings, archives, workbooks, Parquet and MATLAB files."""

import gzip
import io
import pickle
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from pcc_bench.data.dataset import Source
from pcc_bench.data.describe import reading_lines
from pcc_bench.data.formats.tables.table import read_table
from pcc_bench.data.source import has_published_split, load, load_dataset
from pcc_bench.errors import InputError

TEXT = "région,durée,gaieté,colère\nÎle,1.5,1,0\nCôte,,0,1\nÎle,0.1,1,1\nForêt,4,0,0\n"
FRAME = pd.read_csv(io.StringIO(TEXT)).astype({"colère": bool})


@pytest.fixture
def is_clean(write):
    def summary(path):
        dataset = load_dataset(path, labels=-2)
        return dataset.fingerprint, dataset.feature_names, dataset.label_names, dataset.categories

    return lambda path: summary(path) == summary(write("clean.csv", TEXT))


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be", "utf-8-sig"])
def test_the_encodings_that_excel_saves(write, is_clean, encoding):
    text = "\ufeff" * (encoding == "utf-16-be") + TEXT.replace(",", "\t").replace("\n", "\r\n")
    assert is_clean(write("a.txt", text.encode(encoding)))


@pytest.mark.parametrize("value", ["é", "§¶±×÷¤", "日本語", "😀😀😀", "Ã©", "ÿþ\x85x", "a\x07b"])
@pytest.mark.parametrize("n_plain_rows", [0, 3000])
def test_utf8_is_never_taken_for_anything_else(write, value, n_plain_rows):
    path = write("a.csv", "v,y\n" + "plain,1\n" * n_plain_rows + f"{value},1\n")
    assert read_table(path).cells[-1, 0] == value


def test_one_accent_in_a_long_windows_file_is_read(write):
    text = "v,y\n" + "plain,1\n" * 3000 + "café €,1\n" + "plain,1\n" * 3000
    assert read_table(write("a.csv", text.encode("cp1252"))).cells[3000, 0] == "café €"


def test_a_zip_archive_holds_one_file(write, is_clean):
    assert is_clean(write("a.zip", zipped({"in/b.csv": TEXT, "__MACOSX/in/._b.csv": "x"})))
    with pytest.raises(InputError, match=r"has 2 \(a.csv, b.csv\)"):
        load_dataset(write("b.zip", zipped({"a.csv": TEXT, "b.csv": TEXT})))


def test_a_workbook_gives_its_first_sheet_with_a_table(tmp_path, is_clean):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["Made up"]}).to_excel(book, sheet_name="Cover", index=False)
        FRAME.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
        FRAME[:1].to_excel(book, sheet_name="Old")
        book.sheets["Data"]["A1"] = "Régions"
    assert is_clean(path)
    assert 'read the sheet "Data", and not "Cover", "Old"' in read_table(path).notes[0]


def test_an_error_in_a_workbook_is_not_taken_for_a_gap(tmp_path):
    book = openpyxl.Workbook()
    for row in (["x", "y"], [1.5, 1], ["#DIV/0!", 0], [2.5, 0]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match='row 3: column "x" is "#DIV/0!"'):
        load_dataset(tmp_path / "a.xlsx", labels=-1)


def test_parquet_gives_what_csv_gives(tmp_path, is_clean):
    frame = FRAME.astype({"durée": "float32", "région": "category"}).set_axis([7, 3, 5, 1])
    frame.to_parquet(tmp_path / "a.parquet")
    assert is_clean(tmp_path / "a.parquet")


def test_a_duration_is_a_number_of_days(tmp_path, cells):
    frame = pd.DataFrame({"x": pd.to_timedelta([6, 36, 48], "h"), "y": [0, 1, 0]})
    frame.to_parquet(tmp_path / "a.parquet")
    book = openpyxl.Workbook()
    for row in (["x", "y"], *([x.to_pytimedelta(), y] for x, y in frame.values)):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    for name in ("a.parquet", "a.xlsx"):
        assert cells(load_dataset(tmp_path / name, labels="y")) == [[0.25], [1.5], [2]]


def test_parquets_periods_are_dates_and_its_nested_fields_are_columns(tmp_path):
    months = pd.PeriodIndex(["1970-02", None, "1971-01", "1970-01"], freq="M")
    about = [{"age": 3, "home": {"size": 0.5}}, None, {"age": 5, "home": None}, {"age": 4}]
    pd.DataFrame({"month": months, "a": about, "y": [0, 1, 0, 1]}).to_parquet(tmp_path / "a.pq")
    dataset = load_dataset(tmp_path / "a.pq", labels="y")
    assert dataset.feature_names == ("month", "a.age", "a.home.size")
    expected = [[31, 3, 0.5], [np.nan] * 3, [365, 5, np.nan], [0, 4, np.nan]]
    np.testing.assert_array_equal(dataset.X, expected)


def test_cells_that_are_only_formatted_do_not_count_towards_the_limit(tmp_path, is_clean):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx", engine="openpyxl") as book:
        FRAME.to_excel(book, sheet_name="Data", index=False)
        for cell in ("XFD1", "A9000"):
            book.sheets["Data"][cell].number_format = "0.0"
    assert is_clean(path)


def test_without_pyarrow_the_install_command_is_given(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"pip install 'pcc-bench\[parquet\]'"):
        load_dataset(write("a.parquet", b"PAR1"), labels=-1)


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.rda", gzip.compress(b"RDX3\nX\n\0\0\0\3"), "an R data file"),
        ("a.npy", b"\x93NUMPY\x01\x00v\x00{'descr': '<f8'}", "a NumPy file"),
        ("a.csv", b"\x93NUMPY\x01\x00v\x00{'descr': '<f8'}", "a NumPy file"),
        ("a.npz", zipped({"a.npy": "x"}), "a NumPy file"),
        ("a.data", pickle.dumps([1.5]), "a Python pickle"),
        ("a.csv", zipped({"a": "x"}), "a zip archive or workbook"),
        ("a.csv", gzip.compress(b"x,y\n"), "compressed"),
        ("a.bin", bytes(range(256)), "a binary file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_binary_file_is_named_for_what_it_is(write, name, content, kind):
    with pytest.raises(InputError, match=f"this is {kind}") as raised:
        load_dataset(write(name, content), labels=-1)
    assert "UTF" not in str(raised.value)


X = np.array([[0.5, 1, 0], [1.5, 0, 2], [0, 1, 3], [2.5, 0, 0]])
Y = np.array([[1, 0], [0, 1], [1, 1], [0, 0]])


@pytest.mark.parametrize(
    "variables",
    [
        {"data": X, "target": Y.T, "name": "toy", "n": 4},
        {"data": sparse.csc_matrix(X), "target": 2 * Y.T - 1},
        {"features": X, "labels": Y.astype(bool), "indices": np.arange(4)},
        {"X": X.T, "Y": sparse.csc_matrix(Y.T)},
        {"a": Y, "b": X},
        {"train_data": X[:3], "train_target": Y[:3].T, "test_data": X[3:], "test_target": Y[3:].T},
    ],
    ids=lambda variables: " ".join(variables),
)
def test_a_matlab_file_in_any_layout(tmp_path, cells, variables):
    savemat(tmp_path / "a.mat", variables)
    dataset = load_dataset(tmp_path / "a.mat")
    assert (cells(dataset), dataset.Y.tolist()) == (X.tolist(), Y.tolist())
    assert (dataset.n_values.tolist(), dataset.test_rows) == ([0, 2, 0], None)
    assert "targets from" in "".join(reading_lines(dataset))


def test_a_matlab_file_may_hold_a_published_split(tmp_path):
    parts = {"X_train": X[:3], "Y_train": Y[:3], "X_test": X[3:], "Y_test": Y[3:]}
    savemat(tmp_path / "a.mat", parts)
    source = Source("a", tmp_path / "a.mat", published=True)
    assert has_published_split(source)
    assert load(source).test_rows.tolist() == [3]


def test_an_unclear_matlab_file_is_refused(tmp_path, write):
    savemat(path := tmp_path / "a.mat", {"data": X, "target": Y, "partial_labels": 1 - Y})
    with pytest.raises(InputError, match=r"found data \(4 × 3\), target .* under `labels`"):
        load_dataset(path)
    assert load_dataset(path, labels="target").Y.tolist() == Y.tolist()
    with pytest.raises(InputError, match="`-v7`"):
        load_dataset(write("b.mat", b"MATLAB 7.3 MAT-file"))
    with pytest.raises(InputError, match="cannot be read as a MATLAB file"):
        load_dataset(write("c.mat", b"x,y\n1,0\n"))


def test_utf16_without_its_mark_is_named(write):
    with pytest.raises(InputError, match="UTF-16 with no byte-order mark"):
        load_dataset(write("a.csv", TEXT.encode("utf-16-le")), labels=-2)
