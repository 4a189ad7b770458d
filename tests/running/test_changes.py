"""Whose a study's folder is, and what a run notices of changes that the config does not show."""

import shutil
import sys
from pathlib import Path

import pytest

from pcc_bench import load_study
from pcc_bench.config import own_code
from tests.running.harness import OUT, SONGS, pcc, ran, run, runs, write_config, write_data

TOY = """
from sklearn.tree import DecisionTreeClassifier

class Tree(DecisionTreeClassifier):
    pass
"""


def other_config(**changes):
    """In other/, beside its own songs.csv."""
    original = Path("study.yaml").read_bytes()
    Path("other").mkdir()
    write_config(**changes)
    shutil.copy("songs.csv", "other")
    shutil.move("study.yaml", "other")
    Path("study.yaml").write_bytes(original)
    return "other/study.yaml"


@pytest.mark.parametrize("changes", [{"datasets": ["generated-chain"]}, {"methods": ["br"]}])
def test_another_config_of_the_same_name_needs_force(changes):
    run()
    before, other = runs(), other_config(**changes)
    assert "holds the study of another config" in pcc("run", other, status=2).stderr
    assert runs().equals(before)
    pcc("run", other, "--force")
    assert not runs().equals(before)
    assert ran("--force") == 0


def test_out_lets_another_config_go_on_only_with_the_same_data():
    run()
    other = other_config(datasets=["generated-chain"])
    pcc("run", other, "--out", OUT, status=2)
    Path(other).write_text(Path("study.yaml").read_text().replace("- br", "- lp"))
    assert ": 4 jobs run" in pcc("run", other, "--out", OUT).stdout


def test_a_config_that_was_moved_and_edited_resumes():
    run()
    other = other_config(seeds=3)
    Path("study.yaml").unlink()
    assert ": 6 jobs run" in pcc("run", other).stdout


@pytest.mark.parametrize("name", ["runs.csv", "builds.csv.gz", "study.json", "journal.sqlite"])
def test_a_users_file_with_the_name_of_a_studys_needs_force(name):
    OUT.mkdir(parents=True)
    (OUT / name).write_text("day,km\nMonday,5\n")
    assert "pcc did not write it" in run(status=2).stderr
    assert [path.read_text() for path in OUT.iterdir()] == ["day,km\nMonday,5\n"]
    assert ran("--force") == 12


def test_a_changed_file_is_named_first():
    run()
    write_data(seed=1)
    assert run("--dry-run").stderr.startswith("Note: songs: the file, or the way that it is read")


@pytest.mark.slow
def test_upgrading_the_package_of_a_method_runs_its_jobs_again(monkeypatch):
    site = Path("site-packages").resolve()
    (site / "toy.dist-info").mkdir(parents=True)
    (site / "toylib.py").write_text(TOY)
    (site / "toy.dist-info/RECORD").write_text("toylib.py,,\n")
    monkeypatch.syspath_prepend(site)
    monkeypatch.setattr(own_code, "_distributions", own_code.metadata.packages_distributions)
    one_split = {"datasets": [SONGS | {"test": "songs.csv"}], "seeds": 1}
    write_config(methods=["br", {"class": "toylib.Tree"}], **one_split)

    def run_with(version):
        (site / "toy.dist-info/METADATA").write_text(f"Name: toy\nVersion: {version}\n")
        return run()

    run_with(1)
    result = run_with(2)
    assert ": 1 jobs run" in result.stdout and "toy has changed from 1 to 2" in result.stderr
    assert load_study(OUT).versions["toy"] == ["2"]
    assert ": 0 jobs run" in run_with(1).stdout
    assert load_study(OUT).versions["toy"] == ["1"]
    del sys.modules["toylib"]
