import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from pcc_bench.cli import main
from pcc_bench.errors import InputError
from pcc_bench.stats.score_tables.reading import read_scores

EXPECTED = {"BR": {"yeast": 0.5, "20ng": 0.25}, "CC": {"yeast": 0.75, "20ng": 0.5}}


@pytest.fixture
def read(tmp_path):
    def read(text, *without):
        (tmp_path / "scores.csv").write_text(text, encoding="utf-8", newline="")
        first, *others = read_scores(tmp_path / "scores.csv", False, without)
        return {each.key: each for each in (first, *others)} if others else first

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


def test_letter_case_in_a_long_table_makes_no_new_method_or_dataset(read):
    scores = read("dataset,method,f\nyeast,BR,.5\nYeast,CC,.75\n20ng,br,.25\n20ng,CC,.5\n")
    assert scores.means.to_dict() == EXPECTED
    assert {'"br" was read as "BR".', '"Yeast" was read as "yeast".'} < set(scores.notes)


def test_two_spellings_with_a_score_each_stay_two_methods(read):
    scores = read("dataset,method,f\nyeast,BR,.5\nyeast,br,.75\n20ng,BR,.25\n20ng,br,.5\n")
    assert list(scores.means) == ["BR", "br"]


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
        ("dataset,BR,CC\na,0.5,0.6\nb,>24h,0.6\n", 'row 3: column "BR"'),
        ("dataset,BR,CC\na,50%,0.6\nb,40%,0.6\n", '"50%" is in per cent, but "0.6" is not'),
        ("x,y,s\na,p,0.1\na,q,0.2\nb,p,0.3\nb,q,0.4\n", 'Head one of them "dataset"'),
        ("dataset,method,part,s\na,p,dev,0.5\na,p,test,0.6\n", 'If "part" names a measure'),
        ("dataset,method,fold,s\na,p,1,0.5\na,p,2,0.6\n", "average them first"),
        ("dataset,fold,BR,CC\na,f1,.5,.6\na,f2,.5,.7\nb,f1,.5,.6\nb,f2,.4,.6\n", "its folds first"),
        ("dataset,BR,CC\na,0.5,0.6\n,0.4,0.6\n", "row 3: the dataset has no name"),
        ("dataset,BR,CC\na,0.5,1e200\n", 'row 2: the score of "CC" is too large'),
        ("dataset,BR,CC\na,good,bad\nb,fair,poor\n", "holds no scores"),
        ("BR,CC\n81,85\n70,72\n", 'column "BR" could be scores or'),
    ],
)
def test_a_fault_is_named_with_its_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def case(name, tmp_path):
    path = Path(__file__).parent / "score_tables" / f"{name}.csv"
    result = CliRunner().invoke(main, ["stats", str(path), "--json", "--out", str(tmp_path)])
    return json.loads(result.stdout)["score"]


@pytest.mark.parametrize(
    ("name", "last"),
    [
        ("plain", None),
        ("friedman", "Friedman rank"),
        ("ave", "Ave. rank"),
        ("mean", "Mean accuracy"),
    ],
)
def test_a_last_row_of_ranks_or_means_does_not_change_the_decision(name, last, tmp_path):
    score = case(name, tmp_path)
    assert (len(score["datasets"]), score["ranks"]) == (5, {"BR": 1, "CC": 2, "LP": 3})
    assert (score["friedman"]["chi2"], score["friedman"]["rejects"]) == (10, True)
    assert (list(score["left_out"]), score["notes"]) == ([last] if last else [], [])


@pytest.mark.parametrize(
    ("name", "ranks", "datasets", "said"),
    [
        ("long", {"BR": 2, "CC": 1}, 3, 'the score in "accuracy"'),
        ("plusminus", {"BR": 2, "CC": 1}, 2, '0.61 of "0.61 ± 0.02"'),
        ("brackets", {"BR": 2, "CC": 1}, 2, '61.2 of "61.2(2.1)"'),
        ("dash", {"BR": 2, "CC": 1}, 2, 'no score: "-"'),
        ("deviations", {"BR": 1, "CC": 2}, 3, "left out: BR_std, CC_std"),
        ("turned", {"BR": 3, "CC": 2, "LP": 1}, 4, "turned round"),
    ],
)
def test_published_shapes_are_read_with_a_note(name, ranks, datasets, said, tmp_path):
    score = case(name, tmp_path)
    assert (score["ranks"], len(score["datasets"])) == (ranks, datasets)
    assert said in " ".join(score["notes"])


def table(seed, n=8, k=3):
    random = np.random.default_rng(seed)
    values = random.uniform(0.3, 0.8, (n, 1)) + random.normal(0, 0.05, (n, k))
    names = ["".join(random.choice(list("bcfghjkq"), 8)) for _ in range(n)]
    return pd.DataFrame(values, pd.Index(names, name="dataset"), list("ABCDEFGH")[:k]).round(3)


STATISTICS = {
    "mean": lambda t: t.mean().round(3),
    "short mean": lambda t: t.mean().round(2),
    "median": lambda t: t.median().round(3),
    "sum": lambda t: t.sum().round(3),
    "geometric": lambda t: np.exp(np.log(t).mean()).round(3),
    "sd": lambda t: t.std().round(3),
    "rank": lambda t: t.rank(axis=1, ascending=False).mean().round(2),
    "rank of a loss": lambda t: t.rank(axis=1).mean().round(1),
    "place": lambda t: t.rank(axis=1, ascending=False).mean().rank(),
    "wins": lambda t: t.eq(t.max(axis=1), axis=0).sum(),
}


@pytest.mark.parametrize("statistic", STATISTICS)
def test_a_summary_is_known_by_its_values_whatever_it_is_called(read, statistic):
    for seed in range(3):
        plain = table(seed, k=2 + 2 * seed)
        full = plain.copy()
        full.loc["Moyenne"], full.loc["合計"] = plain.mean().round(3), STATISTICS[statistic](plain)
        scores = read(full.to_csv())
        assert list(scores.left_out) == ["Moyenne", "合計"]
        assert scores.means.to_dict() == plain.to_dict()


@pytest.mark.slow
def test_random_datasets_are_not_taken_for_summaries(read):
    for seed in range(20):
        assert read(table(seed, 4 + seed, 2 + seed % 5).to_csv()).left_out == {}


@pytest.mark.parametrize(
    "row",
    [
        *(f"{name},7,9" for name in ("Av. rank", "Ave.", "Average accuracy", "Overall", "All")),
        *(f"{name},7,9" for name in ("Win", "# best", "SD", "Stdev", "Geometric mean")),
        "p-value,-,<0.001",
        "W/T/L,-,2/0/0",
        "gegen BR,-,2-0-0",
    ],
)
def test_the_foot_of_a_table_is_left_out_by_name(read, row):
    scores = read(f"dataset,BR,CC\nyeast,0.5,0.75\n20ng,0.25,0.5\n{row}\n")
    assert scores.means.to_dict() == EXPECTED
    assert row.split(",")[0] in f"{scores.left_out}{scores.notes}"


@pytest.mark.parametrize("name", ["ALL-AML", "wine", "page_rank", "set3", "yeast"])
def test_a_last_dataset_stays(read, name):
    values = "0.2,0.3" if name in ("set3", "yeast") else "0.9,0.1"  # the mean, by chance
    rows = f"dataset,A,B\nset0,0.1,0.2\nset1,0.2,0.3\nset2,0.3,0.4\n{name},{values}\n"
    assert name in read(rows).means.index


def test_a_row_that_may_be_a_summary_stays_with_a_note(read):
    text = "dataset,A,B\nSchnitt,0.4,0.5\na,0.1,0.2\nb,0.3,0.4\nc,0.8,0.9\n"
    assert '"Schnitt" counts as a dataset, but looks like the mean' in read(text).notes[0]
    assert (len(read(text, "schnitt").means), read(text, "schnitt").notes) == (3, ())


@pytest.mark.parametrize(
    "cell",
    ["0.5±.1", "0.5 +/- 0.1", "0.5 +- 0.1 (2)", "0.5 [0.4; 0.6]", "**0.5**", "0.5•", "0.5 (±0.1)",
     r"$\mathbf{0.5} \pm 0.1$", r"\textbf{0.5}"],
)  # fmt: skip
def test_a_dressed_cell_gives_its_first_number(read, cell):
    assert read(f"dataset,BR,CC\nyeast,{cell},0.75\n20ng,0.25,0.5\n").means.to_dict() == EXPECTED


@pytest.mark.parametrize("hole", ["-", "—", "DNF", "dnf", "OOM", "timeout", "n.a."])
def test_a_cell_with_no_digit_is_a_hole_until_its_method_is_left_out(read, hole):
    text = f"dataset,BR,CC\nyeast,0.5,0.75\nenron,0.1,{hole}\n"
    assert read(text).left_out == {"enron": "no score for CC"}
    assert read(text, "CC").means.to_dict() == {"BR": {"yeast": 0.5, "enron": 0.1}}


@pytest.mark.parametrize(
    "text",
    [
        "Data set;Algorithm;F1;sd\nyeast;BR;0,5;0,01\n"
        "yeast;CC;0,75;0,02\n20ng;CC;0,5;0\n20ng;BR;0,25;0\n",
        ",wer,wo,s\n0,BR,yeast,0.5\n1,BR,20ng,0.25\n2,CC,yeast,0.75\n3,CC,20ng,0.5\n",
        ",yeast,20ng\nBR,0.5,0.25\nCC,0.75,0.5\n",
        "Model,yeast,20ng,Average\nBR,0.5,0.25,0.375\nCC,0.75,0.5,0.625\n",
        'dataset,Instances,BR,CC\nyeast,"2,417",0.5,0.75\n20ng,19k,0.25,0.5\n',
        "Method,Wins,yeast,20ng\nBR,0,0.5,0.25\nCC,2,0.75,0.5\n",
        "Method,BR,CC\nyeast,0.5,0.75\n20ng,0.25,0.5\n",
        "dataset,domain,BR,CC,Mean\nyeast,biology,0.5,0.75,0.625\n20ng,text,0.25,0.5,0.375\n",
        "dataset,BR,sd (BR),CC,CC ±\nyeast,0.5,0.01,0.75,0.02\n20ng,0.25,0.03,0.5,0.01\n",
    ],
)
def test_other_shapes_give_the_same_table(read, text):
    assert read(text).means.to_dict() == EXPECTED


def test_columns_that_only_look_like_deviations_stay_with_a_note(read):
    small = read("dataset,A,Streuung A,B,Streuung B\nx,0.7,0.01,0.6,0.02\ny,0.8,0.03,0.7,0.02\n")
    named = read("dataset,SVM,SVM-std\nx,0.7,0.8\ny,0.8,0.9\n")
    assert [note.split('"')[1] for note in small.notes] == ["Streuung A", "Streuung B"]
    assert (list(named.means), len(named.notes)) == (["SVM", "SVM-std"], 1)


@pytest.mark.parametrize("name", ["#", "N", "#Labels", "No. of instances", "n_train", "Anzahl"])
def test_a_column_of_counts_is_no_method(read, name):
    scores = read(f"dataset,{name},BR,CC\nyeast,70,0.5,0.75\n20ng,13,0.25,0.5\nMean,41.5,.4,.6\n")
    assert scores.means.to_dict() == EXPECTED
    assert f"Columns of counts, left out: {name}." in scores.notes


def test_whole_numbers_beside_per_cents_stay_with_a_note_unless_named_as_counts(read):
    scores = read("dataset,BR,CC,kNN,#\nx,61.5,64.2,60,70\ny,72.3,75.8,71,12\n")
    assert list(scores.means) == ["BR", "CC", "kNN"]
    assert '"kNN" counts as a method, but looks like a count' in scores.notes[1]
    assert read("dataset,BR,kNN\nx,61.5,60\ny,72.3,71\n", "knn").notes == ()
    assert read("dataset,K,L\nx,61,64\ny,72,75\n").notes == ()


@pytest.mark.parametrize(
    "text",
    [
        "dataset,method,n,f1,f1_std,HammingLoss\nyeast,BR,9,.5,.01,.1\nyeast,CC,9,.75,.01,.2\n"
        "20ng,BR,7,.25,.01,.3\n20ng,CC,7,.5,.01,.4\n",
        "dataset;Metric;BR;CC\nyeast;f1;0,5;0,75\nyeast;HammingLoss;0,1;0,2\n"
        "20ng;F1;0,25;0,5\n20ng;HammingLoss;0,3;0,4\n",
        "what,dataset,method,value\nf1,yeast,BR,.5\nf1,yeast,CC,.75\nf1,20ng,BR,.25\nf1,20ng,CC,.5\n"
        "HammingLoss,yeast,BR,.1\nHammingLoss,yeast,CC,.2\n",
    ],
)
def test_each_of_several_measures_is_read_alone_and_in_its_direction(read, text):
    found = read(text)
    assert {key: s.lower_is_better for key, s in found.items()} == {
        "f1": False,
        "HammingLoss": True,
    }
    assert found["f1"].means.to_dict() == EXPECTED
    assert found["HammingLoss"].means.loc["yeast"].to_dict() == {"BR": 0.1, "CC": 0.2}


def test_a_measure_of_its_own_for_each_dataset_splits_nothing(read):
    text = "dataset,metric,BR,CC\nyeast,f1,0.5,0.75\n20ng,accuracy,0.25,0.5\n"
    assert read(text).means.to_dict() == EXPECTED


def test_a_method_may_be_called_dataset(read):
    assert list(read("name,dataset,CC\nyeast,0.5,0.75\n20ng,0.25,0.5\n").means) == ["dataset", "CC"]


def test_a_workbook_is_read(tmp_path):
    pd.DataFrame(EXPECTED).to_excel(tmp_path / "scores.xlsx", index_label="dataset")
    assert read_scores(tmp_path / "scores.xlsx", False)[0].means.to_dict() == EXPECTED
