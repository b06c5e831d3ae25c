"""The view of the depths while they train, or as they stood at an earlier step."""

import threading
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
from explorer.ui.pages.compare.depths import NOTHING, Column, Person, draw, map_looks
from explorer.ui.pages.compare.lineup import Lineup
from explorer.ui.state import current
from explorer.ui.widgets.controls import control
from explorer.ui.widgets.map import Panel, show_maps
from explorer.workspace.race import FINAL_FIT, FRAMES, Moment, Race

Pair = tuple[Map | None, Map | None]


def replay_control(race: Race) -> Moment | None:
    """Returns the moment that is chosen, or None for the result."""
    state, moments = current(), {str(each.frame): each for each in race.replay}
    lane = next(lane for lane in race.lanes.values() if lane.heard)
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
    """Returns what gives a feed the later frames."""
    assert race.so_far
    memo, graph, chosen = current().memo, race.so_far.split.train, lineup.depth_among(race.lanes)
    assert chosen
    if "race_maps" not in memo or memo["race_maps"].race is not race:
        memo["race_maps"] = _Maps(race, graph)
    maps, person = memo["race_maps"], Person(lineup, chosen)

    drawn: list[Snapshot] = []

    def frame(moment: Moment, pair: Pair) -> tuple[dict[str, Any], list[Panel]]:
        shown = {k: lane.frame_at(moment) for k, lane in race.lanes.items() if lane.frames}
        columns = {k: _column(person, k, shown.get(k)) for k in race.lanes}
        panels = [
            _panel(flat, shown.get(k), columns[k], is_racing=race.lanes[k].heard > 0)
            for k, flat in zip((0, chosen), pair, strict=True)
        ]
        so_far = {k: [c for c in race.lanes[k].curve if c.step <= shown[k].step] for k in shown}
        curves = curve_lines(so_far, chosen, race.steps)
        return person.parts(list(columns.values())) | {"depth_curves": curves}, panels

    def news() -> dict[str, Any]:
        race.watch()
        moment = race.moment
        shown = [lane.frame_at(moment) for lane in race.lanes.values() if lane.frames]
        if shown == drawn:
            return {}
        drawn[:] = shown
        parts, panels = frame(moment, maps.follow(moment, chosen))
        return parts | {"depths_map": map_data(panels) | {"hurried": True}}

    race.watch()
    # Live maps are left to the feed, so that the page does not wait for them.
    pair = maps.replayed(replayed, chosen) if replayed else maps.last
    parts, panels = frame(replayed or race.moment, pair)
    with draw(parts):
        map_data = show_maps(graph, panels, live=not replayed, **map_looks(lineup, chosen))
    return news


def _column(person: Person, layers: int, shown: Snapshot | None) -> Column:
    order = NOTHING
    if shown and shown.vectors and shown.graph.user_degrees[person.user]:
        users, items = (half.numpy() for half in shown.vectors)
        order = np.argsort(-np.einsum("id,d->i", items, users[person.user]))
    return Column(f"K={layers}", order[~np.isin(order, person.known.history(person.user))], layers)


def _panel(flat: Map | None, shown: Snapshot | None, column: Column, is_racing: bool) -> Panel:
    def scorer() -> Any:
        return shown and (shown.scorer, shown.device)

    words = column.map_words()
    if shown:
        words["note"] = f"step {shown.step:,}" if is_racing else "already trained"
    return Panel(flat, shown.vectors if shown else None, scorer, **words)


class _Maps:
    """One tab's maps of K=0 and the chosen K. Each pair is laid out from the one before."""

    def __init__(self, race: Race, graph: Graph) -> None:
        self.race, self._graph = race, graph
        self.last: Pair = None, None
        self._base, self._deep = (Mapper(graph, torch.device("cpu")) for _ in range(2))
        self._replays: dict[int, dict[Moment, Pair]] = {}
        self._lock = threading.Lock()  # the page and its feed have a thread each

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
