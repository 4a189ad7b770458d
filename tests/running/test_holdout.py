from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from pcc_bench import compute_measures, load_dataset, load_study
from pcc_bench.data.folds import make_holdout
from tests.running.harness import OUT, SONGS, pcc, ran, run, runs, write_config


def test_each_repeat_holds_out_other_rows_and_a_given_split_runs_once():
    given = SONGS | {"name": "given", "test": "songs.csv"}
    config = {"datasets": [SONGS, given], "methods": ["br", "cc"], "seeds": 1, "folds": None}
    write_config(holdout=0.3, repeats=3, **config)
    assert ran() == 8
    study = load_study(OUT)
    held = {tuple(study.predictions("songs", "CC", repeat=n).rows) for n in range(3)}
    assert [len(rows) for rows in held] == [27] * 3
    assert study.incomplete == {}
    pcc("stats", OUT, "--without", "given")
    write_config(holdout=0.2, repeats=3, **config)
    assert ran() == 6
    assert (ran("--folds", 2), len(runs())) == (12, 14)


@pytest.mark.parametrize("split", ["random", "stratified"])
def test_groups_stay_whole(split):
    dataset = load_dataset("generated-rare")
    groups = np.arange(len(dataset.Y)) // 3
    train, test = make_holdout(replace(dataset, groups=groups), 0.33, 0, split, 0)
    assert not set(groups[train]) & set(groups[test])
    assert len(train) + len(test) == len(groups)
    assert abs(len(test) - 0.33 * len(groups)) <= 1.5


def test_a_stratified_holdout_shares_out_each_label():
    dataset = load_dataset("generated-rare")
    test = make_holdout(dataset, 0.25, 0, "stratified", 0)[1]
    assert np.abs(dataset.Y[test].sum(axis=0) - dataset.Y.sum(axis=0) / 4).mean() < 1


def test_it_excludes_folds():
    write_config(holdout=0.3)
    assert "takes the place of the folds" in run(status=2).stderr


def test_propensities_come_from_the_training_rows_also_when_measured_later():
    write_config(methods=["br"], metrics=["psp_at_1"], seeds=1)
    run()
    write_config(methods=["br"], metrics=["psp_at_1", "psp_at_2"], seeds=1)
    assert ran() == 0
    job = load_study(OUT).predictions("songs", "BR")
    Y = load_dataset(Path("songs.csv"), labels=-6).Y
    expected = compute_measures(
        *job[1:4], measures=["psp_at_1", "psp_at_2"], train_targets=np.delete(Y, job.rows, axis=0)
    )
    assert runs().loc[0, list(expected)].to_dict() == pytest.approx(expected)


def test_a_run_ends_with_its_scores_in_a_screen():
    lines = [line.split() for line in run().stdout.splitlines()]
    mean = runs().query("method == 'CC'")["hamming_loss"].mean()
    assert ["songs", "CC", f"{mean:.4f}"] in [line[:3] for line in lines]
    write_config(datasets=[SONGS | {"name": f"songs{n}"} for n in range(8)], seeds=1)
    lines = run().stdout.splitlines()
    assert len(lines) == 6 and lines[-1].startswith("Means over 8 datasets")
