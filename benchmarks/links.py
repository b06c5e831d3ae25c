"""What friends and tags cost in a step."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch

from benchmarks.timing import print_table, typical
from explorer.graph.generator import generate
from explorer.recommenders.builtin.lightgcn import LightGCN
from explorer.training.recipes import settings_for
from explorer.training.steps import Stepper


def steps() -> Iterator[list[str]]:
    plain, rng = generate(20_000, 20_000, 0.00125).graph, np.random.default_rng(0)
    for count in (0, 125_000, 500_000, 2_000_000):
        users, items, tags = (rng.integers(20_000, size=(2, count // 2)) for _ in range(3))
        graph = plain.with_links(
            pd.DataFrame({end: plain.user_ids[users[end]] for end in (0, 1)}),
            pd.DataFrame({"item": plain.item_ids[items[0]], "tag": tags[0] // 10}),
        )
        step = Stepper(LightGCN(graph, settings_for(graph), torch.device("cpu")))
        yield [f"{count:,}", f"{1000 * typical(lambda step=step: step(0), 7):.0f}"]


if __name__ == "__main__":
    print_table(["Links, beside 500,000 edges", "Milliseconds a step"], steps())
