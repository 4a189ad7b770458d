import os

import numpy as np
import pytest

from pcc_bench.data.dataset import Source
from pcc_bench.data.formats import arff
from pcc_bench.data.formats.cache import read_cached

HEADER = "@relation r\n@attribute é real\n@attribute k {a,b}\n@attribute y {0,1}\n@data\n"
DENSE = HEADER + "1,b,1\n?,a,0\n"


class CountingReader:
    calls = 0

    def __call__(self, *arguments):
        self.calls += 1
        return arff.read_dataset(*arguments)

    def load(self, *paths, labels=-1, nominal=()):
        return read_cached(self, Source("a", *paths, labels=labels, nominal=nominal))


@pytest.fixture
def reader():
    return CountingReader()


@pytest.mark.parametrize("text", [DENSE, HEADER + "{0 1,2 1}\n{}\n"])
def test_a_second_load_gives_the_same_dataset_without_parsing(write, reader, cache, text):
    paths = write("a.arff", text), write("b.arff", text)
    parsed, cached = reader.load(*paths), reader.load(*paths)
    assert reader.calls == 1
    assert type(cached.X) is type(parsed.X)
    for part in ("fingerprint", "feature_names", "label_names", "categories"):
        assert getattr(cached, part) == getattr(parsed, part)
    (entry,) = (cache / "parsed").iterdir()
    with np.load(entry, allow_pickle=False) as arrays:
        assert all(array.dtype.kind in "fiu" for array in arrays.values())


def test_a_change_is_noticed_even_with_the_same_size_and_time(write, reader, cache):
    path = write("a.arff", DENSE)
    before, stat = reader.load(path), path.stat()
    write("a.arff", DENSE.replace("1,b", "2,b"))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    after = reader.load(path)
    assert after.X[0, 0] == 2
    assert after.fingerprint != before.fingerprint
    assert len(list((cache / "parsed").iterdir())) == 1


def test_changed_choices_or_label_file_are_noticed(write, reader):
    path = write("a.arff", HEADER + "1,b,1\n0,a,0\n")
    assert reader.load(path).categories[0] is None
    assert reader.load(path, nominal=("é",)).categories[0] == ("0", "1")
    for label in "yé":
        xml = write("labels.xml", f'<labels><label name="{label}"/></labels>')
        assert reader.load(path, labels=xml).label_names == (label,)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content.replace(np.float64(1).tobytes(), np.float64(7).tobytes()),
    ],
    ids=["emptied", "truncated", "altered"],
)
def test_a_damaged_entry_is_rebuilt(write, reader, cache, damage):
    path = write("a.arff", DENSE)
    original = reader.load(path)
    (entry,) = (cache / "parsed").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert reader.load(path).fingerprint == reader.load(path).fingerprint == original.fingerprint
    assert reader.calls == 2


def test_a_cache_that_cannot_be_written_is_done_without(write, reader):
    write("cache", "A file where the folder should be stops even the superuser.")
    assert reader.load(write("a.arff", DENSE)).Y.tolist() == [[1], [0]]


def test_an_entry_from_other_readers_is_not_served(write, reader, monkeypatch):
    path = write("a.arff", DENSE)
    with monkeypatch.context() as earlier:
        earlier.setattr("pcc_bench.data.formats.cache._parser_version", lambda: "earlier")
        reader.load(path)
    reader.load(path)
    assert reader.calls == 2
