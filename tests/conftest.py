import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from explorer.cli import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def missing():
    """Skip for want of something that a user's machine may lack, but CI may not."""

    def skip_or_fail(reason):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return skip_or_fail


@pytest.fixture(scope="session")
def real_data(missing):
    folder = os.environ.get("EXPLORER_TEST_DATA")
    if not folder:
        missing("EXPLORER_TEST_DATA does not name the folder of real data sets")
    return Path(folder)


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and returns its exit status, output and errors."""
    monkeypatch.setenv("EXPLORER_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)

    def run(*words):
        with pytest.raises(SystemExit) as ending:
            main([str(word) for word in words])
        return ending.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def own_models(monkeypatch):
    """Lets a test register models. Calling it forgets them, as a new process would have."""
    from explorer.recommenders import plugins, registry

    def forget():
        plugins.install_plugins([])
        for name in registry.MODELS.keys() - built_in:
            del registry.MODELS[name]

    built_in = set(registry.MODELS)
    monkeypatch.setattr("sys.path", [*sys.path])
    yield forget
    forget()


@pytest.fixture
def squashed(tmp_path, own_models):
    """A plug-in's file, outside the project."""
    file = tmp_path / "squashed.py"
    file.write_text("""import torch
import explorer


@explorer.register
class Squashed(explorer.LightGCN):
    name = "squashed"

    def forward(self, at=None):
        return super().forward(at).map(torch.tanh)
""")
    return file
