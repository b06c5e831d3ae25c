"""Who gets the owner's rights: behind nginx, under another name, and beside a second copy."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from explorer.graph.examples import example
from explorer.runs import library
from explorer.runs.make import train
from tests.browser.driver import PATIENCE, ROOT, Server, free_port

NAME = "class.localhost"  # Chromium takes it to loopback by itself
UPGRADE = """
    proxy_pass http://127.0.0.1:8501;
    proxy_http_version 1.1;
    proxy_set_header Upgrade $http_upgrade;
    proxy_set_header Connection "upgrade";
"""
LOCATIONS = {
    "bare": f"location / {{ {UPGRADE} }}",
    "usual": f"""location / {{ {UPGRADE}
        proxy_set_header Host $host;
        proxy_set_header X-Real-IP $remote_addr;
        proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for; }}""",
    "documented": (ROOT / "docs/hosting.md").read_text().split("```nginx")[1].split("```")[0],
}
FILE = {"name": "mine.csv", "mimeType": "text/csv", "buffer": b"user,item\na,x\nb,x\nb,y\n"}


@pytest.fixture(scope="module")
def host(browser):
    """The app as `streamlit run` starts it, with a saved run."""
    command = (sys.executable, "-m", "streamlit", "run", "app.py", "--server.headless=true")
    with (
        Server(command=(*command, "--server.port")) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("EXPLORER_HOME", str(server.home))
        library.keep_run(train(example("chain"), steps=1), "The host's own run")
        patch.undo()
        yield server


def reached_at(server, name, port):
    return SimpleNamespace(url=f"http://{name}:{port}", port=port, log=server.log)


@contextmanager
def nginx(location, server, folder):
    port = free_port()
    temporary = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(
        f"""daemon off; master_process off; pid {folder}/pid; events {{}}
        http {{ access_log off; {" ".join(f"{t}_temp_path {folder}/{t};" for t in temporary)}
          server {{ listen 127.0.0.1:{port}; {location.replace("8501", str(server.port))} }} }}"""
    )
    words = [shutil.which("nginx"), "-p", folder, "-c", "nginx.conf", "-e", folder / "errors"]
    with subprocess.Popen(words) as process:
        try:
            deadline = time.monotonic() + PATIENCE
            while process.poll() is None and time.monotonic() < deadline:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.02)
            yield port
        finally:
            process.terminate()


def is_a_guest_whose_work_lasts(tab):
    tab.open("data").upload(FILE).reload().go("Workspace")
    expect(tab.box("graph")).to_have_value("mine.csv")
    expect(tab.part("page")).to_contain_text("belong to this browser")
    tab.check()


@pytest.mark.parametrize(
    ("way", "name"), [("bare", NAME), ("usual", NAME), ("documented", "127.0.0.1")]
)
def test_behind_nginx_a_visitor_is_a_guest(way, name, host, visit, tmp_path, missing):
    if not shutil.which("nginx"):
        missing("nginx is not on PATH")
    before = sorted(host.home.rglob("*"))
    with nginx(LOCATIONS[way], host, tmp_path) as port:
        tab = visit(reached_at(host, name, port))
        is_a_guest_whose_work_lasts(tab)
        assert not [cookie for cookie in tab.context.cookies() if "owner" in cookie["name"]]
    assert sorted(host.home.rglob("*")) == before
    assert "Traceback" not in host.log


def test_under_another_name_a_visitor_is_a_guest_and_on_localhost_the_owner(host, visit):
    is_a_guest_whose_work_lasts(visit(reached_at(host, NAME, host.port)))
    owner = visit(host).open("workspace")
    expect(owner.part("page")).to_contain_text("The host's own run")
    expect(owner.part("page")).not_to_contain_text("mine.csv")


def test_a_second_copy_on_another_port_takes_nothing_from_the_first(host, visit):
    with Server(home=host.home) as other:
        first = visit(host).open("data").upload(FILE | {"name": "first.csv"})
        second = visit(other, context=first.context).open("data")
        expect(second.box("graph")).to_have_value("first.csv")
        second.part("interactions").locator("input").set_input_files(
            {"name": "second.csv", "mimeType": "text/csv", "buffer": b"user,item\nc,z\nd,z\n"}
        )
        expect(second.box("graph")).to_have_value("second.csv")
        expect(first.reload().box("graph")).to_have_value("first.csv")
        expect(first.go("Workspace").page.get_by_text("Graph of")).to_have_count(2)
        first.press("workspace_clearing")
        first.press("workspace_clear")
        expect(first.page.get_by_text("Graph of")).to_have_count(0)
