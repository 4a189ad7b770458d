import pytest

from pcc_bench.errors import InputError
from pcc_bench.stats.score_tables.reading import read_scores

EXPECTED = {"BR": {"yeast": 0.5, "20ng": 0.25}, "CC": {"yeast": 0.75, "20ng": 0.5}}


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "scores.csv").write_text(text, encoding="utf-8", newline="")
        return read_scores(tmp_path / "scores.csv", lower_is_better=False)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "dataset,BR,CC\nyeast,0.5,0.75\n20ng,0.25,0.5\n",
        "\ufeffMy scores\r\n\r\nname;BR;CC\r\nyeast;0,5;0,75\r\n;;\r\n20ng;0,25;0,5\r\n",
        "\tBR\tCC\nyeast\t0.5\t0.75\n20ng\t.25\t5e-1\n",
        ",dataset,BR,CC\n0,yeast,0.5,0.75\n1,20ng,0.25,0.5\n",
        "BR,CC,Data set\n0.5,0.75,yeast\n0.25,0.5,20ng\n",
        "dataset,BR,CC,Remarks\nyeast,0.5,0.75,checked\n20ng,0.25,0.5,\n",
        "dataset,BR,CC\nyeast,0.5,0.75\n20ng,0.25,0.5\nAverage,0.375,0.625\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert read(text).means.to_dict() == EXPECTED


@pytest.mark.parametrize(
    "name", ["Rank", "Ranking", "Avg. ranking", "mean_rank", "Grand total:", "Std. dev.", "Wins"]
)
def test_a_summary_row_is_no_dataset(read, name):
    scores = read(f"dataset,BR,CC\nyeast,0.5,0.75\n20ng,0.25,0.5\n{name},2,1\n")
    assert scores.means.to_dict() == EXPECTED
    assert scores.left_out == {name: "a summary, not a dataset"}


def test_a_table_with_no_names_loses_no_method(read):
    assert read("BR,CC\n0.5,0.75\n0.25,0.5\n").means["BR"].to_dict() == {
        "row 2": 0.5,
        "row 3": 0.25,
    }


def test_a_dataset_with_an_empty_cell_is_left_out_by_name(read):
    scores = read("dataset,BR,CC\nyeast,0.5,0.75\nenron,0.1,\n")
    assert list(scores.means.index) == ["yeast"]
    assert scores.left_out == {"enron": "no score for CC"}


def test_names_stay_text(read):
    means = read("dataset,'=A1,CC\nNA,0.5,0.75\n007,0.25,0.5\n").means
    assert (list(means.index), list(means.columns)) == (["NA", "007"], ["=A1", "CC"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dataset,BR,CC\na,0.5,0.6\na,0.4,0.6\n", 'row 3: "a" is also in row 2'),
        ("dataset,BR,CC\na,0.5,0.6\nb,0.4 ± 0.1,0.6\n", 'row 3: column "BR"'),
        ("dataset,BR,CC\na,0.5,0.6\n,0.4,0.6\n", "row 3: the dataset has no name"),
        ("dataset,BR,CC\na,0.5,1e200\n", 'row 2: the score of "CC" is too large'),
        ("dataset,BR,CC\na,good,bad\nb,fair,poor\n", "holds no scores"),
        ("BR,CC\n81,85\n70,72\n", 'column "BR" could be scores or'),
    ],
)
def test_a_fault_is_named_with_its_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
