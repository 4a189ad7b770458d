"""The figures/ folder."""

from pathlib import Path

import matplotlib
import pandas as pd

from pcc_bench.report import outputs
from pcc_bench.report.figures.canvas import render
from pcc_bench.report.figures.plan import plan_charts
from pcc_bench.stats.analysis import Analysis
from pcc_bench.store.jobs import digest
from pcc_bench.text import write_atomically
from pcc_bench.version import VERSION

_FORMATS = ("png", "pdf")


def write_figures(analysis: Analysis, root: Path, bare: bool) -> list[Path]:
    charts = [c for topic in plan_charts(analysis, analysis.shown).values() for c in topic]
    names = [f"{chart.stem}.{kind}" for chart in charts for kind in _FORMATS]
    folder = outputs.output_folder(root / "figures", names)
    for chart in charts:
        for kind, content in render(chart, _FORMATS, bare).items():
            write_atomically(folder / f"{chart.stem}.{kind}", content)
    outputs.record_files(folder, names, _source(analysis, bare))
    return [folder / name for name in names]


def current_figures(analysis: Analysis, root: Path, bare: bool) -> list[Path] | None:
    """The figures, if drawing them again would change nothing."""
    return outputs.current_files(root / "figures", _source(analysis, bare))


def _source(analysis: Analysis, bare: bool) -> str:
    study = analysis.study
    results = study and (study.info, int(pd.util.hash_pandas_object(study.runs).sum()))
    versions = [VERSION, matplotlib.__version__]
    return digest(results, repr(analysis.settings), analysis.without, bare, versions)
