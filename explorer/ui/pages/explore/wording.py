"""The question and its answer at the top of the page, and the small print at its foot."""

from explorer.explanation.paths import overlap_note, paths_summary
from explorer.explanation.reasons import headline, reason_in_words
from explorer.explanation.titles import possessive, short_name, who_has
from explorer.graph.ids import counted
from explorer.graph.nodes import degree, link_count, node_count
from explorer.recommenders.links import link_defaults
from explorer.recommenders.registry import card, model_class
from explorer.ui.pages.explore import choices, inputs, pictures
from explorer.ui.pages.explore.scene import Scene
from explorer.ui.state import current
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
        "Users who are connected grow alike, until they rank items the same way: over-smoothing.",
    ),
    "twins": (
        "Who chose what?",
        "One graph, drawn twice. The matrix has a row for each user, and a column for each item.",
    ),
    "walks": (
        "Who chose what, and where does it lead?",
        "Weighing R's edges gives Ã, and each power of Ã follows them one hop further.",
    ),
    "factors": (
        "How are the blanks filled in?",
        "Each score is a row of U times a column of Vᵀ. Point at one to see them.",
    ),
}


def heading(scene: Scene) -> tuple[str, str]:
    """The question and its answer, as Markdown that is safe to show."""
    question, answer = _question_and_answer(scene)
    parts = [
        f"**{safe(part)}**" if at % 2 else " ".join(map(safe, part.split(" ")))
        for at, part in enumerate(answer.split(_BOLD))
    ]
    return safe(question), "".join(parts)


def _bold(title: str) -> str:
    return _BOLD + title.replace(_BOLD, "") + _BOLD


def _question_and_answer(scene: Scene) -> tuple[str, str]:
    graph, probe = scene.graph, scene.probe
    if scene.centre is None:
        return "Build a graph", "Add users and items, and join them with edges."
    if choices.panel() == "arithmetic":
        return (
            f"How is {possessive(short_name(graph, scene.opened))} embedding worked out?",
            "Each layer sums the neighbours' vectors, and the embedding sums the layers.",
        )
    name = short_name(graph, scene.centre)
    if fixed := _fixed():
        return fixed[0].format(name=name), fixed[1]
    if scene.target is None or scene.item is None:
        has = counted(degree(graph, scene.centre), "edge")
        if links := link_count(graph, scene.centre):
            has += f" and {counted(links, 'link')}"
        return f"What reaches {name}?", f"{who_has(name)} {has}."

    title = short_name(graph, scene.target)
    if not probe:
        question = f"What leads from {name} to {title}?"
    elif scene.target in scene.listed:
        question = f"Why {'are' if scene.is_you else 'is'} {name} offered {title}?"
    else:
        question = f"How does {title} score for {name}?"
    if scene.has_flows and probe:
        return question, headline(scene.flows, probe, scene.item, _bold)
    if scene.has_flows:
        return question, reason_in_words(scene.flows, scene.item, _bold, "The graph's evidence:")
    paths = paths_summary(scene.walks, scene.target, scene.hops_passed)
    # Without messages, the paths are a fact about the graph, and no answer to the question.
    return question, paths if scene.hops_passed else f"{_why_no_messages(scene)} {paths}"


def notes(scene: Scene) -> list[str]:
    """What the view leaves out, and how it differs from the trained model."""
    graph, found = scene.graph, [inputs.departure(scene.known, scene.run, scene.layers)]
    if scene.target is not None and not (_fixed() or scene.has_flows):
        found.insert(0, overlap_note(scene.walks, scene.target, scene.hops_passed))
    is_network = choices.view() == "graph" and not pictures.shows_picture(scene)
    if is_network and (drawn := len(scene.network_nodes)) < node_count(graph):
        found.append(f"Drawn: the strongest paths, {drawn} of {node_count(graph):,} nodes.")
    if not choices.clicks_edit():
        if scene.known.links:
            found.append(_links_note(scene))
        if (learned := scene.stored.n_edges) < scene.known.n_edges:
            found.append(f"Training edges only: {learned:,} of {scene.known.n_edges:,}.")
        if current().dataset.source == "example" and current().dataset.test:
            found.append(
                "This party is made up to suit layers, and is no evidence about real data."
            )
        elif scene.user is not None and scene.hidden.intersection(scene.top[0].tolist()):
            who = short_name(graph, scene.user)
            found.append(f"✓ Hidden from training, and {who} did choose it.")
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
    if choices.panel() in ("why", "arithmetic") or choices.clicks_edit():
        return None
    view = choices.view()
    return FIXED.get(choices.matrix_form() if view == "matrix" else view)
