"""Record the README's animation from the real app: python -m docs.record_demo

It takes a training step by step, so the pictures do not depend on the machine's speed.
"""

import io
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from tests.browser.driver import App, running_app

OUT = Path(__file__).with_name("demo.webp")
SIZE = (1200, 675)
SMOOTH_UNTIL = 12  # the steps in which the islands form get in-betweens
STEPS_AT_ONCE = 8  # after those
HOPS, FRAMES_PER_HOP = 3, 7
LAST_STEP = "plot => Math.round(plot.layout.xaxis.range[1] / 1.02)"

Frame = tuple[Image.Image, int]  # and its milliseconds


def still(app: App, milliseconds: int, **state: float) -> Frame:
    """The page, with its map's animation held at `state`."""
    app.part("train_map").locator(".map").evaluate(
        "({ map }, state) => { map.animations.clear(); Object.assign(map, state).paint(); }", state
    )
    app.page.mouse.move(0, 0)
    app.page.evaluate("document.activeElement.blur()")
    picture = Image.open(io.BytesIO(app.page.screenshot())).convert("RGB")
    return picture.resize(SIZE, Image.Resampling.LANCZOS), milliseconds


def main() -> None:
    with running_app(theme="dark") as app:
        app.page.emulate_media(reduced_motion="reduce")
        app.open("train?graph=recipes").traces("train_curves")
        frames, status, step = [still(app, 900)], app.part("status"), 0
        total = app.part("train_curves").locator(".live-chart").evaluate(LAST_STEP)
        while step + STEPS_AT_ONCE < total:
            for _ in range(1 if step < SMOOTH_UNTIL else STEPS_AT_ONCE):
                step += 1
                app.press("step")
                expect(status).to_contain_text(f"Paused at step {step} ")
            app.settle().map("train_map")
            shares = (0.34, 0.67, 1) if step <= SMOOTH_UNTIL else (0.5, 1)
            frames += [still(app, 90, glide=share) for share in shares]
        app.press("play")
        status.get_by_role("slider").wait_for()
        surface = app.settle().map("train_map")
        frames = [still(app, 1200), *frames, still(app, 1800)]  # a viewer may show only the first
        surface.get_by_label("Colour by").select_option("hops")
        expect(surface).to_contain_text("Hop 3")
        for moment in range(1, HOPS * FRAMES_PER_HOP + 1):
            frames.append(still(app, 130, hopTime=moment / FRAMES_PER_HOP))
        frames.append(still(app, 1800))
    (first, *rest), durations = zip(*frames, strict=True)
    first.save(OUT, save_all=True, append_images=rest, duration=durations, quality=58, method=5)


if __name__ == "__main__":
    main()
