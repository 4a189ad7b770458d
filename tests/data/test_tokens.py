import random
import re
import string

import pytest

from pcc_bench.data.tokens import words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C, C++ and c#; c++11 a++b issue#7", "c c++ and c# c++ 11 a b issue 7"),
        ("हिन्दी में किताब", "हिन्दी में किताब"),
        ("தமிழ் மொழி", "தமிழ் மொழி"),
        ("我爱Python编程。", "我 爱 我爱 python 编 程 编程"),
        ("コーヒー", "コ ー ヒ ー コー ーヒ ヒー"),
        ("ง่าย", "ง่ า ย ง่า าย"),
        ("한국어 문장", "한국어 문장"),
        ("Cafe\u0301 Straße İstanbul soft\u00adware", "café strasse istanbul software"),
        ("so good❤\ufe0f😂", "so good ❤ 😂"),
    ],
)
def test_words(text, expected):
    assert words(text) == expected.split()


def test_the_quick_way_for_ascii_gives_the_same_words():
    choose = random.Random(0).choices
    for _ in range(500):
        text = "".join(choose(string.printable + "c+#" * 20, k=30))
        assert words(text + " é") == [*words(text), "é"]
        plain = re.sub("[+#]", "", text)
        assert words(plain) == re.findall(r"\w+", plain.lower())
