"""The runs' maps side by side, with a search and nearest neighbours."""

import streamlit as st

from explorer.graph.graph import Graph
from explorer.maps.figures import map_caption, map_figure
from explorer.maps.neighbours import Vectors, nearest, tsne_map, with_nodes
from explorer.maps.projection import Map, aligned, embedding_map
from explorer.recommenders.registry import card
from explorer.runs.run import Run
from explorer.ui.pages.compare.lineup import Lineup, choose_runs, nothing_yet, remembered
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.item_search import item_labels
from explorer.ui.widgets.text import safe
from explorer.ui.widgets.top_list import top_list

NEIGHBOURS = 5


def show(lineup: Lineup) -> None:
    state = current()
    graph, user, item = state.graph, state.user, state.item
    runs = {title: run for title, run in lineup.runs.items() if not card(run.settings.model).no_map}
    if not runs or user is None:
        nothing_yet("Maps")
        return
    with controls.row():
        _search(graph)
        method = st.segmented_control(
            "Map",
            ["PCA", "t-SNE"],
            default="PCA",
            required=True,
            label_visibility="collapsed",
            key="map_method",
        )
        usual = [title for title in lineup.highlights if title in runs]
        titles = choose_runs("maps", runs, usual or list(runs)[:2])
    vectors = remembered("vectors", (runs[title] for title in titles), _vectors)
    if method == "t-SNE":
        with st.spinner("Placing neighbours, which takes a few seconds for each map"):
            tsne = remembered("tsne", vectors, lambda run: _tsne(graph, *vectors[run]))

    first: Map | None = None
    for number, column in enumerate(st.columns(max(2, len(titles)), gap="medium")[: len(titles)]):
        run = runs[titles[number]]
        users, items = vectors[run]
        centre = users[user] if item is None else items[item]
        near, cosines = nearest(items, centre, NEIGHBOURS, leave_out=item)
        marked = [*near.tolist(), *([] if item is None else [item])]
        if method == "t-SNE":
            flat = with_nodes(tsne[run], users, items, [user], marked)
        else:
            flat = embedding_map(graph, users, items, with_users=[user], with_items=marked)
        flat = aligned(flat, first) if first else flat
        first = first or flat
        ringed, legend = user if item is None else None, number == len(titles) - 1
        with column.container(gap="xxsmall"):
            caption = map_caption(flat)
            st.markdown(f"**{safe(titles[number])}** :gray[:small[{caption}]]")
            chart(
                map_figure(
                    flat, user=ringed, item=item, listed=near, listed_as="Nearest", legend=legend
                ),
                key=f"compare_map_{number}",
                height=260,
                on_click=state.select_node,
                description=f"Map of {titles[number]}",
            )
            name = graph.user_ids[user] if item is None else graph.titles[item]
            st.caption(f"Items nearest to {safe(name)}, by cosine in all dimensions")
            top_list(graph, near, cosines, key=f"nearest_{number}", on_click=state.select_item)
    st.caption(
        "The maps are turned to face the same way. PCA keeps the broad layout; t-SNE keeps near "
        "neighbours near, and its long distances mean little."
    )


def _search(graph: Graph) -> None:
    state = current()
    labels = item_labels(graph, "map_search", [] if state.item is None else [state.item])
    controls.control(
        st.selectbox,
        "Find an item",
        labels,
        key="map_search",
        value=state.item,
        on_change=state.select_item,
        format_func=lambda item: labels.get(item, ""),
        filter_mode="contains",
        placeholder="Pick an item, or click a map",
        label_visibility="collapsed",
        width=300,
    )


def _vectors(run: Run) -> tuple[Vectors, ...]:
    return tuple(half.cpu().numpy() for half in run.model.embeddings() or ())


def _tsne(graph: Graph, users: Vectors, items: Vectors) -> Map:
    return tsne_map(embedding_map(graph, users, items), users, items)
