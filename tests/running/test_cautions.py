import pandas as pd
import pytest

from tests.running.harness import pcc, run, write_config

PICK = {
    "class": "sklearn.compose.ColumnTransformer",
    "params": {"transformers": [["first", "passthrough", [0]]], "remainder": "passthrough"},
}
STEPS = [["pick", PICK], ["model", {"class": "sklearn.naive_bayes.GaussianNB"}]]
PICKER = {"class": "sklearn.pipeline.Pipeline", "params": {"steps": STEPS}}


@pytest.mark.parametrize(("values", "moves"), [("xyz", True), ("xyx", False)])
def test_a_learner_that_picks_columns_is_warned_where_coding_moves_them(values, moves):
    songs = pd.read_csv("songs.csv")
    songs.assign(a=list(values) * 30).to_csv("songs.csv", index=False)
    write_config(methods=["cc", {"method": "br", "name": "Picker", "learner": PICKER}])
    fitted = pcc("fit", "study.yaml", "--method", "Picker", "--out", "songs.model")
    for result in (run("--dry-run"), fitted):
        assert ("the columns that Picker picks" in result.output) == moves
