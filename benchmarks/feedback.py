"""The feedback loop on the recipes example: its time, and its final Gini over five seeds.

python -m benchmarks.feedback
"""

import time
from statistics import mean

from explorer.analysis.lab.feedback import Plan, Simulation, simulate
from explorer.graph.examples import example, planted

SEEDS = 5


def run(plan: Plan) -> Simulation:
    return simulate(example("recipes"), plan, planted("recipes"), device="cpu")


def main() -> None:
    start = run(Plan(["popularity"], rounds=1)).start_gini
    print(f"Ten rounds, from a Gini of {start:.3f}.\n")
    print("| Model | Policy | Seeds | Final Gini (range) | Satisfaction | Seconds, slowest |")
    print("|---|---|---|---|---|---|")
    for model, seeds in (("popularity", SEEDS), ("mf", 1), ("lightgcn", 1)):
        for policy in ("none", "fixed"):
            ends, seconds = [], []
            for seed in range(seeds):
                began = time.perf_counter()
                (rounds,) = run(Plan([model], [policy], seed=seed)).rounds.values()
                seconds.append(time.perf_counter() - began)
                ends.append(rounds[-1])
            ginis = [end.gini for end in ends]
            spread = f" ({min(ginis):.3f}–{max(ginis):.3f})" if seeds > 1 else ""
            print(
                f"| {model} | {policy} | {seeds} | {mean(ginis):.3f}{spread} | "
                f"{mean(end.satisfaction for end in ends):.2f} | {max(seconds):.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
