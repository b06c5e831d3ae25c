"""The scene's flows, which the headline, the picture and the panel share."""

from explorer.explanation.flows import Flows, flows_of, trace_flows
from explorer.graph.graph import Graph
from explorer.graph.nodes import link_count
from explorer.ui.pages.explore import choices
from explorer.ui.pages.explore.scene import Scene

MOST_NODES_DRAWN = 60  # up to this many users and items, Hops draws them one by one


def is_large(graph: Graph) -> bool:
    return graph.n_users + graph.n_items > MOST_NODES_DRAWN


def has_flows(scene: Scene) -> bool:
    """Flows run from a user to a list, so a view that starts from an item has none.

    Nor has a newcomer who has only friends: there is no history to group, and paths are longer.
    """
    if not is_large(scene.stored) or scene.target is None or scene.user is None:
        return False
    return bool(len(scene.whole_history) or not link_count(scene.graph, scene.user))


def scene_flows(scene: Scene) -> Flows:
    graph, probe, user, item = scene.graph, scene.probe, scene.user, scene.item
    assert user is not None

    def trace() -> Flows:
        if probe:
            return flows_of(probe, user, item)
        before = None
        if scene.is_changed and not scene.is_you:
            before = trace_flows(scene.stored, user, [])
        return trace_flows(graph, user, scene.top[0].tolist(), None, item, before)

    return choices.remembered("flows", (graph, probe, user, item), trace)
