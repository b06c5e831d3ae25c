"""Peak memory per worker against the number of partitions, at 10 times Gowalla's size.

    python -m benchmarks.cluster [PARTITIONS]...

Each row starts two new workers, which compute all embeddings of a LightGCN (K=3, d=64) and then
rank a partition of the users each. The other partitions would take time and no more memory.
"""

import sys
import time
from contextlib import closing
from importlib import import_module
from pathlib import Path

from benchmarks.timing import print_table
from explorer.cluster.connection import connect, local_cluster
from explorer.datasets.generator import generate
from explorer.runs.make import run_of
from explorer.runs.partitioned import Partitioned
from explorer.runs.run import Run
from explorer.training.loop import fit
from explorer.training.recipes import settings_for

USERS, ITEMS, EDGES = 300_000, 400_000, 10_300_000


def main() -> None:
    graph = generate(USERS, ITEMS, EDGES / USERS / ITEMS, 8).graph
    untrained = fit(graph, settings_for(graph, steps=0, start="random"), device="cpu")
    run = run_of(untrained, graph, None)
    print(f"{graph}. Peak resident MB of the larger worker.")
    header = ["Partitions", "Idle", "After embeddings", "After ranking", "Embeddings, s"]
    print_table(header, (_row(run, int(count)) for count in sys.argv[1:] or (4, 16, 64)))


def _row(run: Run, partitions: int) -> list[object]:
    with local_cluster(2) as cluster, connect(cluster.scheduler_address) as executor:
        client, marks = executor.client, []
        client.wait_for_workers(2)
        client.run(lambda: import_module("explorer.runs.partitioned").__name__)

        def mark() -> None:
            marks.append((max(client.run(_peak_megabytes).values()), time.perf_counter()))

        def report(doing: str, done: int, total: int) -> None:
            if doing == "Ranking" and not done:
                mark()

        mark()
        with closing(
            Partitioned(run, executor, partitions, "cpu", report).recommendations()
        ) as parts:
            next(parts)
            mark()
    return [partitions, *(f"{peak:,}" for peak, _ in marks), f"{marks[1][1] - marks[0][1]:.0f}"]


def _peak_megabytes() -> int:
    """From Linux's own record. getrusage would include the peak of the parent process."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1024


if __name__ == "__main__":
    main()
