"""A class does the lesson under a cap on memory, while one more guest uploads and trains.

python -m benchmarks.classroom          each wait, beside the same wait of one guest alone
python -m benchmarks.classroom --soak   the server's memory, over ten minutes of the same
"""

import argparse
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from threading import Event
from urllib.parse import parse_qsl

import numpy as np
import psutil
import pyarrow
import pyarrow.csv

from benchmarks.guest import Guest
from benchmarks.timing import print_table
from tests.browser.driver import Server

CAP_GB = 3
SPREAD_SECONDS = 2  # within which all guests make each click
LARGE_ROWS = 3_000_000  # about 76 MB
STEPS = 13
PRESSES = {7: "play", 9: "lab_run", 10: "lab_run"}
UPLOAD_STEP = 12

Action = Callable[[Guest], object]


def lesson() -> Iterator[tuple[str, Action]]:
    for step in range(1, STEPS + 1):
        yield f"Step {step}", lambda guest, step=step: guest.open(lesson=step).watch()
        if key := PRESSES.get(step):
            yield f"Step {step}'s show", lambda guest, key=key: guest.press(key).watch()
        if step == UPLOAD_STEP:
            yield "A small upload", lambda guest: guest.upload("mine.csv", small_file()).watch()


def small_file() -> bytes:
    """Each guest's differs, so the last step trains for each of them."""
    rows = (f"u{random.randrange(6)},i{random.randrange(10)}\n" for _ in range(25))
    return ("user,item\n" + "".join(rows)).encode()


def large_file() -> bytes:
    chance, contents = np.random.default_rng(0), pyarrow.BufferOutputStream()
    columns = {"user": (10**6, 1_050_000), "item": (10**5, 120_000), "time": (1.5e9, 1.6e9)}
    table = {name: chance.integers(*ends, LARGE_ROWS) for name, ends in columns.items()}
    pyarrow.csv.write_csv(pyarrow.table(table), contents)
    return contents.getvalue().to_pybytes()


def be_greedy(port: int, file: bytes, done: Event) -> Counter[str]:
    """Upload large files and train on each without end. When refused, delete all and go on."""
    guest, outcomes = Guest(port), Counter()
    for number in count():
        if done.is_set():
            break
        guest.complaints.clear()
        guest.open("data").upload(f"{number}.csv", file + b"%d,1,1500000000\n" % number).watch()
        outcomes[guest.complaints[0] if guest.complaints else "Read"] += 1
        if guest.complaints:
            if guest.open("workspace").has("workspace_clear"):
                guest.press("workspace_clear")
            done.wait(5)
            continue
        endless = {"set.lightgcn.steps": 1_000_000, "pace": "Full speed"}
        for seed in range(2):
            address = dict(parse_qsl(guest.query)) | endless | {"seed": seed}
            guest.open("train", **address).press("play").watch(5)
    guest.close()
    return outcomes


@contextmanager
def classroom(size: int, file: bytes | None) -> Iterator[tuple[list[Guest], psutil.Process]]:
    capped = {"EXPLORER_MEMORY_GB": str(CAP_GB)}
    with Server("--host", "127.1", environment=capped) as server, ThreadPoolExecutor() as pool:
        Guest(server.port).open("data").close()  # which waits for the imports
        guests, done = [Guest(server.port) for _ in range(size)], Event()
        greedy = file and pool.submit(be_greedy, server.port, file, done)
        try:
            yield guests, psutil.Process(server.process.pid)
        finally:
            done.set()
        if greedy:
            print("Large uploads:", dict(greedy.result()))
        print("Messages to the class:", dict(Counter(c for g in guests for c in g.complaints)))
        print("Tracebacks:", server.log.count("Traceback"), f"Peak: {peak(server)} MB", flush=True)
        for guest in guests:
            guest.close()


def peak(server: Server) -> int:
    """The most memory that the server has held, in MB. Only Linux tells it."""
    with open(f"/proc/{server.process.pid}/status") as status:  # noqa: PTH123
        kibibytes = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    return kibibytes * 1024 // 10**6


def longest_wait(guests: list[Guest], action: Action) -> float:
    def wait(place: int) -> float:
        time.sleep(SPREAD_SECONDS * place / len(guests))
        began = time.perf_counter()
        action(guests[place])
        return time.perf_counter() - began

    with ThreadPoolExecutor(len(guests)) as pool:
        return max(pool.map(wait, range(len(guests))))


def waits(size: int) -> None:
    with classroom(1, None) as (guests, _):
        alone = {name: longest_wait(guests, action) for name, action in lesson()}

    def row(name: str, action: Action) -> tuple[str, ...]:
        longest = longest_wait(guests, action)
        beyond = longest - alone[name] if "show" in name else longest
        return name, f"{alone[name]:.1f} s", f"{longest:.1f} s", f"{beyond:.1f} s"

    with classroom(size, large_file()) as (guests, _):
        header = "", "Alone", f"Longest of {size}", "Wait, beyond any show (target: 5 s)"
        print_table(header, (row(*each) for each in lesson()))


def soak(minutes: int) -> None:
    def keep_training(guest: Guest) -> int:
        seed = 0
        while time.monotonic() < deadline:
            address = {"graph": "recipes", "seed": seed, "pace": "Full speed"}
            guest.open("train", **address).press("play").watch()
            guest.open(lesson=1 + seed % STEPS).watch()
            seed += 1
        return seed

    def row(minute: int) -> tuple[int, ...]:
        held = [time.sleep(0.5) or process.memory_info().rss // 10**6 for _ in range(120)]
        return minute, min(held), int(np.median(held)), max(held)

    with classroom(3, large_file()) as (guests, process), ThreadPoolExecutor() as pool:
        deadline = time.monotonic() + 60 * minutes
        trainings = pool.map(keep_training, guests)
        print_table(("Minute", "Least MB", "Median", "Most"), map(row, range(1, minutes + 1)))
        print("Live trainings:", sum(trainings))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--guests", type=int, default=30)
    parser.add_argument("--soak", type=int, nargs="?", const=10, metavar="MINUTES")
    options = parser.parse_args()
    if options.soak:
        soak(options.soak)
    else:
        waits(options.guests)


if __name__ == "__main__":
    main()
