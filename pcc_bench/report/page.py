"""The report as one HTML file, with its figures inside it and no script."""

import base64
from pathlib import Path

import jinja2
import pandas as pd

from pcc_bench.report import notes
from pcc_bench.report.figures.canvas import Chart, render
from pcc_bench.report.figures.plan import page_charts, paper_figure
from pcc_bench.report.provenance import datasets_table, describe_study
from pcc_bench.report.tables import summaries, verdicts
from pcc_bench.report.tables.checks import check_tables
from pcc_bench.report.tables.labels import label_tables
from pcc_bench.report.tables.measures import measure_tables
from pcc_bench.report.tables.table import Strong
from pcc_bench.stats.analysis import Analysis
from pcc_bench.text import write_atomically


def write_page(analysis: Analysis, labels: pd.DataFrame, root: Path) -> Path:
    study = analysis.study
    datasets = tuple(dict.fromkeys(d for c in analysis.shown for d in c.scores.means.index))
    page = _template().render(
        analysis=analysis,
        basis=analysis.basis(datasets),
        failures=notes.failures(analysis),
        summaries=summaries.summary_tables(analysis),
        tests=summaries.describe_tests(analysis, analysis.settings.control),
        findings=summaries.findings(analysis),
        remarks=notes.remarks(analysis) + notes.measure_remarks(analysis),
        verdict_summary=verdicts.verdict_summary(analysis),
        central=verdicts.central_verdicts(analysis),
        topics=verdicts.by_topic(analysis),
        overview=summaries.overview_table(analysis),
        charts=page_charts(analysis),
        tables={c.scores.heading: measure_tables(analysis, c) for c in analysis.shown},
        labels=label_tables(analysis, labels),
        checks=check_tables(analysis),
        facts=study and describe_study(study),
        datasets=study and datasets_table(study),
    )
    root.mkdir(parents=True, exist_ok=True)
    write_atomically(root / "report.html", page)
    return root / "report.html"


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
        "count_outcomes": verdicts.count_outcomes,
    }
    environment.globals["describe_size"] = verdicts.describe_size
    environment.tests["strong"] = lambda cell: isinstance(cell, Strong)
    return environment.get_template("page.html")


def _data_url(chart: Chart) -> str:
    return (
        "data:image/png;base64,"
        + base64.b64encode(render(chart, ["png"], bare=True)["png"]).decode()
    )
