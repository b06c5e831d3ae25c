"""The runs that may be set side by side: a sweep's, and the visitor's own on the same split."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import streamlit as st

from explorer.comparison.results import Comparison, Result, Row, unseen_split
from explorer.comparison.verdict import matches
from explorer.graph.split import HeldOut, hold_out, why_not_split
from explorer.recommenders.registry import DEFAULT_MODEL
from explorer.runs.run import Run
from explorer.ui import trained
from explorer.ui.state import current
from explorer.ui.widgets.controls import control
from explorer.workspace.dataset import digest_of

CUT_OFFS = {"20": "Top 20", "10": "Top 10", "5": "Top 5"}
MOST_OWN_RUNS = 12
MOST_SIDE_BY_SIDE = 4
_DEPTHS_OF_TINY_GRAPHS = (3, 1, 0)


@dataclass(eq=False)
class Lineup:
    comparison: Comparison | None
    runs: dict[str, Run]  # by title
    left_out: int  # the visitor's runs on other splits

    @cached_property
    def swept(self) -> dict[str, Row]:
        return {row.title: row for row in (self.comparison.rows if self.comparison else ())}

    @property
    def titles(self) -> list[str]:
        """Of the runs, and of the lists that have no run."""
        return list(self.runs | self.swept)

    @cached_property
    def exportable(self) -> dict[Run, str]:
        """These runs and all the visitor's others, with their titles."""
        titles = {run: title for title, run in self.runs.items()}
        others = (run for run in trained.runs() if run not in titles)
        return titles | {run: current().visitor.title(run) for run in others}

    @cached_property
    def held_out(self) -> HeldOut | None:
        """The test edges that none of these runs has seen."""
        if self.comparison:
            return self.comparison.bench.test
        run, test = next(iter(self.runs.values()), None), current().dataset.test
        if run is None or unseen_split(run) is None:
            return None
        return run.split.test if run.split else hold_out(run.data, test) if test else None

    def results(self, titles: list[str]) -> list[Row]:
        held_out = self.held_out
        assert held_out
        own = {self.runs[title]: title for title in titles if title not in self.swept}
        scored = remembered("results", own, lambda run: Result.of(run, own[run], held_out))
        # A run's title changes when it is named, or when a sweep joins it.
        found = self.swept | {own[run]: replace(of, title=own[run]) for run, of in scored.items()}
        return [found[title] for title in titles]

    @property
    def highlights(self) -> list[str]:
        """K=0, the best depth, and the first match or the best model; or else a few runs."""
        comparison = self.comparison
        if not (comparison and comparison.best_depth and comparison.best):
            return list(self.runs)[-3:] if comparison else list(self.runs)[:3]
        depths = comparison.depths[0], comparison.depths[comparison.best_depth]
        rows = (*depths, *next(iter(matches(comparison)), [comparison.best]))
        return list(dict.fromkeys(row.title for row in rows))

    def note_left_out(self) -> None:
        if self.left_out:
            st.caption(
                f"Left out: {self.left_out} of your runs, fitted or scored on other edges. "
                "Runs are ranked together only on the same test edges."
            )


def lineup(comparison: Comparison | None) -> Lineup:
    runs = {of.title: of.run for of in comparison.results.values()} if comparison else {}
    swept = {run.record.id for run in runs.values()}
    own = [run for run in trained.runs() if run.record.id not in swept]
    if why_not_split(current().graph):
        usual = [run for k in _DEPTHS_OF_TINY_GRAPHS if (run := trained.exact(k, DEFAULT_MODEL))]
        own = list(dict.fromkeys([*reversed(usual), *own]))
    newest_split = next(filter(None, map(unseen_split, own)), None)
    split = comparison.bench.digest if comparison else newest_split
    alike = [run for run in own if unseen_split(run) == split]
    if comparison and comparison.bench.allow_repeats:  # these were scored without repeats
        alike = []
    for run in alike[:MOST_OWN_RUNS]:
        name = current().visitor.title(run)
        titles = (name + f" #{copy}" * (copy > 1) for copy in range(1, len(runs) + 2))
        runs[next(title for title in titles if title not in runs)] = run
    return Lineup(comparison, runs, len(own) - len(alike))


def choose_runs(purpose: str, offered: Iterable[str], usual: list[str]) -> list[str]:
    """Until the visitor picks, the choice follows `usual` as results arrive."""
    state, offered, key = current(), list(offered), f"runs.{purpose}"
    wanted = state.link[key].split("\n") if key in state.link else usual
    chosen = [title for title in dict.fromkeys(wanted) if title in offered][:MOST_SIDE_BY_SIDE]

    def pick(titles: list[str]) -> None:
        if titles != chosen:  # after a run that was cut short, an untouched widget calls too
            state.choose(key, "\n".join(titles))

    control(
        st.multiselect,
        "Runs",
        offered,
        # A new widget as results arrive: a browser that lags would send the old one's value
        # back, which would count as a choice and hide every later result.
        key=f"compare_runs_{purpose}_{digest_of(offered, usual)}",
        value=chosen,
        on_change=pick,
        max_selections=MOST_SIDE_BY_SIDE,
        placeholder="Choose runs",
        label_visibility="collapsed",
    )
    return chosen


def remembered(purpose: str, keys: Iterable[Hashable], make: Callable[[Any], Any]) -> dict:
    """`make(key)` for each key. Only the last call's values are kept, so nothing piles up."""
    before = current().memo.get(f"compare_remembered_{purpose}", {})
    values = {key: before[key] if key in before else make(key) for key in keys}
    current().memo[f"compare_remembered_{purpose}"] = values
    return values
