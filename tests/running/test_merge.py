import pkgutil
from pathlib import Path

import pytest

from pcc_bench import load_study
from tests.running.harness import SONGS, pcc, ran, run, runs, scores, write_config, write_data
from tests.systems import copy_folder


def study(folder, **config):
    write_config(**config)
    run("--out", folder)
    return folder


def test_merged_studies_equal_one_run_and_resume_without_a_job():
    parts = [
        study("a", methods=["br"]),
        study("b", methods=["cc", "br"], seeds=[1], metrics=["coverage", "micro_f1"]),
        study("c", methods=["cc"], seeds=[0], datasets=[SONGS | {"name": "same"}]),
    ]
    assert "same of c is the same as songs" in pcc("merge", *parts, "--out", "all").stderr
    merged = load_study("all")
    assert merged.incomplete == {}
    assert set(runs("a")["started_at"]) <= set(merged.runs["started_at"])
    assert len(merged.builds) == 8 * 6
    study("whole", methods=["br", "cc"], metrics=merged.info["measures"])
    assert scores("all")[scores("whole").columns].equals(scores("whole"))
    assert merged.predictions("songs", "CC", seed=1).scores.shape == (45, 6)
    assert ran("--out", "all") == 0


def test_a_study_of_three_files_merges_and_a_measure_that_it_lacks_is_left_out():
    study("a", methods=["br"])
    Path("a/journal.sqlite").unlink()
    study("b", methods=["cc"], metrics=["coverage"])
    assert "some jobs lack coverage" in pcc("merge", "a", "b", "--out", "all").stderr
    assert scores("all").notna().all(axis=None)
    assert scores("all").shape == (8, 7)
    assert not Path("a/journal.sqlite").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"folds": 3}, "songs has different folds"),
        ({"folds": 3, "datasets": [SONGS | {"name": "tunes"}]}, "2 in a, but 3 in b"),
        ({"split_seed": 1}, "split is"),
        ({"repeats": 2}, "repeats is 1 in a, but 2 in b"),
        ({"convention": "mulan"}, "convention is sklearn in a"),
        ({"datasets": [SONGS | {"path": "other.csv"}]}, "songs has different data"),
        ({"methods": [{"method": "cc", "name": "BR"}]}, "BR has different settings"),
    ],
    ids=str,
)
def test_studies_that_cannot_be_compared_are_refused(change, cause):
    write_data("other.csv", seed=1)
    parts = study("a"), study("b", **change)
    assert cause in pcc("merge", *parts, "--out", "all", status=2).stderr
    assert not Path("all").exists()


def test_merging_overwrites_no_study():
    parts = study("a"), study("b")
    assert "already holds a study" in pcc("merge", *parts, "--out", "a", "--force", status=2).stderr
    before = runs(study("c"))
    assert "already holds a study" in pcc("merge", *parts, "--out", "c", status=2).stderr
    assert runs("c").equals(before)
    pcc("merge", *parts, "--out", "c", "--force")
    assert runs("c").equals(runs("a"))
    runs("c").assign(mine=1).to_csv("c/runs.csv", index=False)
    assert "already holds a study" in pcc("merge", *parts, "--out", "c", status=2).stderr


@pytest.mark.parametrize(
    "step", ["merge.write_exports", "merge.write_manifest", "merge.replace_file"]
)
def test_a_merge_can_be_repeated_wherever_it_was_interrupted(step, monkeypatch):
    command = "merge", study("a", methods=["br"]), study("b", methods=["cc"]), "--out", "all"
    real = pkgutil.resolve_name(f"pcc_bench.store.{step}")

    def interrupted(*args):
        real(*args)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(f"pcc_bench.store.{step}", interrupted)
        pcc(*command, status=130)
    Path("all/.merge.99999999.draft/deep").mkdir(parents=True)  # of a merge that was killed
    for _ in range(2):
        pcc(*command)
        assert len(runs("all")) == 8
    assert not list(Path("all").glob("*.draft"))


@pytest.mark.parametrize("changes", [{"metrics": ["coverage"]}, {"convention": "mulan"}], ids=str)
def test_a_merge_can_be_repeated_with_other_measures_unless_it_was_edited(changes):
    for config in ({}, changes):
        parts = study("a", methods=["br"], **config), study("b", methods=["cc"], **config)
        pcc("merge", *parts, "--out", "all")
    runs("all").assign(mine=1).to_csv("all/runs.csv", index=False)
    assert "--force" in pcc("merge", *parts, "--out", "all", status=2).stderr


def test_the_first_result_stands_even_if_only_the_second_has_every_measure():
    study("a")
    study("b", metrics=["micro_f1", *load_study("a").info["measures"][:3], "macro_f1", "coverage"])
    pcc("merge", "a", "b", "--out", "all")
    assert runs("all")["started_at"].equals(runs("a")["started_at"])
    assert runs("all")["coverage"].equals(runs("b")["coverage"])


def test_a_run_that_two_copies_share_is_counted_once():
    copy_folder(study("a", methods=["br"]), "b")
    pcc("merge", "a", study("b", methods=["br", "cc"]), "--out", "all")
    for key in ("history", "wall_s"):
        assert load_study("all").info[key] == load_study("b").info[key]
