"""Stored predictions, and the measures that are computed from them."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, label_ranking_loss
from zstandard import ZstdError

from pcc_bench import BinaryRelevance, load_dataset, load_study
from pcc_bench.errors import InputError
from pcc_bench.store.predictions import Predictions, pack, unpack
from tests.running.harness import OUT, SONGS, ran, run, runs, scores, write_config, write_data

TIMES = ["started_at", "prepare_s", "build_s", "predict_s", "ideal_build_s"]


@pytest.mark.parametrize("seed", range(20))
def test_packing_keeps_every_bit(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 20, size=2)
    values = random.choice([np.nan, np.inf, -0.0, 5e-324, *random.normal(size=9)], (3, *shape))
    tables = values[:2] if seed % 2 else (values[:2] > 0).astype(np.uint8)
    given = Predictions(np.arange(shape[0]), *tables, np.asfortranarray(values[2]), values[0, 0])
    for found, array in zip(unpack(pack(given)), given, strict=True):
        assert (found.dtype, found.shape) == (array.dtype, array.shape)
        assert found.tobytes() == array.tobytes()


def test_stored_predictions_are_the_models_own():
    run()
    data = load_dataset("songs.csv", labels=-6)
    rows, truth, labels, stored, means = load_study(str(OUT)).predictions("songs", "br", fold=1)
    train = np.setdiff1d(np.arange(90), rows)
    model = BinaryRelevance().fit(data.X[train], data.Y[train])
    assert (truth == data.Y[rows]).all()
    assert (stored == model.predict_proba(data.X[rows])).all()
    assert (means == data.Y[train].mean(axis=0)).all()
    assert scores().loc[("songs", "BR", 1, 0), "micro_f1"] == f1_score(
        truth, labels, average="micro"
    )


def test_a_new_measure_or_convention_needs_no_refit_and_keeps_the_times():
    write_config(convention="mulan")
    run()
    before = runs()
    write_config(metrics=["ranking_loss", "ndcg_at_3", "example_f1"])
    result = run("--seeds", 1)
    assert "0 jobs run" in result.stdout
    assert "12 jobs got new measures" in result.stderr
    assert runs()[TIMES].equals(before[TIMES])
    _, truth, _, stored, _ = load_study(OUT).predictions("songs", "CC", seed=1)
    found = scores().loc[("songs", "CC", 0, 1), "ranking_loss"]
    assert found == pytest.approx(label_ranking_loss(truth, stored))
    run("--out", "fresh")
    assert scores().equals(scores("fresh"))


def test_the_exports_alone_remember_their_convention():
    write_config(metrics=["ranking_loss"], convention="sklearn")
    run()
    (OUT / "journal.sqlite").unlink()
    assert ran() == 0
    write_config(metrics=["ranking_loss"], convention="mulan")
    assert ran() == 12


def test_only_jobs_without_predictions_are_rerun_and_their_rows_stay_until_then():
    write_data("tunes.csv", seed=1)
    both = {"datasets": [SONGS, SONGS | {"name": "tunes", "path": "tunes.csv"}]}
    write_config(keep_predictions=False, **both)
    run("--seeds", 1)
    with pytest.raises(InputError, match="has no predictions of BR on songs"):
        load_study(OUT).predictions("songs", "BR")
    write_config(**both)
    assert ran() == 12
    write_config(metrics=["micro_f1", "coverage"], **both)
    assert ran("--only", "songs") == 6
    assert len(runs()) == 24
    assert set(runs()["error"].dropna()) == {"not computed: coverage"}
    assert load_study(OUT).incomplete == {"tunes": "6 of 12 jobs missing"}
    (OUT / "journal.sqlite").unlink()
    assert ran() == 6
    assert runs()["coverage"].notna().all()


def test_the_dry_run_gives_an_upper_bound_for_the_disk():
    write_config(datasets=["digits"], methods=["br"])
    kilobytes = float(re.search(r"at most ([\d.]+) kB", run("--dry-run").stdout)[1])
    run()
    study = load_study(OUT)
    sizes = [len(pack(study.predictions("digits", "BR", fold))) for fold in (0, 1)]
    assert 2 * sum(sizes) < 1000 * kilobytes < 1.1 * 8 * 2 * 1797 * 7
    write_config(keep_predictions=False)
    assert "disk" not in run("--dry-run").stdout


def test_repeats_have_other_folds_and_the_first_is_the_plain_study():
    run()
    plain = runs()
    write_config(repeats=3)
    assert ran() == 24
    pd.testing.assert_frame_equal(runs().query("repeat == 0"), plain)
    study = load_study(OUT)
    rows = [[study.predictions("songs", "BR", f, repeat=r).rows for f in (0, 1)] for r in range(3)]
    assert all(sorted(np.concatenate(folds)) == list(range(90)) for folds in rows)
    assert len({tuple(folds[0]) for folds in rows}) == 3


def test_a_group_is_never_split():
    table = pd.read_csv("songs.csv")
    table.insert(0, "singer", [f"s{row % 11}" for row in range(90)])
    table.to_csv("songs.csv", index=False)
    write_config(datasets=[SONGS | {"groups": "singer"}])
    run()
    study = load_study(OUT)
    first, second = (set(table["singer"][study.predictions("songs", "BR", f).rows]) for f in (0, 1))
    assert len(first | second) == len(first) + len(second) == 11
    assert study.info["datasets"][0]["features"] == 4


def test_a_published_split_is_the_one_fold(real_data):
    write_config(datasets=["birds"], methods=["br"], split="published", seeds=1)
    assert (ran(), ran()) == (1, 0)
    assert load_study(OUT).predictions("birds", "BR").rows.tolist() == list(range(322, 645))


def test_a_dataset_without_a_published_split_is_a_config_error():
    write_config(split="published")
    assert "songs has no published split" in run(status=2).stderr


def test_changed_bytes_are_noticed():
    run()
    packed = bytearray(pack(load_study(OUT).predictions("songs", "BR")))
    for place in range(8, len(packed), 7):
        damaged = packed.copy()
        damaged[place] ^= 0xFF
        with pytest.raises(ZstdError):
            unpack(bytes(damaged))
