import io
import json
import shlex
import zipfile

import numpy as np
import pandas as pd
import pytest
import torch

from explorer.errors import InputError
from explorer.formats.exports import table_bytes, write_partitions
from explorer.graph.examples import example
from explorer.graph.graph import Graph
from explorer.recommenders.ranking import rank
from explorer.runs.exports import embedding_table, projector_zip, reproducing_command
from explorer.runs.make import train
from explorer.runs.storage import open_run


@pytest.fixture(scope="module")
def run():
    graph = Graph.from_histories({"7": ["007", "7"], "NA": ["7", "1e5"]})
    titles = pd.DataFrame({"title": ["Two\tcolumns\nand lines", "=1+1"]}, index=["007", "7"])
    return train(graph.with_item_table(titles), steps=2, dimensions=3)


def test_exported_vectors_give_the_models_scores(run):
    table = pd.read_parquet(io.BytesIO(table_bytes(embedding_table(run), "parquet")))
    vectors = table.set_index(["kind", "id"])[["e0", "e1", "e2"]]
    ranking = rank(run.model, np.array([run.data.user_index("NA")]), 1)
    score = vectors.loc["user", "NA"] @ vectors.loc["item", "007"]
    assert score == pytest.approx(ranking.scores[0, 0])


def test_the_projector_pair_has_a_line_for_each_node(run):
    with zipfile.ZipFile(io.BytesIO(projector_zip(run))) as archive:
        header, *rows = (
            row.split("\t") for row in archive.read("metadata.tsv").decode().splitlines()
        )
        vectors = np.loadtxt(archive.open("vectors.tsv"), delimiter="\t")
    assert header == ["title", "kind", "id", "category"]
    assert [row[2] for row in rows] == [*run.data.user_ids, *run.data.item_ids]
    assert {"Two columns and lines", "'=1+1", "user 7"} < {row[0] for row in rows}
    assert np.allclose(vectors, torch.cat(run.model.embeddings()).cpu(), atol=1e-5)


@pytest.mark.parametrize(
    "choices",
    [
        {"layers": 1, "layer_weights": (0.25, 1), "steps": 3, "penalty": 1e-5, "refit": False},
        {"recipe": "softmax", "steps": 3, "seed": 4, "start": "smoothed", "dimensions": 4},
        {"model": "ngcf", "steps": 2, "activation": False},
        {"model": "itemknn", "neighbours": 7},
    ],
)
def test_the_command_makes_the_same_run(choices, command):
    run = train(example("noise"), device="cpu", **choices)
    run.record.source = ["noise"]
    words = shlex.split(reproducing_command(run))[1:]
    again = open_run(json.loads(command(*words, "--device", "cpu", "--json")[1])["run"], "cpu")
    assert (again.settings, again.record.test) == (run.settings, run.record.test)
    torch.testing.assert_close(again.model.state_dict(), run.model.state_dict())


def test_an_interrupted_export_leaves_the_earlier_one_and_nothing_else(tmp_path):
    def parts(value, interrupted):
        yield 1, pd.DataFrame({"rank": [value]})
        assert not (tmp_path / "lists" / "part-00001.parquet").exists()
        if interrupted:
            raise KeyboardInterrupt

    folder = tmp_path / "lists"
    with pytest.raises(KeyboardInterrupt):
        write_partitions(parts(1, True), folder)
    assert list(tmp_path.iterdir()) == []
    write_partitions([(0, pd.DataFrame({"rank": [2]}))], folder)
    with pytest.raises(KeyboardInterrupt):
        write_partitions(parts(3, True), folder)
    assert pd.read_parquet(folder)["rank"].tolist() == [2]
    write_partitions(parts(4, False), folder)
    assert pd.read_parquet(folder)["rank"].tolist() == [4]
    assert list(tmp_path.iterdir()) == [folder]


def test_a_folder_of_other_files_is_not_replaced(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not an earlier export"):
        write_partitions([], tmp_path)
