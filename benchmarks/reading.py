"""How long a CSV file takes to become a graph, and the peak memory of the process that reads it.

python -m benchmarks.reading [MILLIONS OF ROWS ...]
"""

import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

KINDS = {"numbers": "numeric ids, Unix times", "text": "text ids, ISO dates"}


def write(path: Path, rows: int, kind: str) -> None:
    """Shuffled ratings with skewed popularity: 30 rows for each user and 40 for each item."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv

    from explorer.graph.generator import generate

    users, items = rows // 30, rows // 40
    graph = generate(users, items, rows / users / items, tastes=8).graph
    rng = np.random.default_rng(0)
    edges = rng.permutation(rows) % graph.n_edges
    columns: dict[str, Any] = {
        "user_id": graph.users[edges],
        "item_id": graph.items[edges],
        "rating": rng.integers(1, 6, rows),
        "timestamp": rng.integers(1_500_000_000, 1_700_000_000, rows),
    }
    if kind == "text":
        columns["user_id"] = pa.array(graph.user_ids).take(columns["user_id"])
        columns["item_id"] = pa.array(graph.item_ids).take(columns["item_id"])
        columns["timestamp"] = columns["timestamp"].astype("datetime64[s]")
    csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))


def read(path: Path) -> tuple[int, float, float]:
    from explorer.datasets.load import load

    start = time.perf_counter()
    loaded = load(path)
    seconds = time.perf_counter() - start
    assert loaded.graph.times is not None
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return loaded.account.rows_read, seconds, peak * (1 if sys.platform == "darwin" else 1024)


def in_new_process(work: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def measure(path: Path, size: int, kind: str) -> list[str]:
    in_new_process(write, path, size, kind)
    rows, seconds, peak = in_new_process(read, path)
    figures = (seconds, seconds / rows * 1e6, peak / 1e9)
    return [
        KINDS[kind],
        f"{rows:,}",
        f"{path.stat().st_size / 1e6:.0f}",
        *(f"{figure:.2f}" for figure in figures),
    ]


def main() -> None:
    sizes = [int(float(millions) * 1e6) for millions in sys.argv[1:] or (1, 3, 10)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "ratings.csv"
        rows = [measure(path, size, kind) for kind in KINDS for size in sizes]
    # Imported last: it loads torch, and a new process inherits its parent's peak memory.
    from benchmarks.timing import print_table

    print_table(["File", "Rows", "MB", "Seconds", "Per million rows", "Peak GB"], rows)


if __name__ == "__main__":
    main()
