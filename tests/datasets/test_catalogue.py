"""Downloads, against a server on loopback."""

import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from explorer.datasets import catalogue
from explorer.datasets.catalogue import Download, Entry, find_entry
from explorer.datasets.load import load
from explorer.errors import InputError

FILES = {"/train.txt": b"0 1 2 3\n1 2\n2 0 1\n", "/test.txt": b"0 0\n1 3 1\n"}


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        fault = self.server.fault
        if fault == "circling" or (fault == "moved" and self.path in FILES):
            self.send_response(302)
            self.send_header("Location", self.path if fault == "circling" else f"/new{self.path}")
            self.end_headers()
            return
        body = FILES[self.path.removeprefix("/new")]
        self.send_response(404 if fault == "gone" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"cut": body[:5], "altered": body[::-1]}.get(fault, body))

    def log_message(self, *_):
        pass


def offer(monkeypatch, port):
    files = [
        Download(f"http://127.0.0.1:{port}{path}", "sha256:" + hashlib.sha256(body).hexdigest())
        for path, body in FILES.items()
    ]
    entry = Entry("tiny", "Tiny", "Three users.", "Its makers", "Free to use.", *files)
    monkeypatch.setattr(catalogue, "catalogue", lambda: {"tiny": entry})
    return entry


@pytest.fixture
def publisher(monkeypatch, tmp_path):
    monkeypatch.setenv("EXPLORER_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.asked, server.fault, server.entry = [], None, offer(monkeypatch, server.server_port)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_set_is_fetched_once_with_progress_and_credit(publisher):
    assert not publisher.entry.is_cached and not publisher.asked
    progress = []
    loaded = load("tiny", report=lambda _, *size: size[1] and progress.append(size))
    assert (loaded.graph.n_edges, loaded.test.n_edges) == (6, 3)
    assert loaded.notes == ("Tiny: Its makers. Free to use.",)
    assert (18, 18) in progress
    assert load("tiny").graph.digest == loaded.graph.digest
    assert publisher.asked == list(FILES)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("cut", "was cut"), ("altered", "wrong checksum"), ("gone", "404"), ("circling", "redirect")],
)
def test_a_failed_download_keeps_nothing_and_can_be_repeated(publisher, tmp_path, fault, cause):
    publisher.fault = fault
    with pytest.raises(InputError, match=f"{cause}.*by hand"):
        load("tiny")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    publisher.fault = None
    assert load("tiny").graph.n_edges == 6


def test_a_redirect_is_followed(publisher):
    publisher.fault = "moved"
    assert load("tiny").graph.n_edges == 6
    assert "/new/train.txt" in publisher.asked


def test_without_a_network_files_supplied_by_hand_are_used(publisher, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        entry = offer(monkeypatch, deaf.getsockname()[1])
        with pytest.raises(InputError, match="could not be reached") as refusal:
            load("tiny")
        assert str(entry.path(entry.data)) in str(refusal.value)
        for download, body in zip(entry.downloads, FILES.values(), strict=True):
            entry.path(download).write_bytes(body)
        assert load("tiny").graph.n_edges == 6


def test_a_damaged_copy_is_fetched_again_unless_offline(publisher):
    [data, _] = publisher.entry.fetch()
    data.write_bytes(b"0 1\n")
    with pytest.raises(InputError, match="not been downloaded"):
        publisher.entry.fetch(offline=True)
    assert load("tiny").graph.n_edges == 6


def test_the_shipped_catalogue():
    entries = catalogue.catalogue()
    assert list(entries) == [
        "movielens-100k",
        "movielens-1m",
        "goodbooks-10k",
        "gowalla",
        "yelp2018",
    ]
    assert find_entry("ml-1m") is find_entry("MovieLens 1M") is entries["movielens-1m"]


@pytest.mark.parametrize("name", ["gowalla", "yelp2018"])
def test_checksums_match_the_published_splits(real_data, name):
    entry = find_entry(name)
    for download in entry.downloads:
        contents = (real_data / name / entry.path(download).name).read_bytes()
        assert download.checksum == "sha256:" + hashlib.sha256(contents).hexdigest()
