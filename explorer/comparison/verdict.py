"""The answers in a sentence each: does depth help, and who wins the matches that were asked for?"""

from dataclasses import dataclass
from itertools import product
from typing import Literal

from explorer.comparison.intervals import Gain
from explorer.comparison.people import Tally, tally
from explorer.comparison.results import Findings, Result, Row, best_of, fair_cut_off
from explorer.display import Shown
from explorer.graph.ids import counted, some_of
from explorer.recommenders.registry import DEFAULT_MODEL, card
from explorer.runs.scoring import FLAT_SCORES
from explorer.training.tune import spoken

Answer = Literal["helps", "hurts", "unclear"]

CAVEAT = (
    "These are offline figures. Test a gain online, with real visitors, before anyone relies on it."
)
_ANSWERS: dict[int, Answer] = {1: "helps", -1: "hurts", 0: "unclear"}
_NUMBERS = ("One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight")


@dataclass(frozen=True, repr=False)
class Verdict(Shown):
    answer: Answer
    layers: int  # the best K of 1 or more, on validation
    best_layers: int  # the same with K=0 in the running
    gain: Gain  # in test Recall@20, of `layers` over K=0
    best: Result  # LightGCN at the depth that clearly won the test, or else at `best_layers`
    rival: Result | None  # the best other model, if it scores above a LightGCN with its links
    sentence: str
    notes: list[str]
    on_lists: list[str]  # a sentence for each outside list, and each model that meets it
    on_models: list[str]  # without such lists, one for each model that was asked for
    users: Tally  # who gets more hits at `layers` than at K=0, with the first seed

    @property
    def on_matches(self) -> list[str]:
        return [*self.on_lists, *self.on_models]

    def _lines(self) -> list[str]:
        notes = [f"Note: {each}" for each in self.notes]
        return [f"Verdict: {self.answer}. {self.sentence}", *self.on_matches, *notes]


def verdict_of(comparison: Findings) -> Verdict | None:
    """Say whether depth helps, and how other models and lists fare. None before two depths.

    Args:
        comparison: What `compare` returned, or reported on its way.
    """
    depths, layers = comparison.depths, comparison.best_depth
    if layers is None:
        return None
    best_layers = 0 if best_of(depths.values()) is depths[0] else layers
    gain = depths[layers].gain_over(depths[0])
    winner = {1: layers, -1: 0, 0: best_layers}[gain.sign]
    best = depths[winner]
    rival, against, links = _best_rival(comparison, best)
    sentence = _about_depth(layers, gain)
    if rival:
        sentence += f"; {_about_rival(rival, against, links, gain)}"
    notes = _notes(comparison)
    if winner != best_layers:
        notes.append(
            f"Validation edges favoured K={best_layers} and test edges K={winner}, so this "
            "verdict may not hold on another split."
        )
    said = [_about_match(*match, comparison.sweep.at[0]) for match in matches(comparison)]
    on_matches = (said, []) if comparison.outside else ([], said)
    answer = _ANSWERS[gain.sign]
    users = tally(depths[layers], depths[0], comparison.sweep.at[0])
    return Verdict(
        answer, layers, best_layers, gain, best, rival, f"{sentence}.", notes, *on_matches, users
    )


def matches(comparison: Findings) -> list[tuple[Result, Row]]:
    """The pairs that get a sentence of their own, besides the two depths.

    Outside lists are compared with the best model, and then with each model that was asked for.
    Without lists, such a model is compared with `against`, or else with its LightGCN counterpart.
    """
    asked = comparison.asked
    if comparison.outside:
        models = dict.fromkeys(filter(None, [comparison.best, *asked]))
        return list(product(models, comparison.outside))
    named = comparison.base if comparison.sweep.against else None
    pairs = ((result, named or comparison.counterpart(result)) for result in asked)
    return [(result, base) for result, base in pairs if base and base is not result]


def method(comparison: Findings) -> str:
    """How the figures were measured."""
    sweep, bench = comparison.sweep, comparison.bench
    scored, tested = len(bench.users), len(bench.test.users)
    sample = f"a fixed sample of {scored:,} of the " if scored < tested else ""
    held_out = str(bench.split)
    if bench.later:
        held_out = (
            f"The test is the data's own, of {bench.later.n_edges:,} edges. Of the other "
            f"{bench.split.data.n_edges:,}, {bench.split.shares['validation']:.0%} are for "
            "validation."
        )
    tuned = next((result.tuned for result in comparison.depths.values()), "penalty")
    tuning = f"up to {counted(sweep.trials, 'trial')} of {spoken(tuned)}" if tuned else "no tuning"
    said = [held_out, f"Each depth had the same start, and {tuning}."]
    who = "Each" if sweep.seeds else "The rows that the verdict compares"
    said.append(f"{who} had {counted(comparison.seeds, 'seed')}.")
    said.append("Settings and K were chosen on validation edges.")
    if bench.before is not bench.split.train:
        said.append("Each model was then fitted again on all edges before the test.")
    recipe = f"recipe {sweep.recipe}" if sweep.recipe else ""
    steps = counted(sweep.steps, "step") if sweep.steps else ""
    if asked := ", ".join(filter(None, [recipe, *sweep.set, steps])):
        said.append(f"As asked: {asked}.")
    said.append(f"All items were ranked for {sample}{tested:,} test users.")
    if sweep.allow_repeats:
        said.append("Items that a user took again count, and may be offered.")
    return " ".join(said)


def _about_depth(layers: int, gain: Gain) -> str:
    depth, ending = (f"{_NUMBERS[layers - 1]} layers", "") if layers > 1 else ("One layer", "s")
    if gain.sign > 0:
        return f"{depth} beat{ending} no layers by {gain.size}"
    if gain.sign < 0:
        return f"{depth}, chosen on validation edges, trail{ending} no layers by {gain.size}"
    return f"Depth makes no clear difference: {depth.lower()} against no layers is {gain.text()}"


def _about_match(result: Result, base: Row, n: int) -> str:
    if result.run.record.flat_scores:
        return f"{result.title} {FLAT_SCORES}"
    n = fair_cut_off(n, base)
    gain, users = result.gain_over(base, n), result.covered_with(base)
    among = "" if users.all() else f", for the {users.sum():,} users who have a list in both"
    scores = f"Recall@{n} is {gain.mean:.4f} against {gain.base:.4f}{among}"
    return f"{result.title} {gain.against(base.title)}: {scores}."


def _best_rival(comparison: Findings, best: Result) -> tuple[Result | None, Result, str]:
    """The best other model, the LightGCN that it scores above, and the links that both have."""
    found = []
    for candidate, result in comparison.results.items():
        if candidate.model == DEFAULT_MODEL or candidate.variant or result.run.record.flat_scores:
            continue
        against = comparison.counterpart(result) if candidate.links else best
        if against and result.recall > max(against.recall, best.recall):
            found.append((result, against, candidate.links))
    # Validation picks among them, as it does for the advice, so that the two name the same model.
    return max(found, key=lambda each: each[0].validation(), default=(None, best, ""))


def _about_rival(rival: Result, against: Result, links: str, gain: Gain) -> str:
    name = card(rival.run.settings.model).title
    if links:
        name = f"with {links} given to both, {name}"
    lead = rival.gain_over(against)
    if lead.sign <= 0:
        return f"{name} scores higher than LightGCN, though not clearly"
    better = "is better still" if gain.sign > 0 and not links else "beats LightGCN"
    return f"{name} {better}, by {lead.size}"


def _notes(comparison: Findings) -> list[str]:
    results, seeds, notes = comparison.results.values(), comparison.seeds, []
    if not comparison.complete:
        depths = ", ".join(map(str, comparison.depths))
        notes.append(f"Stopped early: this rests on K = {depths} and {counted(seeds, 'seed')}.")
    if seeds == 1:
        notes.append("With one seed, the interval leaves out the luck of training.")
    if improving := [result.title for result in results if result.still_improving]:
        notes.append(f"Still improving when training ended: {some_of(improving)}.")
    if at_edge := [result.title for result in results if result.tuned_to_edge]:
        notes.append(f"Still improving when tuning ended: {some_of(at_edge)}.")
    notes += [f"{each.title} {FLAT_SCORES}" for each in results if each.run.record.flat_scores]
    notes += [text for row in comparison.outside for text in row.notes_at(comparison.sweep.at)]
    return notes + [f"{each.title} is left out. {why}" for each, why in comparison.skipped.items()]
