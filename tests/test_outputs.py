"""No command replaces or deletes what it did not write."""

import os
import subprocess
import sys

import pytest

from pcc_bench.errors import InputError
from pcc_bench.outputs import Outputs


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PCC_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


def test_an_output_is_replaced_also_after_its_folder_has_moved(tmp_path):
    Outputs().write(tmp_path / "a/x.csv", "1")
    Outputs().write(tmp_path / "a/x.csv", "2")
    moved = (tmp_path / "a").rename(tmp_path / "b")
    Outputs().write(moved / "x.csv", "3")
    assert {path.name: path.read_text() for path in moved.iterdir()} == {"x.csv": "3"}


def test_a_users_file_an_edited_output_and_a_renamed_one_need_force(tmp_path):
    own, edited, kept = (tmp_path / name for name in ("train.csv", "x.csv", "kept.csv"))
    Outputs().write(edited, "1")
    edited.rename(kept)
    own.write_text("mine")
    edited.write_text("1, checked")
    for path, cause in {own: "did not write", edited: "has changed", kept: "did not write"}.items():
        before = path.read_text()
        with pytest.raises(InputError, match=cause):
            Outputs().write(path, "2")
        assert path.read_text() == before
        Outputs(force=True).write(path, "2")
        assert path.read_text() == "2"


def test_a_file_from_elsewhere_may_be_vouched_for_until_it_is_edited(tmp_path):
    path, outputs = tmp_path / "x", Outputs(is_ours=lambda path: True)
    path.write_text("of another machine")
    outputs.write(path, "1")
    path.write_text("edited")
    with pytest.raises(InputError, match="has changed"):
        outputs.check(path)


def test_force_replaces_no_folder(tmp_path):
    (tmp_path / "file").write_text("mine")
    for path in (tmp_path, tmp_path / "file/x.csv"):
        with pytest.raises(InputError, match="folder"):
            Outputs(force=True).check(path)


def test_pruning_takes_only_unchanged_outputs_and_dead_drafts(tmp_path):
    for name in ("old", "edited", "kept"):
        Outputs().write(tmp_path / name, name)
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as dead:
        live = f".new.{os.getpid()}.draft"
    for name in ("edited", "mine", live, f".old.{dead.pid}.draft"):
        (tmp_path / name).write_text("text")
    Outputs(force=True).prune(tmp_path, [tmp_path / "kept"])
    assert {path.name for path in tmp_path.iterdir()} == {"edited", "mine", "kept", live}


def test_a_failed_write_leaves_the_earlier_output_replaceable(tmp_path):
    path = tmp_path / "x"
    Outputs().write(path, "1")
    with pytest.raises(KeyError), Outputs().draft(path) as draft:
        draft.write_text("half")
        raise KeyError
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "1"
    Outputs().check(path)
