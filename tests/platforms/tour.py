"""A short tour of the app in Firefox, in WebKit and on Windows Python.

`make test-platforms` runs it, and install.sh gets what it needs. No other target collects it.
"""

import re
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

import explorer
from explorer.lesson.steps import STEPS
from tests.browser.driver import App, Server, chromium
from tests.page.shop import PICK, shop
from tests.platforms.browsers import BROWSERS

WINDOWS_PYTHON = Path(__file__).with_name("windows.sh")
NAME = "寿司"
ROWS = "user,item\n" + "".join(f"u{n % 7},{NAME}{n % 11}\n" for n in range(30))
QUICK_TESTS = "workspace/test_damage.py", "runs/test_storage.py", "cli/test_paths.py"


@pytest.mark.parametrize("name", BROWSERS)
def test_a_browser_gives_the_lesson_and_trains_on_a_file(name, tmp_path):
    (file := tmp_path / "mine.csv").write_text(ROWS, "utf-8")
    with Server() as server, BROWSERS[name](size=(1024, 768)) as tab:
        tab.open(f"{server.url}/?lesson=1").settle()
        for step in STEPS:
            tab.until(lambda step=step: step.title in tab.find("[aria-label=Lesson]").text)
            assert not tab.settle().run("return document.querySelector('.stException')")
            if step is not STEPS[-1]:
                tab.click("Next")
        assert not tab.faults

        tab.open(f"{server.url}/data").settle()
        tab.find(".st-key-interactions input").send_keys(str(file))
        tab.find(".st-key-account")
        tab.settle().click("Train").settle().click("Full speed").settle().click("Play")
        tab.until(lambda: "Trained in" in tab.find(".st-key-outcome").text)
        # WebKit's driver reports no `text` for an element that could be cut off with an ellipsis.
        tab.until(lambda: NAME in tab.find(".top-row .title").get_attribute("textContent"))
        tab.find(".map[data-frames]")
        assert not tab.faults and "Traceback" not in server.log


@pytest.mark.parametrize("name", BROWSERS)
def test_a_browser_scores_a_basket_on_the_offline_page(name, tmp_path):
    run, basket = explorer.train(shop(), steps=20), ["i2", "i6", "i10"]
    explorer.show(run).save(tmp_path / "page.html")
    common = run.data.item_ids[run.data.item_degrees >= 5]
    expected = explorer.recommend(run, history=basket, only=common)["title"]
    with BROWSERS[name]() as tab:
        tab.open((tmp_path / "page.html").as_uri()).find(".map[data-frames]")
        assert tab.run(f"return ({PICK})(arguments[0])", basket)["titles"] == expected.tolist()
        assert "Because you chose" in tab.find(".reason").text and not tab.faults


def on_windows(*words):
    done = subprocess.run([WINDOWS_PYTHON, *words], stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
    return done.stdout.decode()


def test_windows_passes_the_tests_of_files():
    tests = [f"Z:{Path(__file__).parents[1] / test}" for test in QUICK_TESTS]
    options = "-q", "-p", "no:cacheprovider", "-k", "not flipped_bit"
    assert " passed" in on_windows("-m", "pytest", *options, *tests)


def test_windows_trains_lists_and_opens_the_run_only_with_the_token(tmp_path):
    (tmp_path / "mine.csv").write_text(ROWS, "utf-8")
    home = f"Z:{tmp_path}".replace("/", "\\")
    on_windows("-m", "explorer", "train", f"{home}\\mine.csv", "--out", f"{home}\\runs\\{NAME}")
    assert NAME in on_windows("-m", "explorer", "recommend", f"{home}\\runs\\{NAME}")

    command = (WINDOWS_PYTHON, "-m", "explorer", "app", "--no-browser", "--port")
    with Server(command=command, environment={"EXPLORER_HOME": home}) as server, chromium() as web:
        app = App(web, server)
        assert app.page.goto(server.url).status == 403
        app.open(re.search(r"\?token=\w+", server.log)[0]).go("Workspace")
        assert f"saved in {home}\\runs\\{NAME}" in app.part("things").inner_text()
        app.part("things").get_by_role("button", name="Open").click()
        expect(app.page.locator(".top-row .title").first).to_contain_text(NAME)
        app.check()
