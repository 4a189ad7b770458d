"""format_1/ is what `pcc fit` wrote when the format was new. Never renew those files."""

import functools
import io
import os
import pickle
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier

import pcc_bench
from pcc_bench import InputError, load_model
from pcc_bench.learners.spec import PRESETS
from pcc_bench.model.bounds import check_bounds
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


def rewritten(change):
    """m.model, with each member of its zip passed through `change`."""
    mark, header, body = Path("m.model").read_bytes().split(b"\n", 2)
    with (
        zipfile.ZipFile(io.BytesIO(body)) as old,
        zipfile.ZipFile(new := io.BytesIO(), "w") as file,
    ):
        for name in old.namelist():
            file.writestr(name, change(name, old.read(name)))
    Path("other.model").write_bytes(b"\n".join([mark, header, new.getvalue()]))
    return "other.model"


OWN = [{"method": "blend"}, {"method": "lp"}, {"method": "cc", "learner": "linear", "beam": 3}]


@pytest.mark.parametrize("entry", OWN, ids=str)
def test_a_model_of_our_learners_is_json_and_arrays_and_no_index_goes_unchecked(entry):
    fit_one(entry)
    names = zipfile.ZipFile("m.model").namelist()
    assert {Path(name).suffix for name in names} == {".json", ".npy"}
    assert b"T-1001" not in zipfile.ZipFile("m.model").read("model.json")

    def out_of_range(name, content, chosen, field):
        if name != chosen:
            return content
        array = np.load(io.BytesIO(content))
        (array[field] if field else array)[...] = 10**6
        np.save(changed := io.BytesIO(), array)
        return changed.getvalue()

    n_refused = 0
    for name in names[1:40]:
        array = np.load(io.BytesIO(zipfile.ZipFile("m.model").read(name)))
        fields = ["column", "first_child", "n_branches"] if array.dtype.names else [None]
        for field in fields if array.dtype.kind in "iV" else ():
            path = rewritten(functools.partial(out_of_range, chosen=name, field=field))
            status = pcc("predict", path, "new.csv", status=None).exit_code
            assert status or not field
            n_refused += status != 0
    assert n_refused >= 3


class Intruder:
    def __reduce__(self):
        return os.mkdir, ("marker",)


def test_no_file_runs_code_unless_it_is_trusted():
    head = b'pcc-bench model\n{"format_version": 1, "versions": {"pcc-bench": "0.2.0"}}\n'
    through_a_class = b"\x80\x04csklearn.base\nBaseEstimator.__init__.__globals__\n."
    for payload in (pickle.dumps(Intruder()), through_a_class):
        Path("old.model").write_bytes(head + zlib.compress(payload))
        with pytest.raises(InputError, match=r"mkdir.*--trust|damaged"):
            load_model("old.model")

    fit_one({"method": "br", "learner": "logistic"})
    sneaky = skops.io.dumps([FunctionTransformer(os.mkdir)])
    with pytest.raises(InputError, match=r"mkdir.*--trust"):
        load_model(rewritten(lambda name, old: sneaky if name == "objects.skops" else old))
    with pytest.raises(InputError, match="damaged"):
        load_model(rewritten(lambda name, old: old.replace(b'"$": "chain"', b'"$": "os:mkdir"')))
    with zipfile.ZipFile("m.model", "a") as file:
        file.writestr("objects.pickle", pickle.dumps(Intruder()))
    with pytest.raises(InputError, match=r"mkdir.*--trust"):
        load_model("m.model")
    assert not Path("marker").exists()


@pytest.mark.parametrize("preset", PRESETS["classification"])
def test_every_preset_opens_without_trust(preset):
    few = {"forest": {"n_estimators": 2}, "boosting": {"max_iter": 9}}.get(preset, {})
    fit_one({"method": "lp", "learner": {"class": preset, "params": few}})
    assert len(predict("new.csv")) == 3


@pytest.mark.parametrize("learner", ["svm.SVC", "neighbors.KNeighborsClassifier"])
def test_a_learner_that_keeps_sparse_rows_opens_without_trust(learner):
    pd.read_csv("tickets.csv").dropna().to_csv("tickets.csv", index=False)
    fit_one({"method": "br", "learner": f"sklearn.{learner}"})
    assert len(predict("tickets.csv").query("billing == 1"))


def boosted_nodes(fitted):
    return fitted._predictors[0][0].nodes


BOOSTED = HistGradientBoostingClassifier(max_iter=1, categorical_features=[0], min_samples_leaf=2)


@pytest.mark.parametrize(
    ("estimator", "form", "indices"),
    [
        (DecisionTreeClassifier(), np.array, lambda e: e.tree_.feature),
        (DecisionTreeClassifier(), np.array, lambda e: e.tree_.children_left),
        (BOOSTED, np.array, lambda e: boosted_nodes(e)["right"]),
        (BOOSTED, np.array, lambda e: boosted_nodes(e)["bitset_idx"]),
        (KNeighborsClassifier(algorithm="kd_tree"), np.array, lambda e: e._tree.idx_array),
        (KNeighborsClassifier(algorithm="ball_tree"), np.array, lambda e: e._tree.idx_array),
        (KNeighborsClassifier(), sparse.csr_matrix, lambda e: e._fit_X.indices),
        (SVC(), np.array, lambda e: e._n_support),
        (SVC(), sparse.csr_matrix, lambda e: e.support_vectors_.indptr),
        (SVC(kernel="precomputed"), lambda X: X @ X.T, lambda e: e.support_),
        (SVR(), sparse.csr_matrix, lambda e: e.support_vectors_.indices),
    ],
)
def test_the_arrays_of_scikit_learns_compiled_parts_are_checked_too(estimator, form, indices):
    X = np.random.default_rng(0).integers(0, 5, (90, 3)).astype(float)
    fitted = estimator.fit(form(X), X[:, 0] % 3)
    check_bounds([fitted])
    np.asarray(indices(fitted))[0] = 1000
    with pytest.raises(ValueError, match=r"do not fit together|ind"):
        check_bounds([fitted])


@pytest.mark.parametrize("name", ["Blend", "HOMER", "CalibratedLabelRanking", "LinearClassifier"])
def test_an_estimator_pickles_as_its_public_class_and_plain_data(name, problem):
    named = set()

    class Spy(pickle.Unpickler):
        def find_class(self, module, found):
            named.add((module, found))
            return super().find_class(module, found)

    estimator = getattr(pcc_bench, name)().fit(problem[0], problem[1][:, 0])
    copy = Spy(io.BytesIO(pickle.dumps(estimator))).load()
    assert {pair for pair in named if not pair[0].startswith("numpy")} == {("pcc_bench", name)}
    assert (copy.predict_proba(problem[2]) == estimator.predict_proba(problem[2])).all()
