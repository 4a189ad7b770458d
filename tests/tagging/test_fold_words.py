from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from pcc_bench import load_dataset
from pcc_bench.features.encoder import Form
from pcc_bench.study.runners.executor import FoldData

FORMS = [
    Form("codes"),
    Form("tf-idf", "sparse"),
    *(Form("indicators", storage) for storage in ("sparse", "sparse if complete", "dense")),
]


@pytest.mark.parametrize("form", FORMS)
def test_the_test_rows_texts_do_not_shape_the_training_rows(form):
    data = load_dataset("tickets.csv", labels="tags", text="body", ignore="id")
    test_rows, texts = np.arange(0, 240, 2), data.texts["body"].copy()
    texts[test_rows] = "words that no training row has " + " ".join(texts)
    folds = [
        FoldData(each, test_rows, form) for each in (data, replace(data, texts={"body": texts}))
    ]
    first, second = (fold.unprepared().X for fold in folds)
    assert type(first) is type(second)
    np.testing.assert_array_equal(*(sparse.csr_array(X).toarray() for X in (first, second)))
