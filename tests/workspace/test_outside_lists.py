from dataclasses import replace

import numpy as np
import pytest

from explorer.comparison.request import Sweep
from explorer.comparison.sweep import compare
from explorer.formats.files import File
from explorer.graph.examples import example
from explorer.workspace.dataset import Dataset
from explorer.workspace.workspace import Workspace


@pytest.mark.parametrize("takes_them", [True, False])
def test_uploaded_lists_give_way_only_to_a_comparison_that_has_them(takes_them):
    graph, workspace = example("noise"), Workspace()
    is_test = np.arange(graph.n_edges) % 20 == 0
    earlier, test = graph.keep_edges(~is_test), graph.keep_edges(is_test)
    dataset = workspace.add_graph(Dataset("Mine", earlier, "upload", test=test))
    lists = File("today.csv", test.pairs().assign(rank=1).to_csv(index=False).encode())
    sweep = Sweep(layers=(0, 1), seeds=1, set=("steps=1",))
    found = compare(earlier, sweep, test=test, lists=[lists])
    workspace.add_comparison(dataset, replace(found, results={}))
    workspace.add_comparison(dataset, found if takes_them else replace(found, outside=()))
    kept = [workspace.comparison(entry) for entry in workspace.comparisons(dataset)]
    assert [row.file for each in kept for row in each.outside] == [lists]
    assert len(kept) == (1 if takes_them else 2)
