"""`make bench-gpu`: does this card give the CPU's results, and how fast is it?

It downloads nothing, and prints a table that can be pasted into a bug report.
"""

import os
import platform
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import torch

import explorer
from benchmarks.data import train_and_test
from benchmarks.peers import pyg_step
from benchmarks.steps import our_step
from benchmarks.timing import print_table, seconds, typical
from explorer.datasets.catalogue import catalogue
from explorer.graph.examples import example
from explorer.graph.generator import generate
from explorer.kernels.devices import CPU, choose_device, device_name
from explorer.kernels.fast_paths import CAPTURE, TRITON, FastPath, first_line
from explorer.recommenders.registry import MODELS
from explorer.runs.run import Run
from explorer.testing import all_scores, suited

Check = Callable[[], str]  # gives what it found, or raises

MOST_SCORE_GAP = 1e-3  # as a share of the largest score
MOST_RECALL_GAP = 0.03  # the devices draw different samples, so they differ as two seeds do


@cache
def trained(name: str, device: str) -> Run:
    graph = suited(example("recipes"), name)
    return explorer.train(graph, name, device=device, refit=False, choose=[])


def for_every_model(gap_of: Callable[[str], float], most: float) -> str:
    gaps, faults = [], []
    for name in MODELS:
        try:
            gaps.append(gap_of(name))
            assert gaps[-1] <= most, f"differs by {gaps[-1]:.2g}"
        except Exception as error:
            faults.append(f"{name}: {first_line(error)}")
    assert not faults, "; ".join(faults)
    return f"{len(gaps)} models, largest gap {max(gaps):.2g}"


def score_gap(name: str) -> float:
    run = trained(name, "cpu")
    with tempfile.TemporaryDirectory() as folder:
        on_card = explorer.open_run(explorer.save_run(run, Path(folder, "run")), "cuda")
    expected, found = all_scores(run.model), all_scores(on_card.model).cpu()
    return float((found - expected).abs().max() / expected.abs().max())


def recall_gap(name: str) -> float:
    cpu, card = (trained(name, device).record.test["recall@20"] for device in ("cpu", "cuda"))
    return abs(card - cpu)


def two_at_once() -> str:
    def scores(seed: int) -> torch.Tensor:
        run = explorer.train(example("recipes"), device="cuda", seed=seed, refit=False, choose=[])
        return all_scores(run.model).cpu()

    with ThreadPoolExecutor(2) as threads:
        together = torch.stack(list(threads.map(scores, (0, 1))))
    alone = torch.stack([scores(0), scores(1)])
    gap = float((together - alone).norm() / alone.norm())
    assert gap < 0.01, f"scores differ by {gap:.2g} from those of each training alone"
    return f"as each alone, gap {gap:.2g}"


def the_map() -> str:
    return f"laid out in {seconds(lambda: explorer.map_of(trained('lightgcn', 'cuda'))):.1f} s"


def milliseconds(step: Callable[[], object], in_a_row: int) -> float:
    """Steps are queued one behind another, as in a training."""
    return 1e3 * typical(lambda: [step() for _ in range(in_a_row)], 3) / in_a_row


def default_step() -> str:
    graph = generate(30_000, 40_000, 800_000 / (30_000 * 40_000), tastes=8).graph
    cpu, card = (
        milliseconds(our_step(graph, device), 5) for device in (CPU, choose_device("cuda"))
    )
    return f"{card:.2f} ms, against {cpu:.0f} ms on the CPU"


def papers_step() -> str:
    graph, device = train_and_test("gowalla")[0], choose_device("cuda")
    ours = milliseconds(our_step(graph, device, recipe="paper"), 50)
    if not find_spec("torch_geometric"):
        return f"{ours:.2f} ms"
    return f"{ours:.2f} ms, {milliseconds(pyg_step(graph, device), 50) / ours:.1f}× PyG"


def published_accuracy(recipe: str) -> str:
    graph, test = train_and_test("gowalla")
    fitted = partial(explorer.train, recipe=recipe, test=test, device="cuda")
    fitted(graph, steps=3)  # compiles the kernels
    records = [fitted(replace(graph), seed=seed).record for seed in range(3)]
    recall = statistics.mean(record.test["recall@20"] for record in records)
    time = statistics.median(record.seconds["train"] for record in records)
    return f"Recall@20 {recall:.4f} in {time:.2f} s"


def comparison() -> str:
    graph, sweep = train_and_test("gowalla")[0], explorer.Sweep(device="cuda")
    return f"{seconds(lambda: explorer.compare(graph, sweep)):.0f} s"


def in_use(path: FastPath) -> str:
    return f"given up: {path.fault}" if path.fault else "in use"


def has_gowalla() -> bool:
    if folder := os.environ.get("EXPLORER_TEST_DATA"):
        return Path(folder, "gowalla").is_dir()
    return catalogue()["gowalla"].is_cached


def checks() -> Iterator[tuple[str, Check]]:
    yield (
        "The same weights score as on the CPU",
        partial(for_every_model, score_gap, MOST_SCORE_GAP),
    )
    yield "Training reaches the CPU's recall", partial(for_every_model, recall_gap, MOST_RECALL_GAP)
    yield "Two trainings at once", two_at_once
    yield "The map", the_map
    yield "A default step on 800,000 edges", default_step
    if has_gowalla():
        yield "Gowalla: the paper's step", papers_step
        for recipe in ("softmax-gowalla", "bpr-gowalla"):
            yield f"Gowalla: `{recipe}`", partial(published_accuracy, recipe)
        yield "Gowalla: `compare`", comparison
    for path in (TRITON, CAPTURE):
        yield path.title, partial(in_use, path)


def main() -> None:
    try:
        device = choose_device("cuda")
    except explorer.InputError as error:
        sys.exit(str(error))
    card, failed = torch.cuda.get_device_properties(device), []
    print(
        f"{device_name(device)}, capability {card.major}.{card.minor}, "
        f"{card.total_memory / 2**30:.0f} GB; torch {torch.__version__}, "
        f"CUDA {torch.version.cuda}; Python {platform.python_version()} on {platform.system()}"
    )

    def outcome(check: Check) -> str:
        try:
            return check()
        except Exception as error:  # the other rows still help whoever reads the report
            failed.append(check)
            return f"**FAILED** {first_line(error)}"

    print_table(["Check", "Result"], ([title, outcome(check)] for title, check in checks()))
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
