"""Serving a class, and users' text."""

import re
import sys

from playwright.sync_api import expect

from explorer.graph.examples import example
from explorer.runs import library
from explorer.runs.make import train
from tests.browser.driver import Server

# The app, in a Python that refuses, and reports, any outgoing connection or temporary file.
WATCHED = """
import os, sys
NAMELESS = getattr(os, "O_TMPFILE", -1)
def watch(event, details):
    if event == "open" and details[2] & NAMELESS == NAMELESS:
        event = "tempfile.mkstemp"
    outside = event == "socket.getaddrinfo" and details[0] not in ("127.1", "127.0.0.1")
    if outside or event in ("socket.connect", "socket.sendto", "tempfile.mkstemp"):
        print("Traceback: the app tried", event, details, file=sys.stderr, flush=True)
        raise OSError(event)
sys.addaudithook(watch)
from explorer.cli import main
main()
"""
MARKUP = ["<img src=x onerror=alert(1)>", "![](http://127.0.0.1:1/x)", "**x** :smile: $y$", "=1+1"]


def table(name, rows):
    text = "user,item\n" + "".join(f'"{user}","{item}"\n' for user, item in rows)
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


def test_a_class_keeps_guests_apart_within_memory_and_off_the_disk(visit, monkeypatch, tmp_path):
    # This is loopback by a spelling that the app does not take for it.
    command = (sys.executable, "-c", WATCHED, "--no-browser", "--host", "127.1", "--port")
    with Server(command=command, environment={"EXPLORER_MEMORY_GB": "1.5"}) as server:
        monkeypatch.setenv("EXPLORER_HOME", str(server.home))
        library.keep_run(train(example("chain"), steps=1), "The host's own run")
        before = sorted(server.home.rglob("*"))

        first = visit(server).open("data")
        over_a_megabyte = [("a", "x"), ("b", "x"), ("b", "y"), ("c", "z" * 99)] * 10_000
        first.upload(table("private.csv", over_a_megabyte)).go("Train").press("step")
        expect(first.part("status")).to_contain_text("Paused at step 1")

        second = visit(server).open("data")
        (large := tmp_path / "large.csv").write_bytes(b"a,x\n" * 30_000_000)
        second.part("interactions").locator("input").set_input_files(large)
        expect(second.page.get_by_text("too little free memory for this. Try less")).to_be_visible()
        second.open("train?graph=chain")
        second.press("step")
        expect(second.part("status")).to_contain_text("Paused at step 1")
        second.press("stop")
        second.press("train_export")
        expect(second.page.get_by_text("The command that trains it")).to_be_visible()
        expect(second.part("keep_run")).to_have_count(0)
        second.page.keyboard.press("Escape")
        second.go("Compare").part("graph").get_by_role("combobox").click()
        expect(second.page.get_by_role("option", name="Recipes")).to_be_visible()
        assert not re.search("private|host's own", second.page.locator("body").text_content())

        first.press("step")
        expect(first.part("status")).to_contain_text("Paused at step 2")
        assert sorted(server.home.rglob("*")) == before
        assert "Traceback" not in server.log
        first.press("play")
        assert server.interrupt() in (0, 130)


def test_a_browsers_tabs_share_its_graphs_and_text_stays_text(app, visit):
    user = MARKUP[1]
    rows = [(user, MARKUP[2]), *(("b", title) for title in MARKUP), ("c", MARKUP[0])]
    app.open("data").upload(table("**<b>mine.csv", rows)).go("Train").press("step")
    expect(app.part("status")).to_contain_text("Paused at step 1")
    expect(app.page.get_by_text("Top 3 for")).to_contain_text(re.compile(r"!\[\]\(http"))
    assert set(app.titles("train_list")) == set(MARKUP) - {MARKUP[2]}
    assert MARKUP[2] in app.page.get_by_text("Learns from").locator("..").inner_text().replace(
        "\u2060", ""
    )
    app.page.mouse.move(*app.settle().map_point("train_map", "item", 2))
    expect(app.page.locator(".map-tip b")).to_have_text(MARKUP[0])
    expect(app.part("page").locator("img, a[href^=http]")).to_have_count(0)

    same_browser = visit(context=app.context).open("train")
    expect(same_browser.part("status")).to_contain_text("Paused at step 1")
    expect(visit().open().part("graph").get_by_role("combobox")).to_have_value("Dinner party")
