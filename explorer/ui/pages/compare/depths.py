"""The depths by eye: two maps, one user's lists and ranks, and the curves."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from explorer.comparison.people import gains_of_users
from explorer.comparison.ranks import curve_lines, rank_lines
from explorer.explanation.hops import UNREACHED, reach
from explorer.explanation.layers import Probe
from explorer.graph.ids import Indices
from explorer.graph.nodes import first_tag, user_name
from explorer.recommenders.registry import card
from explorer.training.metrics import TOP
from explorer.ui import navigation, trained
from explorer.ui.pages.compare.lineup import Lineup, remembered
from explorer.ui.state import current
from explorer.ui.widgets.components import Event, mount
from explorer.ui.widgets.map import Panel, settled_maps
from explorer.ui.widgets.subject import subject_of
from explorer.ui.widgets.top_list import list_data

LISTED, NAMED = 5, 12
MAP_HEIGHT, CURVES_HEIGHT, RANKS_HEIGHT = 366, 170, 380
NOTHING = np.empty(0, int)


class Column(NamedTuple):
    """One model's order of the items that the user does not have yet."""

    title: str
    ranking: Indices
    layers: int | None  # None for a model that stands beside the depths
    score: str = ""

    def map_words(self) -> dict[str, Any]:
        note = f"test Recall@{TOP} {self.score}" if self.score else ""
        return {"title": self.title, "note": note, "listed": self.ranking[:LISTED].tolist()}


class Person:
    """What the lists and rank lines need of the selection, which a feed's thread cannot read."""

    def __init__(self, lineup: Lineup, chosen: int, is_you: bool = False) -> None:
        state, held_out = current(), None if is_you else lineup.held_out
        assert state.user is not None
        self.user, self.item, self.chosen, self.n = state.user, state.item, chosen, lineup.cut_off
        self.known = held_out.known if held_out else state.graph
        self.wanted = held_out.targets.history(self.user) if held_out else NOTHING
        self.name = "you" if is_you else user_name(state.graph, self.user)
        self.history = state.changed_history(self.known) or self.known.history(self.user)
        self._total = held_out.totals[self.user] if held_out else None
        self._hops = None
        if not (lineup.comparison or is_you):
            distances = reach(self.known, self.user, max(lineup.depths)).distances
            self._hops = distances[self.known.n_users : first_tag(self.known)]

    def parts(self, columns: list[Column]) -> dict[str, Any]:
        """The data of the lists and of the rank lines, by their components' keys."""
        rankings = {each.layers: each.ranking for each in columns if each.layers is not None}
        titles = ", ".join(self.known.titles[self.history[:NAMED]])
        lists = {
            "lead": f"Top {LISTED} for {self.name}.",
            "history": f"History of {len(self.history):,}: {titles}" if titles else "No history.",
            "columns": [self._list(each, rankings[0]) for each in columns],
            "chosen": self.chosen,
        }
        if self._total is None:
            return {"depth_lists": lists}
        lines = rank_lines(self.known, rankings, self.wanted, self.chosen, self.n)
        return {"depth_lists": lists, "depth_ranks": lines | {"selected": self.item}}

    def _list(self, column: Column, base: Indices) -> dict[str, Any]:
        title, ranking, layers, score = column
        note = ""
        if self._hops is not None and layers is not None:
            reached = np.count_nonzero((self._hops != UNREACHED) & (self._hops <= layers))
            note = f"reaches {reached:,} of {len(self._hops):,} items"
        elif self._total:
            found = np.isin(ranking[: self.n], self.wanted).sum()
            note = f"{found} of {self._total:,} in top {self.n}"
        before = base if layers == self.chosen and len(base) else None
        rows = list_data(
            self.known, ranking[:LISTED], None, before, self.wanted, selected=self.item
        )
        return {"title": title, "score": score, "note": note, "layers": layers, "list": rows}


def show(lineup: Lineup, chosen: int) -> None:
    state, titles = current(), list(lineup.depths.values())
    if (beside := state.link.get("runs.beside")) in lineup.others:
        titles.append(beside)
    runs = {title: lineup.runs[title] for title in titles if title in lineup.runs}
    known = lineup.held_out.known if lineup.held_out else None
    probes = remembered("probes", runs.values(), lambda run: Probe(run.model, known))
    columns = {title: _column(lineup, title, probes.get(runs.get(title))) for title in titles}
    is_mapped = beside in runs and not card(runs[beside].settings.model).no_map
    base, other = lineup.depths[0], beside if beside and is_mapped else lineup.depths[chosen]
    gains = None
    if other in lineup.swept:
        gains = gains_of_users(lineup.swept[other], lineup.swept[base], lineup.cut_off)

    def explain(title: str, item: int | None) -> None:
        run = runs[title]
        state.model, state.layers = run.settings.model, run.settings.layers
        if trained.preferred() is not run:
            state.select_run(run)
        state.select_item(item)
        state.choose("view", "hops")
        navigation.go("explore")()

    lanes = lineup.race.lanes if lineup.race else {}  # their curves begin earlier
    curves = {k: sorted(runs[title].record.checks) for k, title in lineup.depths.items()}
    curves |= {k: lanes[k].curve for k in curves if k in lanes and lanes[k].curve}
    parts = Person(lineup, chosen, state.is_you).parts(list(columns.values()))
    if steps := max((check.step for curve in curves.values() for check in curve), default=0):
        parts["depth_curves"] = curve_lines(curves, chosen, steps)
    last = (
        state.memo["race_maps"].last if lineup.race and "race_maps" in state.memo else (None, None)
    )
    panels = []
    for title, flat in zip((base, other), last, strict=True):
        panel = Panel.of_probe(subject_of(probes[runs[title]])[0], **columns[title].map_words())
        # The race's last maps stay until the settled ones are there.
        panels.append(
            replace(panel, map=flat) if flat and flat.graph is runs[title].model.graph else panel
        )
    with draw(parts, partial(explain, lineup.depths[chosen])):
        settled_maps(
            [runs[title].model for title in (base, other)],
            panels,
            first=1,
            start=last[1],
            gains=None if gains is None else gains[: state.graph.n_users],
            on_why=lambda: explain(other, state.item),
            **map_looks(lineup, runs[other].settings.layers),
        )


def _column(lineup: Lineup, title: str, probe: Probe | None) -> Column:
    """Where the user's list was scored, that very list comes first, so that all figures agree."""
    subject, user = subject_of(probe) if probe else (None, current().user)
    assert user is not None
    ranking = subject.top(user, subject.graph.n_items)[0] if subject else NOTHING
    row = lineup.swept.get(title)
    if row and subject is probe and user in (scored := row.repeats[0].test).users:
        listed = scored.lists[scored.users.searchsorted(user)]
        ranking = np.r_[listed[listed >= 0], ranking[~np.isin(ranking, listed)]]
    layers = next((k for k, each in lineup.depths.items() if each == title), None)
    score = f"{row.recall:.4f}" if row else ""
    return Column(title if layers is None else f"K={layers}", ranking, layers, score)


def map_looks(lineup: Lineup, layers: int) -> dict[str, Any]:
    looks = {"key": "depths_map", "arrange": "side", "at": 1, "height": MAP_HEIGHT}
    return looks | {"item": current().item, "layers": layers, "held_out": lineup.held_out}


def draw(parts: dict[str, Any], explain: Callable[[int], None] | None = None) -> Any:
    """Draw the parts, and return the place for the maps."""
    heights = {"depth_curves": CURVES_HEIGHT, "depth_ranks": RANKS_HEIGHT}
    charts = {key: parts[key] | {"height": heights[key]} for key in heights if key in parts}
    left, *right = (each.container(gap="xxsmall") for each in st.columns([2, 1] if charts else 1))
    maps = left.container()
    with left:
        mount("depths/lists.js", parts["depth_lists"], key="depth_lists", on_event=_hear_lists)
    for key, data in charts.items():
        hear = (lambda event: explain(event["on"])) if explain and key == "depth_ranks" else None
        with right[0]:
            mount("depths/lines.js", data | {"clickable": bool(hear)}, key=key, on_event=hear)
    return maps


def _hear_lists(event: Event) -> None:
    if "layers" in event:
        current().layers = event["layers"]
        current().choose("runs.picked", "yes")
    else:
        current().select_item(event["on"])
