"""From the PATH of a command to analyses, each with the folder that its outputs go to."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pcc_bench.stats.analysis import Analysis, analyse_study, analyse_table, study_names
from pcc_bench.stats.score_tables.reading import read_scores
from pcc_bench.stats.settings import AnalysisOptions, find_name, match_name
from pcc_bench.store.exports import RUNS
from pcc_bench.store.manifest import MANIFEST, Manifest, read_manifest
from pcc_bench.store.study import find_studies, load_study


def holds_studies(path: Path) -> bool:
    """Is this a folder of studies, as opposed to one study or a score table?"""
    return not path.is_file() and find_studies(path) != [path]


def analyse_path(
    path: Path, options: AnalysisOptions, out: Path | None
) -> Iterator[tuple[Analysis, Path]]:
    if path.name in (MANIFEST, RUNS) and path.with_name(MANIFEST).is_file():
        path = path.parent
    if path.is_file():
        scores = read_scores(path, options.lower_is_better, options.without)
        yield analyse_table(path, scores, options), out or path.with_name(f"{path.stem}-results")
    elif not holds_studies(path):
        yield analyse_study(load_study(path), options), out or path
    else:
        for analysis in _analyse_studies(find_studies(path), options):
            yield analysis, out / analysis.path.name if out else analysis.path


def _analyse_studies(folders: list[Path], options: AnalysisOptions) -> Iterator[Analysis]:
    """The most recently run comes last. A name in an option applies to the studies that have it."""
    infos = {folder: read_manifest(folder) for folder in folders}
    named = [name for name in (*options.without, options.baseline, options.control) if name]
    everywhere = dict.fromkeys(name for info in infos.values() for name in study_names(info))
    for name in named:
        find_name("The name", name, everywhere)
    for folder in sorted(folders, key=lambda folder: _last_run(infos[folder])):
        absent = [name for name in named if not match_name(name, study_names(infos[folder]))]
        own = replace(
            options,
            without=tuple(name for name in options.without if name not in absent),
            baseline=None if options.baseline in absent else options.baseline,
            control=None if options.control in absent else options.control,
        )
        analysis = analyse_study(load_study(folder), own)
        notes = [f"Not in this study: {', '.join(absent)}."] if absent else []
        yield replace(analysis, notes=(*analysis.notes, *notes))


def _last_run(info: Manifest) -> str:
    return max((invocation["started_at"] for invocation in info["history"]), default="")
