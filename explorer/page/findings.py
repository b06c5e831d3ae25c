"""The page's words and charts about a comparison."""

from dataclasses import replace
from typing import Any

from explorer import theme
from explorer.comparison import figures
from explorer.comparison.advice import LADDER_MEANING, advice_of
from explorer.comparison.comparison import Comparison
from explorer.comparison.gains import breakdowns, relations_of
from explorer.comparison.people import luck, tally
from explorer.comparison.results import Result, Row, fair_cut_off
from explorer.comparison.standings import by_recall, fair_cut_offs, meanings, standings
from explorer.comparison.verdict import CAVEAT, matches, method, verdict_of
from explorer.errors import InputError
from explorer.page.privacy import Privacy


def findings_of(comparison: Comparison, privacy: Privacy) -> dict[str, Any]:
    """The values for `page.html`."""
    if len(comparison.bench.users) < privacy.fewest:
        raise InputError("Under five users were tested, so the figures would be about individuals.")
    # Notes on how outside lists were read may quote their rows.
    unnoted = tuple(replace(row, notes=()) for row in comparison.outside)
    verdict, advice = verdict_of(replace(comparison, outside=unnoted)), advice_of(comparison)
    assert verdict and advice
    rows, at, depths = comparison.rows, comparison.sweep.at, comparison.depths
    pairs = [(depths[verdict.layers], depths[0]), *matches(comparison)]
    ladder = figures.ladder_figure(advice.ladder), 70 + 50 * len(advice.ladder), LADDER_MEANING
    return {
        "answer": verdict.answer,
        "verdict": verdict.sentence,
        "matches": verdict.on_matches,
        "notes": [*verdict.notes, CAVEAT],
        "depth": _chart(figures.depth_figure(comparison), 340, figures.DEPTH_MEANING),
        "ranking": _chart(figures.ranking_figure(comparison), 280, "The other models, ranked."),
        "advice": [advice.sentence, *(each.sentence for each in relations_of(comparison))],
        "ladder": _chart(*ladder) if len(advice.ladder) > 2 else None,
        "gains": [_who_gains(*pair, fair_cut_off(at[0], *pair), privacy) for pair in pairs],
        "groups_meaning": figures.GROUPS_MEANING,
        "standings": standings(rows, comparison.base, at),
        "meanings": meanings(fair_cut_offs(at, rows, comparison.base)),
        "method": f"{method(comparison)} Intervals are 95%, paired, over users and seeds.",
        "commands": {
            result.title: privacy.command(result.run)
            for result in by_recall(list(comparison.results.values()))
        },
    }


def _who_gains(result: Result, base: Row, n: int, privacy: Privacy) -> dict[str, Any]:
    by_luck = luck(result, base, n)
    return {
        "result": result.title,
        "base": base.title,
        "n": n,
        "tally": privacy.counts(tally(result, base, n)),
        "luck": by_luck and (by_luck[0].title, *privacy.counts(by_luck[1])),
        "groups": [
            _chart(figures.gains_figure(each), figures.gains_height(each) + 12, each.sentence)
            | {"title": each.title}
            for each in breakdowns(result, base, n)
        ],
    }


def _chart(figure: theme.Figure, height: int, description: str) -> dict[str, Any]:
    return {"figure": theme.to_json(figure), "height": height, "description": description}
