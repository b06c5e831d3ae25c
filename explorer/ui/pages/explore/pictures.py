"""The Graph view: each model's own picture of what it does with one user and one item."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import streamlit as st

from explorer.explanation import internals
from explorer.explanation.figures.models import noise_figure, spectrum_figure
from explorer.explanation.internals import largest
from explorer.explanation.titles import short_name
from explorer.explanation.wiring import towers
from explorer.graph.nodes import is_user, item_node, node_count
from explorer.recommenders.registry import card
from explorer.theme import shorten
from explorer.ui.pages.explore import choices, inputs, views
from explorer.ui.pages.explore.results import awaited
from explorer.ui.pages.explore.scene import HEIGHT, Scene
from explorer.ui.state import current
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.diagram import diagram
from explorer.ui.widgets.network import Colour, EdgeStyle, NodeStyle, network
from explorer.ui.widgets.text import safe

MOST_SENDERS = 8
SHOWN_WALKS = 4
NAMED_PATTERNS = 64
SWITCH_HEIGHT, CONTROL_HEIGHT, CAPTION_HEIGHT = 44, 48, 56
CHOSEN, FAINT = NodeStyle(ring="accent"), EdgeStyle(opacity=0.35, width=1)

Pair = tuple[int, int]
Value = TypeVar("Value")


class Picture:
    """The user and the item in question. `centre` is either's node, and `target` the item's."""

    def __init__(self, scene: Scene, height: int) -> None:
        probe, user, centre, item = scene.probe, scene.user, scene.centre, scene.item
        assert probe and user is not None and centre is not None and item is not None
        self.probe, self.graph, self.user, self.centre = probe, scene.graph, user, centre
        self.model: Any = probe.model  # each picture knows its own model's class
        self.item = item if centre < self.graph.n_users else centre - self.graph.n_users
        self.target, self.score = item_node(self.graph, self.item), probe.score(user, self.item)
        self.nodes, self.height = scene.network_nodes, height

    def name(self, node: int) -> str:
        return f"**{safe(short_name(self.graph, node))}**"

    def worked_out(self, work: Callable[..., Value], *given: object) -> Value | None:
        """Run `work(model, *given)`, which may be slow. The result is None until it is ready."""
        inputs, doing = (self.probe, work, *given), "Working out the picture"
        return awaited("picture", inputs, doing, lambda _: work(self.model, *given))

    def draw(
        self,
        node_styles: Mapping[int, NodeStyle],
        edge_styles: Mapping[Pair, EdgeStyle],
        *,
        controls: bool = False,
        walks: Sequence[Sequence[int]] = (),
    ) -> None:
        """Draw all of a small graph, and of a large one only the nodes that have a style."""
        whole = len(self.nodes) == node_count(self.graph)
        about = {*node_styles, *(node for nodes in (*edge_styles, *walks) for node in nodes)}
        network(
            self.graph,
            self.nodes if whole else sorted(about),
            key="model_picture",
            height=self.height - CONTROL_HEIGHT if controls else self.height,
            node_styles=node_styles,
            edge_styles=edge_styles,
            other_edges=FAINT,
            walks=walks,
        )


def _arrows(values: Mapping[int, float], end: int) -> dict[Pair, EdgeStyle]:
    """An arrow from each node, as wide as its value. Red is negative."""
    most = max(map(abs, values.values()), default=1)

    def arrow(value: float) -> EdgeStyle:
        colour: Colour = "accent" if value > 0 else "bad"
        return EdgeStyle(colour, 1 + 3 * abs(value) / most, 0.8, arrow=True, note=f"{value:.3g}")

    return {(node, end): arrow(value) for node, value in values.items()}


def _pick_layer(layers: int) -> int:
    options = {str(layer): f"Layer {layer}" for layer in range(1, layers + 1)}
    return int(choices.switch("Layer", "picture_layer", options))


def _has_picture(scene: Scene) -> bool:
    """LightGCN has none of its own, because the plain network is its picture."""
    is_as_trained = scene.probe and inputs.start_kind() == "trained" and not scene.is_changed
    return bool(is_as_trained and scene.item is not None and card(scene.model).picture)


def shows_picture(scene: Scene) -> bool:
    is_wanted = current().link.get("picture") != "plain" and not choices.clicks_edit()
    return is_wanted and _has_picture(scene)


def show_graph(scene: Scene) -> None:
    about, height = card(scene.model), HEIGHT
    with st.container():
        if _has_picture(scene):
            options = {"own": f"What {about.title} does", "plain": "The plain graph"}
            choices.switch("Picture", "picture", options)
            height -= SWITCH_HEIGHT
    if not shows_picture(scene):
        views.show_network(scene, height)
        return
    with st.container(gap="xxsmall", key="model_picture_box"):
        caption = PICTURES[about.picture or ""](Picture(scene, height - CAPTION_HEIGHT))
        st.container(key="model_picture_caption").caption(caption)


def _degrees(picture: Picture) -> str:
    graph, scores = picture.graph, picture.model.score_newcomer()
    items = [node for node in (*picture.nodes, picture.target) if not is_user(graph, node)]
    counts = {node: round(float(scores[node - graph.n_users]), 1) for node in items}
    most = max(1, *counts.values())
    styles = {node: NodeStyle(opacity=0.3) for node in picture.nodes} | {
        node: NodeStyle(scale=0.5 + 1.5 * (count / most) ** 0.5, note=f"{count:,.10g}")
        for node, count in counts.items()
    }
    picture.draw(styles, {})
    what = picture.model.card.picture_words or "how many users an item has"
    return f"Size and number: {what}. That is its score, whoever is asking."


def _nearest_users(picture: Picture) -> str:
    user, target = picture.user, picture.target
    nearest = largest(picture.model.neighbours[user], picture.model.similarities[user])
    having = [other for other in nearest if picture.item in picture.graph.history(other)]
    voters = {other: nearest[other] for other in having[:MOST_SENDERS]}
    cosines = dict(islice(nearest.items(), MOST_SENDERS // 2)) | voters
    styles = {other: NodeStyle(note=f"cosine {cosine:.2f}") for other, cosine in cosines.items()}
    alike = {(other, user): EdgeStyle("user", 1.5, 0.7, dashed=True) for other in cosines}
    picture.draw(styles | {user: CHOSEN, target: CHOSEN}, alike | _arrows(voters, target))
    return (
        f"Dashed: users like {picture.name(user)}. Arrows: each of them who has "
        f"{picture.name(target)} adds their cosine to its score. Score: {picture.score:.3f}."
    )


def _votes(picture: Picture) -> str:
    user, target = picture.user, picture.target
    found, items = picture.probe.history_shares(user, picture.item), picture.graph.history(user)
    shares = {} if found is None else largest(items + picture.graph.n_users, found, MOST_SENDERS)
    styles = {node: NodeStyle(note=f"{share:+.3f}") for node, share in shares.items()}
    picture.draw(styles | {user: CHOSEN, target: CHOSEN}, _arrows(shares, target))
    weight = picture.model.card.picture_words or "a share"
    return (
        f"Arrows run from item to item: each of {picture.name(user)}'s items adds {weight} to the "
        f"score of {picture.name(target)}. Score: {picture.score:.3f}."
    )


def _no_messages(picture: Picture) -> str:
    user, target = picture.user, picture.target
    styles = {node: NodeStyle(opacity=0.4) for node in picture.nodes} | {user: CHOSEN}
    how = picture.model.card.picture_words or "a dot product"
    link = EdgeStyle("accent", 3, 1, dashed=True, note=how)
    picture.draw(styles | {target: CHOSEN}, {(user, target): link})
    return (
        "No message passes: the edges only shaped the loss. The two vectors meet directly, "
        f"in {how}. Score: {picture.score:.3f}."
    )


def _towers(picture: Picture) -> str:
    flow = towers(picture.model, picture.user, picture.item)
    diagram({"view": "flow"} | asdict(flow), key="model_towers", height=picture.height)
    return (
        "No message passes. Grey: one pair of vectors meets in a weighted dot product, as in MF. "
        "Violet: the other pair is joined end to end and climbs a tower of ever narrower layers."
    )


def _terms(picture: Picture) -> str:
    centre, settings = picture.centre, picture.model.settings
    if not settings.layers:
        return _no_messages(picture)
    layer = _pick_layer(settings.layers)
    if not (terms := picture.worked_out(internals.ngcf_terms, centre, layer, MOST_SENDERS)):
        return ""
    styles = {centre: NodeStyle(ring="accent", note=f"self {terms.own:.3f}" if terms.own else "")}
    for node, length in terms.messages.items():
        product = f" · product {terms.products[node]:.3f}" if terms.products else ""
        styles[node] = NodeStyle(note=f"{length:.3f}{product}")
    loop = {(centre, centre): EdgeStyle("good", 3, 1, arrow=True)} if terms.own else {}
    picture.draw(styles, _arrows(terms.messages, centre) | loop, controls=True)
    lengths = f"Numbers: the length of each term in layer {layer} of {picture.name(centre)}."
    if not settings.self_terms:
        return f"{lengths} With the self and product terms off, only messages are left."
    return (
        f"{lengths} Beside each message, NGCF adds its product with the node's own vector, and "
        "the node sends to itself (the green loop). LightGCN has neither."
    )


def _corruption(picture: Picture) -> str:
    graph, centre, settings = picture.graph, picture.centre, picture.model.settings
    draw = st.session_state.get("corruption_draw", 0)
    with st.container(horizontal=True, vertical_alignment="center"):
        again = partial(st.session_state.update, corruption_draw=draw + 1)
        st.button("Corrupt again", key="corrupt_again", icon=":material/casino:", on_click=again)
        by_layer = settings.corruption == "walk" and settings.layers > 1
        layer = _pick_layer(settings.layers) if by_layer else 1
    if not (drawn := picture.worked_out(internals.corruption, centre, draw)):
        return ""
    edges = np.stack([graph.users, graph.items + graph.n_users], axis=1)
    shown, cut = np.isin(edges, picture.nodes).all(1), EdgeStyle("bad", 7, 1, note="dropped")
    for number, (column, dropped) in enumerate(zip(st.columns(2), drawn.dropped, strict=True), 1):
        gone = dropped[layer - 1]
        with column, st.container(gap=None):
            st.caption(f"View {number} drops {gone.sum():,} of {graph.n_edges:,} edges")
            network(
                graph,
                picture.nodes,
                key=f"model_view_{number}",
                height=picture.height - CONTROL_HEIGHT - 24,
                node_styles={centre: CHOSEN},
                edge_styles={(int(user), int(item)): cut for user, item in edges[gone & shown]},
            )
    return (
        f"Red: dropped. The two views of {picture.name(centre)} have a cosine of "
        f"{drawn.with_itself:.3f}, against {drawn.with_others:.3f} with the others of its kind. "
        "SGL's second task widens that gap."
    )


def _noise(picture: Picture) -> str:
    if not (noise := picture.worked_out(internals.noise_on_map, picture.user, picture.item)):
        return ""
    figure = noise_figure(picture.graph, noise, [picture.user, picture.target])
    chart(figure, key="model_noise", height=picture.height, description="Noise on the map")
    scale = f", magnified ×{noise.magnified}" if noise.magnified > 1 else ""
    return (
        f"Violet dots: where each node lands in passes with noise of length ε = "
        f"{picture.model.settings.noise:g} in every layer{scale}. The graph is left whole; the "
        "second task is to tell a node's own noisy copy from all the others'."
    )


def _walks(picture: Picture) -> str:
    item = picture.target if is_user(picture.graph, picture.centre) else picture.centre
    if not picture.model.settings.layers:
        picture.draw({item: CHOSEN}, {})
        return (
            f"At K=0 nothing is pooled: the vector of {picture.name(item)} comes from its own "
            "features alone. Raise K to see the walks."
        )
    counts, walks = internals.visits(picture.model, item - picture.graph.n_users, SHOWN_WALKS)
    total, settings = sum(counts.values()), picture.model.settings
    styles = {
        node: NodeStyle(note=f"{count:.0f} visits · α {count / total:.2f}")
        for node, count in counts.items()
    }
    picture.draw(styles | {item: CHOSEN}, _arrows(counts, item), walks=walks)
    if not counts:
        return f"No walk from {picture.name(item)} reaches another item, so it pools nothing."
    return (
        f"Moving dots: {len(walks)} of the {settings.walks} random walks from "
        f"{picture.name(item)}. Arrows: it pools the {len(counts)} items that they visit "
        "most, each by its share α of those visits."
    )


def _spectrum(picture: Picture) -> str:
    spectrum, ridge = picture.model.spectrum, picture.model.settings.ridge
    if not len(spectrum.values):
        return _votes(picture)
    leading = spectrum.vectors[:, :NAMED_PATTERNS].abs().topk(min(3, picture.graph.n_items), 0)
    names = [
        ", ".join(map(shorten, picture.graph.titles[top])) for top in leading.indices.T.tolist()
    ]
    figure = spectrum_figure(spectrum.values.cpu().numpy(), ridge, names)
    chart(figure, key="model_spectrum", height=picture.height, description="What the filter keeps")
    return (
        "Dots: patterns of items that are chosen together. A history is split into them, and the "
        f"filter keeps the strong ones, which many users share. Score: {picture.score:.3f}."
    )


def _levels(picture: Picture) -> str:
    model, centre = picture.model, picture.centre
    scale, messages = model.scale.tolist(), model.messages_at(centre)
    # The strongest of each level first, so that every level shows.
    strongest = sorted(messages, key=lambda node: -messages[node][1])
    firsts = {messages[node][0]: node for node in reversed(strongest)}.values()
    senders = list(dict.fromkeys([*firsts, *strongest]))[: max(MOST_SENDERS, len(firsts))]
    arrows = _arrows({node: messages[node][1] for node in senders}, centre)
    styles = {centre: CHOSEN}
    for node in senders:
        rating = scale[messages[node][0]]
        styles[node] = NodeStyle(note=f"rated {rating:.3g}")
        colour: Colour = "good" if rating >= model.mean else "bad"
        arrows[node, centre] = replace(arrows[node, centre], colour=colour)
    picture.draw(styles, arrows)
    chances = zip(scale, model.chances(picture.user, picture.item), strict=True)
    likeliest = sorted(chances, key=lambda pair: -pair[1])[:3]
    return (
        f"{len(senders)} of {len(messages):,} messages. Each rating sends its own kind: green from "
        f"the mean up, red below. {_prediction(picture)}, the mean of its chances: "
        f"{', '.join(f'{chance:.0%} for {rating:.3g}' for rating, chance in likeliest)}."
    )


def _attention(picture: Picture) -> str:
    centre = picture.centre
    alphas, betas = picture.model.attention_at(centre)
    styles, arrows = {centre: CHOSEN}, {}
    for letter, weights, most in (("α", alphas, MOST_SENDERS), ("β", betas, MOST_SENDERS // 2)):
        top = dict(Counter(weights).most_common(most))
        styles |= {node: NodeStyle(note=f"{letter} {share:.2g}") for node, share in top.items()}
        for pair, arrow in _arrows(top, centre).items():
            arrows[pair] = replace(arrow, colour="user", dashed=True) if letter == "β" else arrow
    picture.draw(styles, arrows)
    friends = f" Dashed, β: the same for {len(betas):,} friends." if betas else ""
    return (
        f"α: the attention that {picture.name(centre)} pays to each of {len(alphas):,} ratings; "
        f"the highest are drawn.{friends} {_prediction(picture)}."
    )


def _prediction(picture: Picture) -> str:
    return f"Predicted rating of {picture.name(picture.target)}: {picture.score:.2f}"


PICTURES: dict[str, Callable[[Picture], str]] = {
    "degrees": _degrees,
    "similar users": _nearest_users,
    "votes": _votes,
    "direct": _no_messages,
    "towers": _towers,
    "terms": _terms,
    "corruption": _corruption,
    "noise": _noise,
    "walks": _walks,
    "levels": _levels,
    "attention": _attention,
    "spectrum": _spectrum,
}
