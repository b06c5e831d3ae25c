"""What filters cost: one user's list and everyone's on books, in process, with them and without."""

import os
from functools import partial
from pathlib import Path

from benchmarks.timing import in_turn, print_table, typical
from explorer.datasets.load import load
from explorer.runs.filters import categories_of
from explorer.runs.make import train
from explorer.runs.serving import recommend
from explorer.runs.similar import similar


def main() -> None:
    folder = Path(os.environ["EXPLORER_TEST_DATA"], "books")
    graph = load(folder / "interactions.csv", folder / "items.csv").graph
    # Filters that leave most items in, so that they save little ranking.
    filters = {"exclude": graph.item_ids[::20].tolist(), "category": categories_of(graph)}
    rows = []
    for model, settings in (("lightgcn", {"steps": 10}), ("ease", {})):
        run = train(graph, model, refit=False, device="cpu", **settings)
        works = {
            "One user": (partial(recommend, run, graph.user_ids[7]), 50),
            "Everyone": (partial(recommend, run), 3),
            "One item's neighbours": (partial(similar, run, graph.item_ids[7]), 20),
        }
        for name, (work, repeats) in works.items():
            ways = {"plain": work, "filtered": partial(work, **filters)}
            plain, filtered = in_turn(
                {way: partial(typical, call, repeats) for way, call in ways.items()}
            ).values()
            times = (f"{1000 * time:.1f}" for time in (plain, filtered))
            rows.append([run.model.card.title, name, *times, f"{filtered / plain:.2f}×"])
    print(graph)
    print_table(["Model", "Top 10 for", "ms", "ms with filters", "Ratio"], rows)


if __name__ == "__main__":
    main()
