import json

import pytest
from click.testing import CliRunner

from pcc_bench.cli import main

SONGS = (
    "id,tempo,key,a,b,c\nr1,1.5,minor,1,0,0\nr2,,major,1,1,0\nr3,2,minor,1,0,0\nr4,3,minor,0,0,0\n"
)


def describe(*arguments):
    return CliRunner().invoke(main, ["datasets", "describe", *map(str, arguments)])


@pytest.mark.parametrize("labels", ["-3", "a, b,C"])
def test_the_figures_of_a_small_file(write, labels):
    result = describe(write("songs.csv", SONGS), "--labels", labels, "--ignore", "id", "--json")
    assert json.loads(result.stdout) == [
        {
            "name": "songs",
            "rows": 4,
            "features": 2,
            "labels": 3,
            "cardinality": 1,
            "density": pytest.approx(1 / 3),
            "label_sets": 3,
            "mean_imbalance": 2,
            "max_imbalance": 3,
            "unused_labels": 1,
            "nominal_features": 1,
            "missing_cells": 1,
            "unknown_labels": 0,
        }
    ]


def test_a_config_has_each_of_its_datasets_described(write):
    write("songs.csv", SONGS)
    entry = '{name: "[b]own", path: songs.csv, labels: [c]}'
    result = describe(write("study.yaml", f"datasets: [{entry}]\nmethods: [br]\nfolds: 2\n"))
    row = result.stdout.splitlines()[1].split()
    assert row == ["[b]own", "4", "4", "1", "0.000", "0.0000", "1", "-", "-"]


def test_a_packaged_config_is_found_by_name():
    assert describe("demo").stdout.splitlines()[1].split()[:4] == ["digits", "1,797", "64", "7"]


def test_an_unavailable_dataset_does_not_hide_the_others(monkeypatch):
    monkeypatch.delenv("PCC_DATA_DIR", raising=False)
    result = describe("mediamill", "generated-mixed")
    assert result.exit_code == 1
    assert "generated-mixed" in result.stdout
    assert "mediamill.arff" in result.stderr


def test_bad_input_exits_with_status_2(write):
    result = describe(write("songs.csv", SONGS))
    assert result.exit_code == 2
    assert "nothing says which columns are labels" in result.stderr
