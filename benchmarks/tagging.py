"""`pcc fit FILE` with no setting, beside two scikit-learn scripts, on two real tables of texts."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click
import pandas as pd

from benchmarks.cases import Settings, table_path
from benchmarks.commands import peak_memory, run_pcc
from benchmarks.tables import Target, duration, megabytes, print_section
from benchmarks.timing import timed

_FOLDER = "PCC_TABLES_DIR"
_SCRIPT = str(Path(__file__).with_name("tagging_script.py"))
_TABLES = {  # the training file, the test file, and the micro F to reach
    "cooking": ("cooking.train", "cooking.valid", 0.575),
    "goemotions": ("train.tsv", "test.tsv", 0.56),
}

_METHOD = """
    Each table's published training and test files are written as CSVs of `text` and `tags`. Every
    side runs once, in a process of its own, and sees the test file only to predict it. Micro F
    counts the test tags that training lacks as missed. `pcc fit train.csv --labels tags` uses all
    cores and has its kernels compiled already. The scripts run with `--full`, on one core: TF-IDF
    of words and pairs of words, without and with character 3-5-grams, `LinearSVC(C=0.5)` for each
    tag, and one threshold tuned on a fifth of the training rows. Their time includes predicting.
"""


def _rows(path: Path) -> Iterator[tuple[str, str]]:
    """The text and the tags of each line of GoEmotions' TSV or of fastText's format."""
    lines = path.read_text("utf-8").rstrip("\n").split("\n")
    if path.suffix == ".tsv":
        names = path.with_name("labels.txt").read_text("utf-8").split()
        for text, numbers, _ in (line.split("\t") for line in lines):
            yield text, ";".join(names[int(number)] for number in numbers.split(","))
    else:
        for words in map(str.split, lines):
            tags = [word.removeprefix("__label__") for word in words if word[:9] == "__label__"]
            yield " ".join(words[len(tags) :]), ";".join(tags)


def _micro_f(predictions: str, tags: "pd.Series[str]") -> float:
    truth, found = tags.str.get_dummies(";"), pd.read_csv(predictions)
    hits = sum((truth[tag] & found[tag]).sum() for tag in truth if tag in found)
    return float(2 * hits / (truth.to_numpy().sum() + found.to_numpy().sum()))


def _sides(
    train: pd.DataFrame, test: pd.DataFrame, full: bool
) -> Iterator[tuple[str, float, float, int]]:
    """Each side's name, micro F, seconds and peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        few, rows, new, out, model = (
            str(Path(folder, name))
            for name in ("few.csv", "train.csv", "test.csv", "out.csv", "tags.model")
        )
        for frame, file in (train[:300], few), (train, rows), (test[["text"]], new):
            frame.to_csv(file, index=False)
        run_pcc(["fit", few, "--labels", "tags", "--out", f"{few}.model"])  # compiles the kernels
        cost = timed(partial(peak_memory, ["fit", rows, "--labels", "tags", "--out", model]))
        run_pcc(["predict", model, new, "--out", out])
        yield "pcc fit", _micro_f(out, test["tags"]), *cost
        for terms in ("words", "characters") if full else ():
            cost = timed(partial(peak_memory, [_SCRIPT, terms, rows, new, out], sys.executable))
            yield f"Script, {terms}", _micro_f(out, test["tags"]), *cost


def run(settings: Settings) -> list[Target]:
    rows, targets = [], []
    for name, (*files, wanted) in _TABLES.items():
        paths = [table_path(name, file) for file in files]
        scores, cost = f"Micro F of `pcc fit` on {name}", f"Cost of `pcc fit` on {name}"
        if not all(path.exists() for path in paths):
            targets.append(Target(scores, str(wanted), f"needs ${_FOLDER}/{name}/{files[0]}", None))
            continue
        click.echo(f"  {name}", err=True)
        train, test = (pd.DataFrame(_rows(path), columns=["text", "tags"]) for path in paths)
        for side, f, seconds, memory in _sides(train, test, settings.full):
            time, size = duration(seconds), megabytes(memory)
            rows.append(
                {"Table": name, "Side": side, "Micro F": f"{f:.3f}", "Time": time, "Memory": size}
            )
            if side == "pcc fit":
                cheap = seconds < 120 and memory < 1.5e9
                targets.append(Target(scores, str(wanted), f"{f:.3f}", f >= wanted))
                targets.append(Target(cost, "120 s and 1.5 GB", f"{time} and {size}", cheap))
    print_section("Tagging a raw file", _METHOD, rows)
    return targets
