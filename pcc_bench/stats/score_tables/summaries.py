"""Rows and columns of a score table that describe the scores: means, ranks, deviations, counts."""

import re
import warnings
from collections.abc import Collection
from decimal import Decimal

import numpy as np
import pandas as pd

from pcc_bench.arrays import Floats

_SURE = r"mean|average|avg|median|rank(ing)?s?|wins|std|stdev|p.?values?"
_ALWAYS = re.compile(rf"(({_SURE}|grand|total|sum|dev)[\W_]*)+", re.IGNORECASE)
# These could also name a dataset, so they count only at the foot of a table.
_AT_THE_FOOT = re.compile(
    rf"(.*[ .#(])?({_SURE}|overall|deviation)([ .:(].*)?"
    r"|(\W*(all|ave?|best|worst|max|min|win|tie|draw|loss|sd|se|[wtdl]\b|no|of|times)(e?s)?)+\W*",
    re.IGNORECASE,
)
_DEVIATION = re.compile(
    r"(?<![a-z])(sd|se|sem|std|std?.?(dev|err)\w*|dev(iation)?|var(iance)?|ci|err|sigma)(?![a-z])"
    r"|±|σ|\+/?-",
    re.IGNORECASE,
)
DESCRIBES = re.compile(
    r"#.*|((n|no|nr|num|number)([ ._]of)?[ ._]*)?(label[ _])?(instances|examples|samples|rows|size"
    r"|features|attributes|labels|classes|count|cardinality|density)|lcard|ldens?",
    re.IGNORECASE,
)
_MAY_COUNT = re.compile(r"[ndlmqpk]|n[or]\.?|n(um)?[ _].*|id|year|(fold|seed|run|win|rank)s?", re.I)
_DOUBT = '"{}" counts as a method, but looks like {}. If so, leave it out with --without.'
_LONGEST_FOOT = 12
_MANY_METHODS = 4  # in as many columns, no dataset comes near a summary by chance


def named_as_summary(name: str) -> bool:
    return bool(_ALWAYS.fullmatch(name) or _AT_THE_FOOT.fullmatch(name))


def without_summaries(
    numbers: pd.DataFrame, unwanted: list[str], known: Collection[str], notes: list[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The complete rows of scores, and why each other is left out. `known` are surely datasets."""
    scores, steps = numbers.astype(float), numbers.map(_last_digit)
    deviations, doubtful = deviation_columns(scores)
    scores = scores.drop(columns=note_columns(deviations, "deviations", notes))
    scores = scores.drop(columns=note_columns(_summary_columns(scores, steps), "summaries", notes))
    notes += [_DOUBT.format(name, "deviations") for name in doubtful]
    rows = _summary_rows(scores, steps[scores.columns], known, notes)
    # A doubt about a name is settled once that is left out.
    settled = tuple(f'"{name}" counts as' for name in unwanted)
    notes[:] = [note for note in notes if not note.startswith(settled)]

    left_out = dict.fromkeys(rows, "a summary, not a dataset")
    scores = scores.drop(index=[*rows, *unwanted], columns=unwanted, errors="ignore")
    for dataset, holes in scores.isna().iterrows():
        if holes.any():
            left_out[str(dataset)] = f"no score for {', '.join(holes.index[holes])}"
    return scores.dropna(), left_out


def note_columns(columns: list[str], what: str, notes: list[str]) -> list[str]:
    """The columns, with a note that they are left out."""
    notes += [f"Columns of {what}, left out: {', '.join(columns)}."] if columns else []
    return columns


def _summary_rows(
    scores: pd.DataFrame, steps: pd.DataFrame, known: Collection[str], notes: list[str]
) -> list[str]:
    """The rows to leave out. One that stays though it looks like a summary gets a note."""
    always = [name for name in scores.index if _ALWAYS.fullmatch(name)]
    names = [name for name in scores.index if name not in always]

    def summarised(name: str, others: list[str], roughly: bool) -> str | None:
        slack = _finest(steps.loc[others]) / 2 if roughly else 0
        row, step = scores.loc[name].to_numpy(), _finest(steps.loc[name])
        return _statistic_of(row, scores.loc[others].to_numpy(), step, slack)

    def is_summary(name: str, above: list[str]) -> bool:
        if name.lower() in known or _numbered_like(name, above):
            return False
        roughly = scores.shape[1] >= _MANY_METHODS
        return named_as_summary(name) or summarised(name, above, roughly) is not None

    starts = range(max(1, len(names) - _LONGEST_FOOT), len(names))
    foot = next((i for i in starts if all(is_summary(n, names[:i]) for n in names[i:])), len(names))
    kept = names[:foot]
    for place, name in enumerate(kept):
        if name.lower() in known or _numbered_like(name, kept) or 0 < place < len(kept) - 4:
            continue
        what = summarised(name, kept[:place] or kept[1:], roughly=place == len(kept) - 1)
        if what or named_as_summary(name):
            notes.append(
                f'"{name}" counts as a dataset, but looks like {what or "a summary"} of other '
                "rows. If it is, leave it out with --without."
            )
    return always + names[foot:]


def _last_digit(number: Decimal | float) -> float:
    """Its value; NaN for a hole."""
    exponent = Decimal(number).as_tuple().exponent
    return float(f"1e{exponent}") if isinstance(exponent, int) else np.nan


def _finest(steps: "pd.DataFrame | pd.Series[float]") -> float:
    """A spreadsheet drops trailing zeros, so the longest number tells how many digits there are."""
    return float(np.fmin.reduce(steps.to_numpy(), axis=None, initial=1.0))


def _numbered_like(name: str, others: list[str]) -> bool:
    """As set5 is after set4."""
    stem = re.sub(r"\d+", "0", name)
    return any(other != name and re.sub(r"\d+", "0", other) == stem for other in others)


def _statistic_of(row: Floats, rows: Floats, step: float, slack: float) -> str | None:
    """What `row` is of `rows`, to the digits shown. `slack` allows for their own rounding."""
    k, complete = len(row), rows[~np.isnan(rows).any(axis=1)]
    if k < 2 or len(complete) < 2 or np.isnan(row).any():
        return None
    if (np.ptp(complete, axis=0) <= step + 2 * slack).all() and _near(row, complete[0], step):
        return None  # rows that are all alike equal their mean
    for what, values, is_rounded in (*_statistics(complete), *_statistics(rows)):
        if _near(row, np.asarray(values, float), step / 2 + slack * is_rounded):
            return what
    # Ranks from unrounded scores differ from ours, but they still add up as ranks do.
    add_up = row.min() >= 1 and row.max() <= k and _near(row.sum(), k * (k + 1) / 2, k * step / 2)
    return "the ranks" if add_up and (complete.max() <= 1 or complete.min() > k) else None


def _near(a: Floats | float, b: Floats | float, tolerance: float) -> bool:
    return bool(np.all(np.abs(a - b) <= tolerance * (1 + 1e-9)))


def _statistics(rows: Floats) -> list[tuple[str, "pd.Series[float]", bool]]:
    """Each with its name, and whether rounding the rows moves it by part of a digit."""
    table, found = pd.DataFrame(rows), []
    with warnings.catch_warnings(action="ignore"):  # the logarithm of 0
        if len(rows) > 2:  # a third dataset lies midway between two too easily
            geometric = table.apply(np.log).mean().apply(np.exp)
            found += [("the mean", table.mean(), True), ("the mean", geometric, True)]
            found += [("the median", table.median(), True), ("the sum", table.sum(), True)]
            found += [("the deviation", table.std(ddof=ddof), True) for ddof in (0, 1)]
    for gains in (table, -table):
        ranks, lowest = (gains.rank(axis=1, method=ties) for ties in ("average", "min"))
        places = ranks.mean(), lowest.mean(), ranks.sum(), ranks.mean().rank()
        found += [("the ranks", values, False) for values in places]
        found += [("the wins", (each == 1).sum(), False) for each in (ranks, lowest)]
    # Counts and ranks are small whole numbers, which a row of zeros or ones would match.
    return [(what, v, rounded) for what, v, rounded in found if rounded or np.ptp(v) or v.max() > 1]


def deviation_columns(scores: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Those that both name and values give away, and those where only one does."""
    sizes = scores.abs().median()
    named = [name for name in scores.columns if _DEVIATION.search(name)]
    usual = np.fmin(sizes.drop(named).min(), sizes.max())
    sure = [str(name) for name in named if sizes[name] < usual / 2]
    # A deviation stands to the right of its mean, and is a small part of it.
    rest = scores.drop(columns=sure)
    means, spreads = rest.to_numpy()[:, 0::2], rest.to_numpy()[:, 1::2]
    alternate = means.shape == spreads.shape and not ((spreads > means / 4) | (spreads < 0)).any()
    stems = {name.lower() for name in rest.columns}
    twins = [name for name in named if _DEVIATION.sub("", name).strip(" _-.()").lower() in stems]
    doubtful = [*rest.columns[1::2], *twins] if alternate else twins
    return sure, [name for name in dict.fromkeys(doubtful) if name not in sure]


def count_columns(scores: pd.DataFrame, are_methods: bool, notes: list[str]) -> list[str]:
    """Whole numbers that count something. Doubtful ones stay, with a note."""
    whole = [name for name in scores.columns if (scores[name].dropna() % 1 == 0).all()]
    fractions = scores.drop(columns=whole)
    # Among methods, whole numbers stand out only beside fractions.
    odd = [n for n in whole if are_methods and fractions.size and (scores[n] > 1).any()]
    are_shares = fractions.abs().max().max() <= 1
    named = [n for n in whole if _MAY_COUNT.fullmatch(n) and (len(n) > 1 or fractions.size)]
    counts = [name for name in whole if name in named or (name in odd and are_shares)]
    if len(counts) == scores.shape[1]:
        return []
    note_columns(counts, "counts", notes)
    notes += [_DOUBT.format(name, "a count") for name in odd if name not in counts]
    return counts


def _summary_columns(scores: pd.DataFrame, steps: pd.DataFrame) -> list[str]:
    """A method may be called Mean, so both the name and the values must tell."""
    named = [name for name in scores.columns if named_as_summary(name)]
    others, slack = scores.drop(columns=named).dropna(), _finest(steps) / 2
    if others.shape[1] < 2 or others.empty:
        return []
    statistics = [others.agg(how, axis=1).to_numpy() for how in ("mean", "median", "max", "min")]
    columns = {name: scores.loc[others.index, name].to_numpy() for name in named}
    leeway = {name: _finest(steps[name]) / 2 + slack for name in named}
    return [n for n in named if any(_near(columns[n], each, leeway[n]) for each in statistics)]
