"""Which cells of a score table name the datasets, the methods and the measures."""

import re
from collections.abc import Collection
from itertools import combinations

from pcc_bench.data.formats.tables.table import CellTable
from pcc_bench.data.formats.values import MISSING
from pcc_bench.errors import InputError
from pcc_bench.stats.score_tables.cells import LAYOUT, holds_scores

_DATASETS = re.compile(r"(data[ _-]?sets?|data|problems?|corpus|tasks?)([ _.-]?(name|id))?", re.I)
METHODS = re.compile(
    r"(method|classifier|algorithm|algo|model|learner|approach|estimator|regressor)(e?s)?"
    r"([ _.-]?(name|id))?",
    re.I,
)
_MEASURES = re.compile(r"(\w+[ _.-])?(measures?|metrics?|criterion|variable)([ _.-]?name)?", re.I)
# Whole words of a name. "coverage" is a loss in multi-label work, and a gain elsewhere.
_LOWER = re.compile(
    r"(hamming|ranking|log|one|run|train|test)?(loss|error|err|time)s?|hl|rl|oe|r?mse|a?rrmse"
    r"|mae|mape|coverage|cost|seconds|secs?|ms|latency|memory|brier|perplexity"
)
_HIGHER = re.compile(
    r"(micro|macro)?(f1?|auc|precision|recall)|acc(uracy)?|au(roc|prc)|jaccard|specificity|ndcg"
    r"|m?ap|mcc|kappa|r2|fscore|fmeasure"
)


def name_column(table: CellTable) -> int | None:
    """The one headed "dataset"; or the first, unless it holds row numbers or scores."""
    if (headed := _headed(table, _DATASETS)) is not None:
        return headed
    first = [cell for cell in table.cells[:, 0] if cell.lower() not in MISSING]
    if not all(holds_scores([cell]) for cell in first):
        return 0
    if naming := _naming_each_row(table, _text_columns(table)):
        return naming[0]
    if table.names[0] and all(map(str.isdecimal, first)):
        raise InputError(
            f'{table.path}: column "{table.names[0]}" could be scores or the datasets\' numbers. '
            'Head the column that names the datasets "dataset".'
        )
    return None if table.names[0] else 0


def long_columns(table: CellTable, known: Collection[str]) -> tuple[int, int] | None:
    """The columns of datasets and of methods, if the table has a row for each pair of them."""
    datasets, methods = _headed(table, _DATASETS), _headed(table, METHODS)
    if datasets is not None and methods is not None:
        return datasets, methods
    texts = sorted({*_text_columns(table), *(c for c in (datasets, methods) if c is not None)})
    if _naming_each_row(table, texts):
        return None
    for a, b in combinations(texts, 2):
        firsts, seconds = table.cells[:, a], table.cells[:, b]
        if len(set(zip(firsts, seconds, strict=True))) == max(len(set(firsts)), len(set(seconds))):
            continue  # one only describes the other, as a domain does a dataset
        if a == datasets or b == methods or _mostly_known(firsts, known):
            return a, b
        if b == datasets or a == methods or _mostly_known(seconds, known):
            return b, a
        raise InputError(
            f'{table.path}: it has a row for each "{table.names[a]}" and "{table.names[b]}". '
            f'Head one of them "dataset" and the other "method".{LAYOUT}'
        )
    return None


def measure_column(table: CellTable) -> int | None:
    """One that names each row's measure, where the other names of a row occur more than once."""
    texts = _text_columns(table)
    for column in texts:
        others = [c for c in texts if c != column] or [0]
        names = set(table.cells[:, column])
        repeats = len({tuple(row) for row in table.cells[:, others]}) < len(table.cells)
        is_named = _MEASURES.fullmatch(table.names[column]) or None not in map(is_loss, names)
        if is_named and repeats and len(names) > 1 and others != [column]:
            return column
    return None


def is_loss(name: str) -> bool | None:
    """Whether lower is better; None unless the name tells. scikit-learn's `neg_` turns it round."""
    words = re.findall(r"[a-z]+\d*", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).lower())
    if any(map(_LOWER.fullmatch, words)):
        return "neg" not in words
    return False if any(map(_HIGHER.fullmatch, words)) else None


def direction(name: str, lower_is_better: bool, is_alone: bool, notes: list[str]) -> bool:
    """Whether lower is better. Among several measures, names come before the option."""
    told = None if is_alone and lower_is_better else is_loss(name)
    if told:
        notes.append("Lower is taken to be better, going by the name.")
    elif told is None and not (is_alone or lower_is_better):
        notes.append("Higher is taken to be better; see --lower-is-better.")
    return lower_is_better if told is None else told


def is_turned(corner: str, rows: list[str], columns: list[str], known: Collection[str]) -> bool:
    """Are the rows methods, and the columns datasets?"""
    if _DATASETS.fullmatch(corner) or _mostly_known(rows, known):
        return False
    heads_rows = re.split(r"\s*[\\/]\s*", corner)[0]  # as in "Method \ Dataset"
    return bool(METHODS.fullmatch(heads_rows)) or _mostly_known(columns, known)


def _headed(table: CellTable, header: re.Pattern[str]) -> int | None:
    """A column of scores under such a header is a method of that name."""
    for column, name in enumerate(table.names):
        cells = table.cells[:, column]
        are_scores = holds_scores([cell for cell in cells if not cell.isdecimal()])
        if header.fullmatch(name) and (column == 0 or not are_scores):
            return column
    return None


def _text_columns(table: CellTable) -> list[int]:
    return [c for c, cells in enumerate(table.cells.T) if all(cells) and not holds_scores(cells)]


def _naming_each_row(table: CellTable, columns: list[int]) -> list[int]:
    return [column for column in columns if len(set(table.cells[:, column])) == len(table.cells)]


def _mostly_known(names: Collection[str], known: Collection[str]) -> bool:
    return 2 * sum(name.lower() in known for name in names) >= len(names) > 0
