"""Figures, tables and pages of earlier releases, which left no marks for the guard on outputs."""

import re
from pathlib import Path

_SIGNATURES = {
    ".csv": rb"(dataset|dataset name|measure|topic,claim),",
    ".html": rb"\s*<!DOCTYPE html>.{,999}: pcc report</title>",
    ".json": rb'\{\s+"[^"]+": \{\s+"ranks": ',
    ".md": rb"### [^\n]*\s+\|[^\n]*\n\| :--- \|",
    ".pdf": rb"%PDF.*/Producer \(Matplotlib pdf backend [^)]*\) >>",  # with no date
    ".png": rb"\x89PNG.{21}\x03.*pHYs\x00\x00\x1e\xc2",  # with a palette, at 200 dpi
    ".tex": rb"\\begin\{table\}\[htbp\]\s+\\centering\\small|.{,99}\{booktabs,graphicx\}\s",
}
_COMPANIONS = ("stats.json", "all.tex")


def is_earlier_output(path: Path) -> bool:
    """Whether a file that has the name of an output is also made like one."""
    # Any table may start as ours do, but ours never stood alone.
    if path.suffix == ".csv" and not any(path.with_name(name).exists() for name in _COMPANIONS):
        return False
    signature = _SIGNATURES.get(path.suffix)
    return bool(signature and re.match(signature, path.read_bytes(), re.DOTALL))
