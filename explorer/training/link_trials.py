"""Choosing on validation edges how much friends and tags count, by short trainings.

Every search starts from no links at all, and a weight must earn its place.
"""

import numpy as np
import torch

from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut, hold_out
from explorer.graph.split import TRAIN, VALIDATION, Split
from explorer.kernels.ranking import score_rows, top_n_of_shared_scores
from explorer.recommenders.builtin.lightgcn import HOPS_NEEDED, LINK_SETTINGS, LightGCNSettings
from explorer.recommenders.settings import Settings
from explorer.recommenders.shared.choosing import Judge, Quality, climb, is_sure
from explorer.training.metrics import TOP, Evaluation, evaluate
from explorer.training.recipes import changed
from explorer.training.trials import FEWEST_STEPS, SHORTER, Trials

GRID = {"tag_weight": (0, 1, 2, 4), "friend_weight": (0, 0.25, 0.5, 1)}
# Nobody else's list notices this weight, and a newcomer's paths can be drawn.
FAINT = 0.01
_SURE = 1.5  # standard errors. At less, friends drawn at random are often kept.
_HIDDEN_SHARE, _FEWEST_HIDDEN, _MOST_HIDDEN = 0.15, 30, 1000


def choose_links(trials: Trials, settings: Settings) -> dict[str, object]:
    """Values for those of LINK_SETTINGS that are open. Raises TrialStopped."""
    names = tuple(name for name in settings.choose if name in LINK_SETTINGS)
    if not names:
        return {}
    assert isinstance(settings, LightGCNSettings)
    steps = min(settings.steps, max(settings.steps // SHORTER, FEWEST_STEPS))
    none = {name: 0.0 for name in names if name in GRID}
    useful = tuple(name for name in none if settings.layers >= HOPS_NEEDED[name])
    best = settings.model_copy(update=none | {"steps": steps, "choose": useful})
    if useful:
        best = _weights(trials, best)
    if "newcomers" in names:
        best = _newcomers(trials, best)
        if best.newcomers == "friends" and "friend_weight" in useful and not best.friend_weight:
            best = best.model_copy(update={"friend_weight": FAINT})
            trials.notes.append(f"For their sake, friends keep a weight of {FAINT}.")
    return {name: getattr(best, name) for name in names}


def _weights(trials: Trials, start: LightGCNSettings) -> LightGCNSettings:
    judge, found = Judge(trials.cut.validation, trials.device), {}
    users = torch.as_tensor(judge.users, device=trials.device)

    def quality(settings: LightGCNSettings) -> Quality:
        scorer = trials.fit(trials.cut.train, settings).scorer()
        found[settings] = judge.quality(lambda rows: score_rows(scorer, users[rows]))
        return found[settings]

    best = climb(start, GRID, quality, lambda _: None, rounds=1, sure=_SURE)
    weights = " and ".join(
        f"{getattr(best, name):g} for {name.removesuffix('_weight')}s"
        for name in reversed(GRID)
        if name in start.choose
    )
    gain = found[best].mean() / max(found[start].mean(), 1e-12) - 1
    outcome = "None helped." if best == start else f"They raised it by {gain:.1%}."
    trials.notes.append(
        f"The links' weights, {weights}, were chosen by validation recall in {len(found)} "
        f"short trials. {outcome}"
    )
    return best


def _newcomers(trials: Trials, settings: LightGCNSettings) -> LightGCNSettings:
    """Hide all that some users have, and see whether their friends beat the usual list."""
    if (hidden := _with_hidden_users(trials.cut)) is None:
        return settings
    graph, held_out = hidden
    tried = settings.model_copy(update={"newcomers": "friends", "choose": ("newcomers",)})
    model = trials.fit(graph, tried)
    ours, users = evaluate(model, held_out), held_out.users
    lists = top_n_of_shared_scores(
        model.score_newcomer(), users, held_out.known.matrix, TOP, graph.item_tie_order
    )
    usual = Evaluation(held_out, users, lists.items)
    helps = is_sure(ours.recalls - usual.recalls, _SURE)
    trials.notes.append(
        f"Users with friends but no edge get {'their friends’' if helps else 'the usual'} "
        f"list. With the edges of {len(users):,} users hidden, validation recall was "
        f"{ours.recall:.4f} through friends and {usual.recall:.4f} without."
    )
    return tried if helps else settings.model_copy(update={"newcomers": "popularity"})


def _with_hidden_users(cut: Split) -> tuple[Graph, HeldOut] | None:
    """With times, a newcomer is to be offered what comes next; without, anything of theirs."""
    train = cut.train
    wanted = cut.edges_of(TRAIN, VALIDATION) if cut.kind == "random" else cut.edges_of(VALIDATION)
    able = np.flatnonzero((wanted.user_degrees > 0) & (train.friend_counts > 0))
    count = np.clip(round(_HIDDEN_SHARE * len(able)), _FEWEST_HIDDEN, _MOST_HIDDEN)
    if 2 * count > len(able):
        return None
    hidden = np.random.default_rng(cut.seed).permutation(able)[:count]
    graph = train.keep_edges(~np.isin(train.users, hidden))
    return graph, hold_out(graph, wanted.keep_edges(np.isin(wanted.users, hidden)))


def with_links_chosen(settings: Settings, values: dict[str, object]) -> Settings:
    rest = tuple(name for name in settings.choose if name not in LINK_SETTINGS)
    return changed(settings, **values, choose=rest)
