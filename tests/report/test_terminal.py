import errno
import json
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from pcc_bench.cli import main
from pcc_bench.measures.catalog import MEASURES
from pcc_bench.text import read_csv
from tests.stats.studies import (
    AWKWARD,
    METRICS,
    make_study,
    rename_measure,
    save,
    set_metric,
    set_status,
)

PERFECT = Path(__file__).parents[1] / "reference" / "stats" / "scores_perfect_20x5.csv"


def pcc_stats(*arguments, status=0):
    result = CliRunner().invoke(main, ["stats", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_json_of_a_score_table(tmp_path):
    printed = json.loads(pcc_stats(PERFECT, "--json", "--out", tmp_path).stdout)
    assert list(printed) == ["score"]
    score = printed["score"]
    assert score["ranks"] == {"CC": 5, "PCC2": 4, "PCC4": 3, "PCC8": 2, "PCC12": 1}
    assert score["friedman"]["p"] == pytest.approx(1.7418252446695558e-16, rel=1e-9, abs=0)
    assert score["friedman"]["iman_davenport"]["F"] == "inf"
    assert {"a", "b", "p", "adjusted_p"} <= score["pairs"][0].keys()
    assert json.loads((tmp_path / "stats" / "stats.json").read_text()) == printed


def test_options_reach_the_tests(tmp_path):
    options = ["--lower-is-better", "--posthoc", "Nemenyi", "--alpha", "0.05", "--baseline", "PCC2"]
    score = json.loads(pcc_stats(PERFECT, "--json", "--out", tmp_path, *options).stdout)["score"]
    assert score["ranks"]["CC"] == 1
    assert score["critical_difference"] == pytest.approx(1.3638871854351882)
    assert score["effects"][0]["method"] == "CC"


@pytest.mark.parametrize("option", [["--alpha", "5"], ["--alpha", "nan"], ["--margin", "0"]])
def test_a_bad_option_is_bad_input(option):
    assert option[0] in pcc_stats(PERFECT, *option, status=2).stderr


@pytest.mark.slow
def test_a_folder_of_studies_is_keyed_by_folder_and_never_pooled(tmp_path):
    save(make_study(tmp_path / "all" / "a", 3))
    save(make_study(tmp_path / "all" / "b", 5))
    printed = json.loads(pcc_stats(tmp_path / "all", "--json", "--out", tmp_path / "out").stdout)
    assert {name: len(s["micro_f1"]["datasets"]) for name, s in printed.items()} == {"a": 3, "b": 5}
    assert (tmp_path / "out" / "b" / "stats" / "ranks.csv").exists()
    one = json.loads(pcc_stats(tmp_path / "all" / "a" / "runs.csv", "--json").stdout)
    assert list(one) == [*METRICS, "build_s", "total_s", "ideal_build_s", "ideal_total_s"]


def test_the_output_ends_with_the_verdicts(tmp_path):
    printed = pcc_stats(save(make_study(tmp_path, claims="paper"))).stdout
    assert "(projected: " in printed
    assert "build time: holds (provisional).\n  Paper: by about 47%. Ours: by 45.5%.\n" in printed
    assert (
        "No PCC differs from CC in any of the five metrics: holds (provisional).\n"
        "  Paper: no pair differs. Ours: no pair differs.\n  Largest effect: PCC-"
    ) in printed
    assert len(read_csv(tmp_path / "stats" / "claims.csv")) == 26


def test_one_dataset_still_gives_the_tables(tmp_path):
    printed = pcc_stats(save(make_study(tmp_path, 1)), "--full").stdout
    assert "corrected resampled t-test" in printed
    assert "Hamming loss against CC" in printed


def test_a_study_with_nothing_complete_says_so(tmp_path):
    study = make_study(tmp_path, 2, claims="paper")
    assert "No dataset is complete" in pcc_stats(save(replace(study, runs=study.runs[:3]))).stdout


def test_no_number_of_a_wide_table_is_cut(tmp_path):
    methods = [f"Method number {n} of many" for n in range(16)]
    study = make_study(tmp_path, 2, methods, metrics=["micro_f1"])
    printed = pcc_stats(save(study), "--full").stdout
    for mean in study.runs.groupby(["dataset", "method"])["micro_f1"].mean():
        assert f"{mean:.4f} ± " in printed


@pytest.mark.slow
def test_with_all_metrics_each_is_in_the_full_output_and_on_disk(tmp_path):
    printed = pcc_stats(
        save(make_study(tmp_path, 3, ("BR", "CC"), metrics=MEASURES)), "--full"
    ).stdout
    assert "\nRanking loss\n" in printed
    assert (tmp_path / "stats" / "ranking_loss_means.csv").exists()


def test_awkward_names_stay_text_in_the_terminal_and_in_csv(tmp_path):
    folder = save(make_study(tmp_path / "a" / "b" / "c", AWKWARD, AWKWARD, name="../[bold]x"))
    printed = pcc_stats(folder, "--full").stdout
    assert all(name in printed for name in (*AWKWARD, "../[bold]x"))
    assert all(folder in path.parents for path in tmp_path.rglob("*") if path.is_file())
    means = folder / "stats" / "micro_f1_means.csv"
    assert "\n'=1+1," in means.read_text(encoding="utf-8")
    again = json.loads(pcc_stats(means, "--json").stdout)["score"]
    stored = json.loads((folder / "stats" / "stats.json").read_text())["micro_f1"]
    assert (again["ranks"], again["datasets"]) == (stored["ranks"], list(AWKWARD))


def test_a_control_character_in_a_name_does_not_reach_the_terminal(tmp_path):
    (tmp_path / "s.csv").write_text("dataset,A\x1b[2J,B\nx\x07,0.5,0.25\ny,0.5,0.75\n")
    assert not {"\x1b", "\x07"} & set(pcc_stats(tmp_path / "s.csv").stdout)


@pytest.mark.slow
def test_a_rerun_changes_no_byte_and_removes_only_its_own_stale_files(tmp_path):
    def contents():
        return {path.name: path.read_bytes() for path in (tmp_path / "stats").iterdir()}

    pcc_stats(save(make_study(tmp_path)))
    (tmp_path / "stats" / "my_means.csv").write_text("kept")
    first = contents()
    pcc_stats(tmp_path)
    assert contents() == first
    pcc_stats(save(make_study(tmp_path, metrics=["micro_f1"])))
    assert "macro_f1_means.csv" not in contents()
    assert "my_means.csv" in contents()


@pytest.mark.slow
def test_a_read_only_study_is_still_printed(tmp_path, monkeypatch):
    def refuse(path, **_):  # permissions do not stop root, who runs many a CI
        raise OSError(errno.EROFS, "Read-only file system", str(path))

    folder = save(make_study(tmp_path, 3, ("A", "B"), metrics=["micro_f1"]))
    monkeypatch.setattr(Path, "mkdir", refuse)
    result = pcc_stats(folder)
    assert "Methods and measures" in result.stdout
    assert "Not saved" in result.stderr and "--out" in result.stderr
    for command in ("plot", "report"):
        result = CliRunner().invoke(main, [command, str(folder)])
        assert (result.exit_code, "name another folder with --out" in result.stderr) == (1, True)


@pytest.mark.slow
def test_a_study_takes_one_screen_under_its_folder(tmp_path):
    printed = pcc_stats(save(make_study(tmp_path, 20, claims="paper"))).stdout
    assert printed.startswith(f"── {tmp_path} (trial) ──\n")
    assert len(printed.splitlines()) <= 40
    assert "ideal" not in pcc_stats(tmp_path, "--full").stdout.lower()


def test_the_study_run_last_comes_last_and_a_name_applies_where_it_is_known(tmp_path):
    for name, year, methods in [("a", 2022, ("CC", "Mine")), ("b", 2021, ("BR", "CC"))]:
        study = make_study(tmp_path / name, 3, methods)
        run = {"started_at": f"{year}-01-01T00:00:00Z", "wall_s": 1.0, "jobs": 1, "runner": "local"}
        study.info["history"] = [run | {"machine": study.info["machine"], "versions": {}}]
        save(study)
    first, last = pcc_stats(tmp_path, "--control", "mine").stdout.split(f"── {tmp_path}")[1:]
    assert "Not in this study: mine." in first
    assert "Holm against Mine" in last
    assert '"Yours" is not among' in pcc_stats(tmp_path, "--without", "Yours", status=2).stderr


def test_failures_come_first(tmp_path):
    study = make_study(tmp_path, 3)
    set_status(study, "method == 'BR' and dataset == 'd1'", "failed", "ValueError: no")
    assert pcc_stats(save(study)).stdout.splitlines()[1] == "Failed: BR on d1 (ValueError: no)."


def test_cells_have_ranks_and_the_digits_asked_for(tmp_path):
    study = make_study(tmp_path, 3, ("A", "B"), metrics=["micro_f1"])
    set_metric(study, "micro_f1", lambda n, method: 0.5 + (method == "B") * [0.123, 0, 0.2][n])
    printed = pcc_stats(save(study), "--full", "--digits", 2).stdout
    rows = [" ".join(line.split()) for line in printed.splitlines()]
    assert "d0 0.50 ± 0.00 (2) *0.62 ± 0.00 (1)" in rows
    assert "Win/tie/loss against A – 2/1/0" in rows


def test_the_means_are_read_back_with_a_method_called_dataset_and_a_dnf(tmp_path):
    study = make_study(tmp_path, 3, ("CC", "dataset", "method"), metrics=["micro_f1"])
    set_status(study, "method == 'CC' and dataset == 'd1'", "dnf")
    stored = json.loads(pcc_stats(save(study), "--json").stdout)["micro_f1"]
    means = tmp_path / "stats" / "micro_f1_means.csv"
    again = json.loads(pcc_stats(means, "--json").stdout)["score"]
    assert "\nd1,DNF," in means.read_text()
    assert again["ranks"] == stored["finished"]["ranks"]
    assert again["left_out"] == {"d1": "no score for CC"}


@pytest.mark.parametrize("name", ["later_measure", "../cost", "summary"])
def test_a_measure_is_known_by_the_manifest_alone(tmp_path, name):
    study = make_study(tmp_path / "s", 3, ("A", "B"), metrics=["micro_f1"])
    set_metric(study, "micro_f1", lambda _, method: 200 if method == "A" else 100)
    rename_measure(study, "micro_f1", name, "My cost", lower_is_better=True)
    printed = pcc_stats(save(study)).stdout
    assert "My cost ↓" in printed and "*100.0 (1.00)" in printed
    assert len(list((study.folder / "stats").glob("*_means.csv"))) == 5


@pytest.mark.parametrize(("convention", "whose"), [("mulan", "Mulan"), ("sklearn", "scikit-learn")])
def test_the_convention_is_named(tmp_path, convention, whose):
    study = make_study(tmp_path, 3, metrics=["ranking_loss"])
    study.info["convention"] = convention
    assert f"{whose}'s convention" in pcc_stats(save(study)).stdout


def test_a_score_table_with_a_hole_in_every_row_says_so(tmp_path):
    (tmp_path / "s.csv").write_text("dataset,A,B\nx,0.5,DNF\ny,-,0.75\n")
    assert "x (no score for B); y (no score for A)" in pcc_stats(tmp_path / "s.csv").stdout
