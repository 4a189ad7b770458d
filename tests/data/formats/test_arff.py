import pytest
from scipy import sparse

from pcc_bench.data.source import load_dataset
from pcc_bench.errors import InputError, RunError

SONGS = """\
@relation 'songs: -C -2'
@attribute tempo numeric
@attribute key {minor,major}
@attribute happy {0,1}
@attribute sad {0,1}
@data
1.7,major,1,0
?,minor,0,1
0,minor,0,0
"""
HEADER = SONGS[: SONGS.index("1.7")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("@relation", "\ufeff% A comment, with an ' in it\n\n@RELATION"),
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", " % note, 'open\n"),
        ("\n", "\n \t\n  "),
        ("@attribute ", "@Attribute\t"),
        (",", "\t"),
        (",", " , "),
        (",", " "),
        ("1,0\n", "1,0,\n"),
        ("1,0\n", "1,0,{1}\n"),
        (" {", "{"),
        ("numeric", "INTEGER"),
        ("numeric", "integer [0,9]"),
        ("numeric", "real(0,9)"),
        ("major", "'major'"),
        ("1.7", '"1.7"'),
        ("-C -2'", "-C -2 -split-percentage 50' "),
        ("1.7,major,1,0", "{0 1.7,1 major,2 1}"),
        ("?,minor,0,1", "{ 3\t1 , 0 ? }"),
        ("0,minor,0,0", "{}"),
    ],
)
def test_a_file_reads_alike_however_it_was_written(write, cells, old, new):
    songs = load_dataset(write("songs.arff", SONGS.replace(old, new)))
    assert cells(songs) == [[1.7, 1], [None, 0], [0, 0]]
    assert songs.Y.tolist() == [[1, 0], [0, 1], [0, 0]]
    assert songs.categories == (None, ("minor", "major"))
    assert (songs.feature_names, songs.label_names) == (("tempo", "key"), ("happy", "sad"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1.7", "fast", 'line 7: column "tempo" is "fast", which is not a number'),
        ("1.7", "inf", 'line 7: column "tempo" is infinite'),
        ("1.7,major", "1.7,Major", 'line 7: column "key" is "Major", .* {minor, major}'),
        ("?,minor,0,1", "?,minor,0", "line 8: found 3 values, but 4 columns"),
        ("?,minor,0,1", ",minor,0,1", "line 8: found 3 values, .* written \\?"),
        ("?,minor,0,1", "?,minor,0,2", 'line 8: column "sad" is "2"'),
        ("?,minor,0,1", "?,minor,0,1,{2.5}", "line 8: row weights"),
        ("?,minor,0,1", "{3 1}, {2}", "line 8: row weights"),
        ("?,minor,0,1", "{4 1}", 'line 8: "4" is not a column index from 0 to 3'),
        ("?,minor,0,1", "{3 1,3 0}", "line 8: column index 3 is given twice"),
        ("?,minor,0,1", "{3 1", "line 8: a sparse row is written"),
        ("?,minor,0,1", "?,'minor,0,1", "line 8: a quote is opened"),
        ("tempo", "mean tempo", 'line 2: column "mean" has the unknown type "tempo"'),
        ("sad", "happy", 'line 5: column "happy" is declared twice'),
        ("{minor,major}", "{}", 'line 3: column "key" needs one or more values'),
        ("{minor,major}", "{A minor,A major}", 'line 3: column "key" declares "A" twice'),
        ("@data\n", "", 'line 6: expected @attribute or @data, found "1.7"'),
        ("-C -2", "-C -3", 'line 7: label "key" is "major"'),
        (": -C -2", "", "nothing says which columns are labels"),
        (SONGS, HEADER, "no rows below @data"),
        (SONGS, "", "no @data line"),
    ],
)
def test_a_fault_is_named_with_its_place(write, old, new, message):
    with pytest.raises(InputError, match=f"songs.arff.*{message}"):
        load_dataset(write("songs.arff", SONGS.replace(old, new)))


@pytest.mark.parametrize(
    ("declared", "yes", "no", "omitted"),
    [
        ("{1,0}", "1", "0", 1),
        ("{false,true}", "true", "false", 0),
        ("{YES,NO}", "YES", "NO", 1),
        ("numeric", "1.0", "0", 0),
    ],
)
def test_a_label_is_read_by_its_meaning_not_its_index(write, declared, yes, no, omitted):
    text = f"@relation r\n@attribute x real\n@attribute y {declared}\n@data\n"
    path = write("a.arff", text + f"1,{yes}\n2,{no}\n{{0 3}}\n")
    assert load_dataset(path, labels=-1).Y.tolist() == [[1], [0], [omitted]]


def test_sparse_rows_stay_sparse_and_keep_trailing_zeros(write, cells):
    songs = load_dataset(write("songs.arff", HEADER + "{0 2,2 1}\n{0 3}\n{}\n"))
    assert sparse.issparse(songs.X)
    assert cells(songs) == [[2, 0], [3, 0], [0, 0]]
    assert songs.Y.tolist() == [[1, 0], [0, 0], [0, 0]]


def test_escapes_and_awkward_values_survive(write, cells):
    text = r"""@relation r
@attribute 'it\'s 5\% \"x\"\t\\' {'?', 'a,b', '{c}', '', '#0', 12, 3}
@attribute "Swainson's \u00e9" {0,1}
@data
'?',1
?,0
"a,b",0
'{c}',0
'',0
#0,0
3,0
"""
    dataset = load_dataset(write("a.arff", text), labels=["Swainson's é"])
    assert dataset.feature_names == ('it\'s 5% "x"\t\\',)
    assert dataset.categories == (("?", "a,b", "{c}", "", "#0", "12", "3"),)
    assert cells(dataset) == [[0], [None], [1], [2], [3], [4], [6]]


@pytest.mark.parametrize(
    ("pattern", "value", "seconds"),
    [
        ("", "1970-01-02T00:00:05", 86405),
        ('"yyyy-MM-dd HH:mm:ss.SSS"', '"1970-01-01 00:01:00.250"', 60.25),
        ("yyyyMMdd", "19700103", 2 * 86400),
        ("'dd MMM yy hh:mm a Z'", "'01 Jan 70 02:00 PM +0100'", 13 * 3600),
    ],
)
def test_a_date_is_milliseconds_since_1970(write, cells, pattern, value, seconds):
    text = HEADER.replace("numeric", f"date {pattern}") + f"{value},minor,0,1\n"
    assert cells(load_dataset(write("a.arff", text))) == [[1000 * seconds, 0]]


def test_ignore_drops_string_and_relational_columns(write, cells):
    extra = "@attribute id string\n@attribute bag relational\n@attribute z real\n@end bag\n"
    text = HEADER.replace("@attribute tempo", extra + "@attribute tempo")
    path = write("a.arff", text + "'No. 5','1\\n2',3,major,1,0\nsix,?,4,minor,0,1\n")
    with pytest.raises(InputError, match='"bag" is a relational column'):
        load_dataset(path, ignore=["id"])
    assert cells(load_dataset(path, ignore=["id", "bag"])) == [[3, 1], [4, 0]]


def test_nominal_recodes_a_numeric_column(write, cells):
    songs = load_dataset(write("a.arff", SONGS.replace("\n0,", "\n-2,")), nominal=["tempo", "key"])
    assert songs.categories == (("-2", "1.7"), ("minor", "major"))
    assert cells(songs) == [[1, 1], [None, 0], [0, 0]]


def test_nested_xml_beside_the_file_wins_over_the_relation_name(write):
    nested = '<label name="sad"><label name="happy"/></label>'
    write("songs.xml", f'<labels xmlns="http://mulan.sourceforge.net/labels">{nested}</labels>')
    path = write("songs-train.arff", SONGS.replace("-C -2", "-C 2"))
    assert load_dataset(path).label_names == ("happy", "sad")


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ('<labels><label name="hapy"/></labels>', 'no column "hapy" .* did you mean "happy"'),
        ("<labels><label", "not well-formed XML"),
        ("<labels/>", "lists each label"),
    ],
)
def test_a_faulty_label_file_is_named(write, xml, message):
    with pytest.raises(InputError, match=message):
        load_dataset(write("songs.arff", SONGS), labels=str(write("other.xml", xml)))


def test_a_test_file_is_appended(write):
    songs = load_dataset(write("a.arff", SONGS), test=write("b.arff", HEADER + "5,major,1,1\n"))
    assert songs.test_rows.tolist() == [3]
    assert songs.Y[3].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{minor,major}", "{major,minor}", 'column 2, "key", is not declared as in the training'),
        ("0,minor,0,0", "0,minor,2,0", 'line 9: column "happy" is "2"'),
    ],
)
def test_a_fault_in_the_test_file_names_that_file(write, old, new, message):
    with pytest.raises(InputError, match=f"b.arff.*{message}"):
        load_dataset(write("a.arff", SONGS), test=write("b.arff", SONGS.replace(old, new)))


def test_a_row_on_the_data_line_is_not_dropped(write):
    with pytest.raises(InputError, match="rows must start on the line below @data"):
        load_dataset(write("a.arff", SONGS.replace("@data\n", "@data ")))


@pytest.mark.parametrize("in_xml", ["caf'e", "caf\\'e"])
def test_a_quote_may_be_escaped_in_a_bare_name(write, in_xml):
    write("a.xml", f'<labels><label name="{in_xml}"/></labels>')
    dataset = load_dataset(write("a.arff", SONGS.replace("sad", "caf\\'e")))
    assert dataset.label_names == ("caf'e",)


@pytest.mark.parametrize(("zone", "hour"), [("UTC", 5), ("GMT+2", 3), ("GMT-01:00", 6), ("Z", 5)])
@pytest.mark.parametrize("letter", "Zz")
def test_a_zone_may_be_named(write, cells, zone, hour, letter):
    text = HEADER.replace("numeric", f"date 'yyyy HH {letter}'") + f"'1970 05 {zone}',minor,0,1\n"
    assert cells(load_dataset(write("a.arff", text))) == [[hour * 3_600_000, 0]]


def test_keel_lists_its_features_and_labels(write, cells):
    text = SONGS.replace(": -C -2", "").replace("?", "<null>")
    text = text.replace("@data", "@inputs tempo\n@outputs happy, sad\n@data")
    songs = load_dataset(write("songs.dat", text))
    assert (cells(songs), songs.label_names) == ([[1.7], [None], [0]], ("happy", "sad"))
    assert songs.reading.ignored == ["key"]


def test_a_hierarchical_column_is_named_and_can_be_ignored(write):
    text = SONGS.replace("{minor,major}", "hierarchical a,a/b,c").replace("major", "a/b@c")
    with pytest.raises(InputError, match=r"hierarchical column. Clus's type is not supported"):
        load_dataset(write("a.arff", text))
    assert load_dataset(write("a.arff", text), ignore="key").feature_names == ("tempo",)


def test_another_package_called_arff_is_named(write, monkeypatch):
    monkeypatch.delattr("arff.DENSE_GEN")
    with pytest.raises(RunError, match=r'another package called "arff" .* hides liac-arff'):
        load_dataset(write("a.arff", SONGS))
