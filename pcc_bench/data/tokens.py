"""The words of a text."""

import re


def words(text: str) -> list[str]:
    """In lower case and in order, with repeats."""
    return re.findall(r"\w+", text.lower())
