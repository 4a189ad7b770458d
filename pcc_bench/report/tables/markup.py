"""Tables as LaTeX, for the booktabs and graphicx packages, and as Markdown."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from string import Template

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
_DOCUMENT = Template(r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,graphicx}
\begin{document}
$inputs\end{document}
""")
# A table is scaled down only if it is wider than the text.
_FLOAT = Template(r"""\begin{table}[htbp]
\centering\small
$caption\smallskip\setlength{\tabcolsep}{4pt}
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%
\begin{tabular}{$columns}
\toprule
$rows
\bottomrule
\end{tabular}}
\end{table}
""")
_LINES_ON_A_PAGE = 45
_CHARACTERS_IN_PROSE = 25  # in a line of a column that wraps
_CHARACTERS_IN_A_LINE = 170  # scaled to fit, these are still legible
_CHARACTERS_UNSCALED = 100
_METHODS_IN_ONE_FLOAT = 10
_MOST_STACKED_ROWS = 33
# An underscore inside a word, as in stackex_chess, is already text.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&$~#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)")


def latex_text(text: str) -> str:
    escaped = unicodedata.normalize("NFC", text).translate(_ESCAPES)
    return re.sub(r"([-,'])(?=\1)", r"\1{}", escaped)  # doubled, these would form a ligature


def to_latex(table: TextTable) -> str:
    """A float cannot break across pages, so a long or wide table continues in further floats."""
    is_narrow = len(table.header) <= 1 + _METHODS_IN_ONE_FLOAT
    n, title = len(table.rows) or 1, latex_text(table.title)
    longest = [max(map(len, row)) if table.is_prose else 1 for row in table.rows]
    lines = sum(math.ceil(length / _CHARACTERS_IN_PROSE) for length in longest) or 1
    size = math.ceil(n / math.ceil(lines / _LINES_ON_A_PAGE))
    caption = f"\\caption{{{title}. {latex_text(table.note)}}}\n\\label{{tab:{table.key}}}"
    floats = []
    for panel in [table] if is_narrow else table.panels(_CHARACTERS_IN_A_LINE):
        for start in range(0, n, size):
            n_footer = table.n_footer if start + size >= n else 0
            part = replace(panel, rows=panel.rows[start : start + size], n_footer=n_footer)
            floats.append(_float(part, caption))
            caption = rf"\addtocounter{{table}}{{-1}}\caption[]{{{title} (continued).}}"
    return "".join(floats)


def latex_document(stems: Iterable[str]) -> str:
    """One that holds the given files of tables, to look them over."""
    return _DOCUMENT.substitute(inputs="".join(f"\\input{{{stem}}}\\clearpage\n" for stem in stems))


def _float(table: TextTable, caption: str) -> str:
    # In a wide table, deviations go below their means if, scaled to fit, it stays on a page.
    width = sum(table.widths())
    stacked = width > _CHARACTERS_UNSCALED and len(table.rows) <= min(_MOST_STACKED_ROWS, width / 5)
    rows = [_row(table, row, stacked) for row in table.rows]
    if table.n_footer:
        rows.insert(-table.n_footer, r"\midrule")
    lines = "\n".join([_row(table, table.header, stacked=False), r"\midrule", *rows])
    return _FLOAT.substitute(caption=caption, columns=_column_types(table), rows=lines)


def _column_types(table: TextTable) -> str:
    """Columns of prose share the line in proportion to their text, within limits."""
    if not table.is_prose:
        return "l" + "r" * (len(table.header) - 1)
    weights = [min(max(width, 12), 42) + 1 for width in table.widths()]
    return "".join(rf"p{{{0.88 * weight / sum(weights):.2f}\linewidth}}" for weight in weights)


def _row(table: TextTable, row: list[str], stacked: bool) -> str:
    cells, below = [], []
    for column, cell in enumerate(row):
        is_number = column and not table.is_prose
        before, deviation, after = split_deviation(cell) if is_number else (cell, "", "")
        small = deviation and rf"{{\scriptsize{latex_text(deviation.replace(' ', ''))}}}"
        text = latex_text(before) + ("" if stacked else small) + latex_text(after)
        cells.append(rf"\textbf{{{text}}}" if isinstance(cell, Strong) else text)
        below.append(small)
    if table.is_prose:  # \raggedright takes \\ for itself
        line = " & ".join(rf"\raggedright {cell}" for cell in cells)
        return rf"{line} \tabularnewline\addlinespace[2pt]"
    second_line = rf"[-3pt] {' & '.join(below)} \\" if stacked and any(below) else ""
    return rf"{' & '.join(cells)} \\{second_line}"


def to_markdown(table: TextTable) -> str:
    rule = [":---", *[":---" if table.is_prose else "---:"] * (len(table.header) - 1)]
    header, *rows = ([*map(markdown_text, row)] for row in (table.header, *table.rows))
    lines = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    text = f"### {markdown_text(table.title)}\n\n{lines}\n\n{markdown_text(table.note)}"
    return text.rstrip() + "\n"


def markdown_text(text: str) -> str:
    escaped = _MARKDOWN.sub(r"\\\g<0>", text)
    return f"**{escaped}**" if isinstance(text, Strong) else escaped
