"""No row is lost, and no column is misread, without a word."""

import warnings

import pytest
from click.testing import CliRunner

from pcc_bench.cli import main
from pcc_bench.data.describe import reading_lines
from pcc_bench.data.source import load_dataset
from pcc_bench.errors import DataWarning, InputError


def with_label(*cells):
    return "v,y\n" + "".join(f'"{cell}",{row % 2}\n' for row, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("0.5,1.25,rock;pop\n0.7,2.5,rock\n0.1,3.5,jazz\n0.2,1.5,jazz;rock\n", -1),
        ("0.5,1.25,blues\n0.7,2.5,rock\n0.1,3.5,jazz;rock\n", -1),
        ("doc1,alpha,0.5,1,0\ndoc2,beta,0.7,0,1\ndoc3,gamma,0.1,1,1\n", -2),
        ("one,alpha,?,1,0\ntwo,beta,0.7,0,1\nthree,gamma,0.1,1,1\n", -2),
        ("fine song,rock;pop\nslow song,rock\nodd song,jazz\n", -1),
        ("1,2,3,<a><b>\n2,1,5,<a>\n3,7,1,<b>\n", -1),
    ],
)
@pytest.mark.filterwarnings("ignore:.*No row has more than one tag")
def test_a_first_row_of_data_is_kept_as_such(write, text, labels):
    dataset = load_dataset(write("a.csv", text), labels=labels)
    assert (len(dataset.Y), dataset.reading.columns[0]) == (text.count("\n"), "column1")
    assert "Read with no header" in dataset.reading.notes[0]


@pytest.mark.parametrize("names", ["0,1,2", "400.5,401,401.5", "2019,2020,2021"])
def test_a_header_of_numbers_is_read_with_a_warning_unless_labels_are_named(write, names):
    path = write("a.csv", f"{names},tags\n0.5,7,3,a;b\n0.7,2,4,a\n")
    with pytest.warns(DataWarning, match="was taken as the header"):
        assert len(load_dataset(path, labels=-1).Y) == 2
    with warnings.catch_warnings(action="error"):
        assert len(load_dataset(path, labels="tags").Y) == 2


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ('t,x,a,b\n"a,1,1,0\nb,2,0,1\nc",3,1,1\nd,4,0,0\n', 2),
        ('t;x;a;b\nd;4;0;0\n"a;1;1;0\nc";3;1;1\n', 3),
        ('x,t,a,b\n1,"a,1,0\n2,"b",0,1\n3,c,1,1\n', 2),
        ('a,b,t\n1,0,"a\n0,1,b 12"\n1,1,c\n', 2),
        ('t, x, a, b\n"a, 1, 1, 0\nc", 3, 1, 1\nd, 4, 0, 0\n', 2),
        ('t,x,a,b\n"a,1,1,0\nb,"2",0,1\nd,4,0,0\n', 2),
    ],
)
def test_a_stray_quote_is_named_by_its_row(write, text, row):
    with pytest.raises(InputError, match=f"row {row}: .*quote"):
        load_dataset(write("a.csv", text), labels=["a", "b"])


def test_prose_of_several_lines_is_no_stray_quote(write):
    text = 'body,tags\n"Hello, rock\nbye",rock;pop\n"One,two\nthree",pop\nplain,rock\n'
    dataset = load_dataset(write("a.csv", text), labels="tags", text="body")
    assert dataset.texts["body"].tolist() == ["Hello, rock\nbye", "One,two\nthree", "plain"]
    assert "one quoted cell, first in row 2 (2 in all)" in dataset.reading.notes[0]


@pytest.mark.parametrize("names", [("r0", "r1"), ('"1"', '"2"')])
@pytest.mark.parametrize("separator", "\t,")
def test_r_writes_no_name_above_its_row_names(write, names, separator):
    text = f"x y a b\n{names[0]} 0.5 0 1 0\n{names[1]} 1.5 2 0 1\n".replace(" ", separator)
    dataset = load_dataset(write("a.tsv", text), labels=-2)
    assert (dataset.feature_names, dataset.X.tolist()) == (("x", "y"), [[0.5, 0], [1.5, 2]])


def test_a_decimal_comma_in_every_row_is_not_taken_for_row_names(write):
    with pytest.raises(InputError, match="which the header does not name"):
        load_dataset(write("a.csv", "x,y\n12,5,1\n7,25,0\n"), labels=-1)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (("12 kg", "13.5 kg", "12 kg", "9 kg"), "numbers with a unit"),
        (("9:30", "12:05", "17:40"), "times of day"),
        (("[0.1, 0.2]", "[0.3, 0.2]", "[0.3, 0.4]"), "lists of numbers"),
    ],
)
def test_a_doubtful_column_gets_a_warning_also_from_the_cache(write, cells, message):
    path = write("a.csv", with_label(*cells))
    for _ in range(2):
        with pytest.warns(DataWarning, match=f'Column "v" .*{message}.*`ignore`'):
            load_dataset(path, labels=-1)
    with warnings.catch_warnings(action="error"):
        load_dataset(path, labels=-1, nominal="v")


def test_values_that_differ_by_a_full_stop_get_a_warning(write):
    with pytest.warns(DataWarning, match=r"both 'minor' and 'minor\.'"):
        load_dataset(write("a.csv", with_label("minor", "minor.", "minor")), labels=-1)


def test_a_row_of_totals_among_targets_gets_a_warning(write):
    path = write("a.csv", "x,y\n1,2\n5,3.5\n2,4\n7,1\n15,10.5\n")
    with pytest.warns(DataWarning, match="the sum of those above"):
        load_dataset(path, labels=-1, task="regression")
    with pytest.warns(DataWarning, match="the sum of those above"):
        load_dataset(write("b.csv", "x,y\n1,a;b\n5,a\n2,b\n7,a\n15,\n"), labels=-1)


def test_a_title_above_a_table_with_no_header_is_no_row(write):
    dataset = load_dataset(write("a.csv", "Songs,,\n0.5,7,a;b\n1.5,2,a\n"), labels="column3")
    assert dataset.X.tolist() == [[0.5, 7], [1.5, 2]]


def test_an_unnamed_first_column_of_measurements_gets_a_warning(write):
    with pytest.warns(DataWarning, match="first column has no name"):
        load_dataset(write("a.csv", ",b,y\n0.51,1,1\n0.77,2,0\n"), labels=-1)


@pytest.mark.parametrize(
    "values",
    [("1.1", "1.10", "1.2"), ("01234", "1234"), ("9007199254740992", "9007199254740993")],
)
def test_under_nominal_values_written_differently_stay_different(write, cells, values):
    arff = "@relation r\n@attribute v real\n@attribute y {0,1}\n@data\n"
    for path in (
        write("a.csv", with_label(*values)),
        write("a.arff", arff + "".join(f"{value},1\n" for value in values)),
    ):
        dataset = load_dataset(path, labels=-1, nominal="v")
        assert dataset.categories == (values,)
        assert cells(dataset) == [[code] for code in range(len(values))]


def test_a_file_comes_with_an_account_of_what_was_read(write):
    rows = "0,t1,,café,a,late,x;y\n,,,,,,\n1,t2,2.5,café,a,torn,y\n"
    path = write("a.csv", f"Tickets\n,id,size,shop,who,body,tags\n{rows}".encode("cp1252"))
    expected = [
        'a: read 2 rows in 1 group of "who" from a.csv.',
        "  Features: 1 numeric, 1 nominal, 1 text (body); 1 missing cell.",
        "  2 labels: x, y.",
        "  Ignored: id.",
        "  a.csv: read as Windows-1252. If letters look wrong, save it as UTF-8.",
        "  a.csv: skipped 1 row above the header.",
        "  a.csv: skipped 1 row with every cell empty.",
        "  a.csv: the first column has no name, so it was dropped as row names. "
        "Name it to keep it.",
        '  Tags were read from "tags", separated by ";".',
    ]
    dataset = load_dataset(path, labels="tags", ignore="id", text="body", groups="who")
    assert reading_lines(dataset) == expected
    options = ["--labels", "tags", "--ignore", "id", "--text", "body", "--groups", "who"]
    result = CliRunner().invoke(main, ["datasets", "describe", str(path), *options])
    assert result.stderr.splitlines() == expected
    assert reading_lines(load_dataset("generated-mixed")) == []
