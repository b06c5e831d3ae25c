"""What `compare` returns: a sweep's findings, as tables, as text and as plain values."""

from dataclasses import asdict, dataclass
from textwrap import fill
from typing import Any

import pandas as pd

from explorer.comparison.advice import advice_of
from explorer.comparison.gains import relations_of
from explorer.comparison.people import luck, tally_sentence, user_table, verdict_pair
from explorer.comparison.results import Findings
from explorer.comparison.standings import facts, figures, standings
from explorer.comparison.tables import latex
from explorer.comparison.verdict import CAVEAT, method, verdict_of
from explorer.display import Shown
from explorer.runs.exports import reproducing_command

_LEGEND = "Intervals are 95%, paired; ± is over seeds; p has Holm's correction."


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Findings, Shown):
    def table(self) -> pd.DataFrame:
        """A row of numbers for each model and each set of lists, best first, as `--table` has."""
        return pd.DataFrame(figures(self.rows, self.base, self.sweep.at).values())

    def users(self) -> pd.DataFrame:
        """Each test user's hits at each depth, and the best depth's gain, as `--users` has."""
        return user_table(self, *verdict_pair(self)).reset_index(drop=True)

    def latex(self) -> str:
        """The rows' accuracy as a booktabs table, as `--table OUT.tex` has."""
        return latex(self, self.rows)

    def _lines(self) -> list[str]:
        verdict = verdict_of(self)
        head = f"Comparison of {len(self.rows)} rows on {len(self.bench.users):,} test users"
        return [head, *(verdict._lines() if verdict else ())]

    def _table(self) -> pd.DataFrame:
        return standings(self.rows, self.base, self.sweep.at)


def as_text(found: Comparison) -> str:
    """What the command prints. The verdict comes last, where a terminal leaves it on screen."""
    verdict, advice = verdict_of(found), advice_of(found)
    assert verdict and advice
    table = found._table().set_index("Model").rename_axis(None)
    middle = table.columns.get_loc("Tail recall")
    parts = [table.iloc[:, :middle].to_string(), table.iloc[:, middle:].to_string()]
    parts.append(fill(f"{method(found)} {_LEGEND} {CAVEAT}", 100))
    if len(advice.ladder) > 2:  # With only two steps, the verdict says it all.
        parts.append("\n".join(["What each idea adds to test Recall@20:", *advice.ladder_lines()]))
    parts.append(fill(tally_sentence(*verdict_pair(found), found.sweep.at[0]), 100))
    parts += [fill(each.sentence, 100) for each in relations_of(found)]
    hint = "" if found.bench.later else " (leave out --no-refit to use all of DATA)"
    again = f"To train {advice.best.title} again{hint}:\n{reproducing_command(advice.best.run)}"
    parts.append(f"{fill(advice.sentence, 100)}\n{again}")
    parts.append(f"Verdict: {verdict.answer}. {verdict.sentence}")
    return "\n\n".join([*parts, *verdict.on_matches])


def as_facts(found: Comparison) -> dict[str, Any]:
    """What the command prints with `--json`."""
    verdict, advice = verdict_of(found), advice_of(found)
    assert verdict and advice
    by_luck = luck(*verdict_pair(found), found.sweep.at[0])
    return {
        "verdict": verdict.answer,
        "best_layers": verdict.best_layers,
        "sentence": verdict.sentence,
        "gain": {"layers": verdict.layers, **asdict(verdict.gain)},
        "users": verdict.users._asdict(),
        "users_by_luck": by_luck and {"title": by_luck[0].title, **by_luck[1]._asdict()},
        "advice": {
            "model": advice.best.run.settings.model,
            "title": advice.best.title,
            "sentence": advice.sentence,
            "keep": advice.keep.title if advice.keep else None,
            "gains": {title: asdict(gain) for title, gain in advice.gains.items()},
            "ladder": [
                {"title": title, "recall@20": recall, "gain": gain and asdict(gain)}
                for title, recall, gain in advice.ladder
            ],
        },
        "links": {
            each.name: {
                "sentence": each.sentence,
                "gain": asdict(each.gain),
                "groups": {who: asdict(gain) for who, gain in each.groups.items()},
            }
            for each in relations_of(found)
        },
        "results": facts(found),
        "against": found.base and found.base.title,
        "on_lists": verdict.on_lists,
        "on_models": verdict.on_models,
        "notes": verdict.notes,
        "complete": found.complete,
        "seconds": found.seconds,
    }
