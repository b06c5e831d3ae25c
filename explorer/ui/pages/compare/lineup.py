"""The runs that may be set side by side: a sweep's, and the visitor's own on the same split."""

from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from explorer.comparison.comparison import Comparison
from explorer.comparison.results import Result, Row, unseen_split
from explorer.graph.split import HeldOut, hold_out, why_not_split
from explorer.recommenders.registry import DEFAULT_MODEL, model_title
from explorer.runs.run import Run
from explorer.ui import trained
from explorer.ui.state import current
from explorer.workspace.race import Race
from explorer.workspace.selection import Selection

CUT_OFFS = {"20": "Top 20", "10": "Top 10", "5": "Top 5"}
MOST_OWN_RUNS = 12
DEPTHS = range(5)  # of a graph that is too small for a comparison


@dataclass(eq=False)
class Lineup:
    comparison: Comparison | None
    runs: dict[str, Run]  # by title
    left_out: int  # the visitor's runs on other splits
    depths: dict[int, str]  # the title of the run that was trained at each K
    race: Race | None

    @cached_property
    def swept(self) -> dict[str, Row]:
        return {row.title: row for row in (self.comparison.rows if self.comparison else ())}

    @property
    def titles(self) -> list[str]:
        """The titles of the runs, and of the outside lists."""
        return list(self.runs | self.swept)

    @cached_property
    def exportable(self) -> dict[Run, str]:
        """These runs and all the visitor's others, with their titles."""
        titles = {run: title for title, run in self.runs.items()}
        shown = set(map(_identity, titles))
        others = (run for run in trained.runs() if _identity(run) not in shown)
        return titles | {run: current().visitor.title(run) for run in others}

    @cached_property
    def held_out(self) -> HeldOut | None:
        """The test edges that none of these runs has seen."""
        if self.comparison:
            return self.comparison.bench.test
        run, test = next(iter(self.runs.values()), None), current().dataset.test
        if run is None or unseen_split(run) is None:
            return None
        return run.held_out or (hold_out(run.data, test) if test else None)

    def results(self, titles: list[str]) -> list[Row]:
        held_out = self.held_out
        assert held_out
        own = {self.runs[title]: title for title in titles if title not in self.swept}
        scored = remembered("results", own, lambda run: Result.of(run, own[run], held_out))
        # A run's title changes when it is named, or when a sweep joins it.
        found = self.swept | {own[run]: replace(of, title=own[run]) for run, of in scored.items()}
        return [found[title] for title in titles]

    @property
    def cut_off(self) -> int:
        return int(current().choice("cutoff", CUT_OFFS))

    @property
    def others(self) -> list[str]:
        return [title for title in self.titles if title not in self.depths.values()]

    def depth_among(self, depths: Collection[int]) -> int | None:
        """The K that stands beside K=0: the verdict's, until the visitor chooses one."""
        state, deep = current(), [layers for layers in depths if layers]
        is_racing = self.race and self.race.is_on
        best = self.comparison.best_depth if self.comparison and not is_racing else None
        is_picked = "runs.picked" in state.link or state.layers != Selection.layers
        wanted = state.layers if is_picked or not best else best
        return min(deep, key=lambda k: abs(k - wanted)) if deep and 0 in depths else None


def lineup(comparison: Comparison | None, race: Race | None) -> Lineup:
    runs = {of.title: of.run for of in comparison.results.values()} if comparison else {}
    depths = {k: of.title for k, of in comparison.depths.items()} if comparison else {}
    if why_not_split(current().graph) and current().graph.n_edges:
        for layers, run in trained.depths(DEPTHS).items():
            depths[layers] = model_title(DEFAULT_MODEL, layers)
            runs[depths[layers]] = run
    shown = {_identity(run) for run in runs.values()}
    own = [run for run in trained.runs() if _identity(run) not in shown]
    newest_split = next(filter(None, map(unseen_split, own)), None)
    split = comparison.bench.edges.digest if comparison else newest_split
    alike = [run for run in own if unseen_split(run) == split]
    if comparison and comparison.bench.allow_repeats:  # these were scored without repeats
        alike = []
    for run in alike[:MOST_OWN_RUNS]:
        name = current().visitor.title(run)
        titles = [name, *(f"{name} #{copy}" for copy in range(2, len(runs) + 2))]
        runs[next(title for title in titles if title not in runs)] = run
    return Lineup(comparison, runs, len(own) - len(alike), depths, race)


def _identity(run: Run) -> tuple[object, ...]:
    """Runs with the same inputs are the same run, however often it was trained."""
    record = run.record
    return record.inputs or record.id, record.stopped, record.refitted


def remembered(purpose: str, keys: Iterable[Hashable], make: Callable[[Any], Any]) -> dict:
    """Return `make(key)` by key. Only the last call's values are cached, so nothing piles up."""
    before = current().memo.get(f"compare_remembered_{purpose}", {})
    values = {key: before[key] if key in before else make(key) for key in keys}
    current().memo[f"compare_remembered_{purpose}"] = values
    return values
