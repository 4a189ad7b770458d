"""The report as one HTML file, with its figures inside it and no script."""

import base64

import jinja2
import pandas as pd

from pcc_bench.report import notes
from pcc_bench.report.figures.canvas import Chart, render
from pcc_bench.report.figures.plan import IN_PAPER, plan_charts
from pcc_bench.report.provenance import describe_study
from pcc_bench.report.tables import summaries, verdicts
from pcc_bench.report.tables.plan import plan_tables
from pcc_bench.report.tables.table import Strong, split_deviation
from pcc_bench.stats.analysis import Analysis


def render_page(analysis: Analysis, labels: pd.DataFrame) -> str:
    charts, tables = plan_charts(analysis), plan_tables(analysis, labels)
    tables.pop("claims", None)  # the page has its own form for them
    summary = tables.pop("summary", [])
    tables |= {"finished": summary[1:]} if summary[1:] else {}
    return _template().render(
        analysis=analysis,
        basis=analysis.basis({d for c in analysis.measures for d in c.scores.means.index}),
        failures=notes.failures(analysis),
        summaries=summary[:1],
        tests=summaries.describe_tests(analysis),
        findings=summaries.findings(analysis),
        diagrams=charts.pop("Ranks", []),
        remarks=notes.remarks(analysis) + notes.undrawn(analysis),
        verdict_summary=verdicts.verdict_summary(analysis),
        central=verdicts.central_verdicts(analysis),
        topics=verdicts.by_topic(analysis),
        charts=charts,
        tables=tables,
        facts=analysis.study and describe_study(analysis.study),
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
    environment.filters["data_url"] = _data_url
    environment.globals |= {"describe_size": verdicts.describe_size, "in_paper": IN_PAPER}
    environment.globals["split_deviation"] = split_deviation
    environment.tests["strong"] = lambda cell: isinstance(cell, Strong)
    return environment.get_template("page.html")


def _data_url(chart: Chart) -> str:
    image = render(chart, ["png"], bare=True)["png"]
    return f"data:image/png;base64,{base64.b64encode(image).decode()}"
