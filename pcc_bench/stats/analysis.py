"""Everything that is known about a study or a score table, for the report to show."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from pcc_bench.errors import InputError
from pcc_bench.measures.catalog import MEASURES, PAPER_MEASURES, ZERO_CONVENTION
from pcc_bench.stats import timing
from pcc_bench.stats.averaging import TIMES, FinishedJobs
from pcc_bench.stats.claims.file import Claims, claims_path, load_claims
from pcc_bench.stats.claims.verdicts import Verdict, judge_claims
from pcc_bench.stats.effects import Effect, measure_effects
from pcc_bench.stats.scores import Scores
from pcc_bench.stats.settings import AnalysisOptions, AnalysisSettings, find_name
from pcc_bench.stats.significance.differences import with_resampled_test
from pcc_bench.stats.significance.ranking import Pair, Ranking, rank_methods
from pcc_bench.store.manifest import Manifest
from pcc_bench.store.study import Study
from pcc_bench.text import counted

_MOST_HEADLINE_MEASURES = 10


@dataclass(frozen=True)
class Comparison:
    """The methods compared in one measure."""

    scores: Scores
    ranking: Ranking
    effects: list[Effect]
    against_control: tuple[Pair, ...]
    finished: Ranking | None  # where there are DNFs, on the datasets that every method finished


@dataclass(frozen=True)
class Analysis:
    name: str
    path: Path
    settings: AnalysisSettings
    comparisons: dict[str, Comparison]
    without: tuple[str, ...] = ()
    study: Study | None = None  # None for a score table
    runs: pd.DataFrame = field(default_factory=pd.DataFrame)  # the finished jobs that are tested
    generated: frozenset[str] = frozenset()
    claims: Claims | None = None
    verdicts: tuple[Verdict, ...] = ()
    notes: tuple[str, ...] = ()  # on what was asked for and could not be done

    @property
    def shown(self) -> list[Comparison]:
        """Those with any scores, apart from F's twins with 0/0 as 0, which every study has."""
        others = self.comparisons.keys() - {*TIMES, *ZERO_CONVENTION.values()}
        twins = ZERO_CONVENTION.values() if others else ()
        return [
            comparison
            for key, comparison in self.comparisons.items()
            if key not in twins and not comparison.scores.all_means.empty
        ]

    @property
    def headline(self) -> list[Comparison]:
        """The study's measures and times. Of dozens, the paper's five and any beyond `all`."""
        keys = [c.scores.key for c in self.shown if not c.scores.timing]
        if len(keys) > _MOST_HEADLINE_MEASURES:
            chosen = [key for key in keys if key in PAPER_MEASURES or key not in MEASURES]
            keys = (chosen or keys)[:_MOST_HEADLINE_MEASURES]
        return [c for c in self.shown if c.scores.timing or c.scores.key in keys]

    @property
    def is_regression(self) -> bool:
        return self.study is not None and self.study.info["task"] == "regression"

    @property
    def convention(self) -> str | None:
        """None where it decides nothing that we know of."""
        return None if self.study is None or self.is_regression else self.study.info["convention"]

    def basis(self, datasets: Collection[str]) -> str:
        """For instance: `7 datasets (6 generated)`."""
        generated = len(self.generated.intersection(datasets))
        count = counted(len(datasets), "dataset")
        return f"{count} ({generated} generated)" if generated else count


def analyse_table(path: Path, scores: Scores, options: AnalysisOptions) -> Analysis:
    settings = options.settle(list(scores.means.columns), {})
    comparisons = {scores.key: _compare(scores, settings, None)}
    return Analysis(path.stem, path, settings, comparisons, options.without)


def analyse_study(study: Study, options: AnalysisOptions) -> Analysis:
    if options.lower_is_better:
        raise InputError("--lower-is-better is for a table of scores; a study knows its measures.")
    names = study_names(study.info)
    without = tuple(find_name("--without", name, names) for name in options.without)
    study = study.without(without) if without else study
    if not study.info["methods"]:
        raise InputError("--without leaves no method to compare.")

    info, jobs = study.info, FinishedJobs(study)
    settings = options.settle(jobs.methods, info["config"])
    scores = {key: jobs.measure_scores(key) for key in info["measures"]}
    scores |= {key: _with_core_note(jobs.time_scores(key), jobs) for key in TIMES}
    analysis = Analysis(
        study.name,
        study.folder,
        settings,
        {key: _compare(each, settings, study) for key, each in scores.items()},
        without,
        study,
        jobs.tested,
        frozenset(dataset["name"] for dataset in info["datasets"] if dataset["generated"]),
    )
    if (source := info["config"].get("claims")) is None:
        return analysis
    path = claims_path(source, study.folder)
    if not path.is_file():  # a study copied from another machine is still worth reading
        return replace(analysis, notes=(f"No verdicts: the claims file {source} is missing.",))
    claims = load_claims(path, info["measures"])
    return replace(analysis, claims=claims, verdicts=judge_claims(claims, scores, jobs))


def study_names(info: Manifest) -> list[str]:
    """Of its methods and datasets."""
    stored = [each["name"] for each in (*info["methods"], *info["datasets"])]
    return [*stored, *info["waiting"], *info["unavailable"]]


def _with_core_note(scores: Scores, jobs: FinishedJobs) -> Scores:
    beyond = timing.beyond_physical_cores(jobs.runs, jobs.study.info)
    if scores.timing != "measured" or not beyond:
        return scores
    note = (
        f"Measured with more workers than the {min(beyond.values())} physical cores, so that "
        f"workers shared cores: {', '.join(beyond)}."
    )
    return replace(scores, notes=(*scores.notes, note))


def _compare(scores: Scores, settings: AnalysisSettings, study: Study | None) -> Comparison:
    unranked = _unranked_in_time(study, settings) if study and scores.timing else []
    means = scores.means.drop(columns=unranked, errors="ignore")
    test = scores.lower_is_better, settings.alpha, settings.posthoc
    ranking = rank_methods(means, *test)
    if study and scores.resamples is not None:
        (dataset,) = (d for d in study.info["datasets"] if d["name"] in means.index)
        gains = scores.resamples[means.columns] * (-1 if scores.lower_is_better else 1)
        ranking = with_resampled_test(ranking, gains, 1 / dataset["folds"], dataset["rows"])
    return Comparison(
        scores,
        ranking,
        measure_effects(scores, settings.baseline, settings.alpha, settings.margin),
        ranking.against(settings.control) if settings.control else (),
        rank_methods(means.dropna(), *test) if means.isna().to_numpy().any() else None,
    )


def _unranked_in_time(study: Study, settings: AnalysisSettings) -> list[str]:
    """In a study of the paper's design, as in the paper, run times rank the chains only."""
    methods, referred_to = study.info["methods"], (settings.baseline, settings.control)
    if {method["kind"] for method in methods} != {"br", "cc", "pcc"}:
        return []
    return [m["name"] for m in methods if m["kind"] == "br" and m["name"] not in referred_to]
