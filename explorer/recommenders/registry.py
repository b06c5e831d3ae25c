"""Every model, by name, in the order in which they are offered."""

from explorer.errors import InputError
from explorer.recommenders.base import Recommender
from explorer.recommenders.cards import Card, read_card
from explorer.recommenders.lightgcn import LightGCN
from explorer.recommenders.mf import MF

DEFAULT_MODEL = "lightgcn"
MODELS: dict[str, type[Recommender]] = {
    "mf": MF,
    "lightgcn": LightGCN,
}


def model_class(name: str) -> type[Recommender]:
    if name not in MODELS:
        raise InputError(f'Unknown model "{name}". Choose from {", ".join(MODELS)}.')
    return MODELS[name]


def card(name: str) -> Card:
    model_class(name)
    return read_card(name)
