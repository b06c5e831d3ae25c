"""Every model, by name, in the order in which they are offered."""

from explorer.errors import InputError
from explorer.recommenders.base import Recommender
from explorer.recommenders.builtin.ease import EASE
from explorer.recommenders.builtin.itemknn import ItemKNN
from explorer.recommenders.builtin.lightgcn import LightGCN
from explorer.recommenders.builtin.mf import MF
from explorer.recommenders.builtin.ncf import NCF
from explorer.recommenders.builtin.ngcf import NGCF
from explorer.recommenders.builtin.pinsage import PinSage
from explorer.recommenders.builtin.popularity import Popularity
from explorer.recommenders.builtin.sgl import SGL
from explorer.recommenders.builtin.simgcl import SimGCL
from explorer.recommenders.builtin.userknn import UserKNN
from explorer.recommenders.cards import Card, read_card

DEFAULT_MODEL = "lightgcn"
MODELS: dict[str, type[Recommender]] = {
    "popularity": Popularity,
    "userknn": UserKNN,
    "itemknn": ItemKNN,
    "ease": EASE,
    "mf": MF,
    "ncf": NCF,
    "ngcf": NGCF,
    "lightgcn": LightGCN,
    "sgl": SGL,
    "simgcl": SimGCL,
    "pinsage": PinSage,
}


def model_class(name: str) -> type[Recommender]:
    if name not in MODELS:
        raise InputError(f'Unknown model "{name}". Choose from {", ".join(MODELS)}.')
    return MODELS[name]


def card(name: str) -> Card:
    model_class(name)
    return read_card(name)
