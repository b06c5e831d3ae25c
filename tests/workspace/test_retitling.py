from dataclasses import replace

import pandas as pd

from explorer.comparison.request import Sweep
from explorer.comparison.sweep import compare
from explorer.graph.examples import example
from explorer.runs.make import train
from explorer.workspace.dataset import Dataset
from explorer.workspace.plan import Plan
from explorer.workspace.workspace import Workspace


def titled(dataset, word):
    ids = dataset.graph.item_ids
    table = pd.DataFrame({"title": [f"{word} {id}" for id in ids]}, ids)
    return replace(dataset, graph=dataset.graph.with_item_table(table))


def test_results_follow_a_change_of_titles_and_its_undoing(tmp_path):
    workspace = Workspace(tmp_path / "w.sqlite")
    old = workspace.add_graph(titled(Dataset("Mine", example("noise"), "upload"), "Old"))
    plan = Plan(old, "popularity", 0, 0)
    run = plan.train()
    workspace.add_run(old, run, plan.key)
    workspace.add_run(old, train(old.graph, "pinsage", steps=1, refit=False))
    found = compare(old.graph, Sweep(layers=(0, 1), seeds=1, set=("steps=1",)))
    workspace.add_comparison(old, found)
    new = workspace.edit_graph(old.id, lambda dataset: titled(dataset, "New"))

    workspace = Workspace(tmp_path / "w.sqlite")
    (entry,) = workspace.runs(new)  # PinSage learned from the old titles, and stays with them
    moved, comparison = workspace.run(entry), workspace.comparison(*workspace.comparisons(new))
    assert entry.inputs == replace(plan, dataset=new).key
    assert moved.model.graph.titles.equals(new.graph.titles)
    assert moved.record.test == run.record.test
    assert moved.record.split_digest == comparison.bench.edges.digest != run.record.split_digest
    assert comparison.depths[1].run.data.digest == new.graph.digest
    assert (comparison.depths[1].recalls_at(20) == found.depths[1].recalls_at(20)).all()

    back = workspace.undo(old.id)
    assert (back.key, len(workspace.runs(back)), workspace.runs(new)) == (old.key, 2, [])


def test_a_large_graph_keeps_fewer_steps_to_undo():
    workspace = Workspace()
    dataset = workspace.add_graph(Dataset("Mine", example("noise"), "upload"))
    workspace.most_bytes = 8 * workspace.size
    for word in "abcdefgh":
        workspace.edit_graph(dataset.id, lambda now, word=word: titled(now, word * 20))
    assert len(workspace.entries[dataset.id].past) < 3
    assert workspace.undo(dataset.id).graph.titles[0].startswith("g")
