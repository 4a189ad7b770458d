"""The tables/ folder: a LaTeX and a Markdown file for each subject."""

from pathlib import Path

from pcc_bench.report.outputs import output_folder
from pcc_bench.report.provenance import datasets_table
from pcc_bench.report.tables import latex
from pcc_bench.report.tables.markdown import to_markdown
from pcc_bench.report.tables.measures import measure_tables
from pcc_bench.report.tables.summaries import check_tables, overview_table
from pcc_bench.report.tables.verdicts import verdict_tables
from pcc_bench.stats.analysis import Analysis
from pcc_bench.stats.scores import EVERY_KEY
from pcc_bench.text import write_atomically


def write_tables(analysis: Analysis, root: Path) -> Path:
    subjects = {
        "claims": verdict_tables(analysis),
        "overview": [overview_table(analysis), *check_tables(analysis)],
        "datasets": [datasets_table(analysis.study)] if analysis.study else [],
    } | {c.scores.key: measure_tables(analysis, c) for c in analysis.shown}
    subjects = {stem: tables for stem, tables in subjects.items() if tables}

    files = {"all.tex": latex.document(subjects)}
    for stem, tables in subjects.items():
        files[f"{stem}.tex"] = "\n".join(map(latex.to_latex, tables))
        files[f"{stem}.md"] = "\n".join(map(to_markdown, tables))
    ours = [f"{stem}.{kind}" for stem in ("claims", *EVERY_KEY) for kind in ("tex", "md")]
    folder = output_folder(root / "tables", ours, files)
    for name, content in files.items():
        write_atomically(folder / name, content)
    return folder
