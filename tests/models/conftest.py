import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _in_a_copy_of_the_example(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[2] / "docs" / "tagging", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
