import numpy as np

from explorer.explanation.first_user import first_user
from explorer.graph.graph import Graph


def test_a_graph_opens_on_a_user_whose_items_go_together():
    chance = np.random.default_rng(0)
    histories = {f"any {n}": chance.choice(600, 40, replace=False) for n in range(70)}
    histories |= {f"fan {n}": 600 + chance.choice(50, 40, replace=False) for n in range(10)}
    histories |= {"all": np.arange(650), "brief": [600]}
    graph = Graph.from_histories(histories)
    assert graph.user_ids[first_user(graph)].startswith("fan")
