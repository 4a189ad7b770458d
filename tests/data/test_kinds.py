"""Ids, dates, lists, text and copied rows in a user's own file."""

import uuid

import numpy as np
import pandas as pd
import pytest

from pcc_bench.data.folds import inner_folds, make_folds
from pcc_bench.data.frames import as_given
from pcc_bench.data.kinds import days, listed_values
from pcc_bench.data.source import load_dataset
from pcc_bench.errors import InputError

N = 300
RNG = np.random.default_rng(0)
WORDS = ["late", "torn", "box", "lamp", "refund", "wrong", "size", "cable", "my", "was", "red", "é"]
NAMES = [f"{first} {last}" for first in WORDS for last in WORDS]
DATES = pd.Timestamp("2020-01-01") + pd.to_timedelta(RNG.integers(900, size=N), "D")


def joined(values, separator, fewest, most):
    return [separator.join(RNG.choice(values, RNG.integers(fewest, most))) for _ in range(N)]


@pytest.fixture
def load(tmp_path):
    def load(frame, **options):
        frame = pd.DataFrame(frame)
        frame.assign(y=np.arange(len(frame)) % 2).to_csv(tmp_path / "a.csv", index=False)
        return load_dataset(tmp_path / "a.csv", labels="y", **options)

    return load


def kind_of(dataset, name):
    schema = dataset.table.schema
    kinds = {"id": dataset.reading.ignored, "list": schema.lists, "text": schema.text}
    kinds |= {"date": schema.dates, "number": np.array(schema.names)[schema.n_values == 0]}
    return next((kind for kind, names in kinds.items() if name in names), "nominal")


COLUMNS = {
    "id": {
        "counter": np.arange(N),
        "gaps": np.cumsum(RNG.integers(1, 4, N)),
        "leaps": np.cumsum(RNG.integers(1, 5000, N)),
        "shuffled": RNG.permutation(np.cumsum(RNG.integers(1, 6, N))) * 10,
        "customerId": RNG.integers(10**6, size=N),
        "order no": RNG.choice(10**7, N, replace=False),
        "padded": [f"{i:05}" for i in range(N)],
        "ticket": [f"A-{1001 + i}" for i in range(N)],
        "mail": [f"{name.replace(' ', '.')}@example.org" for name in joined(WORDS, " ", 3, 5)],
        "token": [str(uuid.UUID(bytes=RNG.bytes(16))) for _ in range(N)],
        "comment": joined(list("abcdefghij0123"), "", 7, 8),
    },
    "number": {
        "price": RNG.choice(np.arange(100, 2000), N, replace=False),
        "paid": RNG.choice(10**6, N, replace=False),
        "people": np.unique(RNG.lognormal(12, 1, 2 * N).round())[-N:],
        "visits": RNG.integers(400, size=N),
        "depth": np.arange(N) / 7,
        "shop_id": RNG.integers(9, size=N),
    },
    "text": {
        "body": joined(WORDS, " ", 3, 12),
        "clauses": joined(joined(WORDS, " ", 3, 8), ", ", 1, 4),
        "name": RNG.choice(NAMES, N),
        "smiles": joined(["C", "c1ccccc1", "(=O)", "N", "[Na+]", "O"], "", 3, 12),
        "中文": joined(list("我爱编程快递很慢"), "", 5, 12),
    },
    "list": {
        "cast": joined(NAMES, "|", 1, 5),
        "genres": joined(WORDS, ", ", 1, 4),
        "literal": [str(cell.split("|")) for cell in joined(NAMES, "|", 1, 5)],
    },
    "nominal": {
        "answer": RNG.choice(["agree very much indeed", "do not agree at all", "no"], N),
        "town": RNG.choice(["Portland, OR", "Salem, OR", "Salem, MA", "Boston, MA"], N),
        "zip": RNG.choice(["01234", "10001", "94110"], N),
        "version": RNG.choice(["v1.2.10", "v1.3.11", "v2.0.12"], N),
    },
}


def test_each_column_gets_its_kind_also_from_the_cache(load):
    frame = {name: cells for columns in COLUMNS.values() for name, cells in columns.items()}
    expected = {name: kind for kind, columns in COLUMNS.items() for name in columns}
    for _ in range(2):
        dataset = load(frame)
        assert {name: kind_of(dataset, name) for name in frame} == expected
    assert dataset.reading.columns == [*frame, "y"]
    assert dataset.table.schema.lists == {"cast": "|", "genres": ",", "literal": ","}
    assert dataset.texts["body"].tolist() == frame["body"]
    assert dataset.X[:, 0].tolist() == frame["price"].tolist()


def test_the_user_overrules_a_guess(load):
    frame = {name: COLUMNS["id"][name] for name in ("counter", "ticket", "mail")}
    dataset = load(frame, numeric="Counter", nominal="ticket", text="mail")
    assert [kind_of(dataset, name) for name in frame] == ["number", "nominal", "text"]
    with pytest.raises(InputError, match=r"no feature is left.*`numeric`"):
        load(frame)


def test_arff_and_libsvm_lose_their_ids_too(write):
    header = "@relation r\n@attribute n real\n@attribute s string\n@attribute y {0,1}\n@data\n"
    rows = "".join(f"{i},'{text}',1\n" for i, text in enumerate(COLUMNS["text"]["body"]))
    dataset = load_dataset(write("a.arff", header + rows), labels=-1)
    assert (dataset.reading.ignored, list(dataset.texts)) == (["n"], ["s"])
    rows = "".join(f"0 1:{i} 2:{i / 7}\n" for i in range(N))
    assert load_dataset(write("a.svm", rows)).feature_names == ("2",)


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%FT%TZ"]
)
def test_dates_become_days(load, form):
    dataset = load({"when": DATES.strftime(form), "x": np.arange(N) / 7})
    expected = (DATES - pd.Timestamp(0)).days.tolist()
    assert dataset.X[:, 0].tolist() == expected
    new = np.array([DATES[0].strftime(form), "1970-01-02 12:00", "soon", "", "2020-13-45"])
    found = days(new, dataset.table.schema.dates["when"])
    np.testing.assert_array_equal(found, [expected[0], 1.5, np.nan, np.nan, np.nan])


def test_a_doubt_about_day_and_month_is_told(load):
    assert "None shows which" in load({"when": ["01/02/2024", "03/02/2024"]}).reading.notes[0]


def test_listed_values():
    assert listed_values(" Ann Lee|bo ||", "|") == ["ann lee", "bo"]
    assert listed_values("""['Lee, Ann', "O'Neil"]""", ",") == ["lee, ann", "o'neil"]


def test_values_that_differ_in_case_are_one(load):
    dataset = load({"key": ["Minor", "minor", "major", "minor"]})
    assert (dataset.categories, dataset.X[:, 0].tolist()) == ((("major", "minor"),), [1, 1, 0, 1])


@pytest.mark.parametrize(
    "once",
    [
        {"a": RNG.random(N), "n": np.arange(N), "s": COLUMNS["id"]["ticket"]},
        {"body": joined(WORDS, " ", 8, 12)},
        dict(zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ", RNG.integers(2, size=(26, N)), strict=True)),
    ],
    ids=["numbers", "text", "bits"],
)
def test_copies_stay_in_one_fold(load, once):
    assert load(once).groups is None
    dataset = load(pd.concat([pd.DataFrame(once)] * 3))
    assert not {"n", "s"} & set(dataset.feature_names)
    assert f"features: {2 * N}." in dataset.reading.notes[-1]
    for train, test in make_folds(dataset, 5, 0) + inner_folds(dataset.Y, 3, 0, dataset.groups):
        assert not set(train % N) & set(test % N)


def test_copies_join_the_users_groups(load):
    x = RNG.random((50, 2))[[*range(50), 0]]
    groups = load({"a": x[:, 0], "b": x[:, 1], "who": [*range(50), 1]}, groups="who").groups
    assert groups.tolist() == [0, *range(49), 0]


@pytest.mark.parametrize("n_columns", [3, 6, 9, 12, 15])
def test_yes_no_columns_repeat_rows_by_nature(load, n_columns):
    bits = np.random.default_rng(n_columns).random((600, n_columns)) < 0.4
    assert load(pd.DataFrame(bits.astype(int)).add_prefix("q")).groups is None


def test_a_plain_date_is_the_day_that_any_other_spelling_gives():
    cells = [
        "2024-02-29",
        "2024-2-29",
        "29.02.2024",
        "2024-02-29 00:00",
        "2023-02-29",
        "0001-01-01",
    ]
    expected = [19782] * 4 + [np.nan, -719162]
    np.testing.assert_array_equal(days(np.array(cells, object), "day first"), expected)


def test_messages_from_a_few_templates_are_text_and_no_ids(tmp_path):
    forms = ["Order {} has not arrived", "Please refund order {} today"]
    rows = pd.DataFrame({"line": [forms[n % 2].format(n) for n in range(40)], "y": [0, 1] * 20})
    rows.assign(case=[f"Case of customer {n}" for n in range(40)]).to_csv(
        tmp_path / "t.csv", index=False
    )
    found = load_dataset(tmp_path / "t.csv", labels=["y"])
    assert list(found.texts) == ["line"] and found.reading.ignored == ["case"]


@pytest.mark.parametrize("kind", ["period[M]", object])
def test_a_period_is_its_first_day(kind):
    frame = pd.DataFrame({"month": [pd.Period("1970-02"), None]}).astype(kind)
    np.testing.assert_array_equal(as_given(frame, ["month"]).X, [[31], [np.nan]])
