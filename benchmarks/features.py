"""Every model and feature, from a tiny graph to ten times Gowalla, through each interface.

    python -m benchmarks.features [models] [python] [commands] [pages]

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
from benchmarks.steps import as_we_train
from benchmarks.timing import print_table, seconds
from explorer.datasets.examples import example
from explorer.graph.graph import Graph
from explorer.kernels.devices import choose_device
from explorer.recommenders.base import GradientRecommender
from explorer.recommenders.registry import MODELS, card, model_class
from explorer.runs.run import Run
from explorer.training.loop import fit
from explorer.training.recipes import settings_for
from explorer.training.steps import Stepper
from explorer.ui.pages.explore.choices import PANELS, VIEWS
from tests.browser.driver import App, Server, chromium

STEPS = 3
LISTS = 1000

Timings = Iterator[tuple[str, str]]


def timed(work: Callable[[], object]) -> str:
    return f"{seconds(work):.2f}"


def small_test(graph: Graph) -> Graph:
    users = graph.user_ids[:LISTS]
    return Graph.from_pairs(users, graph.item_ids[np.arange(len(users)) % graph.n_items])


def briefly_trained(graph: Graph) -> Run:
    return explorer.train(graph, test=small_test(graph), steps=STEPS)


def models(graph: Graph, _: Path) -> Timings:
    """Setting up / a step / 1,000 lists."""
    users = np.arange(min(LISTS, graph.n_users))
    for name in MODELS:
        kind = model_class(name)
        if kind.why_unsuited(graph) or kind.why_too_large(graph, choose_device()):
            yield card(name).title, "refused"
            continue
        fitted = fit(graph, settings_for(graph, name), halt_at=1)
        model, step = fitted.model, "–"
        if isinstance(model, GradientRecommender):
            step = f"{as_we_train(partial(Stepper(model), 1), 1):.3f}"
        lists = timed(partial(model.rank, users, 20))
        yield card(name).title, f"{fitted.seconds:.2f} / {step} / {lists}"


def python(graph: Graph, folder: Path) -> Timings:
    user, item, runs = graph.user_ids[0], graph.item_ids[-1], []
    yield "`load`", timed(lambda: explorer.load(folder / "edges.csv"))
    yield "`train`", timed(lambda: runs.append(briefly_trained(graph)))
    yield "`recommend`, one user", timed(lambda: explorer.recommend(runs[0], user))
    yield "`recommend`, a new user", timed(lambda: explorer.recommend(runs[0], history=[item]))
    yield "`explain`", timed(lambda: explorer.explain(runs[0], user, item))
    yield "`save_run`", timed(lambda: explorer.save_run(runs[0], folder / "run"))
    yield "`open_run`", timed(lambda: explorer.open_run(folder / "run"))


def commands(graph: Graph, folder: Path) -> Timings:
    user, item = graph.user_ids[0], graph.item_ids[-1]
    for name, words in {
        "`inspect`": ["inspect", "edges.csv"],
        "`train`": ["train", "edges.csv", "--test=test.csv", f"--steps={STEPS}", "--out=run"],
        "`recommend`, one user": ["recommend", "run", "--user", user],
        "`recommend`, everyone": ["recommend", "run", "--out", "lists.csv"],
        "`explain`": ["explain", "run", "--user", user, "--item", item],
    }.items():
        command = [sys.executable, "-m", "explorer", *words]
        run = partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)
        yield name, timed(run)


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
        for title in ("Explore", "Train", "Lab", "Compare"):
            yield title, timed(partial(app.go, title))
        saved = app.go("Workspace").page.locator("[class*=st-key-open_run] button")
        yield "Opening a run", timed(lambda: (saved.click(), app.titles("top"), app.settle()))
        for key, labels in (("explore_panel", PANELS), ("explore_view", VIEWS)):
            for label in list(labels.values())[1:]:
                yield label, timed(partial(choose, key, label))
        app.check()


def graphs() -> Iterator[tuple[str, Graph]]:
    books = Path(os.environ["EXPLORER_TEST_DATA"], "books")
    gowalla, _ = train_and_test("gowalla")
    yield "Supper club", example("supper-club")
    yield "Books", explorer.load(books / "interactions.csv").graph
    yield "Gowalla", gowalla
    yield "10× Gowalla", tenfold(gowalla)


def main() -> None:
    known = {part.__name__: part for part in (models, python, commands, pages)}
    parts = [known[name] for name in sys.argv[1:] or known]
    names, tables = [], {part: defaultdict(list) for part in parts}
    for name, graph in graphs():
        names.append(name)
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
