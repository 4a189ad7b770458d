"""The `metrics`, `convention` and `task` of a config."""

import pytest

from pcc_bench.config.measures import RESERVED_NAMES
from pcc_bench.config.study import Config
from pcc_bench.errors import InputError
from pcc_bench.measures.catalog import MEASURES
from pcc_bench.store.exports import runs_table

OWN = {"function": "sklearn.metrics.zero_one_loss", "lower_is_better": True}


def measures(**keys):
    return Config.checked({"name": "test", "datasets": ["emotions"]} | keys).measures


def test_all_means_the_same_27_and_others_may_join_them():
    found = measures(metrics=["Precision@3", "all", "micro_f1", OWN])
    assert [m.name for m in found if m.name not in MEASURES] == ["precision_at_3", "zero_one_loss"]
    assert len(found) == 29


def test_a_key_changes_whenever_the_value_could():
    found = measures(metrics=["ranking_loss", "hamming_loss"], convention="SKLearn")
    assert [m.key for m in found[:2]] == ["ranking_loss@sklearn", "hamming_loss"]
    entries = [OWN, OWN | {"needs": "scores"}, {"function": "math.pow", "name": "zero_one_loss"}]
    assert len({measures(metrics=[entry])[0].key for entry in entries}) == 3


def test_every_column_of_runs_csv_is_a_reserved_name():
    assert set(runs_table({}, {"measures": [], "measure_details": {}}).columns) <= RESERVED_NAMES


@pytest.mark.parametrize(
    ("metric", "cause"),
    [
        ("rmse", "task: regression"),
        ("ndcg_at_0", "whole number from 1"),
        ("mine.cost", "{function: mine.cost}"),
        ({"function": "nowhere.cost"}, "cannot import"),
        ({"function": "math.pi"}, "not a function"),
        (OWN | {"name": "Status"}, "already a column"),
        (OWN | {"name": "micro_f1"}, "already a column"),
        (OWN | {"name": "../up"}, "only letters"),
        (OWN | {"needs": "truth"}, "needs is 'truth'"),
    ],
)
def test_a_mistake_is_named(metric, cause):
    with pytest.raises(InputError, match=cause):
        measures(metrics=[metric])
