"""Record the README's animation from the real app: python -m docs.record_demo"""

import io
import time
from pathlib import Path

from PIL import Image

from tests.browser.driver import App, running_app

OUT = Path(__file__).with_name("demo.gif")
SIZE = (1024, 576)

Frame = tuple[Image.Image, float]


def film(app: App, seconds: float, hold: float = 0) -> list[Frame]:
    """Frames with how long each lasted. The last one is held for `hold` seconds more."""
    frames, end = [], time.monotonic() + seconds
    while not frames or time.monotonic() < end:
        began = time.monotonic()
        picture = Image.open(io.BytesIO(app.page.screenshot())).convert("RGB")
        time.sleep(0.1)
        frames.append((picture.resize(SIZE, Image.Resampling.LANCZOS), time.monotonic() - began))
    return [*frames[:-1], (frames[-1][0], frames[-1][1] + hold)]


def main() -> None:
    with running_app() as app:
        app.open().titles("top")
        frames = film(app, 0, hold=1.5)
        app.page.get_by_role("button", name="Play").first.click()
        frames += film(app, 4.5, hold=0.5)
        app.part("explore_panel").get_by_text("Why this item?").click()
        frames += film(app.settle(), 1, hold=2)
        app.open("train?graph=recipes").traces("train_curves")
        app.press("play")
        frames += film(app, 7)
        app.press("pause")
        frames += film(app, 1.5, hold=1.5)
    first, *rest = (picture.quantize(method=Image.Quantize.FASTOCTREE) for picture, _ in frames)
    durations = [1000 * seconds for _, seconds in frames]
    first.save(OUT, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


if __name__ == "__main__":
    main()
