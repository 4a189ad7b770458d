import os
import re

import pytest

from pcc_bench.data.formats.tables.table import read_table
from pcc_bench.data.source import load_dataset
from pcc_bench.errors import InputError
from tests.systems import needs_posix

SONGS = """\
tempo,key,live,happy,sad
120.5,minor,1,1,0
,major,0,0,1
98.25,minor,0,1,1
"""
LABELS = ["happy", "sad"]
GERMAN = SONGS.replace(",", ";").replace(".", ",")
LINES = SONGS.splitlines()

FORMS = {
    "clean": SONGS,
    "semicolons and decimal commas": GERMAN,
    "semicolons and decimal points": SONGS.replace(",", ";"),
    "tabs": SONGS.replace(",", "\t"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "quoted decimal commas": re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', SONGS),
    "windows": "\ufeff" + SONGS.replace("\n", "\r\n"),
    "blank rows": "\n \n" + SONGS.replace("\n", "\n,,,,\n\n"),
    "title": "Songs, rated by ear\n\n" + SONGS,
    "padded titles": "Songs,,,,\nExported,2024-01-05,,,\n,,,,\n" + SONGS,
    "title with commas over semicolons": "Lieder, 2024\n" + GERMAN,
    "separator hint": "sep=;\n" + GERMAN,
    "padding": SONGS.replace(",", " , "),
    "trailing separators": SONGS.replace("\n", ",\n"),
    "blank first column": "".join(f",{line}\n" for line in LINES),
    "row names": "".join(f"{i or ''},{line}\n" for i, line in enumerate(LINES)),
    "repeated header": SONGS.replace("98.25", f"{LINES[0]}\n98.25"),
    "upper-case names": SONGS.replace("happy,sad", "Happy,SAD"),
    "words for labels": SONGS.replace("1,0\n", "TRUE,No\n").replace("0,1\n", "false,yes\n"),
    "decimals for labels": GERMAN.replace("1;0\n", "1,0;0,0\n"),
    "NA for missing": SONGS.replace("\n,", "\nNA,"),
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_a_table_reads_alike_however_it_was_saved(write, cells, text):
    songs = load_dataset(write("songs.csv", text), labels=LABELS)
    assert cells(songs) == [[120.5, 1, 1], [None, 0, 0], [98.25, 1, 0]]
    assert songs.Y.tolist() == [[1, 0], [0, 1], [1, 1]]
    assert songs.categories == (None, ("major", "minor"), ("0", "1"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0,0,1", "0,maybe,1", 'row 3: label "happy" is "maybe"; a label must be 0/1'),
        ("\n98.25", "\n\n\nfast", 'row 6: column "tempo" is "fast".*`nominal`'),
        ("120.5", "1e999", 'row 2: column "tempo" is "1e999", which is infinite'),
        ("120.5", '"120,5"', "row 4: .* use one decimal mark"),
        ("120.5", "120,5", "row 2: .* column 6, which the header does not name"),
        ("0,1,1\n", "0\n", "row 4: the header has 5 cells, but this row has 3"),
        (",major", ',"major', "row 3: a quote is never closed"),
        ("live", "key", 'the header names 2 columns "key"'),
        (",key,", ",,", "row 2: .* column 2, which the header does not name"),
        ("happy", "hapy", 'no column "happy" .* did you mean "hapy"'),
        (LINES[0], "", "no header was found"),
        (SONGS, LINES[0], "no rows below the header"),
        (",", " ", "no comma, semicolon or tab"),
        (SONGS, "\n", "the file is empty"),
    ],
)
def test_a_fault_is_named_with_its_place(write, old, new, message):
    with pytest.raises(InputError, match=f"songs.csv.*{message}"):
        load_dataset(write("songs.csv", SONGS.replace(old, new)), labels=LABELS)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("a,b\n1.234,1\n", 1.234),
        ("a;b\n1,234;1\n", 1.234),
        ("a\tb\n1,234\t0,5\n", 1.234),
        ("a\tb\n1,234\t1\n", None),
        ('a,b\n"1,234",0.5\n', None),
        ("a;b\n1.234;0,5\n", None),
        ("a;b\n2.500;700\n", None),
        ("a;b\n2.500;0.5\n", 2.5),
    ],
)
def test_a_mark_that_may_group_thousands_is_never_guessed(write, text, number):
    table = read_table(write("a.csv", text))
    if number:
        assert table.numbers(0).tolist() == [number]
    else:
        with pytest.raises(InputError, match=r"row 2: .* decimals or thousands"):
            table.numbers(0)


@pytest.mark.parametrize("form", ["{}%", "${}", "1 {}00", '"1,{}00.5"'])
def test_dressed_up_numbers_do_not_pass_for_categories(write, form):
    text = "price,y\n" + "".join(f"{form.format(n)},1\n" for n in (1, 2, 3))
    with pytest.raises(InputError, match=r'row 2: column "price" .* not a plain number'):
        load_dataset(write("a.csv", text), labels=-1)


def test_nominal_keeps_values_as_written_and_orders_numbers_by_size(write, cells):
    path = write("a.csv", "zone,gene,y\n10,Aa,1\n9,aa,0\n,NA,1\n")
    dataset = load_dataset(path, labels=-1, nominal=["zone", "gene"])
    assert dataset.categories == (("9", "10"), ("Aa", "aa", "NA"))
    assert cells(dataset) == [[1, 0], [0, 1], [None, 2]]


def test_truth_words_and_accents_match_in_any_form(write):
    path = write("a.csv", "live,town,y\nYes,Orl\u00e9ans,1\nno,Orle\u0301ans,0\nYES,Metz,1\n")
    assert load_dataset(path, labels=-1).categories == (("no", "yes"), ("Metz", "Orléans"))


def test_a_label_count_applies_after_ignore(write):
    path = write("a.csv", "id,a,b,x\nr1,1,0,2.5\nr2,0,1,3.5\n")
    assert load_dataset(path, labels=2, ignore="ID").label_names == ("a", "b")
    with pytest.raises(InputError, match="`labels` is -4, but there are 4 columns"):
        load_dataset(path, labels=-4)


def test_columns_may_be_named_by_number(write):
    dataset = load_dataset(write("a.csv", "0,1,2,3\n0.5,2,1,0\n1.5,3,0,1\n"), labels=-2)
    assert (dataset.feature_names, len(dataset.Y)) == (("0", "1"), 2)


@pytest.mark.parametrize(
    "both", ['"rock, Jazz"', "rock;jazz", "rock|jazz|", "rock jazz", "\"['rock', 'jazz']\""]
)
def test_one_column_may_hold_tag_lists(write, both):
    dataset = load_dataset(write("a.csv", f"x,tags\n1,jazz\n2,{both}\n3,\n"), labels="tags")
    assert dataset.label_names == ("jazz", "rock")
    assert dataset.Y.tolist() == [[1, 0], [1, 1], [0, 0]]


def test_tags_may_be_numbers_or_hold_spaces(write):
    numbers = write("a.csv", "x,tags\n1,0\n2,1\n3,10;2\n")
    assert load_dataset(numbers, labels=-1).label_names == ("0", "1", "2", "10")
    words = write("b.csv", "x,tags\n1,hip hop\n2,hip hop;soul\n")
    assert load_dataset(words, labels=-1).label_names == ("hip hop", "soul")


def test_a_slip_in_a_lone_label_column_is_not_taken_for_a_tag(write):
    with pytest.raises(InputError, match='row 4: label "y" is "not sure"'):
        load_dataset(write("a.csv", "x,y\n1,yes\n2,no\n3,not sure\n"), labels=-1)


def test_training_and_test_files_share_types_and_values(write, cells):
    test = write("b.csv", "Sad;happy;live;key;tempo\n0;1;2;dorian;1,5\n")
    songs = load_dataset(write("a.csv", SONGS), test=test, labels=LABELS)
    assert songs.categories == (None, ("dorian", "major", "minor"), None)
    assert (cells(songs)[3], songs.Y[3].tolist()) == ([1.5, 0, 2], [1, 0])
    assert songs.test_rows.tolist() == [3]


def test_a_test_file_needs_every_column(write):
    test = write("b.csv", "key,live,happy,sad\nmajor,1,0,1\n")
    with pytest.raises(InputError, match=r'b.csv: there is no column "tempo"'):
        load_dataset(write("a.csv", SONGS), test=test, labels=LABELS)


def test_tags_in_a_python_list_may_hold_commas_and_apostrophes(write):
    path = write("a.csv", """x,tags\n1,"['Paris, TX', ""rock 'n' roll""]"\n2,[]\n3,['soul']\n""")
    dataset = load_dataset(path, labels=-1)
    assert dataset.label_names == ("Paris, TX", "rock 'n' roll", "soul")
    assert dataset.Y.tolist() == [[1, 1, 0], [0, 0, 0], [0, 0, 1]]


@pytest.mark.parametrize("cell", ['"[1, 0, 1]"', "[1. 0. 1.]", "1 0 1", "yes|no|yes"])
def test_a_column_of_indicator_vectors_is_not_taken_for_tags(write, cell):
    with pytest.raises(InputError, match=r'row 2: "y" is .* a value for each label'):
        load_dataset(write("a.csv", f"x,y\n1,{cell}\n2,{cell}\n"), labels=-1)


def test_numbers_among_many_fillers_do_not_pass_for_categories(write):
    text = "dose,y\n" + "".join(f"{cell},1\n" for cell in ("-", "4.5", "-", "-", "2.25"))
    with pytest.raises(InputError, match='row 2: column "dose" is "-", which is not a plain'):
        load_dataset(write("a.csv", text), labels=-1)


def test_a_stray_quote_in_a_tsv_does_not_swallow_rows(write):
    text = 'x\ttitle\ty\n1\t"Heroes\t1\n2\tLow\t0\n3\tBlue Monday 12"\t1\n4\tLow\t0\n'
    titles = load_dataset(write("a.tsv", text), labels=-1, text="title").texts["title"]
    assert titles.tolist() == ['"Heroes', "Low", 'Blue Monday 12"', "Low"]


@pytest.mark.parametrize("head", ["", "Unnamed: 0"])
def test_row_names_may_be_ignored_as_pandas_calls_them(write, head):
    path = write("a.csv", f"{head},x,y\n0,1.5,1\n1,2.5,0\n")
    assert load_dataset(path, labels=-1, ignore="Unnamed: 0").feature_names == ("x",)


def test_an_ignored_column_may_hold_a_whole_document(write):
    text = f'text,tempo,happy\n"{"a word, " * 50_000}",98.5,1\nshort,120.5,0\n'
    songs = load_dataset(write("songs.csv", text), labels=["happy"], ignore=["text"])
    assert songs.X.tolist() == [[98.5], [120.5]]


def test_a_quote_left_open_in_a_long_file_is_named_by_its_row(write):
    text = SONGS.replace(",major", ',"major') + "98.25,minor,0,1,1\n" * 20_000
    with pytest.raises(InputError, match="row 3: a quote is never closed"):
        read_table(write("songs.csv", text))


@needs_posix("named pipes among its files")
def test_a_pipe_is_refused_as_such(tmp_path):
    os.mkfifo(tmp_path / "songs.csv")
    with pytest.raises(InputError, match="this is a pipe"):
        load_dataset(tmp_path / "songs.csv", labels=LABELS)
