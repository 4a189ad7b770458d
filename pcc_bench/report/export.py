"""An analysis as JSON and CSV, for scripts."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from pcc_bench.report.outputs import output_folder
from pcc_bench.stats.analysis import Analysis, Comparison
from pcc_bench.stats.claims.verdicts import Verdict
from pcc_bench.stats.effects import variations
from pcc_bench.stats.friedman import Friedman, round_off
from pcc_bench.stats.scores import EVERY_KEY
from pcc_bench.text import write_atomically, write_csv

_PER_DATASET = [f"{k}_{kind}" for k in EVERY_KEY for kind in ("means", "deviations", "variations")]
_LISTS = ("ranks", "friedman", "pairs", "effects", "claims")


def as_json(analysis: Analysis) -> dict[str, Any]:
    """Keyed by measure and nothing else, so that a script can loop over it."""
    return {key: _plain(_measure(analysis, c)) for key, c in analysis.comparisons.items()}


def dump_json(content: dict[str, Any]) -> str:
    return json.dumps(content, indent=2, allow_nan=False)


def write_stats(analysis: Analysis, root: Path) -> Path:
    content = as_json(analysis)
    frames = _per_dataset_frames(analysis) | _list_frames(content, analysis.verdicts)
    names = [f"{name}.csv" for name in frames]
    ours = [f"{name}.csv" for name in (*_PER_DATASET, *_LISTS)]
    folder = output_folder(root / "stats", ours, names)
    write_atomically(folder / "stats.json", dump_json(content) + "\n")
    for name, frame in zip(names, frames.values(), strict=True):
        write_csv(frame, folder / name)
    return folder


def _measure(analysis: Analysis, comparison: Comparison) -> dict[str, Any]:
    scores, ranking = comparison.scores, comparison.ranking
    incomplete = analysis.study.incomplete if analysis.study else {}
    return {
        "ranks": ranking.mean_ranks,
        "friedman": _friedman(ranking.friedman) | {"rejects": ranking.rejects},
        "pairs": [asdict(pair) | {"different": pair.winner is not None} for pair in ranking.pairs],
        "groups": ranking.groups(),
        "critical_difference": ranking.critical_difference,
        **asdict(analysis.settings),
        "effects": [asdict(effect) for effect in comparison.effects],
        "lower_is_better": scores.lower_is_better,
        "timing": scores.timing,
        "datasets": list(scores.means.index),
        "generated": [name for name in scores.means.index if name in analysis.generated],
        "left_out": incomplete | scores.left_out,
        "notes": [*scores.notes, *filter(None, [ranking.caveat])],
        "claims": [_verdict(v) for v in analysis.verdicts if scores.key in v.claim.measures],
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
    claim, other = verdict.claim, verdict.with_zero_f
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
        frames[f"{key}_means"] = scores.means
        if scores.deviations is not None:
            frames[f"{key}_deviations"] = scores.deviations
        if comparison.effects:
            frames[f"{key}_variations"] = variations(scores, baseline).map(round_off)
    return {
        name: frame.rename_axis(index="dataset").reset_index(allow_duplicates=True)
        for name, frame in frames.items()
        if not frame.empty
    }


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
        against = {"baseline": measure["baseline"], "margin": measure["margin"]}
        lists["effects"] += [lead | against | effect for effect in measure["effects"]]
    lists["claims"] = [_verdict(verdict) for verdict in verdicts]
    return {name: pd.json_normalize(rows, sep="_") for name, rows in lists.items() if rows}
