"""What every browser component relies on: its data, its arrays and its events."""

import sys

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Server

APP = """
import sys
import numpy as np
import streamlit as st
from explorer.ui.widgets.components import mount, pack

def main():
    heard = st.session_state.setdefault("heard", [])
    data = {
        "heard": heard,
        "frame": {"odd": np.uint8([1, 2, 3]), "xy": np.float32([[0.5, 1], [2, len(heard)]]).T},
        "rows": np.arange(2),
    }
    fixed = pack({"names": ["Zoë"], "sizes": np.float64([2.5])})
    mount("probe.js", data, key="probe", fixed=fixed, on_event=lambda e: heard.append(e["n"]))

options = {"server.address": "127.0.0.1", "server.port": int(sys.argv[1]), "server.headless": True}
st.App(main).run(config=options | {"browser.gatherUsageStats": False})
"""
PROBE = """export default (host) => ({ draw(data) {
  window.host = host;
  host.root.textContent = `heard ${data.heard.length}`;
} });"""


@pytest.fixture(scope="module")
def probe_server(tmp_path_factory):
    script = tmp_path_factory.mktemp("probe") / "probe.py"
    script.write_text(APP, "utf-8")
    code = f"exec(compile(open({str(script)!r}, encoding='utf-8').read(), {str(script)!r}, 'exec'))"
    with Server(command=(sys.executable, "-c", code)) as server:
        yield server


@pytest.fixture
def page(visit, probe_server):
    page = visit(on=probe_server).page
    page.route("**/probe.js", lambda it: it.fulfill(body=PROBE, content_type="text/javascript"))
    page.goto(probe_server.url)
    expect(page.get_by_text("heard 0")).to_be_visible()
    return page


def test_arrays_arrive_typed_and_quick_events_are_each_heard_once(page):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.evaluate(
        """async () => {
          for (let n = 0; n < 20; n++) {
            host.send({ n });
            await new Promise((done) => setTimeout(done, n % 3));
          }
        }"""
    )
    expect(page.get_by_text("heard 20")).to_be_visible()
    shown = page.evaluate(
        """() => {
          const { heard, frame, rows, fixed } = host.data;
          const arrays = [frame.odd, frame.xy, rows, fixed.sizes];
          return [heard, fixed.names, ...arrays.map((each) => [each.constructor.name, ...each])];
        }"""
    )
    assert shown == [
        list(range(20)),
        ["Zoë"],
        ["Uint8Array", 1, 2, 3],
        ["Float32Array", 0.5, 2, 1, 20],
        ["Int32Array", 0, 1],
        ["Float64Array", 2.5],
    ]
    assert not [url for url in fetched if "/media/" in url]


def test_a_component_never_goes_back_to_older_data(page):
    shown = page.evaluate(
        """async (calls) => {
          const { update } = await import(new URL(`${host.about.web}/host.js`, document.baseURI));
          const [parentElement, shown] = [document.createElement("div"), []];
          const component = { default: () => ({ draw: ({ text }) => shown.push(text) }) };
          for (const [key, changed, text] of calls)
            await update(component, { parentElement, data: { text, component: { key, changed } } });
          return shown;
        }""",
        [("a", 2, "new"), ("a", 1, "old"), ("a", 3, "newer"), ("b", 1, "another key's")],
    )
    assert shown == ["new", "newer", "another key's"]
