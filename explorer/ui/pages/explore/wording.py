"""The question at the top of the page, and the answer and the small print at its foot."""

from explorer.explanation.opposites import opposites_note
from explorer.explanation.scores import paths_summary, reach_note
from explorer.graph.nodes import degree, link_count, node_count, node_name
from explorer.recommenders.registry import card, model_class
from explorer.theme import shorten
from explorer.ui.pages.explore import choices, editing, first_screen, inputs, model_panels, views
from explorer.ui.pages.explore.scene import Scene

ANSWERS = {
    "depths": "Each column has one K's reach, map and list. Lines follow an item's rank.",
    "deep": "At a cosine of 1, all users rank the items alike. That is over-smoothing.",
}
MATRIX_QUESTIONS = {
    "walks": "Who chose what, and where does it lead?",
    "twins": "Who chose what?",
    "blocks": "What does the whole graph look like as a matrix?",
    "factors": "How are the blanks filled in?",
}
HOPS_KEY = "Under a name: the total weight of its paths. Click any name for more."


def question(scene: Scene) -> str:
    if scene.centre is None:
        return "Build a graph"
    name = shorten(node_name(scene.graph, scene.centre), 40)
    if choices.view() == "depths":
        return f"What does depth change for {name}?"
    if choices.view() == "deep":
        return "What happens with too many layers?"
    if form := _matrix_form():
        return MATRIX_QUESTIONS[form]
    if choices.panel() == "arithmetic" and inputs.start_kind() != "trained":
        return f"How is {name}'s embedding worked out?"
    if scene.target is None or not scene.probe:
        return f"What reaches {name}?"
    title = shorten(node_name(scene.graph, scene.target), 60)
    if scene.target in scene.listed:
        return f"Why is {name} offered {title}?"
    return f"How does {title} score for {name}?"


def answer(scene: Scene) -> str:
    assert scene.centre is not None
    if choices.view() in ANSWERS:
        return ANSWERS[choices.view()]
    if _matrix_form() == "factors":
        return "Each score is a row of U times a column of Vᵀ. Point at one to see them."
    if _matrix_form() == "twins":
        return "One graph, drawn twice: a row for each user, and a column for each item."
    if scene.target is not None:
        paths = paths_summary(scene.walks, scene.target)
        # Without layers, the paths are a fact about the graph, and no answer to the question.
        model = card(scene.model)
        return f"{model.no_layers} {paths}" if model.no_layers else paths
    edges = degree(scene.graph, scene.centre)
    links = link_count(scene.graph, scene.centre)
    more = f" and {links:,} link{'s' * (links != 1)}" * bool(links)
    return f"{node_name(scene.graph, scene.centre)} has {edges:,} edge{'s' * (edges != 1)}{more}."


def notes(scene: Scene) -> list[str]:
    """What the view leaves out, and how it differs from the trained model."""
    graph, view, found = scene.graph, choices.view(), [inputs.departure(scene.run, scene.layers)]
    if view == "depths" and scene.user_is_cold and scene.centre == scene.user:
        found.append("This user has no edge, so every K offers the most popular items.")
    if view == "deep" and choices.chosen("deep", ("shown", "random")) == "random":
        found = ["Random starting vectors, in this view alone."]
    about_paths = view not in ANSWERS and _matrix_form() not in ("twins", "factors")
    if about_paths and scene.target is not None and scene.hops_passed:
        found.insert(0, reach_note(scene.walks, scene.target, scene.hops_passed))
    plain_graph = view == "graph" and not model_panels.shows_picture(scene)
    if plain_graph and (drawn := len(views.graph_nodes(scene))) < node_count(graph):
        found.append(f"Drawn: the strongest paths, {drawn} of {node_count(graph):,} nodes.")
    if scene.known.links and not editing.is_open():
        found.append(_links_note(scene))
    if graph.n_edges < scene.known.n_edges and not editing.is_open():
        found.append(f"Training edges only: {graph.n_edges:,} of {scene.known.n_edges:,}.")
    if scene.run and scene.probe and scene.probe.model is scene.run.model:
        found.append(opposites_note(scene.probe))
    if view == "hops" and not any(found) and not model_panels.has_picture(scene):
        return [] if first_screen.is_shown() else [HOPS_KEY]
    return [note for note in found if note]


def _links_note(scene: Scene) -> str:
    links = scene.graph.links
    if not model_class(scene.model).opened_by(scene.known):
        return f"{card(scene.model).title}'s messages take no friendships or tags."
    if choices.view() == "deep":
        return "These curves follow the edges alone, without links."
    weights = [
        *[f"friends {links.friend_weight:g}"] * bool(len(links.friends)),
        *[f"{links.tag_kind} {links.tag_weight:g}"] * bool(links.n_tags),
    ]
    return f"Link weights: {', '.join(weights)}."


def _matrix_form() -> str | None:
    is_shown = choices.view() == "matrix" and not editing.is_open()
    return choices.chosen("matrix", MATRIX_QUESTIONS) if is_shown else None
