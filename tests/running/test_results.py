"""What a run stores, and what its times mean."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from pcc_bench.learners import c45
from pcc_bench.store.study import find_studies, load_study
from tests.running.harness import (
    JOB,
    OUT,
    SONGS,
    WINDOW,
    faulty,
    pcc,
    run,
    runs,
    scores,
    write_config,
    write_data,
)
from tests.systems import UNDER_WINE

COLUMNS = (
    "dataset,method,k,fold,seed,job_id,status,error,host,cores,backend,started_at,timing,"
    "prepare_s,build_s,predict_s,total_s,ideal_build_s,ideal_total_s,"
    "hamming_loss,subset_accuracy,example_f1,micro_f1,macro_f1,example_f1_zero,macro_f1_zero,"
    "repeat,chosen,dnf_cause,limit_s,versions"
)
EAGER = {"method": "pcc", "schedule": "eager"}


def test_a_run_stores_a_row_per_job_and_a_row_per_label():
    assert "12 jobs run" in run().stdout
    assert (OUT / "runs.csv").read_text().splitlines()[0] == COLUMNS
    table, builds = pd.read_csv(OUT / "runs.csv"), pd.read_csv(OUT / "builds.csv.gz")
    assert table["job_id"].is_unique
    assert list(table["method"]) == ["BR", "CC", "PCC-2"] * 4
    assert set(table["status"]) == {"ok"}
    assert set(builds["job_id"]) == set(table["job_id"])
    for _, build in builds.groupby(JOB):
        for column in ("position", "label", "finish_rank"):
            assert sorted(build[column]) == list(range(6))
        assert (build["start"] <= build["end"]).all()
    assert find_studies(Path("results")) == [OUT]


def test_one_seed_gives_cc_and_pcc_the_same_order():
    run()
    orders = load_study(OUT).builds.groupby(["method", "seed", "fold"])["label"].agg(tuple)
    assert orders["CC"].equals(orders["PCC-2"])
    assert orders["CC", 0, 0] != orders["CC", 1, 0]


@pytest.mark.slow
def test_jobs_are_measured_up_to_the_cores_and_simulated_beyond():
    write_config(k=[2, 4], backend="processes")
    run()
    table = runs()
    kinds = set(table[["method", "backend", "timing"]].itertuples(index=False, name=None))
    assert kinds == {
        ("BR", "serial", "measured"),
        ("CC", "serial", "measured"),
        ("PCC-2", "processes", "measured"),
        ("PCC-4", "virtual", "simulated"),
    }
    simulated = table["timing"] == "simulated"
    assert table.loc[simulated, ["build_s", "total_s"]].isna().all(axis=None)
    assert (
        table.drop(columns=["error", "chosen", "dnf_cause", "limit_s", "build_s", "total_s"])
        .notna()
        .all(axis=None)
    )
    for total, build in (("total_s", "build_s"), ("ideal_total_s", "ideal_build_s")):
        expected = list(table[build] + table["predict_s"])
        assert list(table[total]) == pytest.approx(expected, abs=2e-9, nan_ok=True)


def test_oversubscribing_uses_real_workers_and_marks_their_times_shared():
    write_config(k=[2, 4])
    run()
    run("--oversubscribe", "--out", "real")
    timing = dict(runs("real")[["method", "timing"]].itertuples(index=False))
    assert (timing["PCC-2"], timing["PCC-4"]) == ("measured", "shared")
    assert runs("real")["build_s"].notna().all()
    assert scores("real").equals(scores())


@pytest.mark.slow
def test_jobs_side_by_side_give_the_same_metrics_and_shared_times():
    write_config(datasets=[SONGS, "generated-chain"])
    run()
    run("--jobs", 2, "--oversubscribe", "--out", "side")
    assert set(runs("side")["timing"]) == {"shared"}
    assert scores("side").equals(scores())


def test_a_fold_is_prepared_once_for_each_number_of_workers_and_off_the_build_clock(monkeypatch):
    prepare, clock, hours = c45.prepare_columns, time.perf_counter, []

    def prepare_for_an_hour(X, n_values, weights, team):
        hours.extend([3600 / team.size] * (X.shape[0] == 45))
        return prepare(X, n_values, weights, team)

    monkeypatch.setattr(c45, "prepare_columns", prepare_for_an_hour)
    monkeypatch.setattr(time, "perf_counter", lambda: clock() + sum(hours))
    run()
    table = runs()
    workers = table["k"].fillna(1).where(table["backend"].isin(["threads", "processes"]), 1)
    assert len(hours) == 2 * workers.nunique()
    assert table["prepare_s"].to_numpy() == pytest.approx(3600 / workers.to_numpy(float), abs=60)
    assert (table.groupby(["fold", workers])["prepare_s"].nunique() == 1).all()
    assert (table["total_s"] < 60).all()


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["threads", "processes"])
def test_no_earlier_job_prepares_a_fold_off_the_clock(monkeypatch, backend):
    prepare, clock, hours = c45.prepare_columns, time.perf_counter, []

    def prepare_for_an_hour(*args):
        hours.append(3600)
        return prepare(*args)

    monkeypatch.setattr(c45, "prepare_columns", prepare_for_an_hour)
    monkeypatch.setattr(time, "perf_counter", lambda: clock() + sum(hours))
    write_config(methods=[{"method": "epcc", "members": 1}, "cc"], seeds=1, backend=backend)
    run()
    assert (runs().query("method == 'CC'")["prepare_s"] >= 3600).all()


def test_members_side_by_side_start_no_process(monkeypatch):
    monkeypatch.setattr("pcc_bench.chain.pool.Child", None)
    write_config(methods=[{"method": "ecc", "parallel": True, "members": 2}], backend="processes")
    run()
    assert set(runs()["backend"]) == {"threads"}


def test_methods_are_interleaved_and_take_turns_to_go_first():
    run()
    with closing(sqlite3.connect(OUT / "journal.sqlite")) as journal:
        ids = [job_id for (job_id,) in journal.execute("SELECT job_id FROM records")]
    in_turn = runs().set_index("job_id").loc[ids]
    assert list(in_turn["seed"]) == [0, 0, 0, 1, 1, 1] * 2
    assert list(in_turn["method"][::3]) == ["BR", "CC", "PCC-2", "BR"]


@pytest.mark.slow
@pytest.mark.skipif(UNDER_WINE, reason="Wine's own OpenMP library always reports every core")
def test_blas_and_openmp_have_one_thread():
    write_config(methods=[faulty("cc", "count_threads")], seeds=1)
    assert "0 failed" in run().stdout


@pytest.mark.slow
def test_a_learner_that_refuses_sparse_input_gets_it_dense():
    learner = "sklearn.naive_bayes.GaussianNB"
    write_config(datasets=["generated-sparse"], methods=["br"], learner=learner, seeds=1)
    assert "2 jobs run" in run().stdout


@pytest.mark.slow
def test_a_pipeline_can_fill_missing_values_for_a_weighted_learner():
    model = {"class": "sklearn.svm.SVC", "params": {"class_weight": {0: 1, 1: 5}}}
    steps = [["fill", {"class": "sklearn.impute.SimpleImputer"}], ["model", model]]
    learner = {"class": "sklearn.pipeline.Pipeline", "params": {"steps": steps}}
    write_config(datasets=["generated-mixed"], methods=["cc"], seeds=1, learner=learner)
    assert "2 jobs run" in run().stdout
    assert "2 already done" in run().stdout


@pytest.mark.slow
def test_a_random_learner_is_seeded_by_the_job():
    write_config(methods=["br"], learner="sklearn.tree.ExtraTreeClassifier")
    run()
    run("--out", "again")
    assert scores().equals(scores("again"))
    assert not scores().xs(0, level="seed").equals(scores().xs(1, level="seed"))


def test_a_given_test_file_is_the_one_fold():
    write_data("test.csv", seed=1)
    write_config(datasets=[SONGS | {"test": "test.csv"}], folds=5)
    run()
    assert list(runs()["fold"]) == [0] * 6
    assert load_study(OUT).incomplete == {}


def test_study_json_gives_provenance_without_this_machines_name_or_paths(monkeypatch, tmp_path):
    monkeypatch.setenv("PCC_HOST_LABEL", "published")
    run()
    text = (OUT / "study.json").read_text()
    info = json.loads(text)
    assert str(tmp_path) not in text
    assert (OUT / info["config"]["datasets"][0]["path"]).samefile("songs.csv")
    assert {info["machine"]["host"], *runs()["host"]} == {"published"}
    assert info["format_version"] == 3
    assert info["versions"]["pandas"] == pd.__version__
    assert info["wall_s"] == info["history"][0]["wall_s"] > 0
    assert [info["datasets"][0][key] for key in ("rows", "features", "labels")] == [90, 4, 6]


@pytest.mark.parametrize("name", ["=1+1", "NA", "007", '../a/[b] "é", <b>'])
def test_names_stay_text_and_inside_the_results_folder(name):
    write_config(
        name=name, datasets=[SONGS | {"name": name}], methods=[{"method": "br", "name": name}]
    )
    assert name in run().stderr
    (folder,) = find_studies(Path("results"))
    study = load_study(folder)
    for table in (study.runs, study.builds):
        assert {*table["dataset"], *table["method"]} == {name}
    assert "\n=" not in (folder / "runs.csv").read_text()


def test_a_newer_format_is_refused_naming_both_versions():
    run()
    (OUT / "study.json").write_text('{"format_version": 7}')
    for result in (run(status=2), pcc("stats", OUT, status=2)):
        assert "format 7" in result.stderr
        assert "format 3" in result.stderr
    assert (OUT / "study.json").read_text() == '{"format_version": 7}'


def test_replay_rebuilds_eager_models_from_the_finishing_order():
    ensemble = EAGER | {"method": "epcc", "members": 2}
    write_config(datasets=["generated-chain"], methods=["cc", EAGER, ensemble], k=[2, 3])
    run()
    run("--replay", OUT, "--out", "again")
    assert scores("again").equals(scores())
    assert "itself a replay" in run("--replay", "again", "--out", "third", status=2).stderr
    assert set(runs("again").query("k > 1")["timing"]) == {"simulated"}


def test_replay_follows_the_stored_order_and_leaves_out_jobs_without_one():
    write_config(datasets=["generated-chain"], methods=[EAGER], k=3)
    run()
    builds = pd.read_csv(OUT / "builds.csv.gz").query("seed == 0")
    builds.assign(finish_rank=builds["position"]).to_csv(OUT / "builds.csv.gz", index=False)
    note = f"2 jobs were left out: {OUT} does not keep their builds"
    assert note in run("--replay", OUT, "--out", "again").stderr
    write_config(datasets=["generated-chain"], methods=[WINDOW], k=3, seeds=1)
    run("--out", "window")
    assert scores("again").equals(scores("window"))


def test_replay_fails_on_jobs_that_the_study_never_ran():
    write_config(methods=["cc", EAGER])
    run()
    write_data(seed=1)
    stderr = run("--replay", OUT, "--out", "again", status=1).stderr
    assert f"4 jobs were left out: {OUT} has no finished job" in stderr
    assert "Note" not in stderr


def test_a_study_published_with_one_fold_of_builds_equals_its_replay():
    write_config(methods=["cc", EAGER])
    run()
    (OUT / "journal.sqlite").unlink()
    builds = pd.read_csv(OUT / "builds.csv.gz").query("fold == 0 and seed == 0")
    builds.to_csv(OUT / "builds.csv.gz", index=False)
    flags = ("--replay", OUT, "--out", "again", "--seeds", 1)
    assert "0 done, 3 to run" in run(*flags, "--dry-run").stdout
    assert "3 jobs run" in run(*flags).stdout
    for pair in ((OUT, "again"), ("again", OUT)):
        note, verdict = pcc("compare", *pair).stdout.splitlines()
        assert note == "Note: 5 other jobs were not replayed."
        assert verdict.startswith("Same. Compared 7 metrics in 3 jobs")


@pytest.mark.slow
def test_a_job_that_fails_in_a_replay_is_a_difference():
    write_config(methods=["cc", faulty("br", "raise")])
    Path("armed").unlink()
    run()
    Path("armed").touch()
    run("--replay", OUT, "--out", "again", status=1)
    assert "songs: 4 jobs failed in again" in pcc("compare", OUT, "again", status=1).stdout


def test_replay_overwrites_neither_its_source_nor_another_study():
    run()
    run("--out", "other")
    assert "--out" in run("--replay", OUT, status=2).stderr
    assert "--out" in run("--replay", "other", status=2).stderr
