import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from pcc_bench.data.builtin import BUILT_INS
from pcc_bench.data.dataset import Source
from pcc_bench.data.folds import make_folds
from pcc_bench.data.pinned import absent_files, paper_names, read_lock
from pcc_bench.data.source import load, load_dataset

GENERATED = [name for name in BUILT_INS if name not in ("digits", "generated-regression")]
FINGERPRINTS = json.loads(Path(__file__).with_name("fingerprints.json").read_text())
# A label column taken for a feature, or a label read by its index, would move these.
CARDINALITIES = {
    "stackex_coffee": 1.9867, "cal500": 26.0438, "emotions": 1.8685, "birds": 1.014,
    "genbase": 1.2523, "plantpseaac": 1.0787, "medical": 1.2454, "langlog": 1.1801,
    "stackex_chess": 2.4113, "enron": 3.3784, "yeast": 4.2371, "corel5k": 3.522,
    "reuters_k500": 1.4622, "stackex_chemistry": 2.1093, "bibtex": 2.4019,
    "stackex_cooking": 2.2248, "corel16k010": 2.8153, "ohsumed": 1.6631,
}  # fmt: skip


@pytest.fixture
def cache():
    """Keep the whole test run's cache, so that each real dataset is parsed once."""


def test_the_lock_pins_each_dataset_by_commit_and_hash():
    tasks = [entry.task for entry in read_lock().values()]
    assert (len(paper_names()), tasks.count("classification"), len(tasks)) == (20, 39, 54)
    for entry in read_lock().values():
        assert entry.citation
        for file in entry.files:
            assert re.fullmatch(r"[0-9a-f]{64}", file.sha256)
            assert re.fullmatch(rf"https://.*/[0-9a-f]{{40}}/.*{re.escape(file.name)}", file.url)


@pytest.mark.slow
@pytest.mark.parametrize(("key", "cardinality"), CARDINALITIES.items())
def test_a_real_dataset_has_its_published_shape_and_cardinality(real_data, key, cardinality):
    entry, dataset = read_lock()[key], load_dataset(key)
    assert dataset.X.shape == (entry.rows, entry.features)
    assert dataset.Y.shape == (entry.rows, entry.labels)
    assert dataset.Y.sum() / entry.rows == pytest.approx(cardinality, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("key", FINGERPRINTS)
def test_a_pinned_dataset_keeps_its_fingerprint(real_data, key):
    if absent_files(read_lock()[key]):
        pytest.skip(f"{key} is not in PCC_DATA_DIR")
    assert load_dataset(key).fingerprint[:16] == FINGERPRINTS[key]


@pytest.mark.slow
@pytest.mark.parametrize(("key", "sizes"), [("birds", (322, 323)), ("scene", (1211, 1196))])
def test_a_published_split(real_data, key, sizes):
    if absent_files(read_lock()[key]):
        pytest.skip(f"{key} is not in PCC_DATA_DIR")
    ((train, test),) = make_folds(load(Source(key, published=True)), 5, 0, "published")
    assert (len(train), len(test), test[0]) == (*sizes, sizes[0])


@pytest.mark.slow
def test_real_datasets_keep_their_quirks(real_data):
    birds, genbase = load_dataset("birds"), load_dataset("genbase")
    assert "Swainson's Thrush" in birds.label_names
    assert birds.n_values[birds.feature_names.index("location")] == 12
    assert birds.test_rows is None
    assert (genbase.n_values[0], genbase.categories[2]) == (662, ("YES", "NO"))
    assert all(name.startswith("Class-") for name in load_dataset("medical").label_names)
    assert load_dataset("yeast").label_names == tuple(f"Class{i}" for i in range(1, 15))
    assert (load_dataset("reuters_k500").Y.sum(axis=0) == 0).sum() == 4
    assert all(sparse.issparse(load_dataset(key).X) for key in ("bibtex", "stackex_chess"))


def test_digits_light_the_segments_of_their_display():
    digits = load_dataset("digits")
    assert not digits.generated
    assert digits.Y[:10].sum(axis=1).tolist() == [6, 2, 5, 5, 4, 5, 6, 3, 7, 6]
    assert np.array(digits.label_names)[digits.Y[1] == 1].tolist() == ["upper-right", "lower-right"]
    assert digits.X.shape == (BUILT_INS["digits"].rows, BUILT_INS["digits"].features)


@pytest.mark.parametrize("name", GENERATED)
def test_a_generated_dataset_follows_its_recipe_and_has_dependent_labels(name):
    recipe, dataset = BUILT_INS[name], load_dataset(name)
    assert dataset.generated and name.startswith("generated-")
    assert dataset.X.shape == (recipe.rows, recipe.features)
    assert dataset.Y.sum() / recipe.rows == pytest.approx(recipe.cardinality, rel=0.01)
    correlations = np.corrcoef(dataset.Y.T) - np.eye(recipe.labels)
    assert np.median(correlations.max(axis=0)) > 4 / np.sqrt(recipe.rows)


@pytest.mark.parametrize(
    ("name", "key"),
    [("generated-mediamill-shape", "mediamill"), ("generated-eukaryote-shape", "eukaryotepseaac")],
)
def test_a_stand_in_has_the_shape_of_the_real_dataset(name, key):
    stand_in, real = BUILT_INS[name], read_lock()[key]
    for part in ("rows", "features", "labels"):
        assert getattr(stand_in, part) == getattr(real, part)


def test_generated_data_never_changes():
    assert load_dataset("generated-mixed").fingerprint.startswith("a27fb3ce16a0b0a5")
    assert load_dataset("generated-sparse").fingerprint.startswith("0060d0c760a6c6b4")
    assert load_dataset("generated-regression").fingerprint.startswith("0f9c157cee046c9f")
