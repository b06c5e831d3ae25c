"""Timing an older checkout of the project beside this one, in the same run.

    git worktree add ../older COMMIT
    python -m benchmarks.NAME --beside ../older

The benchmark's own code is always this checkout's. Only the `explorer` package is swapped, so the
benchmark's module must import nothing that the older one lacks.
"""

import argparse
import inspect
import json
import subprocess
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

THIS_CHECKOUT = Path(__file__).resolve().parents[1]


def add_beside_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--beside", type=_checkout, metavar="FOLDER", help="an older checkout")


def call_in(checkout: Path, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a benchmark's function in a new process. Its arguments and result travel as JSON."""
    module = f"benchmarks.{Path(inspect.getfile(function)).stem}"
    call = json.dumps([str(checkout), module, function.__name__, arguments])
    command = [sys.executable, "-m", "benchmarks.checkouts", call]
    printed = subprocess.check_output(command, cwd=THIS_CHECKOUT, text=True)
    return json.loads(printed.splitlines()[-1])


def _checkout(folder: str) -> Path:
    if not Path(folder, "explorer", "__init__.py").is_file():
        raise argparse.ArgumentTypeError(f"{folder} is not a checkout of this project")
    return Path(folder).resolve()


if __name__ == "__main__":
    checkout, module, name, arguments = json.loads(sys.argv[1])
    sys.path.insert(0, checkout)  # `benchmarks` is already imported, so it stays this checkout's
    print(json.dumps(getattr(import_module(module), name)(*arguments)))
