"""The map, the list and the curves of one frame, side by side."""

import streamlit as st

from explorer.explanation.hidden import hidden_items
from explorer.graph.graph import Graph
from explorer.graph.split import why_not_split
from explorer.maps.replay import Frame, Replay
from explorer.recommenders.registry import card
from explorer.runs.run import Run
from explorer.theme import shorten
from explorer.training.curves import curves_figure
from explorer.training.recording import DEEPEST_RANK, Listing
from explorer.ui.navigation import page
from explorer.ui.state import current
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.map import SPELL, Panel, rerun_after_selecting, show_maps
from explorer.ui.widgets.text import action, fragment, safe
from explorer.ui.widgets.top_list import top_list
from explorer.workspace.live import PACES, LiveTraining
from explorer.workspace.plan import Plan

FRAME_SECONDS = 0.22
TOP_N = 10
HEIGHT = 470
MOST_NAMED = 3
MAP_MEANING = (
    "Each user (a circle) and item (a square) has a vector, its embedding. Items lie beside those "
    "whose vectors point the same way, and users among the items that they score highest. Click a "
    "point to select it, drag to move, and scroll with Ctrl held to zoom."
)
CURVES_MEANING = (
    "The loss is what training lowers. Some edges are hidden from training, for validation: "
    "Recall@20 is the share of them in their user's top 20, and NDCG@20 also rewards a high rank. "
    "Popularity offers everyone the same best-known items. Where ratings are predicted, RMSE and "
    "MAE are their errors, and biases add the user's and the item's averages to the overall one."
)


def is_racing(training: LiveTraining | None) -> bool:
    """At full speed, drawing the page would take the processor's time from the training."""
    return bool(training and training.phase == "playing" and not PACES[training.pace])


def show_frame(
    plan: Plan,
    recording: Replay,
    frame: Frame,
    training: LiveTraining | None,
    run: Run | None,
    replaying: bool,
) -> None:
    hurried = bool(training and training.phase == "playing" and training.flat_out)
    user = current().user
    assert user is not None, "a graph that trains has users"
    listing = frame.snapshot.listing(user, TOP_N, recording.validation)
    widths = [1, 1.4, 2.2] if card(plan.model).no_map else [2.6, 1.1, 0.9]
    left, middle, right = st.columns(widths, gap="small")
    with left:
        if frame.map is None:
            _heading("No map")
            st.caption(card(plan.model).no_map)
        else:
            _heading("Map of the embeddings", meaning=MAP_MEANING)
            if training and is_racing(training):
                fragment(FRAME_SECONDS)(_racing_map)(training, recording, user)
            else:
                with st.container():  # as the fragment has, so that the map stays mounted
                    _map(plan, recording, frame, run, listing, hurried)
    with middle:
        _list(recording, frame, user, listing, hurried)
    with right:
        _curves(plan, recording, frame.step if replaying else None, hurried)


def _heading(title: str, note: str = "", meaning: str | None = None) -> None:
    small = f" &ensp;:small[:gray[{note}]]" if note else ""
    st.markdown(f"**{title}**{small}", help=meaning, width="content")


def _racing_map(training: LiveTraining, first: Replay, user: int) -> None:
    """The map alone, which costs the browser a fraction of what the whole view does."""
    rerun_after_selecting()
    if not is_racing(training):
        st.rerun()
    training.watch()
    recording = training.recording if training.recording.frames else first
    frame = recording.frames[-1]
    _map(training.plan, recording, frame, None, frame.snapshot.listing(user, TOP_N), hurried=True)


def _map(
    plan: Plan, recording: Replay, frame: Frame, run: Run | None, listing: Listing, hurried: bool
) -> None:
    state, flat, snapshot = current(), frame.map, frame.snapshot
    if run and st.session_state.pop("why_from_map", False):
        state.select_run(run)
        state.choose("view", "map")
        state.choose("panel", "why")
        st.switch_page(page("explore"))
    settling = recording.last_map if run and run.record.steps == frame.step else None
    flat = (settling and settling.work(SPELL / 2)) or flat
    busy = bool(settling and not settling.done)
    scorer = snapshot.scorer, snapshot.device
    show_maps(
        snapshot.graph,
        [Panel(flat, snapshot.vectors, lambda: scorer, listed=listing.items.tolist())],
        key="train_map",
        item=state.item,
        layers=plan.layers,
        held_out=recording.validation,
        on_why=(lambda: st.session_state.update(why_from_map=True)) if run else None,
        height=HEIGHT,
        live=run is None,
        hurried=hurried,
        busy=busy,
    )


def _list(recording: Replay, frame: Frame, user: int, listing: Listing, hurried: bool) -> None:
    state, graph, step = current(), frame.snapshot.graph, frame.snapshot.step
    earlier = recording.snapshot_before(step)
    note = f"moves since step {earlier.step:,}" if earlier else ""
    name = safe(shorten(graph.user_ids[user], 20))
    _heading(
        f"Top {len(listing.items) or TOP_N} for {name}",
        note if step == frame.step else f"as at step {step:,}",
    )
    top_list(
        graph,
        listing.items,
        listing.scores,
        key="train_list",
        before=earlier.listing(user, TOP_N).items if earlier else None,
        hits=listing.held_out or _hidden_likes(graph, user),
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


def _hidden_likes(graph: Graph, user: int) -> list[int]:
    test = current().dataset.test
    return [] if test is None else hidden_items(graph, test, user).tolist()


def _curves(plan: Plan, recording: Replay, cursor: int | None, hurried: bool) -> None:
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
    elif recording.checks and (line := recording.baseline):
        _heading("Validation", "solved at once, so there is no curve")
        check = recording.checks[-1]
        for name, own, base in zip(("Recall@20", "NDCG@20"), check[1:3], line[1:3], strict=True):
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
    if not (reason := why_not_split(plan.dataset.graph)):
        st.caption("This is a short trial, to choose a setting. The training itself follows.")
        return
    st.caption(f"No accuracy is shown. {reason}")
    switch = action(current().use_example, "recipes")
    st.button("Switch to Recipes, which is large enough", key="offer_recipes", on_click=switch)
