"""The example notebook, in a real kernel, and how results show themselves."""

import inspect
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import explorer
from explorer import progress
from explorer.graph.graph import Graph

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_the_tour_runs_and_shows_its_results_and_its_progress(tmp_path, monkeypatch):
    class Watching(NotebookClient):
        def process_message(self, message, cell, index):
            sent.append(str(message["content"]))
            return super().process_message(message, cell, index)

    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    sent, notebook = [], nbformat.read(ROOT / "docs/tour.ipynb", 4)
    notebook.cells.insert(
        0, nbformat.v4.new_code_cell(f"import {progress.__name__} as p; p.PATIENCE = 0")
    )
    Watching(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert all(
        part in shown for part in ("beats Current lists", "<iframe", "Score of", "neighbour")
    )
    assert "<progress" in "".join(sent) and "<progress" not in shown


def test_results_print_in_a_few_lines_and_users_text_stays_text():
    noise = explorer.load("noise").graph
    loaded = explorer.load(Graph.from_histories({"<i>": ["<u>"], "b": ["<u>", "<s>"]}))
    run = explorer.train(loaded.graph, steps=1)
    comparison = explorer.compare(noise, layers=[1], seeds=1, trials=1, steps=1)
    results = [loaded, loaded.graph, run, explorer.explain(run, "<i>", "<s>"), comparison]
    results += [
        explorer.verdict_of(comparison),
        explorer.simulate(noise, explorer.Plan(["popularity"], rounds=1)),
    ]
    for result in results:
        assert 20 < len(repr(result)) < 1000 and repr(result).count("\n") < 10
        assert not any(tag in result._repr_html_() for tag in ("<i>", "<u>", "<s>"))
    assert "&lt;u&gt;" in results[3]._repr_html_()


def test_completion_lists_every_public_name_and_each_documents_its_arguments():
    assert {"train", "evaluate", "register", "similar"} <= set(dir(explorer))
    for name in dir(explorer):
        if inspect.isfunction(function := getattr(explorer, name)):
            documented = function.__doc__.partition("Args:")[2]
            assert [
                each for each in inspect.signature(function).parameters if each not in documented
            ] == [], name
