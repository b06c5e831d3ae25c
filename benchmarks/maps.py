"""The map: what its layout keeps, and its speed in Chromium. Name `layout` or `live` for one."""

import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from scipy.spatial import KDTree
from sklearn.manifold import TSNE

from benchmarks.app import PENALTY, set_up_training, watched_training
from benchmarks.timing import print_table
from explorer.datasets.load import load
from explorer.graph.graph import Graph
from explorer.kernels.norms import unit_rows
from explorer.maps.mapper import Mapper
from explorer.maps.view import frame_data
from explorer.packing import pack
from explorer.runs.make import train
from tests.browser.driver import App, Server, chromium

JUDGED = 3000  # items
MOST_FOR_TSNE = 5000

PAN = """({ map }) => new Promise((resolve) => {
  const began = performance.now();
  let frames = 0;
  const next = () => {
    const elapsed = performance.now() - began;
    if (elapsed > 2000) return resolve((1000 * frames) / elapsed);
    map.panBy(3 * Math.sin(frames / 9), 2 * Math.cos(frames++ / 9));
    requestAnimationFrame(next);
  };
  next();
})"""


def kept(items: torch.Tensor, points: np.ndarray) -> float:
    """The share of an item's 10 nearest by cosine that are among its 10 nearest on the map."""
    rows = np.random.default_rng(0).permutation(len(items))[:JUDGED]
    unit = unit_rows(items)
    true = (unit[rows] @ unit.T).topk(11).indices[:, 1:].numpy()
    drawn = KDTree(points).query(points[rows], 11)[1][:, 1:]
    return float((true[:, :, None] == drawn[:, None]).any(2).mean())


def layout_row(name: str, graph: Graph, **settings: object) -> tuple[str, ...]:
    model = train(graph, refit=False, choose=(), **settings).model
    vectors, began = model.embeddings(), time.perf_counter()
    flat = Mapper(model.graph, model.device).settle(vectors)
    seconds, items = time.perf_counter() - began, vectors.items.cpu()[flat.rows.core_items]
    ours, pca = (kept(items, points[flat.rows.core]) for points in (flat.points, flat.pca))
    peer = ["", ""]
    if len(items) <= MOST_FOR_TSNE:
        began = time.perf_counter()
        points = TSNE(metric="cosine", random_state=0).fit_transform(items.numpy())
        taken, theirs = time.perf_counter() - began, kept(items, points)
        peer = [f"{theirs:.2f} in {taken:.1f} s", f"{ours / theirs:.0%} in {seconds / taken:.0%}"]
    size = len(pack(frame_data(flat))) / len(flat.points)
    figures = f"{pca:.3f}", f"{ours:.2f} in {seconds:.1f} s", *peer, f"{size:.1f}"
    return f"{name} ({len(items):,} of {graph.n_items:,})", *figures


def layout_rows(data: Path) -> Iterator[tuple[str, ...]]:
    books = load(data / "books/interactions.csv", data / "books/items.csv").graph
    yield layout_row("books", books)
    yield layout_row("books, K=0", books, layers=0)
    movies = load(data / "ml-latest-small/ratings.csv", data / "ml-latest-small/movies.csv").graph
    yield layout_row("ml-latest-small", movies)
    yield layout_row("online-retail", load(data / "online-retail/online_retail.csv.gz").graph)
    yield layout_row("Gowalla", load(data / "gowalla/train.txt").graph)


def live_rows(data: Path) -> Iterator[tuple[str, str]]:
    with chromium() as browser, Server() as server:
        app = App(browser, server)
        app.open("data").upload(data / "gowalla/train.txt")
        set_up_training(app, "Steady", penalty=PENALTY)
        seconds, frames = watched_training(app)
        yield "Seconds between live frames", f"{1 / frames:.1f}, in a training of {seconds:.0f} s"
        surface = app.map("train_map")
        steps = app.part("status").get_by_role("slider").get_attribute("max")
        yield "Frames in its replay", str(int(steps or 0) + 1)
        yield "Panning, frames a second", f"{surface.evaluate(PAN):.0f}"
        surface.get_by_role("button", name="Full screen").click()
        yield "The same, filling 1366×768", f"{app.settle().map('train_map').evaluate(PAN):.0f}"


def main() -> None:
    data, parts = Path(os.environ["EXPLORER_TEST_DATA"]), sys.argv[1:] or ["layout", "live"]
    if "layout" in parts:
        header = "Data (laid out)", "PCA keeps", "The map", "t-SNE", "Map ÷ t-SNE", "Bytes a point"
        print_table(header, layout_rows(data))
    if "live" in parts:
        print_table(("Gowalla's 70,839 nodes in the app", "Measured"), live_rows(data))


if __name__ == "__main__":
    main()
