"""A researcher's loop: write a module beside the config, run, edit it, and run again."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from pcc_bench.config.own_code import own_sources
from pcc_bench.learners.scikit.models import MultiOutputModel
from tests.running.harness import OUT, SONGS, finish, ran, run, runs, start, write_config

METHOD = """
import numpy as np
from sklearn.base import BaseEstimator

class Constant(BaseEstimator):
    def fit(self, X, Y):
        self.width_ = Y.shape[1]
        return self

    def predict(self, X):
        from settings import VALUE
        return np.full((len(X), self.width_), VALUE)
"""
ONE_JOB_EACH = {"datasets": [SONGS | {"test": "songs.csv"}], "seeds": 1}


@pytest.fixture(autouse=True)
def modules(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # edits come faster than its time stamps
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("mine.py").write_text(METHOD)
    Path("settings.py").write_text("VALUE = 0\n")
    write_config(methods=["br", {"class": "mine.Constant"}], **ONE_JOB_EACH)
    yield
    for name in ("mine", "settings", "costs", "lab", "lab.a", "lab.b"):
        sys.modules.pop(name, None)


@pytest.mark.slow
def test_an_edit_to_an_imported_module_reruns_just_its_jobs_and_says_why():
    assert ran() == 2
    before = runs()
    Path("settings.py").write_text("VALUE = 1\n")
    result = run()
    assert "1 jobs run" in result.stdout
    assert "Constant: settings.py changed since the last run" in result.stderr
    assert before["micro_f1"][1] == 0 < runs()["micro_f1"][1]
    Path("settings.py").write_bytes(b"VALUE = 0\r\n")
    assert ran() == 0
    assert runs().equals(before)


@pytest.mark.slow
def test_a_format_1_study_of_own_code_resumes_and_then_notices_edits(monkeypatch):
    with monkeypatch.context() as first_release:
        first_release.setattr("pcc_bench.study.method_keys.code_hashes", lambda paths: {})
        run()
    manifest = json.loads((OUT / "study.json").read_text())
    (OUT / "study.json").write_text(json.dumps(manifest | {"format_version": 1}))
    assert (ran(), ran()) == (0, 0)
    Path("settings.py").write_text("VALUE = 1\n")
    assert ran() == 1


@pytest.mark.slow
def test_an_edited_measure_is_computed_again_with_no_refit():
    write_config(methods=["br"], metrics=[{"function": "costs.cost"}], **ONE_JOB_EACH)
    for value, n_jobs in ((3, 1), (4, 0)):
        sys.modules.pop("costs", None)
        Path("costs.py").write_text(f"def cost(truth, labels): return {value}\n")
        assert (ran(), runs()["cost"][0]) == (n_jobs, value)


def test_own_sources_follow_imports_within_a_package_and_leave_installed_ones_out():
    Path("lab").mkdir()
    Path("lab/__init__.py").write_text("")
    Path("lab/a.py").write_text("import json, numpy, pcc_bench\nfrom . import b\ndef f(): pass\n")
    Path("lab/b.py").write_text("import settings\n")
    Path("lab/unused.py").write_text("")
    sys.path.append(str(Path.cwd()))
    found = own_sources(["lab.a.f", "sklearn.svm.SVC", "pcc_bench:RAkEL"])
    assert list(found) == ["lab/__init__.py", "lab/a.py", "lab/b.py", "settings.py"]


def test_own_sources_reach_a_plain_folder_in_a_package_that_is_not_yet_imported():
    Path("lab/tools").mkdir(parents=True)
    Path("lab/__init__.py").write_text("")
    Path("lab/tools/c.py").write_text("")
    Path("costs.py").write_text("def f():\n    import lab.tools.c\n")
    sys.path.append(str(Path.cwd()))
    assert list(own_sources(["costs.f"])) == ["costs.py", "lab/__init__.py", "lab/tools/c.py"]


@pytest.mark.slow
def test_an_edit_during_a_run_does_not_reach_its_jobs(monkeypatch):
    write_config(methods=[{"class": "mine.Constant"}], **ONE_JOB_EACH)
    monkeypatch.setattr(
        "pcc_bench.study.progress.Progress.begin",
        lambda *_, **__: Path("settings.py").write_text("VALUE = 1\n"),
    )
    run()
    assert runs()["micro_f1"][0] == 0


def test_a_method_that_changes_the_test_rows_leaves_them_whole_for_the_next():
    def wipe(X):
        X[:] = 0
        return X

    rows, careless = np.ones((3, 2)), SimpleNamespace(predict=wipe, predict_proba=wipe)
    MultiOutputModel(careless, 2).predict(rows)
    assert rows.all()


@pytest.mark.slow
def test_a_module_beside_the_config_is_found_from_another_folder():
    Path("elsewhere").mkdir()
    assert "2 jobs run" in finish(start(config="../study.yaml", cwd="elsewhere"), status=0)


@pytest.mark.slow
def test_debug_shows_the_traceback_of_a_job_and_a_failed_rerun_hides_the_old_result():
    Path("settings.py").write_text("import os\nVALUE = 1 // os.path.exists('armed')\n")
    run()
    Path("armed").unlink()
    stderr = run("--rerun", "constant", "--debug", status=1).stderr
    assert 'settings.py", line 2' in stderr
    assert list(runs()["status"]) == ["ok", "failed"]


def test_debug_shows_where_an_import_failed():
    Path("mine.py").write_text("\n\n1 / 0\n")
    assert "Traceback" not in run(status=2).stderr
    assert 'mine.py", line 3' in run("--debug", status=2).stderr


def test_rerun_takes_a_method_with_or_without_its_k():
    write_config(k=[2, 3])
    run()
    before = runs()
    assert "8 done, 8 to run" in run("--rerun", "pcc", "--dry-run").stdout
    assert ran("--rerun", "PCC-3", "--rerun", "br") == 8
    assert set(runs()["method"][runs()["started_at"] != before["started_at"]]) == {"BR", "PCC-3"}
    assert 'did you mean "CC"' in run("--rerun", "ccc", status=2).stderr
