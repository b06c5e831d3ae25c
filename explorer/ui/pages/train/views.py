"""The map, the list and the curves of a training, side by side."""

import time
from typing import Any

import streamlit as st

from explorer import theme
from explorer.explanation.hidden import held_out_items
from explorer.explanation.layers import Probe
from explorer.graph.nodes import user_name
from explorer.graph.split import why_not_split
from explorer.maps.mapper import Map
from explorer.maps.replay import Frame, Replay
from explorer.recommenders.registry import card
from explorer.runs.run import Run
from explorer.theme import shorten
from explorer.training.curves import curves_figure
from explorer.training.recording import DEEPEST_RANK, Listing
from explorer.ui.navigation import go
from explorer.ui.state import current
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.components import mount
from explorer.ui.widgets.map import LAYOUT_SECONDS, Panel, show_maps
from explorer.ui.widgets.text import action, safe
from explorer.ui.widgets.top_list import list_data, top_list
from explorer.workspace.plan import Plan

TOP_N = 10
HEIGHT = 470
HEADING = 38  # pixels; the map has no heading, and takes that room too
MOST_NAMED = 3
HURRIED = {"list": 0.9, "curves": 2.7}  # seconds between drawings
CURVES_MEANING = (
    "The loss is what training lowers. Some edges are hidden from training, for validation: "
    "Recall@20 is the share of them in their user's top 20, and NDCG@20 also rewards a high rank. "
    "Popularity offers everyone the same best-known items. Where ratings are predicted, RMSE and "
    "MAE are their errors, and biases add the user's and the item's averages to the overall one."
)


class Views:
    """Draws one frame. `news` then gives a feed what has changed in the latest frame."""

    def __init__(self, plan: Plan, recording: Replay, frame: Frame, run: Run | None) -> None:
        state, self._run = current(), run
        assert state.user is not None, "a graph that trains has users"
        self._plan, self._recording, self._frame = plan, recording, frame
        self._user, self._item = state.user, state.item
        self._listing = self._listing_of(frame)
        self._drawn = dict.fromkeys(HURRIED, time.monotonic())
        no_map = card(plan.model).no_map
        widths = [1, 1.4, 2.2] if no_map else [2.6, 1.1, 0.9]
        left, middle, right = st.container(key="train_views").columns(widths, gap="small")
        with left:
            if frame.map is None:
                _heading("No map")
                st.caption(no_map)
            else:
                self._draw_map(run)
        with middle:
            self._draw_list()
        with right:
            self._draw_curves(run)

    def news(self, hurried: bool) -> dict[str, dict[str, Any]]:
        """When `hurried`, only the map moves at every frame, to leave the processor to training."""
        frame, news = self._recording.frames[-1], {}
        if frame.step == self._frame.step:
            return {}
        self._frame = frame
        if self._is_due("list", hurried):
            self._listing = self._listing_of(frame)
            news["train_list"] = list_data(**self._rows()) | {"hurried": hurried}
            news["train_notes"] = self._notes()
        if self._is_due("curves", hurried):
            news["train_curves"] = {"figure": theme.to_json(curves_figure(self._recording))}
        if frame.map:
            news["train_map"] = self._map_data([self._panel(frame.map)]) | {"hurried": hurried}
        return news

    def _is_due(self, part: str, hurried: bool) -> bool:
        if hurried and time.monotonic() < self._drawn[part] + HURRIED[part]:
            return False
        self._drawn[part] = time.monotonic()
        return True

    def _listing_of(self, frame: Frame) -> Listing:
        graph, dataset, user = frame.snapshot.graph, self._plan.dataset, self._user
        hidden = held_out_items(graph, dataset.graph, dataset.test, user)
        if self._run and frame is self._recording.kept and not graph.user_degrees[user]:
            probe = Probe(self._run.model)  # a new user's list does not come from their vector
            ranks = probe.ranks(user)
            return Listing(*probe.top(user, TOP_N), {item: int(ranks[item]) for item in hidden})
        return frame.snapshot.listing(user, TOP_N, sorted(hidden))

    def _panel(self, flat: Map | None) -> Panel:
        snapshot = self._frame.snapshot
        scorer = snapshot.scorer, snapshot.device
        return Panel(flat, snapshot.vectors, lambda: scorer, listed=self._listing.items.tolist())

    def _draw_map(self, run: Run | None) -> None:
        state, recording = current(), self._recording

        def explain() -> None:
            assert run
            state.select_run(run)
            state.choose("view", "map")
            state.choose("panel", "why")

        settling = recording.last_map if self._frame is recording.kept else None
        self._map_data = show_maps(
            self._frame.snapshot.graph,
            [self._panel((settling and settling.work(LAYOUT_SECONDS / 2)) or self._frame.map)],
            key="train_map",
            item=self._item,
            layers=self._plan.layers,
            held_out=run.held_out if run else recording.validation,
            on_why=go("explore", explain) if run else None,
            height=HEIGHT + HEADING,
            live=run is None,
            share=settling.share if settling else 1,
        )

    def _draw_list(self) -> None:
        snapshot = self._frame.snapshot
        name = safe(shorten(user_name(snapshot.graph, self._user), 24))
        _heading(
            f"Top {len(self._listing.items) or TOP_N} for {name}",
            "" if snapshot.step == self._frame.step else f"as at step {snapshot.step:,}",
        )
        top_list(**self._rows(), key="train_list", on_click=current().select_item)
        mount("lines.js", self._notes(), key="train_notes")

    def _rows(self) -> dict[str, Any]:
        earlier = self._recording.snapshot_before(self._frame)
        return {
            "graph": self._frame.snapshot.graph,
            "items": self._listing.items,
            "scores": self._listing.scores,
            "before": earlier.listing(self._user, TOP_N).items if earlier else None,
            "hits": self._listing.held_out,
            "selected": self._item,
        }

    def _notes(self) -> dict[str, Any]:
        graph = self._frame.snapshot.graph
        history = graph.history(self._user)
        named = ", ".join(shorten(graph.titles[item], 30) for item in history[:MOST_NAMED])
        if len(history) > MOST_NAMED:
            named += f" and {len(history) - MOST_NAMED:,} more"
        lines = [("Learns from", named or "no edge")]
        ranks = sorted(self._listing.held_out.items(), key=lambda pair: pair[1] or DEEPEST_RANK + 1)
        if ranks:
            lines.append(("Hidden from training:", f"{len(ranks):,}, with a ✓ once listed"))
        for item, rank in ranks[:MOST_NAMED]:
            place = f"rank {rank:,}" if rank else f"below rank {DEEPEST_RANK:,}"
            lines.append(("", f"{shorten(graph.titles[item], 30)}: {place}"))
        return {"lines": lines}

    def _draw_curves(self, run: Run | None) -> None:
        recording, dataset = self._recording, self._plan.dataset
        if recording.total:
            _heading("Progress", meaning=CURVES_MEANING)
            chart(
                curves_figure(recording, self._frame.step if run else None),
                key="train_curves",
                height=HEIGHT if recording.validation else HEIGHT // 2,
                description="Loss and accuracy by step",
            )
        elif recording.checks and (line := recording.baseline):
            _heading("Validation", "solved at once, so there is no curve")
            names, check = ("Recall@20", "NDCG@20"), recording.checks[-1]
            for name, own, base in zip(names, check[1:3], line[1:3], strict=True):
                st.metric(name, f"{own:.3f}")
                st.caption(f"Popularity: {base:.3f}")
        if recording.validation:
            return
        if reason := why_not_split(dataset.graph):
            st.caption(f"No accuracy is shown. {reason}")
            switch = action(current().use_example, "recipes")
            st.button("Switch to Recipes", key="offer_recipes", on_click=switch)
        elif dataset.test and self._plan.published_test:
            st.caption(
                "This graph has a published test part, so all its edges train, and it is scored "
                "once at the end. For live curves, switch that off under Settings."
            )
        else:
            st.caption("This is a short trial, to choose a setting. The training itself follows.")


def _heading(title: str, note: str = "", meaning: str | None = None) -> None:
    small = f" &ensp;:small[:gray[{note}]]" if note else ""
    st.markdown(f"**{title}**{small}", help=meaning, width="content")
