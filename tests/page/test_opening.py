import pytest

import explorer
from explorer.locations import workspace_file
from explorer.workspace.workspace import Workspace


@pytest.fixture
def opened(command, monkeypatch):
    """Runs `app` up to the point where it would serve, and returns the address that it opens."""
    addresses = []
    monkeypatch.setattr("explorer.ui.launch.serve", lambda *given: addresses.append(given[-1]))

    def run(*words):
        status, _, errors = command("app", *words)
        return errors if status else addresses[-1]

    return run


def test_the_app_opens_on_a_file_and_keeps_it_once(opened, tmp_path):
    (tmp_path / "likes.csv").write_text("user,item\nana,a\nben,a\nben,b\n")
    (tmp_path / "items.csv").write_text("item,title\na,Apple\nb,Bread\n")
    address = opened("likes.csv", "--items", "items.csv")
    assert opened("likes.csv", "--items", "items.csv") == address
    dataset = Workspace(workspace_file()).dataset(address["graph"])
    assert dataset.graph.titles.tolist() == ["Apple", "Bread"]
    assert dataset.origin.items.name == "items.csv"
    assert "leave out DATA" in opened("likes.csv", "--host", "0.0.0.0")
    assert "absent.csv" in opened("absent.csv")


def test_the_app_opens_on_an_example_or_a_saved_run(opened):
    assert opened("chain") == {"graph": "chain"}
    explorer.save_run(explorer.train(explorer.load("chain"), layers=1, steps=1), "run")
    address = opened("run")
    assert address["k"] == "1" and address["run"] in Workspace(workspace_file()).entries
