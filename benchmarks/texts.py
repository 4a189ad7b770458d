"""From a file of many short texts to a saved chain."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cases import Settings
from benchmarks.commands import peak_memory, run_pcc
from benchmarks.tables import Target, duration, megabytes, print_section
from benchmarks.timing import timed

_ROWS, _TAGS, _WORDS, _WORDS_OF_A_TAG = 100_000, 50, 30_000, 20
_CONFIG = "datasets: [{path: texts.csv, labels: tags, text: [body], ignore: [id]}]\nmethods: [cc]\n"

_METHOD = """
    `pcc fit` of CC with C4.5, once, from starting the command to the saved model and its picture,
    with the kernels already compiled. The CSV is generated: each text has 8 to 24 words drawn by
    Zipf's law from 30,000 and, for nine in ten of its tags, two of that tag's own 20 words.
"""


def _write_texts(path: Path, n_rows: int) -> None:
    generator = np.random.default_rng(0)
    chances = 1 / np.arange(1, _WORDS + 1)
    common = generator.choice(_WORDS, (n_rows, 24), p=chances / chances.sum())
    own = generator.integers(100, 5000, (_TAGS, _WORDS_OF_A_TAG))
    has_tag = generator.random((n_rows, _TAGS)) < 0.3 / np.arange(1, _TAGS + 1) ** 0.7
    rows = []
    for words, tags in zip(common, map(np.flatnonzero, has_tag), strict=True):
        told = tags[generator.random(len(tags)) < 0.9]
        telling = own[told[:, None], generator.integers(_WORDS_OF_A_TAG, size=(len(told), 2))]
        body = [*words[: generator.integers(8, 25)], *telling.flat]
        rows.append([" ".join(f"w{word}" for word in body), ";".join(f"tag{t}" for t in tags)])
    pd.DataFrame(rows, columns=["body", "tags"]).to_csv(path, index_label="id")


def run(settings: Settings) -> list[Target]:
    with tempfile.TemporaryDirectory() as name:
        config, texts = Path(name, "texts.yaml"), Path(name, "texts.csv")
        config.write_text(_CONFIG)
        command = ["fit", str(config), "--method", "cc", "--out", str(Path(name, "texts.model"))]
        _write_texts(texts, 500)
        run_pcc(command)  # compiles the kernels
        _write_texts(texts, _ROWS)
        seconds, memory = timed(lambda: peak_memory(command))
    time, size = duration(seconds), megabytes(memory)
    row = {"Texts (generated)": f"{_ROWS:,}", "Tags": _TAGS, "Time": time, "Peak memory": size}
    print_section("Text", _METHOD, [row])
    met = seconds < 60 and memory < 2e9
    return [Target("100,000 texts to a fitted chain", "60 s and 2 GB", f"{time} and {size}", met)]
