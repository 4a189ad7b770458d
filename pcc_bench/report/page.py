"""The report as one HTML file, with its figures inside it and no script."""

import base64
from pathlib import Path

import jinja2

from pcc_bench.report.figures.canvas import Chart, render
from pcc_bench.report.figures.files import paper_figure, plan_charts
from pcc_bench.report.provenance import datasets_table, describe_study
from pcc_bench.report.tables import verdicts
from pcc_bench.report.tables.measures import measure_tables
from pcc_bench.report.tables.summaries import check_tables, overview_table
from pcc_bench.report.tables.table import Strong
from pcc_bench.stats.analysis import Analysis
from pcc_bench.text import write_atomically


def write_page(analysis: Analysis, root: Path) -> Path:
    root.mkdir(parents=True, exist_ok=True)
    path = root / "report.html"
    write_atomically(path, _render_page(analysis))
    return path


def _render_page(analysis: Analysis) -> str:
    study = analysis.study
    datasets = tuple(dict.fromkeys(d for c in analysis.shown for d in c.scores.means.index))
    return _template().render(
        analysis=analysis,
        basis=analysis.basis(datasets),
        summary=verdicts.verdict_summary(analysis),
        central=verdicts.central_verdicts(analysis),
        topics=verdicts.by_topic(analysis),
        overview=overview_table(analysis),
        charts=plan_charts(analysis, analysis.headline),
        tables={c.scores.heading: measure_tables(analysis, c) for c in analysis.shown},
        checks=check_tables(analysis),
        facts=study and describe_study(study),
        datasets=study and datasets_table(study),
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pcc_bench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "data_url": _data_url,
        "paper_figure": paper_figure,
        "tally": verdicts.tally,
    }
    environment.tests["strong"] = lambda cell: isinstance(cell, Strong)
    return environment.get_template("page.html")


def _data_url(chart: Chart) -> str:
    return "data:image/png;base64," + base64.b64encode(render(chart, ["png"])["png"]).decode()
