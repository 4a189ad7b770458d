"""Everything that is known about a study or a score table, for the report to show."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from pcc_bench.errors import InputError
from pcc_bench.measures.catalog import MEASURES, PAPER_MEASURES, ZERO_CONVENTION
from pcc_bench.stats import timing
from pcc_bench.stats.averaging import TIMES, FinishedJobs, timed_methods
from pcc_bench.stats.claims.file import Claims, claims_path, load_claims
from pcc_bench.stats.claims.verdicts import Verdict, judge_claims
from pcc_bench.stats.effects import Effect, measure_effects
from pcc_bench.stats.scores import Scores
from pcc_bench.stats.settings import AnalysisOptions, AnalysisSettings, find_name
from pcc_bench.stats.significance.differences import (
    Chances,
    bayesian_signed_ranks,
    with_resampled_test,
)
from pcc_bench.stats.significance.ranking import Ranking, gains, rank_methods
from pcc_bench.store.manifest import Manifest, StoredMethod
from pcc_bench.store.study import Study
from pcc_bench.text import counted

_MOST_HEADLINE_MEASURES = 10


@dataclass(frozen=True)
class Comparison:
    """The methods compared in one measure."""

    scores: Scores
    ranking: Ranking  # with all pairs
    decisive: Ranking  # the same; or with a control, its pairs alone
    effects: list[Effect]
    bayes: tuple[Chances, ...]
    finished: "Comparison | None"  # where there are DNFs, on the datasets that all methods finished


@dataclass(frozen=True)
class Analysis:
    name: str
    path: Path
    settings: AnalysisSettings
    comparisons: dict[str, Comparison]
    study: Study | None = None  # None for a score table
    runs: pd.DataFrame = field(default_factory=pd.DataFrame)  # the finished jobs that are tested
    generated: frozenset[str] = frozenset()
    claims: Claims | None = None
    verdicts: tuple[Verdict, ...] = ()
    notes: tuple[str, ...] = ()  # on what was asked for and could not be done

    @property
    def measures(self) -> list[Comparison]:
        """The measures that get a table and a diagram."""
        return self._with_scores() if self.settings.everything else self.headline

    @property
    def headline(self) -> list[Comparison]:
        """Of dozens of measures, the paper's five and any beyond `all`."""
        found = self._with_scores()
        main = [c for c in found if c.scores.key in PAPER_MEASURES or c.scores.key not in MEASURES]
        most = _MOST_HEADLINE_MEASURES
        return found if len(found) <= most else (main or found)[:most]

    def _with_scores(self) -> list[Comparison]:
        """Apart from F's twins with 0/0 as 0, which a study adds unasked."""
        found = [c for c in self.comparisons.values() if not c.scores.all_means.empty]
        found = [c for c in found if not c.scores.timing]
        return [c for c in found if c.scores.key not in ZERO_CONVENTION.values()] or found

    @property
    def times(self) -> list[Comparison]:
        """The times that get a table."""
        found = [c for c in self.comparisons.values() if c.scores.timing]
        return [c for c in found if not c.scores.all_means.empty] if self.in_depth else self.total

    @property
    def total(self) -> list[Comparison]:
        """The total time, if there is one: measured, unless more methods have a projected one."""
        found = [self.comparisons[key] for key in ("total_s", "ideal_total_s") if self.study]
        found = [c for c in found if not c.scores.all_means.empty]
        return sorted(found, key=lambda c: -c.scores.all_means.shape[1])[:1]

    @property
    def in_depth(self) -> bool:
        """Whether to show the paper's figures, which are about parallel chains."""
        methods = self.study.info["methods"] if self.study else []
        return self.settings.everything or any(map(is_parallel_chain, methods))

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


def is_parallel_chain(method: StoredMethod) -> bool:
    return method["kind"] in ("pcc", "prc") or (method["kind"] in ("cc", "rc") and method["k"] > 1)


def analyse_table(path: Path, measures: list[Scores], options: AnalysisOptions) -> Analysis:
    settings = options.settle([*dict.fromkeys(m for s in measures for m in s.means.columns)], {})
    comparisons = {scores.key: _compare(scores, settings, None) for scores in measures}
    return Analysis(path.stem, path, settings, comparisons)


def analyse_study(study: Study, options: AnalysisOptions) -> Analysis:
    if options.lower_is_better:
        raise InputError("--lower-is-better is for a table of scores; a study knows its measures.")
    names = study_names(study.info)
    without = tuple(find_name("--without", name, names) for name in options.without)
    study = study.without(without) if without else study
    if not study.info["methods"]:
        raise InputError("--without leaves no method to compare.")

    info, jobs = study.info, FinishedJobs(study)
    settings = replace(options, without=without).settle(jobs.methods, info["config"])
    scores = {key: jobs.measure_scores(key) for key in info["measures"]}
    scores |= {key: _with_core_note(jobs.time_scores(key), jobs) for key in TIMES}
    analysis = Analysis(
        study.name,
        study.folder,
        settings,
        {key: _compare(each, settings, study) for key, each in scores.items()},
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
    ranking = rank_methods(means, scores.lower_is_better, settings.alpha, settings.posthoc)
    if study and scores.resamples is not None:
        (dataset,) = (d for d in study.info["datasets"] if d["name"] in means.index)
        share = dataset.get("holdout") or 1 / dataset["folds"]
        splits = scores.resamples[means.columns] * (-1 if scores.lower_is_better else 1)
        ranking = with_resampled_test(ranking, splits, share, dataset["rows"])
    bayes, finished = tuple[Chances, ...](), None
    if settings.bayes and len(means) > 1:
        # Times have no common scale, so for them the margin is a share.
        values = means.clip(lower=1e-12).map(math.log) if scores.timing else means
        bayes = bayesian_signed_ranks(gains(values, scores.lower_is_better), settings.margin)
    if scores.has_dnf:
        rest = replace(scores, means=scores.means.dropna(), resamples=None)
        finished = _compare(rest, replace(settings, bayes=False), study)
    effects = measure_effects(scores, settings.baseline, settings.alpha, settings.margin)
    return Comparison(scores, ranking, ranking.against(settings.control), effects, bayes, finished)


def _unranked_in_time(study: Study, settings: AnalysisSettings) -> list[str]:
    """In a study of the paper's design, as in the paper, run times rank the chains only."""
    methods, referred_to = timed_methods(study.info), (settings.baseline, settings.control)
    if {method["kind"] for method in methods} != {"br", "cc", "pcc"}:
        return []
    return [m["name"] for m in methods if m["kind"] == "br" and m["name"] not in referred_to]
