"""The words of a text, in any script."""

import re
import unicodedata

import regex

_SIGNS = r"(?:\+\+(?![^\W\d])|#(?!\w))?"  # of c++, c++11 and c#, but not of a++b or issue#7
_ASCII_WORD = re.compile(rf"\w+{_SIGNS}")

# Chinese and Japanese, and the scripts of South-East Asia, put no space between words.
_UNSPACED = r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{lb=SA}]&&[\p{L}\p{Nl}]]"
_SPACED = rf"[[\p{{L}}\p{{N}}_]--{_UNSPACED}]"
_PIECE = regex.compile(
    rf"({_SPACED}[{_SPACED}\p{{M}}]*{_SIGNS}|\p{{Extended_Pictographic}})|((?:{_UNSPACED}\p{{M}}*)+)",
    regex.V1,
)
_CHARACTER = regex.compile(r".\p{M}*")
# Soft hyphens and joiners, and the dot that a Turkish İ keeps in lower case.
_UNSEEN = regex.compile(r"[\p{Default_Ignorable_Code_Point}--\u200b]|(?<=i)\u0307", regex.V1)


def words(text: str) -> list[str]:
    """In lower case and in order, with repeats. An emoji is a word.

    A script without spaces gives each of its characters and each pair of neighbours.
    """
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    found = []
    for word, run in _PIECE.findall(unicodedata.normalize("NFC", _UNSEEN.sub("", text.casefold()))):
        if word:
            found.append(word)
        else:
            characters = _CHARACTER.findall(run)
            found += [*characters, *map(str.__add__, characters, characters[1:])]
    return found
