import json
import pickle
import re
from pathlib import Path

import pytest

from pcc_bench.config.study import load_config
from pcc_bench.data.dataset import Source
from pcc_bench.data.source import load_dataset
from pcc_bench.errors import InputError
from pcc_bench.learners.c45 import C45Learner
from pcc_bench.measures.catalog import MEASURES, PAPER_MEASURES


@pytest.fixture
def load(tmp_path):
    """Load config text, which gets a dataset unless it names its own."""
    for name in ("songs.csv", "a-train.arff.gz", "a-test.arff", "a.xml"):
        (tmp_path / name).touch()

    def load(text, encoding="utf-8"):
        text += "" if "datasets" in text.lower() else "\ndatasets: [emotions]"
        (tmp_path / "study.yaml").write_bytes(text.encode(encoding))
        return load_config(tmp_path / "study.yaml")

    return load


def names(config):
    return [variant.name for variant in config.variants()]


def test_the_paper_config_makes_the_papers_6000_jobs():
    config = load_config("paper")
    assert names(config) == ["BR", "CC", "PCC-2", "PCC-4", "PCC-8", "PCC-12"]
    assert (len(config.datasets), config.folds, config.seeds) == (20, 5, tuple(range(10)))
    assert (config.alpha, config.claims) == (0.01, "paper")


def test_the_demo_has_six_datasets_that_need_no_download():
    sources = load_config("demo").datasets
    assert len(sources) >= 6
    assert all(s.name == "digits" or s.name.startswith("generated-") for s in sources)


def test_defaults(load):
    config = load("")
    assert (config.name, config.folds, config.seeds) == ("study", 5, (0,))
    assert names(config) == ["BR", "CC", "PCC-2"]
    assert config.resolved()["metrics"] == [*PAPER_MEASURES, "example_f1_zero", "macro_f1_zero"]
    assert config.learner.build() == C45Learner()


def test_dataset_entries_become_sources_beside_the_config(load, tmp_path):
    config = load("""
datasets:
  - Emotions
  - {name: 007, path: songs.csv, labels: [no, 2019, on], nominal: key, ignore: [id]}
  - {name: fixed, path: a-train.arff.gz, test: a-test.arff, labels: a.xml}
  - {path: songs.csv, labels: -2}
  - a-train.arff.gz
""")
    songs, train = tmp_path / "songs.csv", tmp_path / "a-train.arff.gz"
    assert config.datasets == (
        Source("emotions"),
        Source("007", songs, None, ("no", "2019", "on"), ("key",), ("id",)),
        Source("fixed", train, tmp_path / "a-test.arff", tmp_path / "a.xml"),
        Source("songs", songs, labels=-2),
        Source("a-train", train),
    )


def test_methods_expand_by_k_and_may_override_the_learner(load):
    config = load("""
methods:
  - {method: cc, chain_on: truth, order: [2, 0, 1, 3, 4, 5]}
  - {method: pcc, name: PCC-window, schedule: window}
  - {method: pcc, k: 3, learner: {class: c45, params: {confidence: 0.1}}}
k: [2, 4]
learner: {class: sklearn.linear_model.LogisticRegression, params: {C: 1e-3}}
""")
    assert names(config) == ["CC-truth", "PCC-window-2", "PCC-window-4", "PCC-3"]
    first, *_, last = pickle.loads(pickle.dumps(config.variants()))
    assert first.learner.build().estimator.C == 0.001
    assert (last.k, last.learner.build()) == (3, C45Learner(confidence=0.1))


def test_parameters_keep_numbers_as_keys_and_may_say_none(load):
    tree = (
        "{class: sklearn.tree.DecisionTreeClassifier, "
        "params: {class_weight: {0: 1, 1: 5}, max_depth: None}}"
    )
    as_learner, as_method = load(f"learner: {tree}\nmethods: [br, {tree}]").variants()
    expected = {"class_weight": {0: 1, 1: 5}, "max_depth": None}
    assert as_learner.learner.params == as_method.method.params == expected


CLEAN = "datasets: [emotions]\nmethods: [br, cc, pcc]\nk: [4]\nseeds: [0, 1]\nsplit_seed: 3\n"


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.upper(),
        CLEAN.replace("[", "").replace("]", ""),
        CLEAN.replace("[0, 1]", "2").replace("split_seed: 3", 'split-seed: "03"'),
        CLEAN + "learner: J48\nfolds:\nbackend: Processes\nalpha: 1e-2",
        CLEAN + "learner: pcc_bench:C45Classifier",
        CLEAN + "learner: pcc_bench.estimators.c45.C45Classifier",
        CLEAN.replace("cc,", "{Method: Cc},") + "learner: {class: pcc_bench.C45Classifier}",
    ],
)
def test_a_config_as_people_type_it_equals_the_clean_one(load, typed):
    assert load(typed).resolved() == load(CLEAN).resolved()


def test_the_resolved_form_is_plain_json(load, tmp_path):
    config = load("datasets: [{path: songs.csv, labels: [a]}]\nmetrics: all\nbaseline: pcc-2")
    resolved = config.resolved()
    assert json.loads(json.dumps(resolved)) == resolved
    assert resolved["datasets"] == [
        {"name": "songs", "path": str(tmp_path / "songs.csv"), "labels": ["a"]}
    ]
    assert (resolved["metrics"], resolved["baseline"]) == (list(MEASURES), "PCC-2")


LOGISTIC = "learner: {class: sklearn.linear_model.LogisticRegression, params: "
SEARCH = (
    "learner: {class: sklearn.model_selection.GridSearchCV, params: {param_grid: {}, estimator: "
)
ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 60)
)
MISTAKES = {
    "fold: 5": 'unknown key "fold"; did you mean "folds"?',
    "methods: [br, pccc]": 'methods, entry 2: unknown method "pccc"; did you mean "pcc"?',
    "methods: [{method: pcc, shedule: window}]": 'did you mean "schedule"?',
    "methods: [{name: x}]": '"method" is missing',
    "methods: [{method: cc, k: 2}]": 'remove "k"',
    "methods: [{method: cc, order: [0, 0, 1]}]": "each label's number once",
    "methods: [{method: cc, order: [1, 0]}]": "order lists 2 labels, but the data has 6",
    "methods: [cc, CC]": 'methods: "CC" is given twice',
    "methods: [pcc, {method: br, name: pcc-2}]": 'methods: "pcc-2" is given twice',
    "methods: []": "methods: it must not be empty",
    "datasets: [emotion]": 'datasets, entry 1: unknown dataset "emotion"; did you mean "emotions"?',
    "datasets: [yeast, Yeast]": 'datasets: "yeast" is given twice',
    "datasets: [{path: songs.csv, label: [a]}]": 'did you mean "labels"?',
    "datasets: [{path: songs.csv, labels: 0}]": "datasets, entry 1, labels: give a list",
    "datasets: [{path: gone.csv}]": "datasets, entry 1, path: there is no file",
    "datasets: [{name: songs, labels: 2}]": '"path" is missing',
    "datasets:": "datasets: this key is required",
    "folds: 5\nfolds: 3": 'line 2: the key "folds" is already given on line 1',
    "folds: 5\nFolds: 3": '"folds" is given twice',
    "folds: 594": "folds is 594, but emotions has only 593 rows",
    "folds: 1": "folds is 1; it must be greater than or equal to 2",
    "folds: five": "folds is 'five'; it must be of type integer",
    "k: 0": "k, entry 1 is 0; it must be greater than or equal to 1",
    "k: [2, 2]": 'k: "2" is given twice',
    "k: true": "must be a number",
    "seeds: 0": "the number of seeds is 0",
    "seeds: 0-9": "list them: [0, 7]",
    "seeds: [-1]": "seeds, entry 1",
    "seeds: 100000": "1,500,000 jobs; the limit is 1,000,000",
    "seeds: 1000000000000": "from 1 to 1,000,000",
    "metrics: [haming_loss]": 'did you mean "hamming_loss"?',
    "backend: thread": 'did you mean "threads"?',
    "alpha: 5": "alpha is 5; it must be less than 1",
    "baseline: LP": "choose from BR, CC, PCC-2",
    "claims: papers": 'did you mean "paper"?',
    "learner: forrest": 'did you mean "forest"?',
    "learner: {class: c45, params: {confidense: 0.1}}": 'did you mean "confidence"?',
    "learner: {class: c45, params: {confidence: 0.9}}": "confidence is 0.9",
    "learner: collections.Counter": "is not a scikit-learn estimator",
    "learner: sklearn.linear_model.Ridge": "is not a scikit-learn classifier",
    "learner: sklearn.linear_model.Nothing": "cannot import",
    LOGISTIC + "{max_itr: 5}}": 'did you mean "max_iter"?',
    LOGISTIC + "{C: -1}}": "'C' parameter",
    LOGISTIC + "{class_weight: {0: 1, b: 2}}}": "class_weight: its keys must be all text or",
    LOGISTIC + "{solver: !!set {a}}}": "solver: {'a'} is not a number, text",
    SEARCH + "svc}}": "'estimator' parameter of GridSearchCV",
    SEARCH + "{class: sklearn.svm.SVC, params: {C: -1}}}}": "'C' parameter of SVC",
    "methods:\n\t- br": "Indent with spaces",
    "name:\xa0songs": "Line 1 has a non-breaking space",
    "methods: [br": "not valid YAML",
    "- datasets": 'expected "key: value" pairs',
    "# no datasets": 'expected "key: value" pairs',
    "folds: !!int five": "does not fit its YAML type",
    "name: !!python/name:os.getcwd": "not valid YAML",
    "k: &k [*k]": "refers to itself",
    "k: " + "[" * 2000: "nested too deeply",
    ALIAS_BOMB: "once its aliases are expanded",
    "#" * 1_000_001: "larger than the limit",
}


@pytest.mark.slow
@pytest.mark.parametrize("text", MISTAKES, ids=lambda text: text[:50])
def test_a_mistake_names_the_file_and_the_cause(load, text):
    with pytest.raises(InputError, match=r"study\.yaml") as caught:
        load(text)
    assert MISTAKES[text] in str(caught.value)


def test_another_encoding_is_named(load):
    with pytest.raises(InputError, match="save it as UTF-8"):
        load("name: café", encoding="cp1252")


def test_a_missing_config_lists_the_packaged_ones():
    with pytest.raises(InputError, match=r"no such config file.*demo.*paper"):
        load_config("papr")


def test_flags_narrow_a_config(load):
    config = load("datasets: [emotions, yeast, birds]\nseeds: [7, 1, 9]")
    narrow = config.narrowed(only=["BIRDS", "emotions"], seeds=2, folds=3)
    assert [source.name for source in narrow.datasets] == ["emotions", "birds"]
    assert (narrow.seeds, narrow.folds) == ((7, 1), 3)
    assert config.narrowed(seeds=5).seeds == (7, 1, 9, 0, 2)
    assert config.narrowed() == config


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"only": ["emotion"]}, 'did you mean "emotions"'),
        ({"seeds": 0}, "number of seeds is 0"),
        ({"folds": 1}, "at least 2"),
        ({"folds": 1000}, "only 593 rows"),
    ],
)
def test_flags_are_checked_like_keys(load, flags, cause):
    with pytest.raises(InputError, match=cause):
        load("").narrowed(**flags)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("folds: 2000", "only 1797 rows"), ("methods: [{method: cc, order: [0]}]", "the data has 7")],
)
def test_a_file_is_checked_against_the_config_once_it_is_loaded(load, text, cause):
    config = load(f"datasets: [songs.csv]\n{text}")
    with pytest.raises(InputError, match=cause):
        config.check_fits(load_dataset("digits"))


def test_the_examples_in_the_docs_load(load):
    page = (Path(__file__).parents[2] / "docs" / "config.md").read_text(encoding="utf-8")
    configs = [load(example) for example in re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)]
    assert len(configs) == 3
    named = "CC-truth Eager-2 Eager-3 BR-forest ECC ECC-pcut ML-kNN BR-logistic ECC-members=5"
    assert names(configs[1])[:9] == named.split()
