"""Record the manual's pictures from the real app: python -m docs.record_demo

The race is taken from its replay, so the pictures do not depend on the machine's speed.
"""

import io
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from tests.browser.driver import App, running_app

DOCS = Path(__file__).parent
SIZE = (1200, 675)

Frame = tuple[Image.Image, int]  # a picture, and the milliseconds for which it is shown


def screenshot(app: App) -> Image.Image:
    picture = Image.open(io.BytesIO(app.settle().page.screenshot())).convert("RGB")
    return picture.resize(SIZE, Image.Resampling.LANCZOS)


def at_rest(app: App) -> Image.Image:
    """Take a screenshot in which nothing is pointed at or focused."""
    app.settle().page.mouse.move(0, 0)
    app.page.evaluate("document.activeElement.blur()")
    return screenshot(app)


def keep(picture: Image.Image, name: str) -> Image.Image:
    picture.save(DOCS / f"{name}.webp", quality=82)
    return picture


def hops(app: App) -> None:
    app.open().titles("top")
    keep(at_rest(app), "hops")


def race(app: App) -> list[Frame]:
    app.open("compare?graph=recipes").part("compare_method").wait_for()
    app.settle().map("depths_map")
    finished = keep(at_rest(app), "depths")
    replay, frames, key = app.part("race_replay"), [], "Home"
    while True:
        shown = app.address.get("runs.replay")
        replay.get_by_role("slider").press(key)
        app.page.wait_for_function(
            "(shown) => new URLSearchParams(location.search).get('runs.replay') !== shown",
            arg=shown,
        )
        if app.settle().address.get("runs.replay", "end") == "end":
            break
        app.map("depths_map")
        frames.append((at_rest(app), 260))
        key = "ArrowRight"
    # Some viewers show only the first frame, so that is the end of the race.
    return [(frames[-1][0], 1200), *frames, (finished, 2400)]


def flows(app: App) -> list[Frame]:
    app.go("Explore")
    groups = app.page.locator('.flows .card[data-column="1"]')
    groups.first.wait_for()
    frames = [(keep(at_rest(app), "flows"), 2400)]
    for group in groups.all()[:3]:
        group.hover()
        frames.append((screenshot(app), 900))
    groups.first.get_by_role("button", name="What if not?").click()
    expect(app.page.locator(".flows .out").first).to_be_visible()
    return [*frames, (keep(at_rest(app), "what-if"), 2400)]


def main() -> None:
    with running_app() as app:
        app.page.emulate_media(reduced_motion="reduce")
        hops(app)
        (first, *rest), durations = zip(*race(app), *flows(app), strict=True)
    first.save(
        DOCS / "demo.webp", save_all=True, append_images=rest, duration=durations, quality=66
    )


if __name__ == "__main__":
    main()
