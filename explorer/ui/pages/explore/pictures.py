"""The Graph view: each model's own picture of what it does with one user and one item."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from itertools import islice

import numpy as np
import streamlit as st

from explorer.explanation import internals
from explorer.explanation.figures.models import noise_figure, spectrum_figure
from explorer.explanation.internals import largest
from explorer.explanation.wiring import towers
from explorer.graph.nodes import is_user
from explorer.recommenders.registry import card
from explorer.theme import shorten
from explorer.ui.pages.explore import choices, inputs, views
from explorer.ui.pages.explore.scene import HEIGHT, Scene
from explorer.ui.pages.explore.subject import CONTROL_HEIGHT, Subject, arrows_to, layer_control
from explorer.ui.state import current
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.diagram import diagram
from explorer.ui.widgets.network import Colour, EdgeStyle, NodeStyle, network

MOST_SENDERS = 8
SHOWN_WALKS = 4
NAMED_PATTERNS = 64
SWITCH_HEIGHT, CAPTION_HEIGHT = 44, 56
CHOSEN = NodeStyle(ring="accent")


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
            choices.switch("Picture", "picture", options, label_visibility="collapsed")
            height -= SWITCH_HEIGHT
    if not shows_picture(scene):
        views.show_network(scene, height)
        return
    with st.container(gap="xxsmall", key="model_picture_box"):
        caption = PICTURES[about.picture or ""](Subject(scene, height - CAPTION_HEIGHT))
        st.container(key="model_picture_caption").caption(caption)


def _degrees(subject: Subject) -> str:
    graph, scores = subject.graph, subject.model.score_newcomer()
    items = [node for node in (*subject.nodes, subject.target) if not is_user(graph, node)]
    counts = {node: round(float(scores[node - graph.n_users]), 1) for node in items}
    most = max(1, *counts.values())
    styles = {node: NodeStyle(opacity=0.3) for node in subject.nodes} | {
        node: NodeStyle(scale=0.5 + 1.5 * (count / most) ** 0.5, note=f"{count:,.10g}")
        for node, count in counts.items()
    }
    subject.draw(styles, {})
    what = subject.model.card.picture_words or "how many users an item has"
    return f"Size and number: {what}. That is its score, whoever is asking."


def _nearest_users(subject: Subject) -> str:
    user, target = subject.user, subject.target
    nearest = largest(subject.model.neighbours[user], subject.model.similarities[user])
    having = [other for other in nearest if subject.item in subject.graph.history(other)]
    voters = {other: nearest[other] for other in having[:MOST_SENDERS]}
    cosines = dict(islice(nearest.items(), MOST_SENDERS // 2)) | voters
    styles = {other: NodeStyle(note=f"cosine {cosine:.2f}") for other, cosine in cosines.items()}
    alike = {(other, user): EdgeStyle("user", 1.5, 0.7, dashed=True) for other in cosines}
    subject.draw(styles | {user: CHOSEN, target: CHOSEN}, alike | arrows_to(voters, target))
    return (
        f"Dashed: users like {subject.name(user)}. Arrows: each of them who has "
        f"{subject.name(target)} adds their cosine to its score. Score: {subject.score:.3f}."
    )


def _votes(subject: Subject) -> str:
    user, target = subject.user, subject.target
    found, items = subject.probe.history_shares(user, subject.item), subject.graph.history(user)
    shares = {} if found is None else largest(items + subject.graph.n_users, found, MOST_SENDERS)
    styles = {node: NodeStyle(note=f"{share:+.3f}") for node, share in shares.items()}
    subject.draw(styles | {user: CHOSEN, target: CHOSEN}, arrows_to(shares, target))
    weight = subject.model.card.picture_words or "a share"
    return (
        f"Arrows run from item to item: each of {subject.name(user)}'s items adds {weight} to the "
        f"score of {subject.name(target)}. Score: {subject.score:.3f}."
    )


def _no_messages(subject: Subject) -> str:
    user, target = subject.user, subject.target
    styles = {node: NodeStyle(opacity=0.4) for node in subject.nodes} | {user: CHOSEN}
    how = subject.model.card.picture_words or "a dot product"
    link = EdgeStyle("accent", 3, 1, dashed=True, note=how)
    subject.draw(styles | {target: CHOSEN}, {(user, target): link})
    return (
        "No message passes: the edges only shaped the loss. The two vectors meet directly, "
        f"in {how}. Score: {subject.score:.3f}."
    )


def _towers(subject: Subject) -> str:
    flow = towers(subject.model, subject.user, subject.item)
    diagram({"view": "flow"} | asdict(flow), key="model_towers", height=subject.height)
    return (
        "No message passes. Grey: one pair of vectors meets in a weighted dot product, as in MF. "
        "Violet: the other pair is joined end to end and climbs a tower of ever narrower layers."
    )


def _terms(subject: Subject) -> str:
    centre, settings = subject.centre, subject.model.settings
    if not settings.layers:
        return _no_messages(subject)
    layer = layer_control(settings.layers)
    if not (terms := subject.worked_out(internals.ngcf_terms, centre, layer, MOST_SENDERS)):
        return ""
    styles = {centre: NodeStyle(ring="accent", note=f"self {terms.own:.3f}" if terms.own else "")}
    for node, length in terms.messages.items():
        product = f" · product {terms.products[node]:.3f}" if terms.products else ""
        styles[node] = NodeStyle(note=f"{length:.3f}{product}")
    loop = {(centre, centre): EdgeStyle("good", 3, 1, arrow=True)} if terms.own else {}
    subject.draw(styles, arrows_to(terms.messages, centre) | loop, controls=True)
    lengths = f"Numbers: the length of each term in layer {layer} of {subject.name(centre)}."
    if not settings.self_terms:
        return f"{lengths} With the self and product terms off, only messages are left."
    return (
        f"{lengths} Beside each message, NGCF adds its product with the node's own vector, and "
        "the node sends to itself (the green loop). LightGCN has neither."
    )


def _corruption(subject: Subject) -> str:
    graph, centre, settings = subject.graph, subject.centre, subject.model.settings
    draw = st.session_state.get("corruption_draw", 0)
    with st.container(horizontal=True, vertical_alignment="center"):
        again = partial(st.session_state.update, corruption_draw=draw + 1)
        st.button("Corrupt again", key="corrupt_again", icon=":material/casino:", on_click=again)
        by_layer = settings.corruption == "walk" and settings.layers > 1
        layer = layer_control(settings.layers) if by_layer else 1
    if not (drawn := subject.worked_out(internals.corruption, centre, draw)):
        return ""
    edges = np.stack([graph.users, graph.items + graph.n_users], axis=1)
    shown, cut = np.isin(edges, subject.nodes).all(1), EdgeStyle("bad", 7, 1, note="dropped")
    for number, (column, dropped) in enumerate(zip(st.columns(2), drawn.dropped, strict=True), 1):
        gone = dropped[layer - 1]
        with column, st.container(gap=None):
            st.caption(f"View {number} drops {gone.sum():,} of {graph.n_edges:,} edges")
            network(
                graph,
                subject.nodes,
                key=f"model_view_{number}",
                height=subject.height - CONTROL_HEIGHT - 24,
                node_styles={centre: CHOSEN},
                edge_styles={(int(user), int(item)): cut for user, item in edges[gone & shown]},
            )
    return (
        f"Red: dropped. The two views of {subject.name(centre)} have a cosine of "
        f"{drawn.with_itself:.3f}, against {drawn.with_others:.3f} with the others of its kind. "
        "SGL's second task widens that gap."
    )


def _noise(subject: Subject) -> str:
    if not (noise := subject.worked_out(internals.noise_on_map, subject.user, subject.item)):
        return ""
    figure = noise_figure(subject.graph, noise, [subject.user, subject.target])
    chart(figure, key="model_noise", height=subject.height, description="Noise on the map")
    scale = f", magnified ×{noise.magnified}" if noise.magnified > 1 else ""
    return (
        f"Violet dots: where each node lands in passes with noise of length ε = "
        f"{subject.model.settings.noise:g} in every layer{scale}. The graph is left whole; the "
        "second task is to tell a node's own noisy copy from all the others'."
    )


def _walks(subject: Subject) -> str:
    item = subject.target if is_user(subject.graph, subject.centre) else subject.centre
    if not subject.model.settings.layers:
        subject.draw({item: CHOSEN}, {})
        return (
            f"At K=0 nothing is pooled: the vector of {subject.name(item)} comes from its own "
            "features alone. Raise K to see the walks."
        )
    counts, walks = internals.visits(subject.model, item - subject.graph.n_users, SHOWN_WALKS)
    total, settings = sum(counts.values()), subject.model.settings
    styles = {
        node: NodeStyle(note=f"{count:.0f} visits · α {count / total:.2f}")
        for node, count in counts.items()
    }
    subject.draw(styles | {item: CHOSEN}, arrows_to(counts, item), walks=walks)
    if not counts:
        return f"No walk from {subject.name(item)} reaches another item, so it pools nothing."
    return (
        f"Moving dots: {len(walks)} of the {settings.walks} random walks from "
        f"{subject.name(item)}. Arrows: it pools the {len(counts)} items that they visit "
        "most, each by its share α of those visits."
    )


def _spectrum(subject: Subject) -> str:
    spectrum, ridge = subject.model.spectrum, subject.model.settings.ridge
    if not len(spectrum.values):
        return _votes(subject)
    leading = spectrum.vectors[:, :NAMED_PATTERNS].abs().topk(min(3, subject.graph.n_items), 0)
    names = [
        ", ".join(map(shorten, subject.graph.titles[top])) for top in leading.indices.T.tolist()
    ]
    figure = spectrum_figure(spectrum.values.cpu().numpy(), ridge, names)
    chart(figure, key="model_spectrum", height=subject.height, description="What the filter keeps")
    return (
        "Dots: patterns of items that are chosen together. A history is split into them, and the "
        f"filter keeps the strong ones, which many users share. Score: {subject.score:.3f}."
    )


def _levels(subject: Subject) -> str:
    model, centre = subject.model, subject.centre
    scale, messages = model.scale.tolist(), model.messages_at(centre)
    # The strongest of each level first, so that every level shows.
    strongest = sorted(messages, key=lambda node: -messages[node][1])
    firsts = {messages[node][0]: node for node in reversed(strongest)}.values()
    senders = list(dict.fromkeys([*firsts, *strongest]))[: max(MOST_SENDERS, len(firsts))]
    arrows = arrows_to({node: messages[node][1] for node in senders}, centre)
    styles = {centre: CHOSEN}
    for node in senders:
        rating = scale[messages[node][0]]
        styles[node] = NodeStyle(note=f"rated {rating:.3g}")
        colour: Colour = "good" if rating >= model.mean else "bad"
        arrows[node, centre] = replace(arrows[node, centre], colour=colour)
    subject.draw(styles, arrows)
    chances = zip(scale, model.chances(subject.user, subject.item), strict=True)
    likeliest = sorted(chances, key=lambda pair: -pair[1])[:3]
    return (
        f"{len(senders)} of {len(messages):,} messages. Each rating sends its own kind: green from "
        f"the mean up, red below. {_prediction(subject)}, the mean of its chances: "
        f"{', '.join(f'{chance:.0%} for {rating:.3g}' for rating, chance in likeliest)}."
    )


def _attention(subject: Subject) -> str:
    centre = subject.centre
    alphas, betas = subject.model.attention_at(centre)
    styles, arrows = {centre: CHOSEN}, {}
    for letter, weights, most in (("α", alphas, MOST_SENDERS), ("β", betas, MOST_SENDERS // 2)):
        top = dict(Counter(weights).most_common(most))
        styles |= {node: NodeStyle(note=f"{letter} {share:.2g}") for node, share in top.items()}
        for pair, arrow in arrows_to(top, centre).items():
            arrows[pair] = replace(arrow, colour="user", dashed=True) if letter == "β" else arrow
    subject.draw(styles, arrows)
    friends = f" Dashed, β: the same for {len(betas):,} friends." if betas else ""
    return (
        f"α: the attention that {subject.name(centre)} pays to each of {len(alphas):,} ratings; "
        f"the highest are drawn.{friends} {_prediction(subject)}."
    )


def _prediction(subject: Subject) -> str:
    return f"Predicted rating of {subject.name(subject.target)}: {subject.score:.2f}"


PICTURES: dict[str, Callable[[Subject], str]] = {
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
