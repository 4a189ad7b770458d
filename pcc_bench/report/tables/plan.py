"""Which tables an analysis gets, and their files."""

from pcc_bench.report.tables import details, markup
from pcc_bench.report.tables.measures import measure_tables, summary_tables
from pcc_bench.report.tables.table import TextTable
from pcc_bench.report.tables.verdicts import verdict_tables
from pcc_bench.stats.analysis import Analysis
from pcc_bench.text import csv_text, safe_filename

_TAKEN = ("summary", "claims", "tuned", "overhead", "labels", "datasets", "all")


def plan_tables(analysis: Analysis) -> dict[str, list[TextTable]]:
    """By the stem of their file."""
    subjects = {"summary": summary_tables(analysis), "claims": verdict_tables(analysis)}
    for comparison in (*analysis.measures, *analysis.times):
        stem = safe_filename(comparison.scores.key)
        prefix = "measure_" if stem.lower() in _TAKEN else ""  # a user's measure has any name
        subjects[prefix + stem] = measure_tables(comparison, analysis.settings.everything)
    if jobs := analysis.jobs:
        subjects["tuned"] = details.tuned_tables(analysis)
        subjects["overhead"] = details.overhead_tables(analysis) if analysis.in_depth else []
        subjects["labels"] = details.label_tables(analysis, jobs.label_scores)
        subjects["datasets"] = [details.datasets_table(jobs.study)]
    return {stem: tables for stem, tables in subjects.items() if tables}


def table_files(analysis: Analysis) -> dict[str, str]:
    """The contents of tables/, by name."""
    subjects = plan_tables(analysis)
    if not analysis.settings.everything:
        subjects.pop("labels", None)
    files = {"all.tex": markup.latex_document(subjects)}
    for stem, tables in subjects.items():
        files[f"{stem}.tex"] = "\n".join(map(markup.to_latex, tables))
        files[f"{stem}.md"] = "\n".join(map(markup.to_markdown, tables))
    if analysis.jobs and not analysis.jobs.label_scores.empty:
        files["labels.csv"] = csv_text(analysis.jobs.label_scores)
    return files
