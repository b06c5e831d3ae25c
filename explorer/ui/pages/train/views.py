"""The map, the list and the curves of one frame, side by side."""

import streamlit as st

from explorer.graph.split import why_not_split
from explorer.maps.curves import curves_figure
from explorer.maps.figures import map_caption, map_figure
from explorer.maps.replay import DEEPEST_RANK, Frame, Listing, Recording
from explorer.recommenders.registry import card
from explorer.theme import shorten
from explorer.ui.state import current
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.text import safe
from explorer.ui.widgets.top_list import top_list
from explorer.workspace.plan import Plan

TOP_N = 10
HEIGHT = 470
MOST_NAMED = 3
MAP_MEANING = (
    "Each user (a circle) and item (a square) has a vector, its embedding. The map shows the two "
    "directions in which they differ most. Click a point to select it, drag to move, and "
    "scroll with Ctrl held to zoom."
)
CURVES_MEANING = (
    "The loss is what training lowers. Some edges are hidden from training, for validation: "
    "Recall@20 is the share of them in their user's top 20, and NDCG@20 also rewards a high rank. "
    "Popularity offers everyone the same best-known items."
)


def show_frame(
    plan: Plan, recording: Recording, frame: Frame, replaying: bool, hurried: bool
) -> None:
    user = current().user
    assert user is not None, "a graph that trains has users"
    listing = frame.listing(user, TOP_N, recording.validation)
    left, middle, right = st.columns([2.2, 1.15, 0.95], gap="small")
    with left:
        _map(plan, frame, user, listing, hurried)
    with middle:
        _list(recording, frame, user, listing, hurried)
    with right:
        _curves(plan, recording, frame.step if replaying else None, hurried)


def _heading(title: str, note: str = "", meaning: str | None = None) -> None:
    small = f" &ensp;:small[:gray[{note}]]" if note else ""
    st.markdown(f"**{title}**{small}", help=meaning, width="content")


def _map(plan: Plan, frame: Frame, user: int, listing: Listing, hurried: bool) -> None:
    state, history = current(), frame.graph.history(user)[:200]
    selected = [] if state.item is None else [state.item]
    flat = frame.map_with([user], [*listing.items, *history, *selected])
    if flat is None:
        _heading("No map")
        st.caption(card(plan.model).no_map)
        return
    _heading("Map of the embeddings", map_caption(flat), MAP_MEANING)
    chart(
        map_figure(
            flat, user=user, item=state.item, history=history, listed=listing.items, legend=True
        ),
        key="train_map",
        height=HEIGHT,
        on_click=state.select_node,
        hurried=hurried,
        description="Map of users and items. The list and the User box offer the same choices.",
    )


def _list(recording: Recording, frame: Frame, user: int, listing: Listing, hurried: bool) -> None:
    state, graph, earlier = current(), frame.graph, recording.frame_before(frame.step)
    name = safe(shorten(graph.user_ids[user], 20))
    _heading(
        f"Top {len(listing.items) or TOP_N} for {name}",
        f"moves since step {earlier.step:,}" if earlier else "",
    )
    top_list(
        graph,
        listing.items,
        listing.scores,
        key="train_list",
        before=earlier.listing(user, TOP_N).items if earlier else None,
        hits=listing.held_out,
        selected=state.item,
        on_click=state.select_item,
        hurried=hurried,
    )
    history = [safe(shorten(graph.titles[item], 30)) for item in graph.history(user)[:MOST_NAMED]]
    others = graph.user_degrees[user] - len(history)
    lines = ["**Learns from** " + (", ".join(history) or "no edge")]
    lines[0] += f" and {others:,} more" if others else ""
    if listing.held_out:
        best = sorted(listing.held_out.items(), key=lambda pair: pair[1] or DEEPEST_RANK + 1)
        lines.append(
            f"**Hidden for validation** ({len(best)}, :green[✓] when listed)"
            + "".join(
                f"  \n{safe(shorten(graph.titles[item], 36))}: "
                + (f"rank {rank:,}" if rank else f"below rank {DEEPEST_RANK:,}")
                for item, rank in best[:MOST_NAMED]
            )
        )
    st.caption("\n\n".join(lines))


def _curves(plan: Plan, recording: Recording, cursor: int | None, hurried: bool) -> None:
    if recording.total:
        _heading("Progress", meaning=CURVES_MEANING)
        height = HEIGHT if recording.validation else HEIGHT // 2
        figure = curves_figure(recording, cursor)
        chart(
            figure,
            key="train_curves",
            height=height,
            description="Loss and accuracy by step",
            hurried=hurried,
        )
    elif recording.checks and (line := recording.popularity):
        _heading("Validation", "solved at once, so there is no curve")
        check = recording.checks[-1]
        for name, own, base in zip(("Recall@20", "NDCG@20"), check[1:], line[1:], strict=True):
            st.metric(name, f"{own:.3f}")
            st.caption(f"Popularity: {base:.3f}")
    if recording.validation:
        return
    if plan.dataset.test and plan.published_test and not why_not_split(plan.dataset.graph):
        st.caption(
            "This graph has a published test part, so all its edges train, and it is scored once "
            "at the end. For live curves, switch that off under Settings."
        )
        return
    st.caption(f"No accuracy is shown. {why_not_split(plan.dataset.graph)}")
    if st.button("Switch to Recipes, which is large enough", key="offer_recipes"):
        current().use_example("recipes")
        st.rerun()
