"""What the first release stored must open, whole, in every later one. Never renew these files."""

import gzip
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.running.harness import pcc

HERE = Path(__file__).parent
EXPORTS = ["study.json", "runs.csv", "builds.csv.gz"]
EXPECTED = json.loads((HERE / "pickles" / "expected.json").read_bytes())


def copy_of_study(folder, files):
    for name in files:
        shutil.copy(HERE / "study" / name, folder)
    return folder


def assert_holds(found, released, place="stats"):
    """A later release may add keys, and may word its notes differently."""
    if isinstance(released, dict):
        for key in released.keys() - {"notes"}:
            assert_holds(found[key], released[key], f"{place}.{key}")
    elif isinstance(released, list):
        for each, released_each in zip(found, released, strict=True):
            assert_holds(each, released_each, place)
    elif isinstance(released, float):
        assert found == pytest.approx(released, rel=1e-9), place
    else:
        assert found == released, place


@pytest.mark.slow
def test_the_study_gives_the_same_statistics(tmp_path):
    found = json.loads(pcc("stats", copy_of_study(tmp_path, EXPORTS), "--json").stdout)
    assert_holds(found, json.loads(gzip.decompress((HERE / "stats.json.gz").read_bytes())))


@pytest.mark.parametrize("files", [[*EXPORTS, "journal.sqlite"], EXPORTS], ids=["all", "exports"])
def test_the_study_resumes_without_running_a_job(files, tmp_path):
    output = pcc("run", HERE / "study.yaml", "--out", copy_of_study(tmp_path, files)).stdout
    assert ": 0 jobs run" in output
    assert "68 already done" in output
    for name in ("runs.csv", "builds.csv.gz"):
        released = pd.read_csv(HERE / "study" / name)
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name)[released.columns], released)


@pytest.mark.slow
def test_every_method_keeps_its_job_ids(tmp_path):
    pcc("run", HERE / "ids.yaml", "--out", tmp_path)
    runs = pd.read_csv(tmp_path / "runs.csv").query("fold == 1")
    found = dict(zip(runs["method"], runs["job_id"], strict=True))
    assert found == json.loads((HERE / "ids.json").read_bytes())


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", EXPECTED["predict"])
def test_a_pickled_estimator_loads_and_predicts_the_same(name):
    from sklearn.base import clone

    estimator = pickle.loads((HERE / "pickles" / f"{name}.pickle").read_bytes())
    for each in (estimator, pickle.loads(pickle.dumps(estimator))):
        predicted = each.predict(np.array(EXPECTED["X"]))
        np.testing.assert_allclose(predicted, EXPECTED["predict"][name], atol=1e-9)
    assert repr(clone(estimator)) == repr(estimator)


def test_an_option_added_later_changes_an_id_only_when_it_is_used(tmp_path, monkeypatch):
    from pcc_bench.config.study import load_config
    from pcc_bench.methods import homer
    from pcc_bench.study.method_keys import stored_methods

    def key(options=""):
        config = tmp_path / "one.yaml"
        config.write_text(f"datasets: [digits]\nmethods: [{{method: homer, {options}}}]")
        return stored_methods(load_config(config), {})[0]["key"]

    class Later(homer.HomerMethod):
        rounds: int = 20

    released = key()
    monkeypatch.setattr(homer, "HomerMethod", Later)
    assert key() == key("rounds: 20") == released != key("rounds: 5")
