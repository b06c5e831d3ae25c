"""Does depth help? The answer, in a sentence."""

from dataclasses import dataclass
from typing import Literal

from explorer.comparison.intervals import Gain, paired_gain
from explorer.comparison.results import Comparison, Result
from explorer.recommenders.registry import card

Answer = Literal["helps", "hurts", "unclear"]

CAVEAT = (
    "These are offline figures. Test a gain online, with real visitors, before anyone relies on it."
)
_ANSWERS: dict[int, Answer] = {1: "helps", -1: "hurts", 0: "unclear"}
_NUMBERS = ("One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight")


@dataclass(frozen=True)
class Verdict:
    answer: Answer
    layers: int  # the best K of 1 or more, on validation
    best_layers: int  # the same with K=0 in the running
    gain: Gain  # in test Recall@20, of `layers` over K=0
    best: Result  # LightGCN at the depth that clearly won, or else at `best_layers`
    rival: Result | None  # the best other model, if its test recall is above that of `best`
    sentence: str
    notes: list[str]


def verdict_of(comparison: Comparison) -> Verdict | None:
    """None until K=0 and some other depth have a result."""
    depths = comparison.depths
    if 0 not in depths or len(depths) < 2:
        return None
    seeds = min(len(result.repeats) for result in depths.values())
    ranked = sorted(depths, key=lambda layers: -depths[layers].validation(seeds))
    layers, best_layers = next(filter(None, ranked)), ranked[0]
    gain = paired_gain(depths[layers].recalls, depths[0].recalls)
    winner = {1: layers, -1: 0, 0: best_layers}[gain.sign]
    best = depths[winner]
    others = [
        result
        for candidate, result in comparison.results.items()
        if candidate not in comparison.sweep.depths and not candidate.last_layer
    ]
    rival = max(others, key=lambda result: result.recall, default=None)
    if rival and rival.recall <= best.recall:
        rival = None
    sentence = _about_depth(layers, gain) + _about_rival(rival, best, gain) + "."
    notes = _notes(comparison, seeds)
    if winner != best_layers:
        notes.append(
            f"Validation edges favoured K={best_layers} and test edges K={winner}, so this "
            "verdict may not hold on another split."
        )
    return Verdict(_ANSWERS[gain.sign], layers, best_layers, gain, best, rival, sentence, notes)


def method(comparison: Comparison) -> str:
    """How the figures were measured."""
    sweep, split = comparison.sweep, comparison.split
    return (
        f"Recall@20 on test edges ({split.held_out}) of "
        f"{len(split.test.users):,} users. Each depth had the same random start, "
        f"{_count(sweep.trials, 'trial')} of the penalty λ on validation edges, and "
        f"{_count(sweep.seeds, 'seed')}. K was chosen on validation edges too. "
        "Intervals are 95%, paired, over users and seeds."
    )


def _about_depth(layers: int, gain: Gain) -> str:
    depth, ending = (f"{_NUMBERS[layers - 1]} layers", "") if layers > 1 else ("One layer", "s")
    if gain.sign > 0:
        return f"{depth} beat{ending} none by {gain.text(signed=False)}"
    if gain.sign < 0:
        loss = (-gain).text(signed=False)
        return f"{depth}, chosen on validation edges, trail{ending} none by {loss}"
    return f"Depth makes no clear difference: {depth.lower()} against none is {gain.text()}"


def _about_rival(rival: Result | None, best: Result, gain: Gain) -> str:
    if rival is None:
        return ""
    name = card(rival.run.settings.model).title
    lead = paired_gain(rival.recalls, best.recalls)
    if lead.sign <= 0:
        return f"; {name} scores higher, though not clearly"
    better = "is better still" if gain.sign > 0 else "beats LightGCN"
    return f"; {name} {better}, by {lead.text(signed=False)}"


def _notes(comparison: Comparison, seeds: int) -> list[str]:
    results, notes = comparison.results.values(), []
    if not comparison.complete:
        depths = ", ".join(map(str, comparison.depths))
        notes.append(f"Stopped early: this rests on K = {depths} and {_count(seeds, 'seed')}.")
    if seeds == 1:
        notes.append("With one seed, the interval leaves out the luck of training.")
    if improving := [result.title for result in results if result.still_improving]:
        notes.append(f"Still improving when training ended: {', '.join(improving)}.")
    if at_edge := [result.title for result in results if result.tuned_to_edge]:
        notes.append(f"Still improving when tuning ended: {', '.join(at_edge)}.")
    return notes + [f"{each.title} is left out. {why}" for each, why in comparison.skipped.items()]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
