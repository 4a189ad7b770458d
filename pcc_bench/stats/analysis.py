"""Everything that is known about a study or a score table, for the later stages to show."""

from dataclasses import dataclass, field, replace

import pandas as pd

from pcc_bench.errors import InputError
from pcc_bench.measures.catalog import PAPER_MEASURES, ZERO_CONVENTION
from pcc_bench.stats import wording
from pcc_bench.stats.claims.verdicts import Claims, Verdict, claims_path, judge_claims, load_claims
from pcc_bench.stats.effects import Effect, measure_effects
from pcc_bench.stats.ranking import Ranking, rank_methods
from pcc_bench.stats.scores import TIMES, Scores, metric_scores, time_scores
from pcc_bench.stats.settings import AnalysisOptions, AnalysisSettings
from pcc_bench.store.study import Study
from pcc_bench.text import counted

# Below this, waking the workers is a large part of a build, and ideal times leave that out.
LONG_BUILD_S = 0.05
_BUSY_SLOWDOWN = 1.3


@dataclass(frozen=True)
class Comparison:
    """The methods compared in one measure."""

    scores: Scores
    ranking: Ranking
    effects: list[Effect]


@dataclass(frozen=True)
class Analysis:
    name: str
    settings: AnalysisSettings
    comparisons: dict[str, Comparison]
    study: Study | None = None  # None for a score table
    runs: pd.DataFrame = field(default_factory=pd.DataFrame)  # those of complete datasets
    generated: frozenset[str] = frozenset()
    claims: Claims | None = None
    verdicts: tuple[Verdict, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def shown(self) -> list[Comparison]:
        """Those with any scores, apart from the other convention for F."""
        return [
            comparison
            for key, comparison in self.comparisons.items()
            if key not in ZERO_CONVENTION.values() and not comparison.scores.means.empty
        ]

    @property
    def headline(self) -> list[Comparison]:
        """Of a study with dozens of metrics, the paper's five and the times."""
        if sum(not c.scores.timing for c in self.shown) <= 2 * len(PAPER_MEASURES):
            return self.shown
        return [c for c in self.shown if c.scores.timing or c.scores.key in PAPER_MEASURES]

    def basis(self, datasets: "pd.Index[str] | tuple[str, ...]") -> str:
        """For instance: `7 datasets (6 generated)`."""
        generated = len(self.generated.intersection(datasets))
        count = counted(len(datasets), "dataset")
        return f"{count} ({generated} generated)" if generated else count


def analyse_table(name: str, scores: Scores, options: AnalysisOptions) -> Analysis:
    settings = options.settle(list(scores.means.columns), {})
    return Analysis(name, settings, {scores.key: _compare(scores, settings, [])})


def analyse_study(study: Study, options: AnalysisOptions) -> Analysis:
    if options.lower_is_better:
        raise InputError("--lower-is-better is for a CSV of scores; a study knows its measures.")
    info = study.info
    methods = [method["name"] for method in info["methods"]]
    settings = options.settle(methods, info["config"])
    runs = _complete_runs(study)
    scores = {key: metric_scores(runs, key, methods) for key in info["measures"]}
    scores |= {key: time_scores(runs, key, methods) for key in TIMES}
    unranked = _unranked_in_time(study, settings.baseline)
    analysis = Analysis(
        study.name,
        settings,
        {key: _compare(s, settings, unranked if s.timing else []) for key, s in scores.items()},
        study,
        runs,
        frozenset(dataset["name"] for dataset in info["datasets"] if dataset["generated"]),
        notes=_study_notes(study, runs),
    )
    return _with_verdicts(analysis, study, scores)


def _complete_runs(study: Study) -> pd.DataFrame:
    names = [d["name"] for d in study.info["datasets"] if d["name"] not in study.incomplete]
    runs = study.runs[study.runs["dataset"].isin(names)]
    place = {name: index for index, name in enumerate(names)}
    return runs.sort_values("dataset", key=lambda column: column.map(place), kind="stable")


def _unranked_in_time(study: Study, baseline: str) -> list[str]:
    """In a study of the paper's design, as in the paper, run times rank the chains only."""
    methods = study.info["methods"]
    if {method["kind"] for method in methods} != {"br", "cc", "pcc"}:
        return []
    return [m["name"] for m in methods if m["kind"] == "br" and m["name"] != baseline]


def _compare(scores: Scores, settings: AnalysisSettings, unranked: list[str]) -> Comparison:
    ranked = scores.means.drop(columns=unranked, errors="ignore")
    return Comparison(
        scores,
        rank_methods(ranked, scores.lower_is_better, settings.alpha, settings.posthoc),
        measure_effects(scores, settings.baseline, settings.alpha, settings.margin),
    )


def _study_notes(study: Study, runs: pd.DataFrame) -> tuple[str, ...]:
    notes = []
    if study.incomplete:
        notes.append(f"Left out: {wording.by_reason(study.incomplete)}.")
    if runs.empty:
        notes.append("No dataset is complete, so there is nothing to compare yet.")
    for timing, meaning in [
        ("simulated", "Simulated, with more workers than cores"),
        ("shared", "Run beside other work"),
    ]:
        if methods := ", ".join(runs.loc[runs["timing"] == timing, "method"].unique()):
            notes.append(
                f"{meaning}: {methods}. The metrics of those jobs are real; their times enter "
                "only as ideal times, a projection with no overhead in it."
            )
    if slow := _slowdowns(runs):
        factors = ", ".join(f"{method} {factor:.1f} times" for method, factor in slow.items())
        notes.append(
            f"Measured builds took longer than ideal ones: {factors}. If the machine was busy, "
            "measure again on an idle one before trusting the measured times."
        )
    return tuple(notes)


def _slowdowns(runs: pd.DataFrame) -> dict[str, float]:
    """By method, since other work can halve a parallel build's speed and spare a serial one."""
    long = runs[(runs["timing"] == "measured") & (runs["ideal_build_s"] > LONG_BUILD_S)]
    factors = (long["build_s"] / long["ideal_build_s"]).groupby(long["method"], sort=False).median()
    return {str(method): factor for method, factor in factors.items() if factor > _BUSY_SLOWDOWN}


def _with_verdicts(analysis: Analysis, study: Study, scores: dict[str, Scores]) -> Analysis:
    if (source := study.info["config"].get("claims")) is None:
        return analysis
    path = claims_path(source, study.folder)
    if not path.is_file():  # a study copied from another machine is still worth reading
        return replace(
            analysis, notes=(*analysis.notes, f"No verdicts: the claims file {source} is missing.")
        )
    claims = load_claims(path)
    return replace(analysis, claims=claims, verdicts=tuple(judge_claims(claims, scores)))
