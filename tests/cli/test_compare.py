import json
import re
from zipfile import ZipFile

import pandas as pd
import pytest

from explorer.comparison.verdict import CAVEAT
from explorer.graph.examples import example

QUICK = ("--layers", "2", "--seeds", 2, "--trials", 1, "--steps", 3)


def test_the_verdict_comes_as_json_and_as_a_report(command, tmp_path):
    data = tmp_path / "<img src=x onerror=alert(1)>.csv"
    example("noise").pairs().to_csv(data, index=False)
    status, output, _ = command(
        "compare", data, *QUICK, "--model", "userknn", "--out", "report.html", "--json"
    )
    found = json.loads(output)
    assert (status, found["verdict"], found["best_layers"] in (0, 2)) == (0, "unclear", True)
    assert {(result["model"], result["layers"]) for result in found["results"]} == {
        ("lightgcn", 0),
        ("lightgcn", 2),
        *((model, 0) for model in ("popularity", "itemknn", "ease", "userknn")),
    }
    report = (tmp_path / "report.html").read_text("utf-8")
    page = report[report.index("<main>") : report.index("</main>")]
    assert found["sentence"] in page
    assert page.count(CAVEAT) == 1
    assert not re.search("<img|<link|<script", page)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["supper-club"], "under 500 edges"),
        (["noise", "--layers", "0"], "at least one depth"),
        (["noise", "--layers", "0-9"], "from 1 to 8"),
        (["noise", "--layers", "4-1"], "such as 0-4"),
        (["noise", "--seeds", "0"], "number of seeds"),
        (["noise", "--model", "gcn"], 'Unknown model "gcn"'),
        (["noise", "--device", "tpu"], "Unknown device"),
        (["noise", "--out", "report.csv"], "end in .html"),
    ],
)
def test_bad_input_names_its_cause(command, words, cause):
    status, output, errors = command("compare", *words)
    assert (status, output) == (2, "")
    assert cause in errors


def test_kept_runs_are_listed_and_exported(command, tmp_path):
    folder = json.loads(command("train", "chain", "--layers", 1, "--json")[1])["run"]
    (listed,) = json.loads(command("runs", "--json")[1])["runs"]
    assert (listed["run"], listed["name"]) == (folder, "LightGCN at K=1 on chain")
    _, output, _ = command("export", folder, "--embeddings", "e.parquet", "--projector", "p.zip")
    assert output.startswith("lightgcn-explorer train chain --model lightgcn --layers 1 ")
    assert pd.read_parquet("e.parquet")["id"].tolist() == ["u1", "u2", "u3", "i1", "i2", "i3", "i4"]
    assert set(ZipFile("p.zip").namelist()) == {"vectors.tsv", "metadata.tsv"}
