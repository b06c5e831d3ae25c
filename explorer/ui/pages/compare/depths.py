"""The depths by eye: two maps, and one user's lists and ranks at each depth."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.comparison.people import gains_of_users
from explorer.comparison.ranks import rank_lines
from explorer.explanation.hops import UNREACHED, reach
from explorer.explanation.layers import Probe
from explorer.graph.ids import Indices
from explorer.graph.nodes import first_tag, user_name
from explorer.maps.mapper import Map, Mapper
from explorer.recommenders.registry import card
from explorer.runs.run import Run
from explorer.training.metrics import TOP
from explorer.ui import navigation, trained
from explorer.ui.pages.compare.lineup import Lineup, remembered
from explorer.ui.state import current
from explorer.ui.widgets.components import Event, mount
from explorer.ui.widgets.map import Panel, settled_maps
from explorer.ui.widgets.subject import subject_of
from explorer.ui.widgets.top_list import list_data

LISTED, NAMED = 5, 12  # items of each list, and of the history
HEIGHT = 366  # of the maps, and of the chart beside them
NOTHING = np.empty(0, int)


class Column(NamedTuple):
    """One model's order of the items that the user does not have yet."""

    title: str
    ranking: Indices
    layers: int | None  # None for a model that stands beside the depths
    score: str = ""

    def map_words(self) -> dict[str, Any]:
        return {"title": self.title, "note": self.score, "listed": self.ranking[:LISTED].tolist()}


class Lists:
    """The selected user's lists. It copies the selection, which a feed's thread cannot read."""

    def __init__(self, lineup: Lineup, chosen: int, is_you: bool = False) -> None:
        state, held_out = current(), None if is_you else lineup.held_out
        assert state.user is not None
        self.user, self.item, self.chosen, self.n = state.user, state.item, chosen, lineup.cut_off
        self.known = held_out.known if held_out else state.graph
        self.wanted = held_out.targets.history(self.user) if held_out else NOTHING
        self.name = "you" if is_you else user_name(state.graph, self.user)
        self.history = state.changed_history(self.known) or self.known.history(self.user)
        self._total = held_out.totals[self.user] if held_out else 0
        self._hops = None  # A graph that is too small for a test shows what each depth reaches.
        if not (lineup.comparison or is_you):
            distances = reach(self.known, self.user, max(lineup.depths)).distances
            self._hops = distances[self.known.n_users : first_tag(self.known)]

    def data(self, columns: list[Column]) -> dict[str, Any]:
        """The first column is K=0."""
        titles = ", ".join(self.known.titles[self.history[:NAMED]])
        return {
            "lead": f"Top {LISTED} for {self.name}.",
            "history": f"History of {len(self.history):,}: {titles}" if titles else "No history.",
            "columns": [self._column(each, columns[0].ranking) for each in columns],
            "chosen": self.chosen,
        }

    def _column(self, column: Column, base: Indices) -> dict[str, Any]:
        title, ranking, layers, score = column
        note = ""
        if self._hops is not None and layers is not None:
            reached = np.count_nonzero((self._hops != UNREACHED) & (self._hops <= layers))
            note = f"Reaches {reached:,} of {len(self._hops):,} items"
        elif self._total:
            found = np.isin(ranking[: self.n], self.wanted).sum()
            note = f"This user: {found} of {self._total:,} in top {self.n}"
        before = base if layers == self.chosen and len(base) else None
        top = list_data(self.known, ranking[:LISTED], None, before, self.wanted, selected=self.item)
        return {"title": title, "score": score, "note": note, "layers": layers, "list": top}


def show(lineup: Lineup, chosen: int) -> None:
    state, titles = current(), list(lineup.depths.values())
    if (beside := state.link.get("runs.beside")) in lineup.others:
        titles.append(beside)
    runs = {title: lineup.runs[title] for title in titles if title in lineup.runs}
    known = lineup.held_out.known if lineup.held_out else None
    probes = remembered("probes", runs.values(), lambda run: Probe(run.model, known))
    columns = {title: _column(lineup, title, probes.get(runs.get(title))) for title in titles}
    lists, chart = Lists(lineup, chosen, state.is_you), None
    if known and not state.is_you:
        rankings = {k: columns[title].ranking for k, title in lineup.depths.items()}
        chart = rank_lines(known, rankings, lists.wanted, chosen, lists.n)
        chart |= {"selected": state.item, "clickable": True}
    explain = partial(_explain, runs[lineup.depths[chosen]])
    place = draw(lists.data(list(columns.values())), "depth_ranks", chart, explain)

    is_mapped = beside in runs and not card(runs[beside].settings.model).no_map
    pair = lineup.depths[0], beside if beside and is_mapped else lineup.depths[chosen]
    (base, other), gains = (runs[title] for title in pair), None
    if pair[1] in lineup.swept:
        gains = gains_of_users(lineup.swept[pair[1]], lineup.swept[pair[0]], lineup.cut_off)
    panels = {
        run: Panel.of_probe(subject_of(probes[run])[0], **columns[title].map_words())
        for run, title in zip((base, other), pair, strict=True)
    }
    start = state.memo["race_maps"].last[1] if lineup.race and "race_maps" in state.memo else None
    sketches = remembered("sketches", panels, lambda run: _sketch(run, panels[run], start))
    with place:
        settled_maps(
            [base.model, other.model],
            [replace(panel, map=sketches[run]) for run, panel in panels.items()],
            first=1,
            start=start,
            gains=None if gains is None else gains[: state.graph.n_users],
            on_why=lambda: _explain(other, state.item),
            **map_looks(lineup, other.settings.layers),
        )


def _sketch(run: Run, panel: Panel, start: Map | None) -> Map | None:
    """Maps settle one after the other, so each has a rough one until its turn comes."""
    mapper = Mapper(run.model.graph, run.model.device, start)
    return mapper.follow(panel.vectors, 1.0) if panel.vectors else None


def _explain(run: Run, item: int | None) -> None:
    state = current()
    state.model, state.layers = run.settings.model, run.settings.layers
    if trained.preferred() is not run:
        state.select_run(run)
    state.select_item(item)
    state.choose("view", "hops")
    navigation.go("explore")()


def _column(lineup: Lineup, title: str, probe: Probe | None) -> Column:
    """If the user's list was scored, that very list comes first, so that all figures agree."""
    subject, user = subject_of(probe) if probe else (None, current().user)
    assert user is not None
    ranking = subject.top(user, subject.graph.n_items)[0] if subject else NOTHING
    row = lineup.swept.get(title)
    if row and subject is probe and user in row.test.users:
        listed = row.test.lists[row.test.users.searchsorted(user)]
        ranking = np.r_[listed[listed >= 0], ranking[~np.isin(ranking, listed)]]
    layers = next((k for k, each in lineup.depths.items() if each == title), None)
    score = f"test Recall@{TOP} {row.recall:.4f}" if row else ""
    return Column(title if layers is None else f"K={layers}", ranking, layers, score)


def map_looks(lineup: Lineup, layers: int) -> dict[str, Any]:
    looks = {"key": "depths_map", "arrange": "side", "at": 1, "height": HEIGHT}
    return looks | {"item": current().item, "layers": layers, "held_out": lineup.held_out}


def draw(
    lists: dict[str, Any], key: str, chart: dict | None, on_line: Callable[[int], None]
) -> DeltaGenerator:
    """Draw any chart, with the lists below. Returns the place for the maps, beside the chart."""
    with st.container(gap="xxsmall"):
        columns = st.columns([2, 1] if chart else 1)
        mount("depths/lists.js", lists, key="depth_lists", on_event=_hear_lists)
    if chart:
        with columns[1]:
            data = chart | {"height": HEIGHT}
            mount("depths/lines.js", data, key=key, on_event=lambda event: on_line(event["on"]))
    return columns[0]


def _hear_lists(event: Event) -> None:
    if "layers" in event:
        current().layers = event["layers"]
        current().choose("runs.picked", "yes")
    else:
        current().select_item(event["on"])
