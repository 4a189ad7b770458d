import random

import numpy as np
import pandas as pd
import pytest

from pcc_bench.system.files import replacing, write_atomically
from pcc_bench.text import escape_cell, read_csv, safe_filename, write_csv


def awkward_names():
    draw = random.Random(0)
    drawn = (
        "".join(draw.choices("'=+-@\t\r\n\",;/\\. aé7", k=draw.randint(1, 5))) for _ in range(300)
    )
    return ["=1+1", "NA", "007", "null", "True", "..", "x" * 300, *drawn]


def test_names_and_numbers_survive_a_csv(tmp_path):
    frame = pd.DataFrame({"dataset": awkward_names(), "=score": -0.1 - 0.2, "gap": float("nan")})
    frame["digits"] = np.random.default_rng(0).lognormal(0, 9, len(frame))
    write_csv(frame, tmp_path / "t.csv")
    pd.testing.assert_frame_equal(read_csv(tmp_path / "t.csv"), frame, check_exact=True)


def test_no_text_cell_starts_like_a_formula(tmp_path):
    write_csv(pd.DataFrame({"@name": ["=1+1", "-a", "b"], "x": [-1, 2, 3]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text("utf-8") == "'@name,x\n'=1+1,-1\n'-a,2\nb,3\n"


def test_safe_filenames_are_distinct_and_stay_in_their_folder(tmp_path):
    names = set(awkward_names())
    for name in names:
        (tmp_path / safe_filename(name)).touch()
    assert len(list(tmp_path.glob("[!.-]*"))) == len(names)
    assert safe_filename("PCC-2_é") == "PCC-2_é"


def test_a_failed_write_leaves_the_old_file_and_names_it(tmp_path):
    path = tmp_path / "kept.txt"
    write_atomically(path, "old")
    with pytest.raises(OSError, match=r"kept\.txt'"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_a_signed_number_is_no_formula():
    cells = ["-1001", "+2.5", "-1+1", "'-3"]
    assert list(map(escape_cell, cells)) == ["-1001", "+2.5", "'-1+1", "''-3"]
