"""Starting the app on some data or a run, from the command or from Python."""

import atexit
import os
import subprocess
import sys
import webbrowser
from contextlib import suppress
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from threading import Thread
from typing import Any
from urllib.parse import urlencode

from explorer.datasets.load import Loaded, load
from explorer.errors import InputError
from explorer.formats.files import File
from explorer.graph.examples import EXAMPLES
from explorer.locations import workspace_file
from explorer.recommenders.plugins import plugin_of
from explorer.runs.run import Run
from explorer.workspace.dataset import Dataset, Origin
from explorer.workspace.folders import add_saved_run
from explorer.workspace.workspace import Workspace

_ANNOUNCEMENT = "LightGCN Explorer is at "


@dataclass(frozen=True)
class App:
    """The app, running in a process of its own."""

    url: str
    process: subprocess.Popen[str] = field(repr=False)

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def _repr_html_(self) -> str:
        link = f'<a href="{escape(self.url)}" target="_blank">{escape(self.url)}</a>'
        return f"<p>{_ANNOUNCEMENT}{link}. <code>.stop()</code> ends it.</p>"


def app(
    data: Any = None, items: Any = None, *, port: int | None = None, open_browser: bool = True
) -> App:
    """Start the app on this data or run, which joins your workspace. It returns at once.

    The app runs until `.stop()`, or until the notebook's kernel ends. A script waits for Ctrl-C.

    Args:
        data: A run, or anything that `load` takes or returns, such as a DataFrame.
        items: A table of items, as for `load`.
        port: By default, the first free one from 8501.
        open_browser: Whether to open the app in a browser.
    """
    address = {} if data is None else add_to_workspace(data, items)
    words = [sys.executable, "-m", "explorer", "app", "--no-browser", "--parent", str(os.getpid())]
    if port:
        words += ["--port", str(port)]
    if isinstance(data, Run) and (plugin := plugin_of(data.settings.model)):
        words += ["--plugin", plugin.file]
    # In a session of its own, the app outlasts a notebook's interrupt.
    process = subprocess.Popen(
        words, stderr=subprocess.PIPE, encoding="utf-8", start_new_session=True
    )
    url = _announced_url(process)
    if address:
        url += ("&" if "?" in url else "/?") + urlencode(address)
    started = App(url, process)
    atexit.register(_outlast_a_script, started)
    if open_browser:
        webbrowser.open(url)
    return started


def add_to_workspace(data: Any, items: Any = None) -> dict[str, str]:
    """Keep the data or the run, unless it is there already. Returns the address that shows it."""
    if isinstance(data, str) and data in EXAMPLES and items is None and not _is_file(data):
        return {"graph": data}
    workspace = Workspace(workspace_file())
    if isinstance(data, Run):
        entry, used = add_saved_run(data, workspace), data.settings
        view = {"model": used.model, "k": str(used.layers), "seed": str(used.seed)}
        return {"graph": entry.graph, "run": entry.id} | view
    dataset = _dataset(data, items)
    same = (graph.id for graph in workspace.graphs() if graph.data == dataset.key)
    return {"graph": next(same, None) or workspace.add_graph(dataset).id}


def _dataset(data: Any, items: Any) -> Dataset:
    loaded = data if isinstance(data, Loaded) else load(data, items)
    origin, words = None, []
    if _is_file(data) and (items is None or _is_file(items)):
        # With its files, the Data page can read it again under other choices.
        origin = Origin(File.open(data), items and File.open(items))
        words = [str(data), "--items", str(items)] if items else [str(data)]
    split = loaded.options.split
    return Dataset(loaded.name, loaded.graph, "upload", split, loaded.test, tuple(words), origin)


def _is_file(source: object) -> bool:
    # The source may be a table as text, on whose length `Path.is_file` would raise.
    return isinstance(source, str | Path) and os.path.isfile(source)  # noqa: PTH113


def _announced_url(process: subprocess.Popen[str]) -> str:
    """Wait until the app is up. What it logs from then on goes to this process's log."""
    assert process.stderr
    said = []
    for line in process.stderr:
        if line.startswith(_ANNOUNCEMENT):
            Thread(target=sys.stderr.writelines, args=[process.stderr], daemon=True).start()
            return line.removeprefix(_ANNOUNCEMENT).split()[0]
        said.append(line)
    raise InputError(f"The app did not start. {''.join(said).strip()}")


def _outlast_a_script(started: App) -> None:
    is_interactive = hasattr(sys, "ps1")
    if not is_interactive and started.process.poll() is None:
        print(f"{_ANNOUNCEMENT}{started.url} (Ctrl-C stops it)", file=sys.stderr)
        with suppress(KeyboardInterrupt):
            started.process.wait()
    started.stop()
