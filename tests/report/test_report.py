import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import f1_score

from pcc_bench.cli import main
from pcc_bench.migrations.reports import is_earlier_output
from pcc_bench.report.tables.details import datasets_table, tuned_tables
from pcc_bench.report.tables.markup import latex_text, markdown_text, to_latex, to_markdown
from pcc_bench.report.tables.table import Strong, TextTable
from pcc_bench.store.study import load_study
from tests.running.harness import pcc
from tests.stats.studies import AWKWARD, analysed, make_study, rename_measure, save, set_metric


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def pcc_report(path, *options):
    result = CliRunner().invoke(main, ["report", str(path), *options], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report") / "a" / "b" / "study"
    methods = ("CC", "PCC-2", "<b>$m$</b> & [x]_\\")
    options = {"metrics": ["micro_f1"], "cores": 1, "claims": "paper", "name": "<script>../x"}
    save(make_study(folder, AWKWARD, methods, **options))
    assert pcc_report(folder, "--all", "--bayes") == f"{folder / 'report.html'}\n"
    return folder


def test_the_page_leads_with_quality_and_ends_with_provenance(folder):
    sections = [attrs["id"] for tag, attrs in Page(folder / "report.html").tags if tag == "section"]
    assert sections == ["summary", "verdicts", "figures", "tables", "provenance"]


def test_the_page_needs_no_other_file_and_has_no_dead_link(folder):
    tags = Page(folder / "report.html").tags
    anchors = {f"#{attrs['id']}" for _, attrs in tags if "id" in attrs}
    links = [attrs[key] for _, attrs in tags for key in ("src", "href") if key in attrs]
    assert sum(link.startswith("data:image/png") for link in links) > 5
    assert all(link in anchors or link.startswith("data:") for link in links)


def test_names_stay_text_in_the_page_and_lead_nowhere(folder):
    page = Page(folder / "report.html")
    assert not {"b", "script"} & {tag for tag, _ in page.tags}
    assert all(name in page.text for name in (*AWKWARD, "<script>../x"))
    assert all(folder in path.parents for path in folder.parents[2].rglob("*") if path.is_file())


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(folder):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "all.tex"]
    done = subprocess.run(command, cwd=folder / "tables", capture_output=True, timeout=120)
    assert done.returncode == 0, done.stdout[-2000:]


def test_a_long_latex_table_continues_in_floats_that_fit_a_page():
    rows = [[f"d{i}", "0.5"] for i in range(100)]
    text = to_latex(TextTable("t", "T", ["Dataset", "A"], rows))
    floats = [re.findall(r"^(d\d+) &", part, re.M) for part in text.split(r"\begin{table}")[1:]]
    assert [len(names) for names in floats] == [34, 34, 32]
    assert [name for names in floats for name in names] == [name for name, _ in rows]
    assert text.count(r"\label{tab:t}") == 1


def test_markdown_rows_keep_their_columns(folder):
    first_table = (folder / "tables" / "micro_f1.md").read_text(encoding="utf-8").split("\n\n")[1]
    assert [len(re.findall(r"(?<!\\)\|", row)) for row in first_table.splitlines()] == [5] * 12


def test_the_best_cell_is_bold_in_latex_and_markdown():
    table = TextTable("t", "T", ["Dataset", "A", "B"], [["x", Strong("0.5 ± 0.1"), "0.4"]])
    assert r"x & \textbf{0.5{\scriptsize$\pm$0.1}} & 0.4 \\" in to_latex(table)
    assert "| x | **0.5 ± 0.1** | 0.4 |" in to_markdown(table)


@pytest.mark.parametrize(
    ("name", "in_latex", "in_markdown"),
    [
        ("a_b & $c", r"a\_b \& \$c", r"a_b \& \$c"),
        ("_x_|*", r"\_x\_\textbar{}{*}", r"\_x\_\|\*"),
        (r"\input{x}", r"\textbackslash{}input\{x\}", r"\\input{x}"),
        ("[1]--<b>", r"{[}1{]}-{}-\textless{}b\textgreater{}", r"\[1\]--\<b\>"),
        ("Δ≤2", r"$\Delta$$\leq$2", "Δ≤2"),
        ("e\N{COMBINING ACUTE ACCENT}β", r"é$\beta$", "e\N{COMBINING ACUTE ACCENT}β"),
    ],
)
def test_escapes(name, in_latex, in_markdown):
    assert (latex_text(name), markdown_text(name)) == (in_latex, in_markdown)


def test_a_study_with_nothing_complete_gets_a_page_that_says_so(tmp_path):
    study = make_study(tmp_path, 2, claims="paper")
    study.runs["status"] = "failed"
    pcc_report(save(study))
    assert "d0, d1 (24 of 24 jobs failed)" in Page(tmp_path / "report.html").text


def test_a_score_table_gets_the_same_page_each_time(tmp_path):
    (tmp_path / "s.csv").write_text("dataset,A,B\nx,0.5,0.25\ny,0.5,0.75\n")
    page = tmp_path / "s-results" / "report.html"
    pcc_report(tmp_path / "s.csv")
    first = page.read_bytes()
    pcc_report(tmp_path / "s.csv")
    assert page.read_bytes() == first
    assert "Score: mean ranks" in Page(page).text


@pytest.mark.parametrize(("n", "floats"), [(8, ["lrrrrrrrr"]), (12, ["lrrrrrr"] * 2)])
def test_only_a_very_wide_latex_table_continues_in_floats_of_equal_width(n, floats):
    table = TextTable("t", "T", ["D", *"A" * n], [["x", *["0.1234 ± 0.0123 (10.5)"] * n]] * 30)
    assert re.findall(r"\\begin{tabular}{(\w+)}", to_latex(table)) == floats


def test_by_default_each_measure_and_the_time_get_one_table(tmp_path):
    study = make_study(tmp_path, 3, [*"ABCDEFGH"], metrics=["micro_f1"])
    set_metric(study, "micro_f1", lambda _, method: 0.25 + (method == "A") / 4)
    pcc_report(save(study), "--no-deviations", "--no-ranks")
    files = {path.stem: path.read_text("utf-8") for path in (tmp_path / "tables").glob("*.tex")}
    assert {stem: text.count(r"\begin{table}") for stem, text in files.items()} == {
        "all": 0, "summary": 1, "micro_f1": 1, "total_s": 1, "datasets": 1,
    }  # fmt: skip
    assert r"d0 & \textbf{0.5000} & 0.2500 & " in files["micro_f1"]
    assert not re.search("deviation|brackets", files["micro_f1"] + files["summary"])


def test_the_dataset_table_has_the_figures_that_the_study_stored(tmp_path):
    study = make_study(tmp_path, 2)
    assert datasets_table(study).header == ["Dataset", "Rows", "Features", "Labels"]
    study.info["datasets"][0] |= {"cardinality": 1.5, "label_sets": 1200, "imbalance": 2.54}
    table = datasets_table(study)
    assert [tuple(row[4:]) for row in (table.header, *table.rows)] == [
        ("Cardinality", "Density", "Label sets", "Imbalance"),
        ("1.500", "0.375", "1,200", "2.5"),
        ("–",) * 4,
    ]


def test_the_page_names_every_version_that_ran_a_job(tmp_path):
    study = make_study(tmp_path, 1, ("A", "B"), metrics=["micro_f1"])
    study.runs["versions"] = study.runs["method"].map({"A": "numpy=2.1", "B": "numpy=2.3"})
    pcc_report(save(study))
    assert "numpy 2.1 and 2.3" in Page(tmp_path / "report.html").text


def test_tuned_values_are_the_commonest_or_the_median(tmp_path):
    study = make_study(tmp_path, 1, ("A", "B"))
    study.info["config"]["methods"] = [{"name": "B", "tune": [["learner.C", [1, 9]]]}]
    study.runs["chosen"] = '{"order": [1, 0]}'
    study.runs.loc[study.runs["method"] == "B", "chosen"] = [
        f'{{"learner.C": {c}, "threshold": {t}}}'
        for c, t in [(1, 0.2), (9, 0.3), (9, 0.4), (9, 0.7)]
    ]
    (table,) = tuned_tables(analysed(study))
    assert table.header == ["Dataset", "B: C", "B: threshold"]
    assert table.rows == [["d0", "9 (3/4)", "0.35 [0.2, 0.7]"]]


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("stats", "stats/ranks.csv"),
        ("plot", "figures/ranks_micro_f1.png"),
        ("report", "tables/summary.tex"),
        ("report", "report.html"),
    ],
)
def test_a_users_file_is_replaced_only_by_force(tmp_path, monkeypatch, command, name):
    def status(*options):
        return CliRunner().invoke(main, [command, str(study.folder), *options]).exit_code

    study = make_study(tmp_path / "s", 2, ("A", "B"), metrics=["micro_f1"])
    study.runs[["build_s", "total_s", "ideal_build_s", "ideal_total_s"]] = np.nan
    path = save(study) / name
    path.parent.mkdir(exist_ok=True)
    path.write_text("mine")
    before = set(study.folder.rglob("*"))
    assert (status(), path.read_text(), set(study.folder.rglob("*"))) == (2, "mine", before)
    assert (status("--force"), status()) == (0, 0)
    monkeypatch.setenv("PCC_CACHE_DIR", str(tmp_path / "another machine"))
    assert status() == 0
    path.write_bytes(path.read_bytes() + b"edited")
    assert status() == 2


def test_the_published_outputs_do_not_block_a_repeat():
    published = list((Path(__file__).parents[2] / "results" / "reference").glob("[fst]*/*"))
    assert len(published) > 20 and all(map(is_earlier_output, published))


@pytest.mark.slow
def test_a_regression_study_has_nothing_about_labels(tmp_path):
    study = make_study(tmp_path, 3, ("ST", "RC", "PRC-2"), metrics=["micro_f1"])
    rename_measure(study, "micro_f1", "rmse", "RMSE", lower_is_better=True)
    study.info["task"] = "regression"
    for method, kind in zip(study.info["methods"], ["st", "rc", "prc"], strict=True):
        method["kind"] = kind
    pcc_report(save(study))
    text = Page(tmp_path / "report.html").text.split("</style>")[-1].split("Results on")[1]
    assert all(words in text for words in ("variation against RC", "Targets", "Speed-up"))
    assert not re.search("label|mulan|convention|cardinality", text, re.IGNORECASE)


@pytest.mark.slow
def test_each_labels_f_is_that_of_the_pooled_predictions(tmp_path):
    config = tmp_path / "c.yaml"
    config.write_text(
        "datasets: [generated-chain]\nfolds: 2\nseeds: 2\nrepeats: 2\n"
        "methods: [{method: br, tune: {learner.min_leaf: [7]}}, cc]"
    )
    pcc("run", config, "--out", tmp_path / "s")
    pcc_report(tmp_path / "s")
    study = load_study(tmp_path / "s")
    folds = [study.predictions("generated-chain", "CC", fold) for fold in (0, 1)]
    truth, labels = np.vstack([f.truth for f in folds]), np.vstack([f.labels for f in folds])
    found = pd.read_csv(tmp_path / "s" / "tables" / "labels.csv").query("method == 'CC'")
    assert found["f1"].tolist() == pytest.approx(f1_score(truth, labels, average=None).tolist())
    assert found["support"].tolist() == truth.sum(axis=0).tolist()
    assert found["label"].tolist() == study.info["datasets"][0]["label_names"]
    assert study.info["datasets"][0]["label_sets"] == len(np.unique(truth, axis=0))
    counts = truth.sum(axis=0)
    assert study.info["datasets"][0]["imbalance"] == pytest.approx((counts.max() / counts).mean())
    assert "| 7 (8/8) |" in (tmp_path / "s" / "tables" / "tuned.md").read_text("utf-8")
    assert "F of each label of generated-chain" in Page(tmp_path / "s" / "report.html").text
