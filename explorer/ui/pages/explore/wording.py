"""The question and its answer at the top of the page, and the small print at its foot."""

from explorer.explanation.opposites import opposites_note
from explorer.explanation.paths import overlap_note, paths_summary
from explorer.explanation.reasons import Mark, headline, quoted, reason_in_words
from explorer.explanation.titles import possessive, short_title, who_has
from explorer.graph.nodes import degree, link_count, node_count, node_kind, node_name, user_name
from explorer.recommenders.links import link_defaults
from explorer.recommenders.registry import card, model_class
from explorer.theme import shorten
from explorer.ui.pages.explore import choices, editing, inputs, matrices, model_panels, views
from explorer.ui.pages.explore.scene import Scene
from explorer.ui.pages.explore.story import has_flows, scene_flows
from explorer.ui.widgets.text import safe

_BOLD = "\0"  # on both sides of a title

# A question and its answer, for the views and forms of Matrix that are not about one item's paths.
FIXED = {
    "map": (
        "What lies near {name}?",
        "Each point is the embedding of one user or one item, flattened to two dimensions.",
    ),
    "deep": (
        "What happens with too many layers?",
        "Users grow alike, until all rank the items the same way. That is over-smoothing.",
    ),
    "twins": (
        "Who chose what?",
        "One graph, drawn twice. The matrix has a row for each user, and a column for each item.",
    ),
    "walks": (
        "Who chose what, and where does it lead?",
        "Weighing R's edges gives Ã, and each power of Ã follows them one hop further.",
    ),
    "blocks": (
        "What does the whole graph look like as a matrix?",
        "Every node has both a row and a column.",
    ),
    "factors": (
        "How are the blanks filled in?",
        "Each score is a row of U times a column of Vᵀ. Point at one to see them.",
    ),
}


def question(scene: Scene) -> str:
    if scene.centre is None:
        return "Build a graph"
    node = scene.opened if choices.panel() == "arithmetic" else scene.centre
    name = _name(scene, node)
    if fixed := _fixed():
        return fixed[0].format(name=name)
    if choices.panel() == "arithmetic":
        return f"How is {possessive(name)} embedding worked out?"
    if scene.target is None or not (scene.probe or has_flows(scene)):
        return f"What reaches {name}?"
    title = _name(scene, scene.target)
    if not scene.probe:
        return f"What leads from {name} to {title}?"
    if scene.target in scene.listed:
        return f"Why {'are' if scene.is_you else 'is'} {name} offered {title}?"
    return f"How does {title} score for {name}?"


def _name(scene: Scene, node: int) -> str:
    graph = scene.graph
    if node_kind(graph, node) == "item":
        return short_title(graph, node - graph.n_users)
    return shorten(user_name(graph, node) if node < graph.n_users else node_name(graph, node), 40)


def answer_in_markdown(scene: Scene) -> str:
    """Safe to show, with the titles that give the reason in bold."""
    parts = answer(scene, _bold).split(_BOLD)
    return "".join(
        f"**{safe(part)}**" if at % 2 else " ".join(map(safe, part.split(" ")))
        for at, part in enumerate(parts)
    )


def _bold(title: str) -> str:
    return _BOLD + title.replace(_BOLD, "") + _BOLD


def answer(scene: Scene, mark: Mark = quoted) -> str:
    if scene.centre is None:
        return "Add users and items, and join them with edges."
    if fixed := _fixed():
        return fixed[1]
    if choices.panel() == "arithmetic":
        return "Each layer sums the neighbours' vectors, and the embedding sums the layers."
    if has_flows(scene) and scene.item is not None:
        if scene.probe:
            return headline(scene_flows(scene), scene.probe, scene.item, mark)
        return reason_in_words(scene_flows(scene), scene.item, mark, "The graph's evidence:")
    if scene.target is not None:
        paths = paths_summary(scene.walks, scene.target, scene.hops_passed)
        # Without messages, the paths are a fact about the graph, and no answer to the question.
        return paths if scene.hops_passed else f"{_why_no_messages(scene)} {paths}"
    edges = degree(scene.graph, scene.centre)
    links = link_count(scene.graph, scene.centre)
    more = f" and {links:,} link{'s' * (links != 1)}" * bool(links)
    return f"{who_has(_name(scene, scene.centre))} {edges:,} edge{'s' * (edges != 1)}{more}."


def notes(scene: Scene) -> list[str]:
    """What the view leaves out, and how it differs from the trained model."""
    graph, view, found = scene.graph, choices.view(), [inputs.departure(scene.run, scene.layers)]
    if scene.target is not None and not (_fixed() or has_flows(scene)):
        found.insert(0, overlap_note(scene.walks, scene.target, scene.hops_passed))
    plain_graph = view == "graph" and not model_panels.shows_picture(scene)
    if plain_graph and (drawn := len(views.graph_nodes(scene))) < node_count(graph):
        found.append(f"Drawn: the strongest paths, {drawn} of {node_count(graph):,} nodes.")
    if scene.known.links and not editing.is_open():
        found.append(_links_note(scene))
    if (learned := scene.stored.n_edges) < scene.known.n_edges and not editing.is_open():
        found.append(f"Training edges only: {learned:,} of {scene.known.n_edges:,}.")
        if scene.hidden.intersection(scene.top[0].tolist()):
            found.append(
                f"✓ Hidden from training, and {_name(scene, scene.user or 0)} did choose it."
            )
    if scene.run and scene.probe and scene.probe.model is scene.run.model:
        found.append(opposites_note(scene.probe))
    return [note for note in found if note]


def _why_no_messages(scene: Scene) -> str:
    model = card(scene.model)
    if model.no_layers or not scene.layers:
        return model.no_layers or "At K=0 no message passes."
    return f"{model.title}'s layers do not follow these edges one by one."


def _links_note(scene: Scene) -> str:
    links = scene.graph.links
    if not link_defaults(model_class(scene.model), scene.known):
        return f"{card(scene.model).title}'s messages take no friendships or tags."
    if choices.view() == "deep":
        return "These curves follow the edges alone, without links."
    weights = {}
    if len(links.friends):
        weights["friend_weight"] = "friends", links.friend_weight
    if links.n_tags:
        weights["tag_weight"] = links.tag_kind, links.tag_weight
    words = [f"Link weights: {', '.join(f'{name} {each:g}' for name, each in weights.values())}."]
    for setting, (name, weight) in weights.items():
        if not weight and scene.run and setting in scene.run.record.chosen:
            words.append(f"Validation turned the {name} links off, as they did not help.")
    return " ".join(words)


def _fixed() -> tuple[str, str] | None:
    """A panel that is open beside the view asks its own question."""
    if choices.panel() in ("why", "arithmetic") or editing.is_open():
        return None
    view = choices.view()
    return FIXED.get(choices.chosen("matrix", matrices.FORMS) if view == "matrix" else view)
