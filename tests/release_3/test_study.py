"""The third release's study must open, whole, in every later one. Never renew these files."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import sklearn

from pcc_bench import load_study
from pcc_bench.text import read_csv
from tests.running.harness import pcc

HERE = Path(__file__).parent


@pytest.mark.slow
def test_it_opens_with_the_same_numbers_and_keeps_its_jobs(tmp_path):
    folder = shutil.copytree(HERE / "study", tmp_path / "study")
    study, released = load_study(folder), read_csv(folder / "runs.csv")
    numbers = [*study.info["measures"], "build_s"]
    pd.testing.assert_frame_equal(study.runs[numbers], released[numbers], check_exact=True)
    assert study.predictions("rows", "Blend", 0).scores.shape == (85, 5)
    is_upgraded = sklearn.__version__ != study.info["versions"]["scikit-learn"]
    again = 2 * is_upgraded  # the jobs of scikit-learn's own tree
    assert f": {again} jobs run" in pcc("run", HERE / "study.yaml", "--out", folder).stdout
