"""Holding edges out of a graph, for validation and for the test.

A user's edges of one moment, such as the lines of an order, stay together in every split by time.
Cut apart, they would let a model be praised for completing an order that it has half seen.
A row without a time may be from the future, so it is in no part. Only a refit learns from it.
"""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.errors import InputError
from explorer.graph.events import DAY, NEVER, NO_TIME, Times, date_text
from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut, hold_out
from explorer.graph.ids import Indices, counted
from explorer.graph.order import grouped_by_user, moments
from explorer.graph.split_kinds import SplitKind, chosen_day

__all__ = ["HeldOut", "Split", "SplitKind", "hold_out", "split_graph", "why_not_split"]

Parts = NDArray[np.int8]

TRAIN, VALIDATION, TEST, UNTIMED = 0, 1, 2, 3
FEWEST_EDGES = 500
FEWEST_EDGES_PER_USER = 3
HELD_OUT_SHARE = 0.1
FEWEST_RETURNING = 100  # in each part, for `auto` to cut at a date
FEWEST_TESTED = 30  # for a split by time not to give way to a random one


@dataclass(frozen=True, eq=False)
class Split:
    """A graph whose edges are marked TRAIN, VALIDATION, TEST or UNTIMED. Parts keep all nodes."""

    data: Graph
    parts: Parts
    kind: SplitKind  # as it was made: "time", "random" or "date"
    seed: int
    asked: SplitKind = "auto"
    cuts: tuple[int, ...] = ()  # by date: the times at which validation and the test begin
    notes: tuple[str, ...] = ()

    @cached_property
    def train(self) -> Graph:
        return self._up_to(VALIDATION)

    @cached_property
    def before_test(self) -> Graph:
        """What the tested model is fitted to. By time it has the validation edges too, since a
        model that is a stretch out of date would lose most of what recency and trends are worth.
        """
        return self.train if self.kind == "random" else self._up_to(TEST)

    @cached_property
    def validation(self) -> HeldOut:
        return hold_out(self.train, self.edges_of(VALIDATION))

    @cached_property
    def test(self) -> HeldOut:
        return hold_out(self.before_test, self.edges_of(TEST), self.edges_of(TRAIN, VALIDATION))

    def edges_of(self, *parts: int) -> Graph:
        """The edges of these parts, with all of their rows that have a time."""
        return self.data.timed.keep_edges(np.isin(self._timed_parts, parts))

    @property
    def _timed_parts(self) -> Parts:
        return self.parts[self.parts != UNTIMED]

    @cached_property
    def digest(self) -> str:
        """A fingerprint that is equal only for the same data, cut and tested the same way."""
        how = self.parts.tobytes() + (b"" if self.kind == "random" else b"before the test")
        return hashlib.sha256(self.data.digest.encode() + how).hexdigest()[:16]

    def _up_to(self, part: int) -> Graph:
        """The graph as it stood where that part begins, without later repeats and links."""
        data, held = self.data.timed, self._timed_parts >= part
        earlier = data.keep_edges(~held)
        if data.times is None or (data.events.counts is None and not data.links.times):
            return earlier
        end = (*self.cuts, NEVER, NEVER)[part - 1]
        ends = np.full(data.n_users, end)
        if self.kind == "time":
            np.minimum.at(ends, data.users[held], data.times[held])
            # A tag belongs to no user, so it is known until the newest training edge.
            end = earlier.time_span[1] + 1
        return replace(earlier.without_repeats_from(ends), links=data.links.before(ends, end))

    @property
    def shares(self) -> dict[str, float]:
        """Each part's share of the edges that have a time."""
        counts = np.bincount(self._timed_parts, minlength=3) / len(self._timed_parts)
        return dict(zip(("train", "validation", "test"), counts.tolist(), strict=True))

    @property
    def dates(self) -> list[str]:
        """When validation and the test begin, if that is known."""
        return [date_text(cut) for cut in self.cuts if self.data.dated]

    @property
    def held_out(self) -> str:
        """What is held out, in a few words."""
        if self.dates:
            return f"everything from {self.dates[-1]} on"
        names = {"time": "each user's newest edges", "date": "everything after one moment"}
        return names.get(self.kind, "random edges of each user")

    def __str__(self) -> str:
        train, validation, test = self.shares.values()
        since = f" (from {self.dates[0]})" if len(self.dates) > 1 else ""
        return (
            f"Held out: {self.held_out}. Of the edges, {train:.0%} are for training, "
            f"{validation:.0%} for validation{since} and {test:.0%} for the test."
        )


def why_not_split(graph: Graph) -> str | None:
    """The reason why no metric can be measured on this graph, if there is one."""
    timed = graph.timed
    if timed.n_edges < FEWEST_EDGES <= graph.n_edges:
        return (
            f"Only {timed.n_edges} of the {graph.n_edges:,} edges have a time, too few to measure "
            "accuracy. Read the data without its time column to hold out edges at random."
        )
    if graph.n_edges < FEWEST_EDGES:
        return (
            f"With under {FEWEST_EDGES} edges (this graph has {graph.n_edges}), too few could be "
            "held out to measure accuracy."
        )
    if timed.user_degrees.max() < FEWEST_EDGES_PER_USER:
        return f"No user has {FEWEST_EDGES_PER_USER} edges, so none can be held out."
    return None


def split_graph(
    graph: Graph, kind: SplitKind = "auto", seed: int = 0, *, with_test: bool = True
) -> Split | None:
    """Cut the edges about 80/10/10, or 90/10 without a test part. None if `why_not_split` objects.

    `date` cuts all users at the same two moments, and a day such as "2011-11-09" chooses the later
    one. `time` holds out each user's newest edges, and `random` any of them. `auto` takes the first
    of the three that the data supports.
    """
    named = chosen_day(kind)
    day = None if named is None else int(np.datetime64(named, "us").astype(np.int64))
    if kind not in ("auto", "random") and graph.times is None:
        by = "time" if kind == "time" else "date"
        raise InputError(f"A split by {by} needs a time column, and this graph has none.")
    if day is not None and not graph.dated:
        raise InputError(f"The times are not calendar dates, so they cannot be cut at {kind}.")
    if why_not_split(graph):
        return None
    held = (VALIDATION, TEST) if with_test else (VALIDATION,)
    data, graph = graph, graph.timed
    if kind == "random" or graph.times is None:
        split = _at_random(graph, held, seed)
    elif kind == "auto" and graph.dated:
        split = _by_date_or_time(graph, held, seed)
    elif kind in ("auto", "time"):
        split = _by_time(graph, held, seed)
    else:
        split = _by_date(graph, held, seed, day)
        if not np.bincount(split.parts, minlength=3)[[TRAIN, *held]].all():
            raise InputError(_why_not_at(graph, day))
    return _with_untimed_rows(replace(split, asked=str(kind)), data)


def _with_untimed_rows(split: Split, data: Graph) -> Split:
    """Extend a split of `data.timed` to all of `data`, with a note on what has no time."""
    parts = split.parts
    counts: dict[str, Any] = {}
    if data.times is not None and split.data is not data:
        parts = np.full(data.n_edges, UNTIMED, np.int8)
        parts[data.times != NO_TIME] = split.parts
        counts["row"] = np.count_nonzero(data.events.times == NO_TIME)
    counts["link"] = sum(np.count_nonzero(each == NO_TIME) for each in data.links.times.values())
    notes = split.notes
    if untimed := " and ".join(counted(count, what) for what, count in counts.items() if count):
        notes += (
            f"{untimed} had no time. Those are neither scored nor trained on before a score. "
            "A refit learns from them.",
        )
    links = data.links
    for name, pairs, times in (
        ("friendships", links.friends, links.friend_times),
        ("tags", links.tagged, links.tag_times),
    ):
        if split.kind != "random" and len(pairs) and times is None:
            notes += (f"The {name} have no times, so all of them count as known before the test.",)
    return replace(split, data=data, parts=parts, notes=notes)


def _at_random(graph: Graph, held: tuple[int, ...], seed: int) -> Split:
    order = grouped_by_user(graph.users, np.random.default_rng(seed).permutation(graph.n_edges))
    later_edges = graph.matrix.indptr[graph.users + 1] - 1 - np.arange(graph.n_edges)
    quotas = _quotas(graph)[graph.users]
    parts = np.full(graph.n_edges, TRAIN, np.int8)
    for position, part in enumerate(held):
        parts[order[later_edges < quotas * (len(held) - position)]] = part
    return Split(graph, parts, "random", seed)


def _by_time(graph: Graph, held: tuple[int, ...], seed: int) -> Split:
    """Each part takes a user's newest moments, as many as come nearest to its share."""
    assert graph.times is not None
    newer, sizes = moments(graph.users, graph.times)
    quotas, degrees = _quotas(graph), graph.user_degrees[graph.users]
    may_go = (newer + sizes < degrees) & (quotas[graph.users] > 0)  # the first moment stays
    parts = np.full(graph.n_edges, TRAIN, np.int8)
    for part in reversed(held):
        ahead = newer - _edges_per_user(graph, parts != TRAIN)[graph.users]
        fits = (ahead == 0) | (ahead + sizes / 2 <= quotas[graph.users])
        parts[may_go & fits & (ahead >= 0)] = part
    wanted, cut = np.count_nonzero(quotas), _edges_per_user(graph, parts != TRAIN) > 0
    if np.count_nonzero(cut) < min(FEWEST_TESTED, wanted / 2):
        why = (
            f"Only {cut.sum():,} of {graph.n_users:,} users have enough edges at more than one "
            "moment, which is too few to test by time, so edges were held out at random. The "
            "score tells how well an order is completed, not how well the next one is foreseen."
        )
        return replace(_at_random(graph, held, seed), notes=(why,))
    validated = _edges_per_user(graph, parts == VALIDATION) > 0
    if validated.sum() < min(FEWEST_TESTED, cut.sum() / 2):  # nearly all have just two moments
        lent = ~validated & (np.random.default_rng(seed).random(graph.n_users) < 0.5)
        parts[(parts == TEST) & lent[graph.users]] = VALIDATION
    single = np.count_nonzero((quotas > 0) & ~cut)
    note = f"{counted(single, 'user')} had all their edges at one moment, so none is held out."
    return Split(graph, parts, "time", seed, notes=(note,) if single else ())


def _by_date_or_time(graph: Graph, held: tuple[int, ...], seed: int) -> Split:
    split = _by_date(graph, held, seed, None)
    trained = _edges_per_user(graph, split.parts == TRAIN)
    returning = min(
        np.count_nonzero(_edges_per_user(graph, split.parts == p) * trained) for p in held
    )
    if returning >= min(FEWEST_RETURNING, graph.n_users / 2):
        return split
    why = f"A cut at one date would leave {counted(returning, 'returning user')}, too few to score."
    split = _by_time(graph, held, seed)
    return replace(split, notes=(why, *split.notes))


def _by_date(graph: Graph, held: tuple[int, ...], seed: int, day: int | None) -> Split:
    assert graph.times is not None
    times, share = np.sort(graph.times), HELD_OUT_SHARE * graph.n_edges
    cuts = [_cut_before(times, share, graph.dated) if day is None else day]
    if len(held) > 1:
        earlier = times[times < cuts[0]]
        cuts.insert(0, _cut_before(earlier, min(share, len(earlier) / 5), graph.dated))
    parts = np.searchsorted(cuts, graph.times, side="right").astype(np.int8)
    return Split(graph, parts, "date", seed, cuts=tuple(cuts))


def _cut_before(times: Times, count: float, dated: bool) -> int:
    """The time from which on about `count` of the sorted times lie: a midnight, if one is near."""
    if not len(times):
        return -NEVER
    moment = int(times[-max(1, round(count))])
    for step in (DAY, 1) if dated else (1,):
        options = np.array([0, step]) + moment // step * step
        later = len(times) - times.searchsorted(options)
        miss = np.where((later > 0) & (later < len(times)), abs(later - count), np.inf)
        if miss.min() <= count / 2:
            break
    cut = int(options[miss.argmin()])
    return cut if step == DAY else int(times[times.searchsorted(cut)])


def _why_not_at(graph: Graph, day: int | None) -> str:
    if day is None:
        return "The times have too few distinct values to cut at a date. Split by time."
    first, last = map(date_text, graph.time_span)
    return (
        f"A cut at {date_text(day)} leaves no edges for training, validation or the test. They "
        f"run from {first} to {last}."
    )


def _quotas(graph: Graph) -> Indices:
    """How many of each user's edges a held-out part should take."""
    degrees = graph.user_degrees
    share = np.maximum(1, np.floor(degrees * HELD_OUT_SHARE + 0.5)).astype(int)
    return np.where(degrees < FEWEST_EDGES_PER_USER, 0, share)


def _edges_per_user(graph: Graph, marked: NDArray[np.bool_]) -> Indices:
    return np.bincount(graph.users[marked], minlength=graph.n_users)
