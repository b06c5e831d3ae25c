"""Every model's setting up, step and lists, and the map, on the default device."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.data import train_and_test
from benchmarks.steps import as_we_train
from benchmarks.timing import print_table, seconds
from explorer.graph.graph import Graph
from explorer.kernels.devices import choose_device
from explorer.maps.mapper import Mapper
from explorer.recommenders.gradient import GradientRecommender
from explorer.recommenders.registry import MODELS, card
from explorer.testing import suited
from explorer.training.loop import fit
from explorer.training.recipes import settings_for
from explorer.training.steps import Stepper

LISTS = 1000


def model_rows(graph: Graph) -> Iterator[list[str]]:
    """A model that needs times or ratings gets made-up ones."""
    users = np.arange(min(LISTS, graph.n_users))
    for name, kind in MODELS.items():
        if kind.why_too_large(graph, choose_device()):
            yield [card(name).title, "refused", "", ""]
            continue
        data = suited(graph, name)
        fitted = fit(data, settings_for(data, name), halt_at=1)
        model, step = fitted.model, ""
        if isinstance(model, GradientRecommender):
            step = f"{as_we_train(partial(Stepper(model), 1), 3):.3g}"
        lists = seconds(partial(model.rank, users, 20))
        yield [card(name).title, f"{fitted.seconds:.2f}", step, f"{lists:.2f}"]


def map_row(graph: Graph) -> list[str]:
    model = fit(graph, settings_for(graph, steps=20)).model
    settle = partial(Mapper(graph, model.device).settle, model.embeddings())
    return ["LightGCN's map", f"{seconds(settle):.2f}", "", ""]


def main() -> None:
    graph, _ = train_and_test("yelp2018")
    header = ["Yelp2018, seconds", "The fit, with one step", "A step", f"{LISTS:,} lists"]
    print_table(header, [*model_rows(graph), map_row(graph)])


if __name__ == "__main__":
    main()
