"""Tables as LaTeX, for the booktabs and graphicx packages."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace

from pcc_bench.report.tables.table import Strong, TextTable, split_deviation

_SYMBOLS = {
    "α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "epsilon", "ζ": "zeta", "η": "eta",
    "θ": "theta", "ι": "iota", "κ": "kappa", "λ": "lambda", "μ": "mu", "ν": "nu", "ξ": "xi",
    "π": "pi", "ρ": "rho", "σ": "sigma", "τ": "tau", "υ": "upsilon", "φ": "phi", "χ": "chi",
    "ψ": "psi", "ω": "omega", "Γ": "Gamma", "Δ": "Delta", "Θ": "Theta", "Λ": "Lambda", "Ξ": "Xi",
    "Π": "Pi", "Σ": "Sigma", "Φ": "Phi", "Ψ": "Psi", "Ω": "Omega", "≤": "leq", "≥": "geq",
    "≈": "approx", "∞": "infty", "ℓ": "ell", "±": "pm", "↓": "downarrow",
}  # fmt: skip
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {symbol: f"$\\{name}$" for symbol, name in _SYMBOLS.items()}
    | {
        "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
        "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}",
        "[": "{[}", "]": "{]}", "*": "{*}",  # at the start of a row, they would belong to the \\
        "−": "$-$", "²": "$^2$",
    }
)  # fmt: skip
_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,graphicx}
\begin{document}
"""
_LINES_ON_A_PAGE = 45
_CHARACTERS_IN_PROSE = 25  # in a line of a column that wraps
_CHARACTERS_IN_A_LINE = 170  # scaled to fit, these are still legible
_CHARACTERS_UNSCALED = 100
_METHODS_IN_ONE_FLOAT = 10
_MOST_STACKED_ROWS = 33
# A table is scaled down only if it is wider than the text.
_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def escape(text: str) -> str:
    escaped = unicodedata.normalize("NFC", text).translate(_ESCAPES)
    return re.sub(r"([-,'])(?=\1)", r"\1{}", escaped)  # doubled, these would form a ligature


def to_latex(table: TextTable) -> str:
    """A float cannot break across pages, so a long or wide table continues in further floats."""
    is_narrow = len(table.header) <= 1 + _METHODS_IN_ONE_FLOAT
    panels = [table] if is_narrow else table.panels(_CHARACTERS_IN_A_LINE, lambda c: len(c) + 2)
    lines = sum(_lines(table, row) for row in table.rows)
    n_floats = max(1, min(len(table.rows), math.ceil(lines / _LINES_ON_A_PAGE)))
    size = max(1, math.ceil(len(table.rows) / n_floats))
    n_floats = max(1, math.ceil(len(table.rows) / size))
    parts = [
        replace(
            panel,
            rows=panel.rows[i * size : (i + 1) * size],
            n_footer=panel.n_footer if i == n_floats - 1 else 0,
        )
        for panel in panels
        for i in range(n_floats)
    ]
    title, note = escape(table.title), escape(table.note)
    caption = f"\\caption{{{title}. {note}}}\n\\label{{tab:{table.key}}}"
    continued = rf"\addtocounter{{table}}{{-1}}\caption[]{{{title} (continued).}}"
    return "".join(_float(part, continued if i else caption) for i, part in enumerate(parts))


def _lines(table: TextTable, row: tuple[str, ...]) -> int:
    return max([1, *(math.ceil(len(row[column]) / _CHARACTERS_IN_PROSE) for column in table.prose)])


def _float(table: TextTable, caption: str) -> str:
    # In a wide table, deviations go below their means if, scaled to fit, it stays on a page.
    width = sum(max(map(len, cells)) + 2 for cells in zip(table.header, *table.rows, strict=True))
    stacked = width > _CHARACTERS_UNSCALED and len(table.rows) <= min(_MOST_STACKED_ROWS, width / 5)
    rows = [_row(table, row, stacked) for row in table.rows]
    if table.n_footer:
        rows.insert(-table.n_footer, r"\midrule")
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small",
        rf"{caption}\smallskip\setlength{{\tabcolsep}}{{4pt}}",
        _FIT,
        rf"\begin{{tabular}}{{{_column_types(table)}}}",
        r"\toprule",
        _row(table, table.header),
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def document(stems: Iterable[str]) -> str:
    """One that holds the given files of tables, to look them over."""
    inputs = "".join(f"\\input{{{stem}}}\\clearpage\n" for stem in stems)
    return f"{_PREAMBLE}{inputs}\\end{{document}}\n"


def _column_types(table: TextTable) -> str:
    """Columns of prose share the line in proportion to their text, within limits."""
    lengths = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
    weights = [min(max(length, 10), 40) + 3 for length in lengths]
    return "".join(
        rf"p{{{0.88 * weight / sum(weights):.2f}\linewidth}}"
        if column in table.prose
        else ("r" if column else "l")
        for column, weight in enumerate(weights)
    )


def _row(table: TextTable, row: tuple[str, ...], stacked: bool = False) -> str:
    cells, below = [], []
    for column, cell in enumerate(row):
        is_number = column and not table.prose
        before, deviation, after = split_deviation(cell) if is_number else (cell, "", "")
        small = deviation and rf"{{\scriptsize{escape(deviation.replace(' ', ''))}}}"
        text = escape(before) + ("" if stacked else small) + escape(after)
        text = rf"\textbf{{{text}}}" if isinstance(cell, Strong) else text
        cells.append(rf"\raggedright {text}" if column in table.prose else text)
        below.append(small)
    if stacked and any(below):
        return rf"{' & '.join(cells)} \\[-3pt] {' & '.join(below)} \\"
    # \raggedright takes \\ for itself.
    return " & ".join(cells) + (r" \tabularnewline\addlinespace[2pt]" if table.prose else r" \\")
