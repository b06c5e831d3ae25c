"""The feedback loop: recommend, simulate clicks, add them to the graph, retrain, and repeat."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from threading import Event
from typing import NamedTuple, Self

import numpy as np

from explorer.display import Shown
from explorer.errors import InputError
from explorer.graph.generator import Floats, Planted
from explorer.graph.graph import Graph
from explorer.graph.ids import counted
from explorer.kernels.ranking import NO_ITEM
from explorer.lab import clicks
from explorer.lab.policies import EXPLORING, POLICIES, adapted, explored, with_quota
from explorer.progress import Progress
from explorer.recommenders.ranking import rank
from explorer.recommenders.registry import DEFAULT_MODEL, card, model_class
from explorer.runs.make import make_run
from explorer.runs.scoring import Edges
from explorer.training.metrics import coverage, gini, tail_items
from explorer.training.recipes import settings_for

MOST_ROUNDS = 50
MOST_VISITORS = 5000
LIST_LENGTH = 10
_LORENZ_POINTS = 101


class Arm(NamedTuple):
    """One model under one policy."""

    model: str
    policy: str

    @property
    def title(self) -> str:
        return f"{card(self.model).title}, {POLICIES[self.policy].lower()}"

    @property
    def phrase(self) -> str:
        """The title as it stands within a sentence."""
        model = card(self.model).title
        return model if self.policy == "none" else f"{model} with {POLICIES[self.policy].lower()}"

    @property
    def is_possible(self) -> bool:
        """Inverse propensity weights a training loss, which some models lack."""
        has_loss = "inverse_propensity" in model_class(self.model).settings_class.model_fields
        return has_loss or self.policy != "propensity"


@dataclass(frozen=True)
class Plan:
    """Every model is run under every policy that suits it, from the same graph and seed."""

    models: Sequence[str] = (DEFAULT_MODEL,)
    policies: Sequence[str] = ("none",)
    rounds: int = 10
    explore: float = 0.2  # the share of slots given to random items
    quota: float = 0.7  # the share of slots kept for the tail
    layers: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if unknown := [name for name in self.policies if name not in POLICIES]:
            raise InputError(f'Unknown policy "{unknown[0]}". Choose from {", ".join(POLICIES)}.')
        if not (self.models and self.policies):
            raise InputError("Choose at least one model and one policy.")
        if not self.arms:
            raise InputError(
                f"Inverse propensity weights a training loss, and {card(self.models[0]).title} "
                "has none. Choose another model or policy."
            )
        if not 1 <= self.rounds <= MOST_ROUNDS:
            raise InputError(f"Rounds must be from 1 to {MOST_ROUNDS}, not {self.rounds}.")
        if self.seed < 0:
            raise InputError(f"The seed must be at least 0, not {self.seed}.")
        for name, share in (("exploration budget", self.explore), ("tail quota", self.quota)):
            if not 0 <= share <= 1:
                raise InputError(f"The {name} must be a share from 0 to 1, not {share}.")

    @property
    def arms(self) -> list[Arm]:
        pairs = dict.fromkeys(product(self.models, self.policies))
        return [arm for arm in map(Arm._make, pairs) if arm.is_possible]


@dataclass(frozen=True)
class Round:
    gini: float  # of the items' edges, old and new, once this round's clicks are added
    coverage: float  # the share of items on at least one list
    tail_share: float  # of the slots, those given to items outside the most popular fifth
    satisfaction: float
    diversity: float  # 1 − the Gini of the items' appearances on lists
    exploration: float  # the share of slots that went to random items
    clicks: int
    lorenz: Floats = field(repr=False, compare=False)


@dataclass(frozen=True, repr=False)
class Simulation(Shown):
    plan: Plan
    start_gini: float
    start_lorenz: Floats
    assumptions: list[str]
    rounds: dict[Arm, tuple[Round, ...]]
    ran_out: bool = False  # it ended early, as every user had every item

    def _lines(self) -> list[str]:
        return [
            f"Simulation from a Gini of {self.start_gini:.3f}",
            *(
                f"{', '.join(arm)}: {rounds[-1].gini:.3f} after {counted(len(rounds), 'round')}"
                for arm, rounds in self.rounds.items()
                if rounds
            ),
        ]

    @classmethod
    def before(cls, graph: Graph, plan: Plan, truth: Planted | None) -> Self:
        tastes = clicks.PLANTED if _describes(truth, graph) else clicks.REFERENCE
        degrees = graph.item_degrees
        rounds: dict[Arm, tuple[Round, ...]] = dict.fromkeys(plan.arms, ())
        return cls(plan, gini(degrees), lorenz(degrees), assumptions(graph, plan, tastes), rounds)

    @property
    def rounds_done(self) -> int:
        """Only rounds that every arm has finished count."""
        return min(map(len, self.rounds.values()))


def simulate(
    graph: Graph,
    plan: Plan,
    truth: Planted | None = None,
    *,
    device: str = "auto",
    stop: Event | None = None,
    report: Callable[[Simulation, str, float], None] | None = None,
    progress: Progress | None = None,
) -> Simulation:
    """Run the plan's arms in step: recommend, let simulated users click, and retrain.

    Args:
        graph: The edges that every arm starts from.
        plan: The models, the policies and the number of rounds.
        truth: The users' planted tastes. Without them, a reference model stands in.
        device: "auto", "cpu" or "cuda".
        stop: Setting it ends the simulation, and keeps the rounds that finished.
        report: Receives the simulation so far, what is being done, and the share that is done.
        progress: A `Progress` to report to, in place of `report`.
    """
    if not _has_room(graph):
        raise InputError("No user has both an edge and an item left to be offered.")
    if report:
        progress = Progress(lambda doing, share, so_far: report(so_far, doing, share or 0.0))
    whole, so_far = (progress or Progress()).stopped_by(stop), Simulation.before(graph, plan, truth)
    fits, fits_done, doing = plan.rounds * len(plan.arms), 0, "Estimating tastes"

    def after_step(_: str, share: float | None, __: object) -> None:
        whole.part(doing).report((fits_done + (share or 0)) / fits, so_far)

    fitting = Progress(after_step, whole.stop)
    if truth and _describes(truth, graph):
        tastes = clicks.planted_tastes(truth)
    else:
        fits += 1
        tastes, fits_done = clicks.reference_tastes(graph, device, fitting), 1
    loops = {arm: _loop(graph, arm, plan, tastes, device, fitting) for arm in plan.arms}
    for number, arm in product(range(1, plan.rounds + 1), loops):
        doing = f"Round {number} of {plan.rounds}: {arm.title}"
        if (latest := next(loops[arm], None)) is None:
            break
        so_far = replace(so_far, rounds=so_far.rounds | {arm: (*so_far.rounds[arm], latest)})
        fits_done += 1
    done = so_far.rounds_done
    level = {arm: each[:done] for arm, each in so_far.rounds.items()}
    return replace(so_far, rounds=level, ran_out=done < plan.rounds and not whole.stopped)


def _loop(
    graph: Graph, arm: Arm, plan: Plan, tastes: clicks.Tastes, device: str, progress: Progress
) -> Iterator[Round]:
    # Separate random streams let all arms meet the same visitors with the same luck.
    visiting, clicking, exploring = np.random.default_rng(plan.seed).spawn(3)
    length, first_diversity = list_length(graph), 1 - gini(graph.item_degrees)
    share = plan.explore if arm.policy == "fixed" else 0.0
    weighted = True if arm.policy == "propensity" else None
    # The settings are fixed once, since a recipe follows the graph's size as clicks arrive.
    settings = settings_for(
        graph, arm.model, layers=plan.layers, seed=plan.seed, inverse_propensity=weighted
    )
    while not progress.stopped and _has_room(graph):
        run = make_run(Edges(graph, None), settings, progress, device=device)
        if run.record.stopped:
            return
        users = np.sort(visiting.permutation(graph.n_users)[:MOST_VISITORS])
        lists = ranked = rank(run.model, users, length).items
        if arm.policy in EXPLORING:
            lists = explored(run.model, users, ranked, share, exploring)
        elif arm.policy == "quota":
            lists = with_quota(run.model, users, ranked, plan.quota)
        del run  # or every waiting arm would hold a model
        tail = tail_items(graph)
        liking = np.where(lists == NO_ITEM, 0, tastes(users, lists.clip(0)))
        rows, slots = clicks.clicked(lists, liking, clicking).nonzero()
        graph = graph.add_edges(users[rows], lists[rows, slots])
        exposure = np.bincount(lists[lists != NO_ITEM], minlength=graph.n_items)
        shown, diversity = max(1, exposure.sum()), 1 - gini(exposure)
        yield Round(
            gini=gini(graph.item_degrees),
            coverage=coverage(exposure),
            tail_share=float(exposure[tail].sum() / shown),
            satisfaction=clicks.satisfaction(liking),
            diversity=diversity,
            exploration=float((lists != ranked).sum() / shown) if arm.policy in EXPLORING else 0.0,
            clicks=len(rows),
            lorenz=lorenz(graph.item_degrees),
        )
        if arm.policy == "adaptive":
            share = adapted(share, diversity, first_diversity, plan.explore)


def _describes(truth: Planted | None, graph: Graph) -> bool:
    """Once a graph is filtered or edited, its planted tastes no longer line up with it."""
    return truth is not None and truth.graph.digest == graph.digest


def _has_room(graph: Graph) -> bool:
    return bool(((graph.user_degrees > 0) & (graph.user_degrees < graph.n_items)).any())


def list_length(graph: Graph) -> int:
    """Lists are short in a small catalogue, where a long one would hold everything."""
    return int(np.clip(graph.n_items // 10, 1, LIST_LENGTH))


def lorenz(counts: np.ndarray) -> Floats:
    """The share of all counts that the poorest 0%, 1%, … 100% of items hold."""
    held = np.r_[0, np.sort(counts).cumsum()] / max(1, counts.sum())
    return np.interp(np.linspace(0, len(counts), _LORENZ_POINTS), np.arange(len(held)), held)


def assumptions(graph: Graph, plan: Plan, tastes: str) -> list[str]:
    everyone = graph.n_users <= MOST_VISITORS
    visitors = "every user is" if everyone else f"{MOST_VISITORS:,} random users are"
    policies = {
        "fixed": f"each slot goes to a random unseen item with chance {plan.explore:.0%}.",
        "adaptive": "random slots start at none, and grow while the lists are less diverse than "
        f"the starting graph, up to {min(1, 2 * plan.explore):.0%}.",
        "propensity": "training counts an edge to a rare item for more. Popularity only stands in "
        "for exposure, so this re-weights and does not remove the bias.",
        "quota": f"{plan.quota:.0%} of the slots, from the top down, are kept for the tail.",
    }
    return [
        f"In each round the model is trained afresh, and {visitors} shown a list of "
        f"{list_length(graph)}.",
        "Slot r is looked at with chance 1/r, and then clicked with a chance that rises with the "
        f"user's true liking, from {clicks.TRUST:.0%} to 100%. Each click becomes an edge.",
        tastes,
        "Tastes never change, and items are found only on the lists. A clicked item is not offered "
        "again, so satisfaction also falls as users use up their favourites.",
        *(f"{POLICIES[name]}: {policies[name]}" for name in plan.policies if name in policies),
        *(
            f"{card(model).title} has no training loss, so it is not run with inverse propensity."
            for model in plan.models
            if "propensity" in plan.policies and not Arm(model, "propensity").is_possible
        ),
    ]
