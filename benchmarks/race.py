"""The race of the depths in Chromium, which shares the machine, from the press to the verdict."""

import os
import time
from pathlib import Path

from benchmarks.timing import print_table
from explorer.comparison.sweep import compare
from explorer.datasets.load import load
from tests.browser.driver import App, Server, chromium

# What the page shows at each milestone, and the target in seconds.
MILESTONES = {
    "The lists have moved": ("lists.size > 1", 1),
    "Five tuned depths, with their test recalls": (
        r"[...document.querySelectorAll('.depth-lists .heading')]"
        r".filter((each) => /0\.\d{4}/.test(each.textContent)).length === 5",
        12,
    ),
    "The whole comparison": ("document.querySelector('.st-key-compare_method')", None),
}
TIME_THE_RACE = """(conditions) => new Promise((resolve) => {
  const [began, seconds, lists] = [performance.now(), [], new Set()];
  const timer = setInterval(() => {
    const titles = [...document.querySelectorAll(".depth-lists .title")];
    if (titles.length) lists.add(titles.map((each) => each.textContent).join());
    if (eval(conditions[seconds.length])) seconds.push((performance.now() - began) / 1000);
    if (seconds.length === conditions.length) resolve(seconds, clearInterval(timer));
  }, 50);
  document.querySelector(".st-key-compare_start button").click();
})"""


def main() -> None:
    books = Path(os.environ["EXPLORER_TEST_DATA"]) / "books"
    with chromium() as browser, Server() as server:
        app = App(browser, server)
        app.open("data").upload(books / "interactions.csv", books / "items.csv").go("Compare")
        app.page.get_by_text("Press Compare").wait_for()
        seconds = app.page.evaluate(TIME_THE_RACE, [shown for shown, _ in MILESTONES.values()])
    graph = load(books / "interactions.csv").graph
    began = time.perf_counter()
    compare(graph)
    alone = time.perf_counter() - began
    rows = [
        (name, f"{taken:.1f} s", f"{target} s" if target else "")
        for (name, (_, target)), taken in zip(MILESTONES.items(), seconds, strict=True)
    ]
    rows.append(("The same, against `compare` with no page", f"{seconds[-1] / alone:.2f}×", ""))
    print_table(("On books, from the press of Compare", "Measured", "Target"), rows)


if __name__ == "__main__":
    main()
