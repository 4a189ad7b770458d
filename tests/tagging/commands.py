import io
from pathlib import Path

import pandas as pd
import yaml

from tests.running.harness import pcc

TICKETS = {"path": "tickets.csv", "labels": "tags", "text": ["body"], "ignore": ["id"]}


def configure(*methods, **keys):
    config = {"datasets": [TICKETS], "methods": list(methods), "folds": 2, "backend": "threads"}
    Path("study.yaml").write_text(yaml.safe_dump(config | keys), encoding="utf-8")


def fit(*flags, status=0):
    return pcc("fit", "study.yaml", "--out", "m.model", *flags, status=status)


def fit_one(entry, **keys):
    configure(entry | {"name": "it"}, **keys)
    return fit("--method", "it")


def predict(file, *flags):
    text = pcc("predict", "m.model", file, *flags).stdout
    return pd.read_csv(io.StringIO(text), keep_default_na=False)
