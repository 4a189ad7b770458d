"""An analysis as JSON and CSV, for scripts."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import pandas as pd

from pcc_bench.stats.analysis import Analysis, Comparison
from pcc_bench.stats.claims import Verdict
from pcc_bench.stats.ranking import Friedman, Ranking
from pcc_bench.stats.scores import DNF, round_off
from pcc_bench.stats.wording import grouped
from pcc_bench.text import csv_text, safe_filename

_ESTIMATE = ("mean", "median", "low", "high")
_NOT_FINITE = {"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}
_Record = dict[str, Any]


def as_json(analysis: Analysis) -> _Record:
    """Keyed by measure and nothing else, so that a script can loop over it."""
    return {key: _plain(_measure(c)) for key, c in analysis.comparisons.items()}


def dump_json(content: _Record) -> str:
    return json.dumps(content, indent=2, allow_nan=False)


def stats_files(analysis: Analysis) -> dict[str, str]:
    """The contents of stats/, by name."""
    content = as_json(analysis)
    rows = [row for key, measure in content.items() for row in _csv_rows(key, measure)]
    rows += [("claims", _plain(_verdict(verdict))) for verdict in analysis.verdicts]
    frames = {name: pd.json_normalize(each, sep="_") for name, each in grouped(rows).items()}
    for count in ("wins", "ties", "losses") if "effects" in frames else ():
        frames["effects"][count] = frames["effects"].pop(count)  # they are the last columns
    for c in analysis.comparisons.values():
        frames |= {} if c.scores.means.empty else dict(_score_tables(c))
    files = {f"{name}.csv": csv_text(frame) for name, frame in frames.items()}
    return files | {"stats.json": dump_json(content) + "\n"}


def _measure(c: Comparison) -> _Record:
    analysis, scores, ranking, settings = c.analysis, c.scores, c.ranking, c.settings
    against_control = _pairs(c.decisive) if c.decisive.control else []
    t_tests = zip(_pairs(ranking), ranking.pairs, strict=True) if ranking.n_resamples else []
    rest, is_dnf = c.finished, scores.means.isna()
    return _tests(ranking) | {
        "groups": c.decisive.groups(),
        "critical_difference": ranking.critical_difference,
        "alpha": settings.alpha,
        "posthoc": settings.posthoc,
        "baseline": settings.baseline,
        "margin": settings.margin,
        "effects": [asdict(e) | scores.tally(e.method, settings.baseline) for e in c.effects],
        "lower_is_better": scores.lower_is_better,
        "timing": scores.timing,
        "datasets": list(scores.means.index),
        "generated": [name for name in scores.means.index if name in analysis.generated],
        "left_out": (analysis.study.incomplete if analysis.study else {}) | scores.left_out,
        "notes": [*scores.notes, *filter(None, [ranking.caveat])],
        "claims": [_verdict(v) for v in analysis.verdicts if scores.key in v.claim.measures],
        "resampled_t": [p | {"t": test.lead, "df": ranking.n_resamples - 1} for p, test in t_tests],
        "control": [pair | scores.tally(pair["a"], pair["b"]) for pair in against_control],
        "bayes": [chances._asdict() for chances in c.bayes],
        "dnf": {name: list(row.index[row]) for name, row in is_dnf.iterrows() if row.any()},
        "finished": rest and {"datasets": list(rest.scores.means.index)} | _tests(rest.ranking),
        "without": list(settings.without),
        "convention": None if scores.timing else analysis.convention,
    }


def _tests(ranking: Ranking) -> _Record:
    friedman = ranking.friedman._asdict() if ranking.friedman else dict.fromkeys(Friedman._fields)
    return {
        "ranks": ranking.mean_ranks,
        "friedman": friedman | {"rejects": ranking.rejects},
        "pairs": _pairs(ranking) if ranking.friedman else [],
    }


def _pairs(ranking: Ranking) -> list[_Record]:
    return [
        {"a": pair.a, "b": pair.b, "p": pair.p, "adjusted_p": pair.adjusted_p}
        | {"winner": ranking.winner(pair), "different": ranking.winner(pair) is not None}
        for pair in ranking.pairs
    ]


def _verdict(verdict: Verdict) -> _Record:
    claim, other, size = verdict.claim, verdict.with_zero_f, verdict.size
    return {
        "topic": claim.topic,
        "claim": claim.says,
        "paper": claim.paper,
        "rule": claim.rule.describe(),
        "ours": verdict.ours,
        "verdict": verdict.outcome,
        "n_datasets": len(verdict.datasets),
        "ideal_projection": verdict.projection,
        "ours_with_zero_f": other and other.ours,
        "verdict_with_zero_f": other and other.outcome,
        "provisional": "; ".join(verdict.provisional) or None,
        "effect_measure": size and size.scores.key,
        "effect_method": size and size.effect.method,
        **{f"effect_{part}": size and getattr(size.effect.difference, part) for part in _ESTIMATE},
    }


def _plain(record: _Record) -> Any:
    """JSON has no NaN or infinity, and digits past the twelfth differ between machines."""
    return json.loads(json.dumps(record), parse_constant=_NOT_FINITE.get, parse_float=round_off)


def _csv_rows(key: str, measure: _Record) -> Iterator[tuple[str, _Record]]:
    """The lists of a measure's JSON, each row with the name of its file."""
    test = {"n_datasets": len(measure["datasets"]), "alpha": measure["alpha"]} | measure["friedman"]
    against = {"baseline": measure["baseline"], "margin": measure["margin"]}
    lists = {name: measure[name] for name in ("resampled_t", "control", "bayes")} | {
        "ranks": [{"method": name, "mean_rank": rank} for name, rank in measure["ranks"].items()],
        "friedman": [test] if measure["pairs"] else [],
        "pairs": [{"posthoc": measure["posthoc"]} | pair for pair in measure["pairs"]],
        "effects": [against | effect for effect in measure["effects"]],
    }
    return ((name, {"measure": key} | row) for name, rows in lists.items() for row in rows)


def _score_tables(c: Comparison) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each is one that `pcc stats` can read."""
    scores, kinds = c.scores, {"means": c.scores.means}
    if scores.deviations is not None:
        kinds["deviations"] = scores.deviations.loc[scores.means.index]
    if c.effects:
        kinds["variations"] = scores.variations(c.settings.baseline).map(round_off)
    # A method may be called "dataset", and no two columns may share a name.
    corner = next(name for name in ("dataset", "dataset name", "") if name not in scores.means)
    for kind, frame in kinds.items():
        cells = frame.astype(object).mask(scores.means.isna(), DNF)
        yield f"{safe_filename(scores.key)}_{kind}", cells.rename_axis(index=corner).reset_index()
