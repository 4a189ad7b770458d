"""JSON, fastText's lines, tables with no header, and the types of workbooks and Parquet."""

import json
import random

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from pcc_bench.data.source import load_dataset
from pcc_bench.errors import InputError

TEXTS = ["the box came late", '"torn, and late', "all is fine"]
TAGS = [["late"], ["torn", "late"], []]
PAIRS = list(zip(TEXTS, TAGS, strict=True))
OBJECTS = [{"id": i, "text": text, "tags": tags} for i, (text, tags) in enumerate(PAIRS)]
LINES = "".join(json.dumps(item) + "\n" for item in OBJECTS)
PREFIXED = "".join("".join(f"__label__{t} " for t in tags) + f"{text}\n" for text, tags in PAIRS)
TABBED = "".join(f"{text}\t{','.join(tags)}\n" for text, tags in PAIRS)
FILES = {
    "a.jsonl": (LINES, {"labels": "tags"}),
    "windows.txt": ("\ufeff" + LINES.replace("\n", "\r\n\r\n"), {"labels": "Tags"}),
    "a.json": (json.dumps(OBJECTS, indent=2), {"labels": "tags"}),
    "nested.json": (json.dumps([{"data": item} for item in OBJECTS]), {"labels": "data.tags"}),
    "a.train": (PREFIXED, {}),
    "last.txt": (
        "".join(text + "".join(f"\t__label__{t}" for t in tags) + "\n\n" for text, tags in PAIRS),
        {},
    ),
    "named.tsv": ("text\ttags\n" + TABBED, {"labels": "tags"}),
    "position.tsv": (TABBED, {"labels": "column2"}),
    "told.tsv": (TABBED, {"labels": -1, "header": False}),
    "excel.tsv": ("Column1\tColumn2\n" + TABBED, {"labels": "column2"}),
}


@pytest.mark.parametrize("name", FILES)
def test_tagged_texts_read_alike_in_any_format(write, name):
    content, options = FILES[name]
    dataset = load_dataset(write(name, content), **options)
    assert (dataset.label_names, dataset.feature_names) == (("late", "torn"), ())
    assert dataset.Y.tolist() == [[1, 0], [1, 1], [0, 0]]
    assert [cells.tolist() for cells in dataset.texts.values()] == [TEXTS]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LINES.replace('"torn"', "torn"), "line 2: this is not JSON"),
        (LINES + "[1, 2]\n", "an object for each row"),
        (json.dumps({"rows": OBJECTS}, indent=1), "an object for each row"),
        (LINES.replace('"torn"', "null"), "row 2: .* missing value in its list"),
        ("[]", "the file is empty"),
    ],
)
def test_faulty_json_is_named(write, content, message):
    with pytest.raises(InputError, match=message):
        load_dataset(write("a.json", content), labels="tags")


@pytest.mark.parametrize("seed", range(10))
def test_any_text_survives_tsv_whether_quoted_or_not(write, seed):
    rng = random.Random(seed)
    texts = ["".join(rng.choices("ab \",;'", k=6)) + "z" for _ in range(9)]
    plain = "t\ty\n" + "".join(f"{text}\t1\n" for text in texts)
    frame = pd.DataFrame({"t": [*texts, "two\tcells,\ntwo lines"][: 9 + seed % 2], "y": 1})
    for content in (plain, frame.to_csv(sep="\t", index=False)):
        read = load_dataset(write("a.tsv", content), labels="y", text="t").texts["t"].tolist()
        assert read[:9] == [text.strip() for text in texts]


def test_parquet_keeps_its_types_and_loses_a_stray_index(tmp_path):
    columns = {
        "region": ["NA", "EU", None],
        "zone": ["1", "2", "3"],
        "__index_level_0__": [7, 3, 5],
    }
    parquet.write_table(pa.table(columns | {"tags": [["a, b", "c"], [], None]}), tmp_path / "a.pq")
    for ignore in ([], ["__index_level_0__"]):
        dataset = load_dataset(tmp_path / "a.pq", labels="tags", ignore=ignore)
        assert dataset.categories == (("EU", "NA"), ("1", "2", "3"))
        assert dataset.label_names == ("a, b", "c")
        np.testing.assert_array_equal(dataset.Y, [[1, 1], [0, 0], [np.nan, np.nan]])


@pytest.fixture
def workbook(tmp_path):
    def workbook(rows, *merged):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cells in merged:
            book.active.merge_cells(cells)
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return workbook


def test_a_merged_cell_holds_for_all_its_cells_unless_it_is_a_title(workbook):
    rows = [["Plots"], ["depth", "clay", "wet"], [3.5, 1], [1.5], [2.5, 0, 1], [None, 0, 0]]
    dataset = load_dataset(workbook(rows, "A1:C1", "B3:C4", "A5:A6"), labels=-2)
    assert dataset.Y.tolist() == [[1, 1], [1, 1], [0, 1], [0, 0]]
    assert dataset.X[:, 0].tolist() == [3.5, 1.5, 2.5, 2.5]


def test_a_windows_line_break_in_a_workbook_is_one(workbook):
    path = workbook([["note", "tags"], ["came_x000D_\nlate", "late_x000D_\ntorn"]])
    dataset = load_dataset(path, labels="tags", text="note")
    assert (dataset.label_names, dataset.texts["note"][0]) == (("late", "torn"), "came\nlate")


def test_a_formula_with_no_saved_value_is_refused(workbook):
    with pytest.raises(InputError, match="cell B2 is a formula with no saved value"):
        load_dataset(workbook([["x", "area", "y"], [1.5, "=A2*2", 1]]), labels="y")
