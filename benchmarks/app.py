"""The app's speed in Chromium, which shares the machine: the first screen, and live training."""

import os
import re
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, expect

from benchmarks.timing import print_table
from explorer.datasets.load import load
from explorer.runs.make import train
from tests.browser.driver import App, Server, chromium

LAUNCHES = 3
STEPS = 600
PENALTY = 0.001
CLICKS = 9

# From the press of a button to the first frame in which the list is another user's.
TIME_A_CLICK = """() => new Promise((resolve) => {
  const heading = () => document.body.textContent.match(/Top 10 for (?:user )?(\\S+)/)?.[1];
  const [before, began] = [heading(), performance.now()];
  const watcher = new MutationObserver(() => {
    if (!heading() || heading() === before) return;
    watcher.disconnect();
    requestAnimationFrame(() => resolve(performance.now() - began));
  });
  watcher.observe(document.body, { subtree: true, childList: true, characterData: true });
  document.querySelector(".st-key-random_user button").click();
})"""


def first_screen(browser: Browser) -> float:
    """Seconds from the command to the hops, the list and the map, with an empty browser cache."""
    began = time.perf_counter()
    with Server(environment={"PYTHONDONTWRITEBYTECODE": ""}) as server:
        app = App(browser, server)
        app.page.goto(server.url, wait_until="commit")
        app.page.wait_for_function(
            "['[data-hop]', '.top-row', '.map[data-frames]'].every(window.drawn ??= (part) =>"
            " [document, ...[...document.querySelectorAll('.st-key-diagram *')].map((each) =>"
            " each.shadowRoot)].some((root) => root?.querySelector(part)))",
            polling=50,
        )
        seconds = time.perf_counter() - began
        app.context.close()
    return seconds


def prepare(app: App, books: Path) -> None:
    app.open("data").upload(books / "interactions.csv", books / "items.csv")
    set_up_training(app, "Full speed", steps=STEPS, penalty=PENALTY)
    app.traces("train_curves")


def set_up_training(app: App, pace: str, **settings: float) -> None:
    """With a λ given, no trials come first."""
    app.go("Train").press("train_settings")
    for name, value in settings.items():
        box = app.part(f"setting_{name}").get_by_role("spinbutton")
        box.fill(str(value))
        box.press("Enter")
        app.settle()
    app.page.keyboard.press("Escape")
    app.pick("pace", pace)


def watched_training(app: App) -> tuple[float, float]:
    """The training's seconds, and the map's frames a second."""
    count = "Number(document.querySelector('.map')?.dataset.frames ?? 0)"
    before = app.page.evaluate(count)
    app.press("play")
    app.page.wait_for_function("document.querySelector('.st-key-outcome')", polling=250)
    seconds = float(re.findall(r"in ([\d.]+) s", app.part("outcome").inner_text())[0])
    return seconds, (app.page.evaluate(count) - before) / seconds


def clicks(app: App) -> list[float]:
    app.settle().press("play")
    expect(app.part("status")).to_contain_text(re.compile(r"Step [1-9]"))
    delays = []
    for _ in range(CLICKS):
        delays.append(app.page.evaluate(TIME_A_CLICK))
        time.sleep(0.3)
    expect(app.part("pause").get_by_role("button")).to_be_enabled()  # it was training throughout
    return delays


def main() -> None:
    books = Path(os.environ["EXPLORER_TEST_DATA"]) / "books"
    graph = load(books / "interactions.csv").graph
    train(graph, steps=20, penalty=PENALTY, refit=False)
    alone = train(graph, steps=STEPS, penalty=PENALTY, refit=False).record.seconds["train"]
    with chromium() as browser:
        launch = median(first_screen(browser) for _ in range(LAUNCHES))
        with Server() as server:
            app = App(browser, server)
            prepare(app, books)
            watched, frames = watched_training(app)
            delays = clicks(app)
    cost = f"{1 - alone / watched:.0%} ({STEPS} steps: {watched:.1f} s, against {alone:.1f} s)"
    click = f"{median(delays):.0f} ms (slowest {max(delays):.0f})"
    print_table(
        ("The app", "Measured", "Target"),
        [
            (f"Launch to the first screen, median of {LAUNCHES}", f"{launch:.1f} s", "2 s"),
            ("Live frames a second on books, at full speed", f"{frames:.1f}", "4"),
            ("Training speed lost to the live view", cost, "15%"),
            (f"Choosing another user meanwhile, median of {CLICKS}", click, "300 ms"),
        ],
    )


if __name__ == "__main__":
    main()
