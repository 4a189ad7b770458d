"""What holds across the formats: one dataset from any of them, limits, and no tracebacks."""

import bz2
import contextlib
import gzip
import io
import lzma
import random

import arff
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

from pcc_bench.data.dataset import Dataset
from pcc_bench.data.formats import limits
from pcc_bench.data.source import load_dataset
from pcc_bench.errors import InputError


def random_dataset(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(12, 5)).round(6) * (rng.random((12, 5)) < rng.uniform(0.1, 1))
    X[:, :2] = X[:, :2] > 0
    X[0] = 1, 1, 0.5, 1.5, -2.5
    Y = (rng.random((12, 3)) < 0.3).astype(np.uint8)
    Y[0] = 1
    return Dataset("d", X, Y, tuple("abcde"), tuple("xyz"), (("0", "1"),) * 2 + (None,) * 3)


def as_files(dataset):
    """File name -> text and `labels`, as other programs write each format."""
    X, Y = dataset.X, dataset.Y
    frame = pd.DataFrame(X, columns=dataset.feature_names)
    frame[list(dataset.label_names)] = Y
    frame = frame.astype({"a": int, "b": int})
    types = [(name, "REAL" if name in "cde" else ["0", "1"]) for name in frame]
    rows = frame.astype(object).to_numpy().tolist()
    sparse_rows = [{i: value for i, value in enumerate(row) if value} for row in rows]
    tags = frame[list("abcde")].assign(tags=[";".join(np.array(list("xyz"))[y > 0]) for y in Y])
    libsvm = io.BytesIO()
    dump_svmlight_file(X, Y, libsvm, multilabel=True)
    return {
        "dense.arff": (arff.dumps({"relation": "d", "attributes": types, "data": rows}), -3),
        "sparse.arff": (
            arff.dumps({"relation": "d", "attributes": types, "data": sparse_rows}),
            -3,
        ),
        "last.csv": (frame.to_csv(), -3),
        "first.tsv": (frame[list("xyzabcde")].to_csv(sep="\t", index=False), 3),
        "german.csv": (frame.to_csv(sep=";", decimal=",", index=False), ["z", "x", "y"]),
        "tags.csv": (tags.to_csv(index=False), "tags"),
        "d.libsvm": (libsvm.getvalue().decode(), None),
    }


@pytest.mark.parametrize("seed", range(12))
def test_the_same_data_is_the_same_dataset_in_any_format(write, cells, seed):
    original = random_dataset(seed)
    for name, (text, labels) in as_files(original).items():
        loaded = load_dataset(write(name, text), labels=labels)
        assert cells(loaded) == cells(original), name
        assert loaded.fingerprint == original.fingerprint, name


@pytest.mark.parametrize(
    ("ending", "pack"),
    [
        (".gz", gzip.compress),
        (".BZ2", bz2.compress),
        (".txt", bytes),
        (".xz", lzma.compress),
        (".txt.gz", gzip.compress),
    ],
)
def test_a_file_may_be_compressed_or_have_a_neutral_extension(write, ending, pack):
    original = random_dataset(0)
    for name, (text, labels) in as_files(original).items():
        loaded = load_dataset(write(name + ending, pack(text.encode())), labels=labels)
        assert loaded.fingerprint == original.fingerprint, name


def test_a_mangled_file_loads_or_is_refused_but_never_crashes(write):
    rng = random.Random(0)
    pieces = [*",;\t\n\r '\"{}%?:#\\-.019a\0é", "", "", "@data", "@end", "e99", "\\u12", "NA"]
    outcomes = []
    for name, (text, labels) in as_files(random_dataset(1)).items():
        for _ in range(60):
            mangled = text[: rng.choice([len(text), rng.randrange(len(text))])]
            for _ in range(rng.randint(1, 3)):
                at = rng.randint(0, len(mangled))
                mangled = mangled[:at] + rng.choice(pieces) + mangled[at + rng.randint(0, 3) :]
            outcomes.append(None)
            with contextlib.suppress(InputError):
                outcomes[-1] = load_dataset(write(name, mangled), labels=labels)
    loaded = [dataset for dataset in outcomes if dataset]
    assert 0 < len(loaded) < len(outcomes)
    assert all(d.X.shape == (len(d.Y), len(d.categories)) and d.Y.max() <= 1 for d in loaded)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv.gz", gzip.compress(b"x,y\n1,0\n" * 99)[:-9], "cannot be read: Compressed file"),
        ("a.csv.bz2", b"x,y\n1,0\n", "cannot be read"),
        ("a.xlsx", b"PK", "cannot be read as an Excel workbook"),
        ("a.svm", b"0 99999999999:1\n", "99,999,999,999 columns is past the limit"),
        ("a.svm", b"99999999999 1:1\n", "labels is past the limit"),
        ("a.svm", b"9000000 10 90000\n0 1:1\n", "label cells .* past the limit"),
    ],
    ids=["cut gzip", "not bz2", "workbook", "columns", "labels", "label cells"],
)
def test_an_unreadable_or_outsize_file_is_refused(write, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load_dataset(write(name, content))


@pytest.mark.parametrize(("limit", "value"), [("BYTES", 50), ("ROWS", 11), ("COLUMNS", 3)])
def test_limits_hold_in_every_format(write, monkeypatch, limit, value):
    monkeypatch.setattr(limits, f"MAX_{limit}", value)
    for name, (text, labels) in as_files(random_dataset(0)).items():
        with pytest.raises(InputError, match=f"past the limit of {value}"):
            load_dataset(write(f"{name}.gz", gzip.compress(text.encode())), labels=labels)


def test_an_absent_file_or_unknown_name_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a.csv: cannot be read: No such file"):
        load_dataset(tmp_path / "a.csv", labels=1)
    with pytest.raises(InputError, match='did you mean "emotions"'):
        load_dataset("emotion")
    with pytest.raises(InputError, match="`labels` and `test` need a `path`"):
        load_dataset("emotions", labels=3)
