"""An analysis as JSON and CSV, for scripts."""

import json
import math
from dataclasses import asdict
from typing import Any

import pandas as pd

from pcc_bench.stats.analysis import Analysis, Comparison
from pcc_bench.stats.claims.verdicts import Verdict
from pcc_bench.stats.effects import WinTieLoss, tally, variations
from pcc_bench.stats.scores import DNF
from pcc_bench.stats.significance.friedman import Friedman, round_off
from pcc_bench.stats.significance.ranking import Pair
from pcc_bench.text import csv_text, safe_filename

_ESTIMATE = ("mean", "median", "low", "high")
_LISTS = ("ranks", "friedman", "pairs", "resampled_t", "control", "bayes", "effects", "claims")


def as_json(analysis: Analysis) -> dict[str, Any]:
    """Keyed by measure and nothing else, so that a script can loop over it."""
    return {key: _plain(_measure(analysis, c)) for key, c in analysis.comparisons.items()}


def dump_json(content: dict[str, Any]) -> str:
    return json.dumps(content, indent=2, allow_nan=False)


def stats_files(analysis: Analysis) -> dict[str, str]:
    """The contents of stats/, by name."""
    content = as_json(analysis)
    frames = _per_dataset_frames(analysis) | _list_frames(content, analysis.verdicts)
    files = {f"{name}.csv": csv_text(frame) for name, frame in frames.items()}
    return files | {"stats.json": dump_json(content) + "\n"}


def _measure(analysis: Analysis, comparison: Comparison) -> dict[str, Any]:
    scores, ranking, settings = comparison.scores, comparison.ranking, analysis.settings
    incomplete = analysis.study.incomplete if analysis.study else {}
    return {
        "ranks": ranking.mean_ranks,
        "friedman": _friedman(ranking.friedman) | {"rejects": ranking.rejects},
        "pairs": [_pair(pair) for pair in ranking.pairs if ranking.friedman],
        "groups": comparison.decisive.groups(),
        "critical_difference": ranking.critical_difference,
        "alpha": settings.alpha,
        "posthoc": settings.posthoc,
        "baseline": settings.baseline,
        "margin": settings.margin,
        "effects": [
            asdict(effect) | tally(scores, effect.method, settings.baseline)._asdict()
            for effect in comparison.effects
        ],
        "lower_is_better": scores.lower_is_better,
        "timing": scores.timing,
        "datasets": list(scores.means.index),
        "generated": [name for name in scores.means.index if name in analysis.generated],
        "left_out": incomplete | scores.left_out,
        "notes": [*scores.notes, *filter(None, [ranking.caveat])],
        "claims": [_verdict(v) for v in analysis.verdicts if scores.key in v.claim.measures],
        "resampled_t": [
            _pair(pair) | {"t": pair.lead, "df": ranking.n_resamples - 1}
            for pair in ranking.pairs
            if ranking.n_resamples
        ],
        "control": [
            _pair(pair) | tally(scores, pair.a, pair.b)._asdict()
            for pair in comparison.decisive.pairs
            if comparison.decisive.control
        ],
        "bayes": [chances._asdict() for chances in comparison.bayes],
        "dnf": {
            name: list(row.index[row]) for name, row in scores.means.isna().iterrows() if row.any()
        },
        "finished": comparison.finished and _finished(comparison.finished),
        "without": list(settings.without),
        "convention": None if scores.timing else analysis.convention,
    }


def _pair(pair: Pair) -> dict[str, Any]:
    found = {key: value for key, value in asdict(pair).items() if key != "lead"}
    return found | {"different": pair.winner is not None}


def _finished(comparison: Comparison) -> dict[str, Any]:
    ranking = comparison.ranking
    return {
        "datasets": list(comparison.scores.means.index),
        "ranks": ranking.mean_ranks,
        "friedman": _friedman(ranking.friedman) | {"rejects": ranking.rejects},
        "pairs": [_pair(pair) for pair in ranking.pairs],
    }


def _friedman(test: Friedman | None) -> dict[str, Any]:
    if test is None:
        return dict.fromkeys(["chi2", "df", "p", "tie_corrected", "iman_davenport"])
    return {
        "chi2": test.chi2,
        "df": test.df,
        "p": test.p,
        "tie_corrected": {"chi2": test.tie_corrected_chi2, "p": test.tie_corrected_p},
        "iman_davenport": {
            "F": test.iman_davenport_f,
            "df1": test.df,
            "df2": test.iman_davenport_df,
            "p": test.iman_davenport_p,
        },
    }


def _verdict(verdict: Verdict) -> dict[str, Any]:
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
        "effect_measure": size and size.measure,
        "effect_method": size and size.effect.method,
        **{f"effect_{part}": size and getattr(size.effect.difference, part) for part in _ESTIMATE},
    }


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity, and digits past the twelfth differ between machines."""
    match value:
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list():
            return [_plain(item) for item in value]
        case float() if math.isnan(value):
            return None
        case float():
            return round_off(value) if math.isfinite(value) else str(value)
    return value


def _per_dataset_frames(analysis: Analysis) -> dict[str, pd.DataFrame]:
    """Each is a score table that `pcc stats` can read."""
    baseline, frames = analysis.settings.baseline, {}
    for key, comparison in analysis.comparisons.items():
        scores = comparison.scores
        if scores.means.empty:
            continue
        kinds = {"means": scores.means}
        if scores.deviations is not None:
            kinds["deviations"] = scores.deviations.loc[scores.means.index]
        if comparison.effects:
            kinds["variations"] = variations(scores, baseline).map(round_off)
        # A method may be called "dataset", and no two columns may share a name.
        corner = next(name for name in ("dataset", "dataset name", "") if name not in scores.means)
        for kind, frame in kinds.items():
            cells = frame.astype(object).mask(scores.means.isna(), DNF) if scores.has_dnf else frame
            frames[f"{safe_filename(key)}_{kind}"] = cells.rename_axis(index=corner).reset_index()
    return frames


def _list_frames(content: dict[str, Any], verdicts: tuple[Verdict, ...]) -> dict[str, pd.DataFrame]:
    lists: dict[str, list[dict[str, Any]]] = {name: [] for name in _LISTS}
    for key, measure in content.items():
        lead = {"measure": key}
        ranks = measure["ranks"].items()
        lists["ranks"] += [lead | {"method": method, "mean_rank": rank} for method, rank in ranks]
        if measure["pairs"]:
            size = {"n_datasets": len(measure["datasets"]), "alpha": measure["alpha"]}
            lists["friedman"].append(lead | size | measure["friedman"])
        lists["pairs"] += [lead | {"posthoc": measure["posthoc"]} | p for p in measure["pairs"]]
        for name in ("resampled_t", "control", "bayes"):
            lists[name] += [lead | pair for pair in measure[name]]
        against = {"baseline": measure["baseline"], "margin": measure["margin"]}
        lists["effects"] += [lead | against | effect for effect in measure["effects"]]
    lists["claims"] = [_plain(_verdict(verdict)) for verdict in verdicts]
    frames = {name: pd.json_normalize(rows, sep="_") for name, rows in lists.items() if rows}
    for count in WinTieLoss._fields if "effects" in frames else ():
        frames["effects"][count] = frames["effects"].pop(count)  # they are the last columns
    return frames
