"""From the PATH of a command to analyses, each with the folder that its outputs go to."""

from collections.abc import Iterator
from pathlib import Path

from pcc_bench.stats.analysis import Analysis, analyse_study, analyse_table
from pcc_bench.stats.score_tables.reading import read_scores
from pcc_bench.stats.settings import AnalysisOptions
from pcc_bench.store.exports import RUNS
from pcc_bench.store.manifest import MANIFEST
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
        analysis = analyse_table(path.stem, read_scores(path, options.lower_is_better), options)
        yield analysis, out or path.with_name(f"{path.stem}-results")
        return
    for folder in find_studies(path):
        root = out / folder.relative_to(path) if out else folder
        yield analyse_study(load_study(folder), options), root
