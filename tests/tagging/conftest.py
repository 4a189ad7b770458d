from pathlib import Path

import pytest

from tests.systems import copy_folder


@pytest.fixture(autouse=True)
def _in_a_copy_of_the_example(tmp_path, monkeypatch):
    copy_folder(Path(__file__).parents[2] / "docs" / "tagging", tmp_path)
    monkeypatch.chdir(tmp_path)
