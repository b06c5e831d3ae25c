"""Does depth help? The answer, in a sentence."""

from dataclasses import dataclass
from typing import Literal

from explorer.comparison.intervals import Gain, paired_gain
from explorer.comparison.results import Comparison, Result, Row
from explorer.display import Shown
from explorer.recommenders.registry import DEFAULT_MODEL, card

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
    best: Result  # LightGCN at the depth that clearly won, or else at `best_layers`
    rival: Result | None  # the best other model, if its test recall is above that of `best`
    sentence: str
    notes: list[str]
    on_lists: list[str]  # a sentence for each outside list, and each model that meets it

    def _lines(self) -> list[str]:
        notes = [f"Note: {each}" for each in self.notes]
        return [f"Verdict: {self.answer}. {self.sentence}", *self.on_lists, *notes]


def verdict_of(comparison: Comparison) -> Verdict | None:
    """Say whether depth helps, and how any outside lists fare. None until two depths are scored.

    Args:
        comparison: What `compare` returned, or reported on its way.
    """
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
        if candidate.model != DEFAULT_MODEL and not candidate.variant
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
    on_lists = [
        _about_lists(model, lists, comparison.sweep.at[0])
        for model in challengers(comparison)
        for lists in comparison.outside
    ]
    answer = _ANSWERS[gain.sign]
    return Verdict(answer, layers, best_layers, gain, best, rival, sentence, notes, on_lists)


def challengers(comparison: Comparison) -> list[Result]:
    """The models that meet outside lists: those asked for by name, or the best on validation."""
    results, asked = comparison.results, comparison.sweep.models
    named = [of for each, of in results.items() if each.model in set(asked) - {DEFAULT_MODEL}]
    return named or sorted(results.values(), key=lambda result: -result.validation(1))[:1]


def method(comparison: Comparison) -> str:
    """How the figures were measured."""
    sweep, bench = comparison.sweep, comparison.bench
    held_out = "those of the test file" if bench.later else bench.split.held_out
    seeds = min((len(result.repeats) for result in comparison.depths.values()), default=0)
    tuned = next((result.tuned for result in comparison.depths.values()), "penalty")
    name = "the penalty λ" if tuned == "penalty" else f"the {tuned}".replace("_", " ")
    tuning = (
        f"{_count(sweep.trials, 'trial')} of {name} on validation edges" if tuned else "no tuning"
    )
    asked = [*([f"recipe {sweep.recipe}"] if sweep.recipe else []), *sweep.set]
    sentences = [
        f"Scored on test edges ({held_out}) of {len(bench.test.users):,} users.",
        "Items that a user took again count, and may be offered." * sweep.allow_repeats,
        f"Each depth had the same start, {tuning}, and {_count(seeds, 'seed')}.",
        "K was chosen on validation edges too.",
        "Once tuned, each model was fitted again on all edges before the test."
        * bool(bench.before),
        f"As asked: {', '.join(asked)}." * bool(asked),
        "Intervals are 95%, paired, over users and seeds.",
    ]
    return " ".join(filter(None, sentences))


def _about_depth(layers: int, gain: Gain) -> str:
    depth, ending = (f"{_NUMBERS[layers - 1]} layers", "") if layers > 1 else ("One layer", "s")
    if gain.sign > 0:
        return f"{depth} beat{ending} none by {gain.text(signed=False)}"
    if gain.sign < 0:
        loss = (-gain).text(signed=False)
        return f"{depth}, chosen on validation edges, trail{ending} none by {loss}"
    return f"Depth makes no clear difference: {depth.lower()} against none is {gain.text()}"


def _about_lists(model: Result, lists: Row, n: int) -> str:
    gain = paired_gain(model.recalls_at(n), lists.recalls_at(n))
    scores = f"Recall@{n} is {gain.mean:.4f} against {gain.base:.4f}"
    if gain.sign == 0:
        return f"{model.title} and {lists.title} show no clear difference, {gain.text()}: {scores}."
    verb, size = ("beats", gain) if gain.sign > 0 else ("trails", -gain)
    return f"{model.title} {verb} {lists.title} by {size.text(signed=False)}: {scores}."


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
    notes += [text for row in comparison.outside for text in row.notes_at(comparison.sweep.at)]
    return notes + [f"{each.title} is left out. {why}" for each, why in comparison.skipped.items()]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
