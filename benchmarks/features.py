"""Every feature, from a small graph to ten times Gowalla, through each interface.

    python -m benchmarks.features [python] [commands] [pages] [small] [goodbooks] [tenfold]

Trainings are cut to a few steps, and scored on at most 1,000 users: what is timed here is all that
surrounds them.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import explorer
from benchmarks.data import train_and_test
from benchmarks.scale import tenfold
from benchmarks.timing import print_table, seconds
from explorer.graph.examples import example
from explorer.graph.graph import Graph
from explorer.runs.run import Run
from tests.browser.driver import App, Server, chromium

STEPS = 3
LISTS = 1000
MOST_SIMULATED = 10**6  # edges: the simulated users' tastes take a whole training
POPULARITY = ["--model", "popularity"]

Timings = Iterator[tuple[str, str]]


def timed(work: Callable[[], object]) -> str:
    return f"{seconds(work):.2f}"


def small_test(graph: Graph) -> Graph:
    users = graph.user_ids[:LISTS]
    return Graph.from_pairs(users, graph.item_ids[np.arange(len(users)) % graph.n_items])


def briefly_trained(graph: Graph) -> Run:
    return explorer.train(graph, test=small_test(graph), steps=STEPS)


def python(graph: Graph, folder: Path) -> Timings:
    user, item, out = graph.user_ids[0], graph.item_ids[-1], graph.item_ids[::20].tolist()
    yield "`load`", timed(lambda: explorer.load(folder / "edges.csv"))
    runs = []
    yield "`train`", timed(lambda: runs.append(briefly_trained(graph)))
    for name, work in {
        "`recommend`, one user": partial(explorer.recommend, runs[0], user),
        "`recommend`, the next, filtered": partial(explorer.recommend, runs[0], user, exclude=out),
        "`recommend`, a new user": partial(explorer.recommend, runs[0], history=[item]),
        "`similar`, one item": partial(explorer.similar, runs[0], item),
        "`explain`": partial(explorer.explain, runs[0], user, item),
        "`map_of`": lambda: explorer.map_of(runs[0]).table(),
        "`save_run`": partial(explorer.save_run, runs[0], folder / "run"),
        "`open_run`": partial(explorer.open_run, folder / "run"),
    }.items():
        yield name, timed(work)


def commands(graph: Graph, folder: Path) -> Timings:
    user, item = graph.user_ids[0], graph.item_ids[-1]
    brief = ["edges.csv", "--test=test.csv", f"--steps={STEPS}"]
    compiled = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # as an installed package is
    for name, words in {
        "`inspect`": ["inspect", "edges.csv"],
        "`train`": ["train", *brief, "--out=run"],
        "`recommend`, one user": ["recommend", "run", "--user", user],
        "`recommend`, everyone": ["recommend", "run", "--out", "lists.csv"],
        "`similar`, one item": ["similar", "run", "--item", item],
        "`explain`": ["explain", "run", "--user", user, "--item", item],
        "`export --map`": ["export", "run", "--map", "map.html"],
        "`simulate`, a round of popularity": ["simulate", "edges.csv", "--rounds=1", *POPULARITY],
    }.items():
        if words[0] == "simulate" and graph.n_edges > MOST_SIMULATED:
            yield name, "not run"
            continue
        command = [sys.executable, "-m", "explorer", *words]
        run = partial(subprocess.run, cwd=folder, env=compiled, check=True, capture_output=True)
        yield name, timed(partial(run, command))


def pages(graph: Graph, folder: Path) -> Timings:
    """Until the server has answered, on a first visit."""
    if not (folder / "run").exists():
        explorer.save_run(briefly_trained(graph), folder / "run")
    with Server() as server, chromium() as browser:
        shutil.copytree(folder / "run", server.home / "runs" / "run")
        app = App(browser, server).open("data")

        def choose(key: str, label: str) -> None:
            app.part(key).get_by_text(label, exact=True).click()
            app.settle()

        yield "Upload", timed(lambda: app.upload(folder / "edges.csv"))
        for title in ("Explore", "Train", "Lab"):
            yield title, timed(partial(app.go, title))
        saved = app.go("Workspace").page.locator("[class*=st-key-open_run] button")
        flows = app.page.locator(".flows .card").first
        yield "Opening a run", timed(lambda: (saved.click(), flows.wait_for(), app.settle()))
        for key, label in (
            ("explore_panel", "Why this item?"),
            ("explore_view", "Map"),
            ("explore_view", "Maths"),
            ("explore_panel", "Model"),
            ("explore_panel", "Too deep?"),
        ):
            yield label, timed(partial(choose, key, label))
        yield "Compare", timed(partial(app.go, "Compare"))  # last, as it may start to train
        app.check()


def goodbooks() -> Graph:
    return explorer.load(Path(os.environ["EXPLORER_TEST_DATA"], "goodbooks-10k/ratings.csv")).graph


GRAPHS = {
    "small": partial(example, "recipes"),
    "goodbooks": goodbooks,
    "tenfold": lambda: tenfold(train_and_test("gowalla")[0]),
}


def main() -> None:
    every_part = [python, commands, pages]
    parts = [part for part in every_part if part.__name__ in sys.argv] or every_part
    names = [name for name in GRAPHS if name in sys.argv] or list(GRAPHS)
    tables = {part: defaultdict(list) for part in parts}
    for name in names:
        graph = GRAPHS[name]()
        with tempfile.TemporaryDirectory() as folder:
            graph.pairs().to_csv(Path(folder, "edges.csv"), index=False)
            small_test(graph).pairs().to_csv(Path(folder, "test.csv"), index=False)
            for part, table in tables.items():
                for work, figure in part(graph, Path(folder)):
                    print(f"{name}, {work}: {figure}", file=sys.stderr)
                    table[work].append(figure)
    for part, table in tables.items():
        header = [f"{part.__name__.capitalize()}, seconds", *names]
        print_table(header, ([work, *figures] for work, figures in table.items()))


if __name__ == "__main__":
    main()
