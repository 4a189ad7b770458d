"""Tables of plain text, and their LaTeX and Markdown."""
