"""Each way to install or start the app. The dependencies are those already installed."""

import json
import os
import re
import subprocess
import sys

import psutil
import pytest
from playwright.sync_api import expect

from explorer.lesson.steps import STEPS
from tests.browser.driver import ROOT, Server

PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
ALONE = ("--no-deps", "--no-index", "--no-build-isolation")


def wheel(folder, missing):
    subprocess.run([*PIP, "wheel", *ALONE, "--wheel-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def git_url(folder, missing):
    if not (ROOT / ".git").exists():
        missing("This copy is not a git clone")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_runs_a_plugin_the_app_and_the_lesson(
    source, tmp_path, visit, missing, squashed
):
    site, work = tmp_path / "site", tmp_path / "work"
    package = source(tmp_path, missing)
    subprocess.run([*PIP, "install", *ALONE, "--no-compile", "--target", site, package], check=True)
    assert {path.name for path in site.iterdir() if not path.suffix} == {"bin", "explorer"}

    work.mkdir()
    for name in ("models.py", "data.py"):
        (work / name).write_text("raise SystemExit('A file of the user was imported')")
    program = site / "bin" / "lightgcn-explorer"
    environment = {"PYTHONPATH": str(site), "EXPLORER_HOME": str(tmp_path / "home")}
    words = [program, "--plugin", squashed, "train", "noise", "--model", "squashed", "--steps", "3"]
    printed = subprocess.check_output([*words, "--json"], cwd=work, env=os.environ | environment)
    assert json.loads(printed)["model"] == "squashed"
    command = (program, "--plugin", squashed, "--no-browser", "--port")
    with Server(command=command, folder=work, environment=environment) as server:
        tab = visit(server).open()
        expect(tab.page.locator(".top-row .title").first).to_have_text(
            re.compile("Brownies|Trifle")
        )
        expect(tab.page.locator(".map[data-frames]")).to_be_visible()
        scores = tab.part("top").inner_text()
        tab.choose("model", "Squashed")
        expect(tab.part("top")).not_to_have_text(scores, use_inner_text=True)
        assert tab.settle().titles("top")
        tab.page.get_by_role("button", name="Take the lesson").click()
        card = tab.page.get_by_role("complementary", name="Lesson")
        for step in STEPS[:2]:
            expect(card.get_by_role("heading")).to_have_text(step.title)
            card.get_by_role("button", name="Next").click()
        tab.settle().check()


def test_streamlit_runs_app_py_on_loopback_alone(visit):
    command = (sys.executable, "-m", "streamlit", "run", "app.py", "--server.headless=true")
    with Server(command=(*command, "--server.port")) as server:
        tab = visit(server).open("data")  # the first visit, which waits for the engine
        expect(tab.part("interactions")).to_be_visible()
        sockets = psutil.Process(server.process.pid).net_connections()
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


def test_a_port_in_use_is_named(server):
    words = [sys.executable, "-m", "explorer", "--no-browser", "--port", str(server.port)]
    ended = subprocess.run(words, cwd=ROOT, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 2
    assert f"port {server.port}" in ended.stderr
