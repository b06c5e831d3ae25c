"""What a sweep is asked for."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from explorer.errors import InputError
from explorer.explanation.layers import last_layer_weights
from explorer.graph.graph import Graph
from explorer.recommenders.abilities import LINKS
from explorer.recommenders.registry import (
    DEFAULT_MODEL,
    MODELS,
    applies,
    card,
    model_class,
    model_title,
)
from explorer.recommenders.search import TRIALS
from explorer.recommenders.settings import MOST_LAYERS, Settings
from explorer.training.metrics import TOP
from explorer.training.recipes import (
    changed,
    check_names,
    default_recipe,
    parse_setting,
    settings_for,
)

USUAL_SEEDS, MOST_SEEDS = 3, 20
MOST_TRIALS = 50
LONGEST_LIST = 1000
_WITHOUT: dict[str, dict[str, Any]] = {
    "friends": {"friend_weight": 0, "newcomers": "popularity"},
    "tags": {"tag_weight": 0},
}


def optional_models() -> list[str]:
    """The models that a sweep includes only when they are asked for."""
    others = (name for name in MODELS if DEFAULT_MODEL not in (name, card(name).special_case_of))
    return [name for name in others if not card(name).baseline]


def cut_offs(at: int | Iterable[int]) -> tuple[int, ...]:
    cuts = tuple(dict.fromkeys(at if isinstance(at, Iterable) else [at]))
    if not cuts or not all(1 <= n <= LONGEST_LIST for n in cuts):
        raise InputError(f"A cut-off is a number of items from 1 to {LONGEST_LIST:,}.")
    return tuple(map(int, cuts))


class Candidate(NamedTuple):
    """One model at one depth. It is tuned once, whatever the number of seeds."""

    model: str
    layers: int = 0
    last_layer: bool = False  # trained to rank by layer K alone
    variant: str = ""  # a KEY=VALUE in which it differs from the sweep's
    links: str = ""  # the relations that it passes messages along, such as "friends"

    @property
    def title(self) -> str:
        links = f" with {self.links}" if self.links else ""
        remarks = ["last layer" if self.last_layer else "", self.variant]
        return ", ".join(filter(None, [model_title(self.model, self.layers) + links, *remarks]))


@dataclass(frozen=True)
class Sweep:
    """LightGCN at each of `layers` and at K=0, the baselines, and any other `models`.

    Args:
        layers: The depths K.
        models: Further models, each at its recipe's K unless `set` gives `layers`.
        seeds: Trainings of each model that has steps. By default, the rows that the verdict
            compares get three, and the others one.
        seed: Of the split, and of each model's first training.
        trials: The most values of its tuned setting that each model tries, in short trainings.
        steps: In place of the recipes'.
        train_last_layer: Also train LightGCN to rank by layer K alone.
        device: "auto", "cpu" or "cuda".
        recipe: For LightGCN and those of `models` that have it.
        set: Settings for the same models, as a dict or as "KEY=VALUE" texts. A setting that is set
            is not tuned. Each further value of one key adds a row, for an ablation.
        at: The cut-offs. Rows are tested against each other by recall at the first.
        against: The row that the others are tested against: a title, a model or a file of lists.
        allow_repeats: Whether lists may hold, and be credited for, what a user already had.
        score_all: Score every test user, even on a graph so large that a sample is usual.
    """

    layers: tuple[int, ...] = (0, 1, 2, 3, 4)
    models: tuple[str, ...] = ()
    seeds: int | None = None
    seed: int = 0
    trials: int = TRIALS
    steps: int | None = None
    train_last_layer: bool = False
    device: str = "auto"
    recipe: str | None = None
    set: tuple[str, ...] = ()
    at: tuple[int, ...] = (TOP,)
    against: str | None = None
    allow_repeats: bool = False
    score_all: bool = False

    def __post_init__(self) -> None:
        # Tuples, so that sweeps can be compared and hashed, whatever they were given as.
        tidied = {name: _as_tuple(getattr(self, name)) for name in ("layers", "models", "set")}
        for name, value in (tidied | {"at": cut_offs(self.at)}).items():
            object.__setattr__(self, name, value)
        if not any(self.layers) or not all(0 <= k <= MOST_LAYERS for k in self.layers):
            raise InputError(f"Compare K=0 with at least one depth from 1 to {MOST_LAYERS}.")
        if not 1 <= self.most_seeds <= MOST_SEEDS:
            raise InputError(f"The number of seeds is from 1 to {MOST_SEEDS}, not {self.seeds}.")
        if not 1 <= self.trials <= MOST_TRIALS:
            raise InputError(f"The number of trials is from 1 to {MOST_TRIALS}, not {self.trials}.")
        if self.steps is not None and self.steps < 1:
            raise InputError(f"The number of steps must be at least 1, not {self.steps}.")
        if self.seed < 0:
            raise InputError(f"The seed must be at least 0, not {self.seed}.")
        for model in self.models:
            card(model)
        keys = [parse_setting(text)[0] for text in self.set]
        if "seed" in keys or ("layers" in keys and not self.models):
            raise InputError("Choose the seed with --seed, and LightGCN's depths with --layers.")
        if "steps" in keys and self.steps:
            raise InputError("The number of steps is given twice.")
        last = (DEFAULT_MODEL, *self.models)[-1]
        if not any(self.recipe in card(model).recipes for model in self._asked):
            check_names(last, self.recipe, ())
        check_names(last, None, [key for key in keys if not any(_has(m, key) for m in self._asked)])

    @property
    def most_seeds(self) -> int:
        return USUAL_SEEDS if self.seeds is None else self.seeds

    @property
    def _asked(self) -> tuple[str, ...]:
        return DEFAULT_MODEL, *self.models

    @property
    def depths(self) -> list[Candidate]:
        return [Candidate(DEFAULT_MODEL, layers) for layers in sorted({0, *self.layers})]

    def candidates(self, graph: Graph) -> list[Candidate]:
        baselines = [m for m in MODELS if card(m).baseline]
        timed = [m for m in MODELS if card(m).compared_with_times and graph.times is not None]
        others = [
            self._usual(model, graph)
            for model in dict.fromkeys((*baselines, *self.models, *timed))
            if model != DEFAULT_MODEL and (model in self.models or applies(model, graph))
        ]
        last = [each._replace(last_layer=True) for each in self.depths[1:] if self.train_last_layer]
        variants = []
        for each, text in product((self.depths[-1], *others), self.set):
            if self.chosen(variant := each._replace(variant=text)) != self.chosen(each):
                key, value = parse_setting(text)
                variants.append(each._replace(layers=value) if key == "layers" else variant)
        every = [*self.depths, *others, *self._linked(graph), *last, *variants]
        return list(dict.fromkeys(every))

    def _linked(self, graph: Graph) -> list[Candidate]:
        """The depths go without links. One of them, near the recipe's K, tries each relation."""
        usual = self._recipes_settings(Candidate(DEFAULT_MODEL), graph).layers
        base = min(self.depths[1:], key=lambda each: (abs(each.layers - usual), -each.layers))
        names = _relations(graph)
        return [base._replace(links=name) for name in [*names, " and ".join(names)] if name]

    def _usual(self, model: str, graph: Graph) -> Candidate:
        """The model at its recipe's K. Its title names its links, which the depths do without."""
        layers, kind = self._recipes_settings(Candidate(model), graph).layers, model_class(model)
        links = _relations(graph) if kind.can(LINKS) and not kind.card.no_layers else []
        return Candidate(model, layers, links=" and ".join(links))

    def recipe_of(self, model: str) -> str:
        applies = self.recipe and model in self._asked and self.recipe in card(model).recipes
        return self.recipe if self.recipe and applies else default_recipe(model)

    def chosen(self, candidate: Candidate) -> dict[str, Any]:
        """The settings that `set` fixes for this candidate."""
        texts = [*reversed(self.set), *filter(None, [candidate.variant])]
        return {
            key: value
            for key, value in map(parse_setting, texts)
            if candidate.model in self._asked
            and _has(candidate.model, key)
            and (key, candidate.model) != ("layers", DEFAULT_MODEL)
        }

    def settings(self, candidate: Candidate, graph: Graph) -> Settings:
        """The settings that tuning starts from. One is tuned even if the recipe leaves none open.

        Starting vectors are random unless `set` says otherwise, as smoothed ones would give K=0
        some of the benefit of layers.
        """
        unused = {
            name: value
            for relation, values in _WITHOUT.items()
            for name, value in values.items()
            if candidate.model == DEFAULT_MODEL and relation not in candidate.links
            if not candidate.variant.startswith(name)
        }
        settings = self._recipes_settings(candidate, graph, layers=candidate.layers, **unused)
        weights = last_layer_weights(candidate.layers) if candidate.last_layer else None
        start = None if "start" in self.chosen(candidate) else "random"
        forced = {"start": start, "steps": self.steps, "layer_weights": weights}
        tunes = (name for name in model_class(candidate.model).tunes if getattr(settings, name, 0))
        if (tuned := next(tunes, None)) and not {tuned, "choose"} & self.chosen(candidate).keys():
            settings = changed(settings, choose=tuple(dict.fromkeys([tuned, *settings.choose])))
        fields = type(settings).model_fields
        return changed(settings, **{k: v for k, v in forced.items() if k in fields and v})

    def _recipes_settings(self, candidate: Candidate, graph: Graph, **more: Any) -> Settings:
        chosen = self.chosen(candidate) | more | {"seed": self.seed}
        return settings_for(graph, candidate.model, self.recipe_of(candidate.model), **chosen)


def _relations(graph: Graph) -> list[str]:
    counts = {"friends": len(graph.links.friends), "tags": graph.links.n_tags}
    return [name for name, count in counts.items() if count]


def _has(model: str, setting: str) -> bool:
    return setting != "model" and setting in model_class(model).settings_class.model_fields


def _as_tuple(given: Any) -> tuple:
    if isinstance(given, Mapping):
        return tuple(f"{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in given.items())
    return (given,) if isinstance(given, str | int) else tuple(given)
