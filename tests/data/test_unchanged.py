"""Fingerprints and folds as the first release gave them. Stored studies depend on both."""

import pytest

from pcc_bench.data.folds import make_folds
from pcc_bench.data.source import load_dataset

FILES = [
    (
        "a.csv",
        "x;key;zip;live;tags\n1,5;minor;10;Yes;rock|Children's\n;major;9;no;\n2;NA;;no;jazz\n",
        {"labels": -1, "nominal": ["zip"]},
        "0ff251895eafa935",
    ),
    ("b.csv", ",x,on,a,b\n0,0.5,1,true,0\n1,7,0,false,1\n", {"labels": -2}, "d800c2b2d53cc4a9"),
    (
        "c.arff",
        "@relation 'r: -C 1'\n@attribute y {1,0}\n"
        "@attribute n real\n@attribute k {b,a}\n@data\n0,10,a\n{1 9}\n{0 0,2 ?}\n",
        {"nominal": ["n"]},
        "c77bad9046e3a6ad",
    ),
    ("d.svm", "0,2 1:0.5 3:1\n1 2:1.5\n", {}, "b9a5896a3ecb5c82"),
]
FIRST_TEST_ROWS = {
    "random": [0, 1, 2, 8, 12, 14, 24, 25],
    "stratified": [3, 7, 8, 10, 13, 15, 23, 29],
}


@pytest.mark.parametrize(
    ("name", "text", "options", "fingerprint"), FILES, ids=[f[0] for f in FILES]
)
def test_a_file_keeps_its_fingerprint(write, name, text, options, fingerprint):
    assert load_dataset(write(name, text), **options).fingerprint[:16] == fingerprint


@pytest.mark.parametrize("split", FIRST_TEST_ROWS)
def test_the_first_repeat_keeps_its_folds(split):
    (_, test_rows), *_ = make_folds(load_dataset("generated-mixed"), 5, 7, split, repeat=0)
    assert test_rows[:8].tolist() == FIRST_TEST_ROWS[split]
