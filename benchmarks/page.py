"""The offline page: its size, and its speed in Chromium. Name `books` or `gowalla` for one."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import explorer
from benchmarks.timing import print_table
from tests.browser.driver import chromium
from tests.page.shop import PICK, data_of

HEADER = "Page", "Items", "MB", "Made in, s", "Opens in, s", "A pick, ms", "As `recommend`"


def measured(name: str, result: object, runs: list) -> tuple[object, ...]:
    began = time.perf_counter()
    page = explorer.show(result)
    making, data = time.perf_counter() - began, data_of(page.html)
    fixed = data["map"]["fixed"]
    ids = fixed["itemIds"] or fixed["names"]
    basket = ids[:: len(ids) // 5][:5]
    lists = (explorer.recommend(run, history=basket, only=ids)["title"] for run in runs)
    expected = [title for titles in lists for title in titles]
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        page.save(file := Path(folder, "page.html"))
        tab, began = browser.new_context(offline=True).new_page(), time.perf_counter()
        tab.goto(file.as_uri())
        tab.wait_for_function("document.querySelector('.map')?.map.panels[0].labels.shown")
        opening, picked = time.perf_counter() - began, tab.evaluate(PICK, basket)
    same = sum(ours == theirs for ours, theirs in zip(picked["titles"], expected, strict=True))
    figures = (f"{value:.1f}" for value in (len(page.html) / 1e6, making, opening))
    pick = f"{picked['milliseconds']:.0f}"
    return name, f"{data['items']:,}", *figures, pick, f"{same} of {len(expected)} places"


def rows(data: Path, names: list[str]) -> Iterator[tuple[object, ...]]:
    if "books" in names:
        run = explorer.train(explorer.load(data / "books/train.csv", data / "books/items.csv"))
        yield measured("A run on books", run, [run])
    if "gowalla" in names:  # A page's size does not depend on how long the models trained.
        graph = explorer.load(data / "gowalla/train.txt")
        found = explorer.compare(graph, seeds=1, trials=1, steps=5)
        runs = [result.run for result in found.depths.values()]
        yield measured("A comparison on Gowalla", found, runs)


if __name__ == "__main__":
    chosen = sys.argv[1:] or ["books", "gowalla"]
    print_table(HEADER, rows(Path(os.environ["EXPLORER_TEST_DATA"]), chosen))
