import json
from functools import partial

import pytest

from explorer.formats.options import DataOptions


@pytest.fixture
def inspect(command, tmp_path):
    (tmp_path / "a.csv").write_text("who;what;stars\na;007;5\na;7;1\na;007;4\n;7;5\nb;7;4,5\n")
    return partial(command, "inspect")


def test_json_and_the_written_rows(inspect, tmp_path):
    options = DataOptions(user_column="who", item_column="2", min_rating=4, split="random")
    outputs = ["--edges", "e.csv", "--dropped", "d.csv"]
    status, out, err = inspect("a.csv", *options.words(), *outputs, "--json")
    result = json.loads(out)
    assert status == 0 and "1 row dropped: no user" in err
    assert [result[key] for key in ("users", "items", "edges", "rows_read")] == [2, 2, 2, 5]
    assert (result["rows_merged"], result["rows_dropped"]) == (
        1,
        {"no user": 1, "rated below 4": 1},
    )
    assert (tmp_path / "e.csv").read_text() == "user,item\na,007\nb,7\n"
    assert (tmp_path / "d.csv").read_text().splitlines()[1] == "3,rated below 4,a,7,1"


def test_the_report_in_words(inspect):
    assert "5 rows read = 3 edges + 1 merged repeats + 1 dropped" in inspect("a.csv")[1]
    assert "8 users, 10 items" in inspect("supper-club")[1]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["b.csv"], 'no file "b.csv"'),
        (["a.csv", "--items", "b.csv"], "Cannot read b.csv"),
        (["a.csv", "--split", "date"], "needs a time column"),
        (["a.csv", "--edges", "./a.csv"], "is the data itself"),
    ],
)
def test_bad_input_exits_with_2(inspect, words, cause):
    status, out, err = inspect(*words)
    assert (status, out) == (2, "") and cause in err
