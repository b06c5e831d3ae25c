"""Starting the real app and driving it in Chromium. Benchmarks and scripts use this too."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
COMMAND = (sys.executable, "-m", "explorer", "app", "--no-browser", "--port")
PATIENCE = int(os.environ.get("EXPLORER_PATIENCE", 60))  # seconds; only a failure waits this long
QUIET_CHROMIUM = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
REMEMBER_SOCKETS = """window.WebSocket = class extends WebSocket {
  constructor(...given) { super(...given); (window.sockets ??= []).push(this); }
};"""

expect.set_options(timeout=PATIENCE * 1000)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    """The app in a process of its own, on a free port, with a temporary data folder."""

    def __init__(self, *options, command=COMMAND, folder=ROOT, environment=None, home=None):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._scratch = Path(tempfile.mkdtemp())
        self.home = home or self._scratch / "home"
        self._log = self._scratch / "log"
        self._start = partial(
            subprocess.Popen,
            [*command, str(self.port), *options],
            cwd=folder,
            env=os.environ | {"EXPLORER_HOME": str(self.home)} | (environment or {}),
        )
        self._launch()

    def _launch(self):
        with self._log.open("a") as log:
            self.process = self._start(stdout=log, stderr=log)

    def crash_and_restart(self):
        self.process.kill()
        self.process.wait()
        self._launch()
        return self.__enter__()

    @property
    def log(self):
        return self._log.read_text() if self._log.exists() else self._last_log

    def __enter__(self):
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return self
            time.sleep(0.02)
        self.process.kill()
        raise RuntimeError(f"The app did not start:\n{self.log}")

    def interrupt(self):
        """Press Ctrl-C, and return the exit status."""
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(PATIENCE)

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._last_log = self.log
        shutil.rmtree(self._scratch)


def find_chromium():
    names = (os.environ.get("EXPLORER_CHROMIUM"), "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, (shutil.which(name) for name in names if name)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET_CHROMIUM)
        yield browser
        browser.close()


class App:
    """One visitor's tab. `page` is Playwright's; `faults` collects what must never happen.

    All of the owner's browsers share one workspace. A `guest` seems to come through a proxy, and so
    has one to themselves.
    """

    def __init__(self, browser, server, theme="light", size=(1366, 768), context=None, guest=False):
        viewport = {"width": size[0], "height": size[1]}
        self.context = context or browser.new_context(viewport=viewport, color_scheme=theme)
        if guest:
            self.context.set_extra_http_headers({"X-Forwarded-For": "127.0.0.1"})
        self.server, self.faults = server, []
        self._log_start = len(server.log)
        self.page = self.context.new_page()
        self.page.set_default_timeout(PATIENCE * 1000)
        self.page.on("pageerror", lambda error: self.faults.append(error.stack or str(error)))
        self.page.add_init_script(REMEMBER_SOCKETS)
        self.page.on("request", self._watch)

    def _watch(self, request):
        if request.url.startswith("http") and urlsplit(request.url).port != self.server.port:
            self.faults.append(f"A request left the app: {request.url}")

    def open(self, path=""):
        """Load a path such as `train?graph=chain`."""
        self.page.goto(f"{self.server.url}/{path}")
        self.page.locator(".st-key-top_bar").wait_for(state="attached")
        return self.settle()

    def settle(self):
        """Wait until the script has been idle for a moment. A live view never is."""
        self.page.evaluate("window.idleSince = performance.now()")
        self.page.wait_for_function(
            """() => {
              if (!document.querySelector('[data-test-script-state=notRunning]'))
                window.idleSince = performance.now();
              return performance.now() - window.idleSince > 200;
            }"""
        )
        return self

    def reload(self):
        self.page.reload()
        self.page.locator(".st-key-top_bar").wait_for(state="attached")
        return self.settle()

    @contextmanager
    def reconnecting(self):
        """Wait, after the block, until the page has made another connection."""
        count = self.page.evaluate("sockets.length")
        yield
        self.page.wait_for_function(
            "(n) => sockets.length > n && sockets.at(-1).readyState === WebSocket.OPEN", arg=count
        )

    def cut(self):
        """Drop the connection, and wait for the next."""
        with self.reconnecting():
            self.page.evaluate("sockets.at(-1).close()")
        return self

    @property
    def address(self):
        """The query of the page's address, as a dict."""
        return dict(parse_qsl(self.page.evaluate("location.search")[1:]))

    def go(self, title):
        """Follow a link in the top bar."""
        self.page.locator(".st-key-top_bar").get_by_role("link", name=title).click()
        return self.settle()

    def part(self, key):
        """The element or container that has this Streamlit key."""
        return self.page.locator(f".st-key-{key}")

    def choose(self, key, option):
        """Pick an option in the select box with this key: `graph`, `user`, `model` and so on."""
        box = self.part(key).get_by_role("combobox")
        box.click()
        box.fill("")  # or Streamlit would cut the old choice out of the new text
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()

    def box(self, key):
        """The select box with this key."""
        return self.part(key).get_by_role("combobox")

    def pick(self, key, label):
        """Click a choice in the row of buttons with this key."""
        self.part(key).get_by_text(label, exact=True).click()
        return self.settle()

    def press(self, key):
        """Click the button with this key."""
        self.part(key).get_by_role("button").first.click()

    def set_layers(self, layers):
        self.part("layers").get_by_text(str(layers), exact=True).click()

    def upload(self, interactions, items=None):
        """Load files on the Data page, and wait until their graph is in use."""
        self.part("interactions").locator("input").set_input_files(interactions)
        self.part("account").wait_for()
        if items:
            self.settle().part("items").locator("input").set_input_files(items)
            self.part("items_account").wait_for()
        return self.settle()

    def titles(self, key):
        """The titles in the top-N list with this key, best first."""
        self.part(key).locator(".top-list").wait_for()
        return self.part(key).locator(".top-row .title").all_text_contents()

    def traces(self, key):
        """The data of the live chart with this key, once it is drawn."""
        chart = self.part(key).locator(".live-chart[data-frames]")
        return chart.evaluate("plot => plot.data")

    def map(self, key):
        """The map with this key, once it has settled and nothing on it moves."""
        found = self.part(key).locator(".map[data-frames]:not([aria-busy=true])")
        self.page.wait_for_function(
            "({ map }) => !map.request && !map.animations.size", arg=found.element_handle()
        )
        return found

    def map_places(self, key):
        """Every row's x and y in turn, in the map's own units."""
        return self.map(key).evaluate("it => [...it.map.panels[0].scene.points.slice(0, -2)]")

    def map_point(self, key, kind, index):
        """Where the user or item at this index is on the page, for `page.mouse`."""
        return self.map(key).evaluate(
            """({ map }, [kind, index]) => {
              const row = index + (kind === "item" ? map.data.fixed.users : 0);
              const { places, canvas } = map.panels[0];
              const box = canvas.getBoundingClientRect();
              return [box.x + places[2 * row], box.y + places[2 * row + 1]];
            }""",
            [kind, index],
        )

    def screenshot(self, path):
        self.page.screenshot(path=path)

    def check(self):
        """Fail on any traceback, script error or outside request so far."""
        log = self.server.log[self._log_start :]
        assert "Traceback" not in log, log
        assert not self.faults, self.faults
        if not self.page.is_closed():
            assert not self.page.get_by_test_id("stException").count()


@contextmanager
def running_app(*options, **looks):
    """For scripts: `with running_app(theme="dark") as app: app.open("train").screenshot(path)`."""
    with Server(*options) as server, chromium() as browser:
        app = App(browser, server, **looks)
        try:
            yield app
        finally:
            print(server.log, *app.faults, sep="\n", file=sys.stderr)
