"""Record the README's animation from the real app: python -m docs.record_demo

It steps through a training's replay, so the result does not depend on the machine's speed.
"""

import io
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from tests.browser.driver import App, running_app

OUT = Path(__file__).with_name("demo.webp")
SIZE = (1200, 675)
SMOOTH_UNTIL = 14  # the frames in which the islands form get in-betweens
HOPS, FRAMES_PER_HOP = 3, 7

Frame = tuple[Image.Image, int]  # and its milliseconds


def still(app: App, milliseconds: int, **state: float) -> Frame:
    """The page, with its map's animation held at `state`."""
    app.part("train_map").locator(".map").evaluate(
        "({ map }, state) => { map.animations.clear(); Object.assign(map, state).paint(); }", state
    )
    picture = Image.open(io.BytesIO(app.page.screenshot())).convert("RGB")
    return picture.resize(SIZE, Image.Resampling.LANCZOS), milliseconds


def main() -> None:
    with running_app(theme="dark") as app:
        app.page.emulate_media(reduced_motion="reduce")
        app.open("train?graph=recipes").press("play")
        slider = app.part("status").get_by_role("slider")
        slider.wait_for()
        surface, kept = app.settle().map("train_map"), int(slider.input_value())
        slider.press("Home")
        app.settle().map("train_map")
        frames = [still(app, 900)]
        for place in range(1, kept + 1):
            slider.press("ArrowRight")
            if place > SMOOTH_UNTIL and place % 3 and place < kept:
                continue
            app.settle().map("train_map")
            shares = (0.34, 0.67, 1) if place <= SMOOTH_UNTIL else (1,)
            frames += [still(app, 80 if len(shares) > 1 else 160, glide=each) for each in shares]
        frames.append(still(app, 1800))
        surface.get_by_label("Colour by").select_option("hops")
        expect(surface).to_contain_text("Hop 3")
        for moment in range(1, HOPS * FRAMES_PER_HOP + 1):
            frames.append(still(app, 130, hopTime=moment / FRAMES_PER_HOP))
        frames.append(still(app, 1800))
    (first, *rest), durations = zip(*frames, strict=True)
    first.save(OUT, save_all=True, append_images=rest, duration=durations, quality=62, method=5)


if __name__ == "__main__":
    main()
