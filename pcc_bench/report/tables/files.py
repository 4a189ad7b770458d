"""The tables/ folder: a LaTeX and a Markdown file for each subject."""

from pathlib import Path

import pandas as pd

from pcc_bench.report.outputs import output_folder
from pcc_bench.report.provenance import datasets_table
from pcc_bench.report.tables import latex
from pcc_bench.report.tables.checks import check_tables
from pcc_bench.report.tables.labels import label_tables
from pcc_bench.report.tables.markdown import to_markdown
from pcc_bench.report.tables.measures import measure_tables
from pcc_bench.report.tables.summaries import overview_table, summary_tables
from pcc_bench.report.tables.verdicts import verdict_tables
from pcc_bench.stats.analysis import Analysis
from pcc_bench.text import safe_filename, write_atomically, write_csv


def write_tables(analysis: Analysis, labels: pd.DataFrame, root: Path) -> Path:
    subjects = {
        "summary": summary_tables(analysis),
        "claims": verdict_tables(analysis),
        "overview": [overview_table(analysis), *check_tables(analysis)],
        "datasets": [datasets_table(analysis.study)] if analysis.study else [],
    }
    for comparison in analysis.shown:
        stem = safe_filename(comparison.scores.key)
        is_taken = stem.lower() in (*subjects, "labels", "all")  # a user's measure has any name
        subjects[("measure_" if is_taken else "") + stem] = measure_tables(analysis, comparison)
    subjects["labels"] = label_tables(analysis, labels)
    subjects = {stem: tables for stem, tables in subjects.items() if tables}

    files = {"all.tex": latex.document(subjects)}
    for stem, tables in subjects.items():
        files[f"{stem}.tex"] = "\n".join(map(latex.to_latex, tables))
        files[f"{stem}.md"] = "\n".join(map(to_markdown, tables))
    folder = output_folder(root / "tables", [*files, *(["labels.csv"] if not labels.empty else [])])
    for name, content in files.items():
        write_atomically(folder / name, content)
    if not labels.empty:
        write_csv(labels, folder / "labels.csv")
    return folder
