"""Workers must see the scikit-learn configuration of the thread that asked for the fit."""

import pytest
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pcc_bench


@pytest.mark.parametrize(
    ("name", "parallel"),
    [
        ("BinaryRelevance", {"n_jobs": 2}),
        pytest.param(
            "BinaryRelevance", {"n_jobs": 2, "backend": "processes"}, marks=pytest.mark.slow
        ),
        ("EnsembleOfClassifierChains", {"n_jobs": 2}),
        ("RAkEL", {"n_jobs": 2}),
    ],
)
def test_a_pipeline_that_needs_frames_works_on_any_workers(name, parallel, problem):
    X, Y, X_test = problem
    by_name = make_column_transformer(("passthrough", ["x0", "x1", "x2"]))
    pipeline = make_pipeline(StandardScaler(), by_name, LogisticRegression())
    with config_context(transform_output="pandas"):
        serial, together = (
            getattr(pcc_bench, name)(pipeline, random_state=0, **options).fit(X, Y[:, :4])
            for options in ({}, parallel)
        )
        assert (together.predict(X_test) == serial.predict(X_test)).all()
