import json
import os
import subprocess
import sys

import pandas as pd
import pytest


def test_a_run_recommends_without_its_file(command, tmp_path):
    data = tmp_path / "data.csv"
    data.write_text("user,item\n01,007\n01,7\n2,7\n2,NA\n3,NA\n3,1e5\n")
    facts = json.loads(command("train", data, "--layers", 2, "--set", "dimensions=4", "--json")[1])
    assert (facts["layers"], facts["settings"]["dimensions"], facts["test"]) == (2, 4, None)
    assert {"read", "train", "evaluate"} <= set(facts["seconds"])
    data.unlink()

    lists = json.loads(command("recommend", facts["run"], "--user", "01", "--json")[1])
    found = [(row["user"], row["rank"], row["item"]) for row in lists["recommendations"]]
    assert found == [("01", 1, "NA"), ("01", 2, "1e5")]
    command("recommend", facts["run"], "--out", "all.parquet")
    assert len(pd.read_parquet("all.parquet")) == 6
    _, output, errors = command("recommend", facts["run"], "--history", "007", "7", "NA", "--json")
    assert [row["item"] for row in json.loads(output)["recommendations"]] == ["1e5"]
    assert "approximate" in errors


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("train absent.csv", "absent.csv"),
        ("train chain --set steps", "KEY=VALUE"),
        ("train chain --set model=mf", 'no setting "model"'),
        ("train chain --steps 5 --set steps=9", "twice: as 5 and as 9"),
        ("train chain --layers 9", "layers is 9"),
        ("train chain --device tpu", '"tpu"'),
        ("recommend nowhere", "not a saved run"),
        ("similar run --item nobody", '"nobody"'),
        ("recommend run --top 0", "at least 1"),
        ("recommend run u1", "--user"),
    ],
)
def test_bad_input_names_its_cause(command, words, cause):
    command("train", "chain", "--steps", 1, "--out", "run")
    status, output, errors = command(*words.split())
    assert (status, output) == (2, "")
    assert cause in errors


def test_results_do_not_depend_on_the_hash_seed():
    script = (
        "from explorer import load, train, recommend;"
        "run = train(load('noise').graph, steps=9, device='cpu');"
        "print(run.split.digest, recommend(run).to_csv())"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": n}
        )
        for n in "12"
    )
    assert first == second


def test_the_defaults_on_books(command, real_data):
    books = real_data / "books"
    words = ("train", books / "train.csv", "--test", books / "test.csv", "--json")
    test = json.loads(command(*words)[1])["test"]
    assert test["users"] == 2642
    assert test["recall@20"] >= 0.25
