"""format_1/ is what `pcc fit` wrote when the format was new. Never renew those files."""

import pickle
import sys
from pathlib import Path

import pandas as pd
import pytest

from pcc_bench import InputError, load_model
from tests.running.harness import pcc
from tests.tagging.commands import fit_one, predict

SAMPLE = Path(__file__).parent / "format_1"
MODEL = SAMPLE / "tickets.model"


def test_a_model_of_format_1_loads_and_predicts_the_same():
    pcc("predict", MODEL, SAMPLE / "rows.csv", "--scores", "--out", "found.csv")
    pd.testing.assert_frame_equal(pd.read_csv("found.csv"), pd.read_csv(SAMPLE / "expected.csv"))
    model = load_model(MODEL)
    assert (model.method, model.n_rows, list(model.chosen)) == ("ECC", 240, ["threshold"])
    assert model.plot_dependencies().axes


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda file: file.replace(b'version": 1', b'version": 99', 1), "format 99.*Upgrade"),
        (lambda file: file[:-20], "damaged or cut short"),
        (lambda file: file[:30], "damaged or cut short"),
        (lambda file: file[:-99] + bytes([file[-99] ^ 1]) + file[-98:], "damaged"),
        (lambda file: b"", "is not a model"),
        (lambda file: b"id,body\n1,hello\n", "is not a model"),
        (lambda file: pickle.dumps({}), "is not a model"),
    ],
)
def test_what_is_no_readable_model_is_refused(change, message):
    Path("m.model").write_bytes(change(MODEL.read_bytes()))
    with pytest.raises(InputError, match=message):
        load_model("m.model")


def test_module_of_the_users_is_found_beside_the_model_or_named(monkeypatch):
    Path("my_prior.py").write_text(
        "from sklearn.dummy import DummyClassifier\nclass Prior(DummyClassifier): pass\n"
    )
    path = list(sys.path)
    fit_one({"method": "br", "learner": {"class": "my_prior.Prior"}})
    monkeypatch.setattr(sys, "path", path)
    del sys.modules["my_prior"]
    assert len(predict("new.csv", "--trust")) == 3
    del sys.modules["my_prior"]
    Path("my_prior.py").unlink()
    assert "holds my_prior.Prior" in pcc("predict", "m.model", "new.csv", status=2).stderr
    refusal = pcc("predict", "m.model", "new.csv", "--trust", status=2).stderr
    assert 'needs the module "my_prior"' in refusal
