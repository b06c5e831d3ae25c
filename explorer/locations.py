"""Where the program's own files are, and the user's."""

import os
from pathlib import Path

from platformdirs import user_data_dir

_PACKAGE = Path(__file__).parent


def bundled(folder: str) -> Path:
    """Locate `models`, `data` or `.streamlit`: inside an installed package, or beside a clone's."""
    installed = _PACKAGE / "bundled"
    return (installed if installed.is_dir() else _PACKAGE.parent) / folder


def home() -> Path:
    """The user's data folder, where work is kept. EXPLORER_HOME moves it."""
    return Path(os.environ.get("EXPLORER_HOME") or user_data_dir("lightgcn-explorer", False))


def workspace_file() -> Path:
    return home() / "workspace.sqlite"


def runs_folder() -> Path:
    return home() / "runs"
