"""The view of the depths while they train, or as they stood at an earlier step."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import streamlit as st
import torch

from explorer.comparison.ranks import curve_lines
from explorer.graph.graph import Graph
from explorer.maps.mapper import Map, Mapper
from explorer.training.recording import Snapshot
from explorer.ui.pages.compare.depths import NOTHING, Column, Lists, draw, map_looks
from explorer.ui.pages.compare.lineup import Lineup
from explorer.ui.state import current
from explorer.ui.widgets.controls import control
from explorer.ui.widgets.map import Panel, show_maps
from explorer.workspace.race import FINAL_FIT, FRAMES, Moment, Race

MAP_SECONDS = 0.7  # between two pairs of maps, which cost the training far more than lists do

Pair = tuple[Map | None, Map | None]


def replay_control(race: Race) -> Moment | None:
    """Draw the slider, and return the chosen moment, or None for the finished runs."""
    state, moments = current(), {str(each.frame): each for each in race.replay}
    lane = next(lane for lane in race.lanes.values() if lane.is_raced)
    places = {key: f"Replay: step {lane.frame_at(each).step:,}" for key, each in moments.items()}
    chosen = state.choice("runs.replay", places, "end")
    control(
        st.select_slider,
        "Replay",
        [*places, "end"],
        key="race_replay",
        value=chosen,
        on_change=partial(state.choose, "runs.replay"),
        format_func=lambda key: places.get(key, "Drag to replay"),
        label_visibility="collapsed",
        width=170,
    )
    return moments.get(chosen)


def show(lineup: Lineup, race: Race, replayed: Moment | None) -> Callable[[], dict[str, Any]]:
    """Draw the race as it stands, and return the function that gives a feed its later frames."""
    assert race.so_far
    memo, graph, chosen = current().memo, race.so_far.split.train, lineup.depth_among(race.lanes)
    assert chosen
    if "race_maps" not in memo or memo["race_maps"].race is not race:
        memo["race_maps"] = _Maps(race, graph)
    maps, lists = memo["race_maps"], Lists(lineup, chosen)
    last_listed = last_mapped = None  # the frames that the feed sent last
    maps_due = time.monotonic() + MAP_SECONDS

    def frame(moment: Moment, pair: Pair) -> tuple[dict[str, Any], dict[str, Any], list[Panel]]:
        shown = {k: lane.frame_at(moment) for k, lane in race.lanes.items() if lane.frames}
        columns = {k: _column(lists, k, shown.get(k)) for k in race.lanes}
        panels = [
            _panel(flat, shown.get(k), columns[k])
            for k, flat in zip((0, chosen), pair, strict=True)
        ]
        curves = {k: [it for it in race.lanes[k].curve if it[0] <= shown[k].step] for k in shown}
        return lists.data(list(columns.values())), curve_lines(curves, chosen, race.steps), panels

    def news() -> dict[str, Any]:
        nonlocal last_listed, last_mapped, maps_due
        race.last_watched, moment = time.monotonic(), race.moment
        shown = [lane.frame_at(moment) for lane in race.lanes.values() if lane.frames]
        moves_maps = shown != last_mapped and time.monotonic() >= maps_due
        if shown == last_listed and not moves_maps:
            return {}
        pair = maps.follow(moment, chosen) if moves_maps else maps.last
        listed, curves, panels = frame(moment, pair)
        found = {"depth_lists": listed | {"hurried": True}, "depth_curves": curves}
        last_listed = shown
        if moves_maps:
            found["depths_map"] = map_data(panels) | {"hurried": True}
            last_mapped, maps_due = shown, time.monotonic() + MAP_SECONDS
        return found

    # Live maps are left to the feed, so that the page does not wait for them.
    pair = maps.replayed(replayed, chosen) if replayed else maps.last
    listed, curves, panels = frame(replayed or race.moment, pair)
    with draw(listed, "depth_curves", curves, current().select_item):
        map_data = show_maps(graph, panels, live=not replayed, **map_looks(lineup, chosen))
    return news


def _column(lists: Lists, layers: int, shown: Snapshot | None) -> Column:
    if not (shown and shown.vectors and shown.graph.user_degrees[lists.user]):
        return Column(f"K={layers}", NOTHING, layers)
    users, items = (half.numpy() for half in shown.vectors)
    order = np.argsort(-np.einsum("id,d->i", items, users[lists.user]))
    order = order[~np.isin(order, lists.known.history(lists.user))]
    return Column(f"K={layers}", order, layers, f"step {shown.step:,}")


def _panel(flat: Map | None, shown: Snapshot | None, column: Column) -> Panel:
    def scorer() -> Any:
        return shown and (shown.scorer, shown.device)

    return Panel(flat, shown.vectors if shown else None, scorer, **column.map_words())


class _Maps:
    """One tab's maps of K=0 and the chosen K. Each pair is laid out from the one before."""

    def __init__(self, race: Race, graph: Graph) -> None:
        self.race, self._graph = race, graph
        self.last: Pair = None, None
        self._base, self._deep = (Mapper(graph, torch.device("cpu")) for _ in range(2))
        self._replays: dict[int, dict[Moment, Pair]] = {}
        self._lock = threading.Lock()  # The page and its feed have a thread each.

    def follow(self, moment: Moment, chosen: int) -> Pair:
        lanes = self.race.lanes[0], self.race.lanes[chosen]
        base, deep = (lane.frame_at(moment).vectors if lane.frames else None for lane in lanes)
        share = (moment.frame / FRAMES) ** 2 if moment.fit == FINAL_FIT else 0.5
        with self._lock:
            right = self._deep.follow(deep, share) if deep else None
            self.last = self._base.follow(base, share, beside=right) if base else None, right
        return self.last

    def replayed(self, moment: Moment, chosen: int) -> Pair:
        if chosen not in self._replays:
            fresh = _Maps(self.race, self._graph)
            self._replays[chosen] = {each: fresh.follow(each, chosen) for each in self.race.replay}
        return self._replays[chosen][moment]
