"""From a click on Explore to the frame that shows its result, in Chromium on the same machine.

`python -m benchmarks.explore small`, `books` or `gowalla` runs one part.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from tests.browser.driver import App, Server, chromium

CLICKS = 9
SMALL_TARGET, LARGE_TARGET = 200, 500

# The server's answer has been drawn once the view's content changes; one frame later it is seen.
TIME_A_CLICK = """(element, watched) => new Promise((resolve) => {
  const root = [...document.querySelectorAll(".st-key-diagram *")].find((each) => each.shadowRoot);
  const view = watched ? document.querySelector(watched) : root.shadowRoot.querySelector(".body");
  const [before, began] = [view.innerHTML, performance.now()];
  const watcher = new MutationObserver(() => {
    if (view.innerHTML === before) return;
    watcher.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
  });
  watcher.observe(view, { subtree: true, childList: true, characterData: true, attributes: true });
  element.click();
})"""

Row = tuple[str, list[float], int]


def timed(app: App, *targets: str, clicks: int = CLICKS, watched: str = "") -> list[float]:
    """Click each selector in turn, over and over. The first round warms up and is not counted."""
    delays = []
    for click in range(len(targets) + clicks):
        target = app.page.locator(targets[click % len(targets)])
        delays.append(target.evaluate(TIME_A_CLICK, watched))
        app.settle()
    return delays[len(targets) :]


def small(app: App) -> Iterator[Row]:
    def options(key: str, *labels: object) -> list[str]:
        return [f'.st-key-{key} button:has(:text-is("{label}"))' for label in labels]

    app.open("?graph=supper-club").page.locator(".hops").wait_for()
    rows = [f".st-key-top .top-row >> nth={row}" for row in (1, 0)]
    layers = [f'[aria-label="Layer {layer}"]' for layer in (0, 1)]
    yield "Supper club: another item", timed(app, *rows), SMALL_TARGET
    yield (
        "Supper club: another K, trained before",
        timed(app, *options("layers", 2, 3)),
        SMALL_TARGET,
    )
    yield "Supper club: another layer", timed(app, *layers), SMALL_TARGET
    views = options("explore_view", "Graph", "Hops")
    yield "Supper club: between Hops and Graph", timed(app, *views), SMALL_TARGET
    app.open("?graph=supper-club&view=matrix&panel=edit")
    cells = [f'[data-cell="edges|user:{user}|item:Scones"]' for user in ("Ana", "Ben", "Cleo")]
    yield "Supper club: adding or deleting an edge", timed(app, *cells), SMALL_TARGET


def large(app: App, name: str, target: int, *files: str) -> Iterator[Row]:
    app.open("data?graph=chain").upload(*(Path(os.environ["EXPLORER_TEST_DATA"], f) for f in files))
    if app.go("Explore").part("run_train").count():
        app.press("run_train")
    app.page.get_by_role("heading", name="offered").wait_for(timeout=120_000)
    listed = [f'.flows [data-node^="item:"] >> nth={row}' for row in (-1, -2)]
    # The flows light up at once, without the server. The headline comes last.
    delays = timed(app.settle(), *listed, watched=".st-key-explore_heading")
    yield f"{name}: another item", delays, target
    groups = ".flows .action >> nth=0", ".flows .action >> nth=1"
    clear = ".st-key-clear_subject button >> nth=0"
    delays = timed(app, groups[0], clear, groups[1], clear, clicks=2 * CLICKS)
    yield f"{name}: a what-if", delays[::2], target
    yield f"{name}: another user", timed(app, ".st-key-random_user button >> nth=0"), target


def books(app: App) -> Iterator[Row]:
    return large(app, "Books", SMALL_TARGET, "books/interactions.csv", "books/items.csv")


def gowalla(app: App) -> Iterator[Row]:
    return large(app, "Gowalla", LARGE_TARGET, "gowalla/train.txt")


def main() -> None:
    print(f"| Click to repaint | Median of {CLICKS} | Slowest | Target |\n|---|---|---|---|")
    with Server() as server, chromium() as browser:
        for part in (small, books, gowalla):
            if part.__name__ in sys.argv or not sys.argv[1:]:
                for name, delays, target in part(App(browser, server)):
                    figures = f"{median(delays):.0f} ms | {max(delays):.0f} ms | {target} ms"
                    print(f"| {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
