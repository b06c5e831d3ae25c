"""The public names. Editors read this file, and so does `__init__.py`, to import each lazily."""

from . import testing as testing
from .comparison.outside import evaluate as evaluate
from .comparison.request import Sweep as Sweep
from .comparison.verdict import verdict_of as verdict_of
from .datasets.load import load as load
from .errors import InputError as InputError
from .errors import Note as Note
from .explanation.scores import explain as explain
from .interactive import compare as compare
from .interactive import recommend as recommend
from .interactive import similar as similar
from .interactive import simulate as simulate
from .interactive import train as train
from .kernels.propagation import Embeddings as Embeddings
from .lab.feedback import Plan as Plan
from .maps.exports import map_of as map_of
from .recommenders.base import GradientRecommender as GradientRecommender
from .recommenders.base import Recommender as Recommender
from .recommenders.builtin.lightgcn import LightGCN as LightGCN
from .recommenders.cards import Card as Card
from .recommenders.embedding import EmbeddingRecommender as EmbeddingRecommender
from .recommenders.plugins import load_plugin as load_plugin
from .recommenders.registry import register as register
from .runs.new_items import neighbours_of_new_items as neighbours_of_new_items
from .runs.storage import open_run as open_run
from .runs.storage import save_run as save_run
