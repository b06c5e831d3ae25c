"""The Lab's figures: the feedback loop on the recipes example.

python -m benchmarks.feedback
"""

import time
from statistics import mean

from benchmarks.timing import print_table
from explorer.graph.examples import example, planted
from explorer.lab.feedback import Plan, Simulation, simulate

SEEDS = {"popularity": 5, "mf": 1, "lightgcn": 1}


def run(plan: Plan) -> Simulation:
    return simulate(example("recipes"), plan, planted("recipes"), device="cpu")


def row(model: str, policy: str, seeds: int) -> list[object]:
    ends, seconds = [], []
    for seed in range(seeds):
        began = time.perf_counter()
        (rounds,) = run(Plan([model], [policy], seed=seed)).rounds.values()
        seconds.append(time.perf_counter() - began)
        ends.append(rounds[-1])
    ginis = [end.gini for end in ends]
    spread = f" ({min(ginis):.3f}–{max(ginis):.3f})" if seeds > 1 else ""
    liked = f"{mean(end.satisfaction for end in ends):.2f}"
    return [model, policy, seeds, f"{mean(ginis):.3f}{spread}", liked, f"{max(seconds):.1f}"]


def main() -> None:
    print(f"Ten rounds, from a Gini of {run(Plan(['popularity'], rounds=1)).start_gini:.3f}.")
    print_table(
        ["Model", "Policy", "Seeds", "Final Gini (range)", "Satisfaction", "Seconds, slowest"],
        (row(model, policy, SEEDS[model]) for model in SEEDS for policy in ("none", "fixed")),
    )


if __name__ == "__main__":
    main()
