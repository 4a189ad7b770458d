"""Everything that is known about a study or a score table, for the report to show."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from pcc_bench.errors import InputError
from pcc_bench.measures.catalog import MEASURES, PAPER_MEASURES, ZERO_CONVENTION
from pcc_bench.stats import differences
from pcc_bench.stats.claims import Claims, Verdict, claims_path, judge, load_claims
from pcc_bench.stats.jobs import FinishedJobs
from pcc_bench.stats.ranking import rank_methods
from pcc_bench.stats.score_tables.reading import read_scores
from pcc_bench.stats.scores import Scores
from pcc_bench.stats.settings import AnalysisOptions, find_name, match_name
from pcc_bench.store.exports import RUNS
from pcc_bench.store.manifest import MANIFEST, Manifest, StoredMethod, read_manifest
from pcc_bench.store.study import Study, find_studies, load_study
from pcc_bench.text import counted

_MOST_MAIN = 10  # measures


class Analysis:
    """Of a study's jobs, or of a score table, for which all that is about jobs is empty."""

    def __init__(
        self, path: Path, scores: list[Scores], settings: AnalysisOptions, jobs: FinishedJobs | None
    ) -> None:
        self.path, self.settings = path, settings
        self.study = study = jobs.study if jobs else None
        self.name = study.name if study else path.stem
        self.jobs, self.runs = jobs, jobs.tested if jobs else pd.DataFrame()
        self.datasets = jobs.datasets if jobs else {}
        self.methods = study.info["methods"] if study else []
        self.generated = {name for name, dataset in self.datasets.items() if dataset["generated"]}
        self.is_regression = study is not None and study.info["task"] == "regression"
        self.convention = study.info["convention"] if study and not self.is_regression else None
        self.claims: Claims | None = None
        self.verdicts: list[Verdict] = []
        self.notes: list[str] = []  # on what was asked for and could not be done
        self.comparisons = {each.key: Comparison(self, each) for each in scores}

        # What to show. The paper's figures are about parallel chains.
        self.in_depth = settings.everything or any(map(is_parallel_chain, self.methods))
        filled = [c for c in self.comparisons.values() if not c.scores.all_means.empty]
        measures, self.headline = _all_and_main([c for c in filled if not c.scores.timing])
        self.measures = measures if settings.everything else self.headline
        # The total time is the measured one, unless more methods have a projected one.
        totals = [c for c in filled if c.scores.timing and "total" in c.scores.key]
        total = sorted(totals, key=lambda c: -c.scores.all_means.shape[1])[:1]
        self.summary = self.headline + total if self.headline else []
        self.times = [c for c in filled if c.scores.timing] if self.in_depth else total

    def basis(self, datasets: Collection[str]) -> str:
        """For instance: `7 datasets (6 generated)`."""
        generated = len(self.generated.intersection(datasets))
        count = counted(len(datasets), "dataset")
        return f"{count} ({generated} generated)" if generated else count


class Comparison:
    """The methods compared in one measure."""

    def __init__(self, analysis: Analysis, scores: Scores) -> None:
        self.analysis, self.scores, self.settings = analysis, scores, analysis.settings
        settings, gains = self.settings, scores.gains
        ranked = gains.drop(columns=self._unranked(), errors="ignore")
        self.ranking = rank_methods(ranked, settings.alpha, settings.posthoc)  # with all pairs
        if scores.resamples is not None:
            dataset = analysis.datasets[gains.index[0]]
            share, rows = dataset.get("holdout") or 1 / dataset["folds"], dataset["rows"]
            splits = scores.resamples[ranked.columns] * scores.sign
            self.ranking = differences.with_resampled_test(self.ranking, splits, share, rows)
        self.decisive = self.ranking.against(settings.control)  # with a control, its pairs alone
        self.effects = differences.measure_effects(
            scores, settings.baseline, settings.alpha, settings.margin
        )

    @cached_property
    def finished(self) -> "Comparison | None":
        """Where there are DNFs, the same on the datasets that all methods finished."""
        rest = replace(self.scores, means=self.scores.means.dropna(), resamples=None)
        return Comparison(self.analysis, rest) if self.scores.has_dnf else None

    @cached_property
    def bayes(self) -> list[differences.Chances]:
        scores = self.scores
        if not self.settings.bayes or len(scores.means) < 2:
            return []
        if scores.timing:  # times have no common scale, so for them the margin is a share
            scores = replace(scores, means=scores.means.clip(lower=1e-12).map(math.log))
        gains = scores.gains[list(self.ranking.mean_ranks)]
        return differences.bayesian_signed_ranks(gains, self.settings.margin)

    def _unranked(self) -> list[str]:
        """In a study of the paper's design, as in the paper, run times rank the chains only."""
        kinds = {method["name"]: method["kind"] for method in self.analysis.methods}
        if not self.scores.timing or set(kinds.values()) - {"predictions"} != {"br", "cc", "pcc"}:
            return []
        referred_to = self.settings.baseline, self.settings.control
        return [name for name, kind in kinds.items() if kind == "br" and name not in referred_to]


def is_parallel_chain(method: StoredMethod) -> bool:
    return method["kind"] in ("pcc", "prc") or (method["kind"] in ("cc", "rc") and method["k"] > 1)


def _all_and_main(found: list[Comparison]) -> tuple[list[Comparison], list[Comparison]]:
    """Less F's unasked twins. Of dozens, the main ones are the paper's and any beyond `all`."""
    found = [c for c in found if c.scores.key not in ZERO_CONVENTION.values()] or found
    main = [c for c in found if c.scores.key in PAPER_MEASURES or c.scores.key not in MEASURES]
    return found, found if len(found) <= _MOST_MAIN else (main or found)[:_MOST_MAIN]


def analyse_path(path: Path, out: Path | None, **given: Any) -> Iterator[tuple[Analysis, Path]]:
    """Each analysis of a command's PATH and options, with the folder that its outputs go to."""
    options = AnalysisOptions(**{name: value for name, value in given.items() if value is not None})
    if path.name in (MANIFEST, RUNS) and path.with_name(MANIFEST).is_file():
        path = path.parent
    if path.is_file():
        scores = read_scores(path, options.lower_is_better, options.without)
        settings = options.settle(dict.fromkeys(m for s in scores for m in s.means.columns), {})
        yield Analysis(path, scores, settings, None), out or path.with_name(f"{path.stem}-results")
    elif (folders := find_studies(path)) == [path]:
        yield analyse_study(load_study(path), options), out or path
    else:
        for analysis in _analyse_studies(folders, options):
            yield analysis, out / analysis.path.name if out else analysis.path


def analyse_study(study: Study, options: AnalysisOptions) -> Analysis:
    if options.lower_is_better:
        raise InputError("--lower-is-better is for a table of scores; a study knows its measures.")
    without = tuple(find_name("--without", name, _names(study.info)) for name in options.without)
    jobs = FinishedJobs(study.without(without))
    if not jobs.methods:
        raise InputError("--without leaves no method to compare.")
    settings = replace(options, without=without).settle(jobs.methods, study.info["config"])
    scores = jobs.all_scores()
    analysis = Analysis(study.folder, list(scores.values()), settings, jobs)
    source = study.info["config"].get("claims")
    if source and (path := claims_path(source, study.folder)).is_file():
        analysis.claims = claims = load_claims(path, study.info["measures"])
        analysis.verdicts = [judge(claims, claim, scores, jobs) for claim in claims.claims]
    elif source:  # a study copied from another machine is still worth reading
        analysis.notes.append(f"No verdicts: the claims file {source} is missing.")
    return analysis


def _analyse_studies(folders: list[Path], options: AnalysisOptions) -> Iterator[Analysis]:
    """The most recently run comes last. A name in an option applies to the studies that have it."""
    infos = {folder: read_manifest(folder) for folder in folders}
    named = [name for name in (*options.without, options.baseline, options.control) if name]
    everywhere = dict.fromkeys(name for info in infos.values() for name in _names(info))
    for name in named:
        find_name("The name", name, everywhere)
    for folder in sorted(folders, key=lambda folder: _last_run(infos[folder])):
        absent = [name for name in named if not match_name(name, _names(infos[folder]))]
        own = replace(
            options,
            without=tuple(name for name in options.without if name not in absent),
            baseline="" if options.baseline in absent else options.baseline,
            control="" if options.control in absent else options.control,
        )
        analysis = analyse_study(load_study(folder), own)
        analysis.notes += [f"Not in this study: {', '.join(absent)}."] if absent else []
        yield analysis


def _names(info: Manifest) -> list[str]:
    """Of a study's methods and datasets."""
    stored = [each["name"] for each in (*info["methods"], *info["datasets"])]
    return [*stored, *info["waiting"], *info["unavailable"]]


def _last_run(info: Manifest) -> str:
    return max((invocation["started_at"] for invocation in info["history"]), default="")
