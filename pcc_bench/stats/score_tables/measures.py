"""The measures of a score table: which rows hold which, and which way each points."""

import re

from pcc_bench.data.formats.tables.table import CellTable
from pcc_bench.stats.score_tables.cells import holds_scores

_HEADER = re.compile(r"(\w+[ _.-])?(measures?|metrics?|criterion|variable)([ _.-]?name)?", re.I)
# Whole words of a name. "coverage" is a loss in multi-label work, and a gain elsewhere.
_LOWER = re.compile(
    r"(hamming|ranking|log|one|run|train|test)?(loss|error|err|time)s?|hl|rl|oe|r?mse|a?rrmse"
    r"|mae|mape|coverage|cost|seconds|secs?|ms|latency|memory|brier|perplexity"
)
_HIGHER = re.compile(
    r"(micro|macro)?(f1?|auc|precision|recall)|acc(uracy)?|au(roc|prc)|jaccard|specificity|ndcg"
    r"|m?ap|mcc|kappa|r2|fscore|fmeasure"
)


def is_loss(name: str) -> bool | None:
    """Whether lower is better; None unless the name tells. scikit-learn's `neg_` turns it round."""
    words = re.findall(r"[a-z]+\d*", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).lower())
    if any(map(_LOWER.fullmatch, words)):
        return "neg" not in words
    return False if any(map(_HIGHER.fullmatch, words)) else None


def direction(name: str, lower_is_better: bool, is_alone: bool) -> tuple[bool, str]:
    """Whether lower is better, and a note on a guess. Among several measures, names come first."""
    if is_alone and lower_is_better:
        return True, ""
    if (told := is_loss(name)) is not None:
        return told, "Lower is taken to be better, going by the name." if told else ""
    is_guess = not (is_alone or lower_is_better)
    return lower_is_better, "Higher is taken to be better; see --lower-is-better." * is_guess


def measure_column(table: CellTable) -> int | None:
    """One that names each row's measure, where the other names of a row occur more than once."""
    texts = [c for c, cells in enumerate(table.cells.T) if all(cells) and not holds_scores(cells)]
    for column in texts:
        others = [c for c in texts if c != column] or [0]
        names = set(table.cells[:, column])
        repeats = len({tuple(row) for row in table.cells[:, others]}) < len(table.cells)
        is_named = _HEADER.fullmatch(table.names[column]) or None not in map(is_loss, names)
        if is_named and repeats and len(names) > 1 and others != [column]:
            return column
    return None
