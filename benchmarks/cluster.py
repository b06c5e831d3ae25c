"""A worker's peak memory while it serves a LightGCN (K=3, d=64) at 10 times Gowalla's size.

One worker opens the run and ranks one block of users. More blocks take time and no more memory.
"""

from contextlib import closing
from importlib import import_module
from pathlib import Path

from benchmarks.timing import print_table
from explorer import train
from explorer.cluster.connection import connect, local_cluster
from explorer.graph.generator import generate
from explorer.progress import SILENT
from explorer.runs.serving import everyones_lists
from explorer.runs.workers import Workers

USERS, ITEMS, EDGES = 300_000, 400_000, 10_300_000


def main() -> None:
    graph = generate(USERS, ITEMS, EDGES / USERS / ITEMS, 8).graph
    run = train(graph, steps=0, start="random", choose=(), device="cpu")
    with local_cluster("cpu", None, 1) as cluster, connect(cluster.scheduler_address) as executor:
        executor.client.run(lambda: import_module("explorer.runs.serving").__name__)
        peaks = list(executor.client.run(_peak_megabytes).values())
        _, pieces = everyones_lists(run, 10, SILENT, Workers(executor, "cpu", 100))
        with closing(pieces):
            next(pieces)
            peaks += executor.client.run(_peak_megabytes).values()
    print_table(["Graph", "Idle, MB", "Serving, MB"], [[graph, *peaks]])


def _peak_megabytes() -> int:
    """From Linux's own record. getrusage would include the peak of the parent process."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1024


if __name__ == "__main__":
    main()
