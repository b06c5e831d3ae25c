"""Whether the reasons are true: take them out, train again, and see if the item leaves the list.

For up to 300 users at each of three seeds, a rule names three reasons for their top item.
`python -m benchmarks.reasons FILE...` tries it on other data.
"""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.timing import print_table
from explorer.datasets.load import load
from explorer.explanation.flows import Flows, trace_flows
from explorer.explanation.layers import Probe
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.runs.make import refitted, train

SEEDS, USERS, TAKEN_OUT, LISTED, FEWEST_ITEMS = 3, 300, 3, 5, 10
FILES = {
    "Books": "books/interactions.csv",
    "MovieLens": "ml-latest-small/ratings.csv",
    "Online Retail": "online-retail/online_retail.csv.gz",
    "Last.fm": "lastfm/user_artists.dat.gz",
}


def at_random(flows: Flows) -> np.ndarray:
    return np.random.default_rng(flows.paths.user).random(len(flows.items))


def strongest_path(flows: Flows) -> np.ndarray:
    return (flows.paths.to_middles * flows.paths.to_targets[:, 0]).max(1).toarray()


def all_paths(flows: Flows) -> np.ndarray:
    return flows.reasons[:, 0]


RULES: dict[str, Callable[[Flows], np.ndarray]] = {
    "At random": at_random,
    "Strongest path": strongest_path,
    "Reasons": all_paths,
}


def effects(graph: Graph, seed: int) -> list[float]:
    """For each rule, the share of the users whose top item leaves their top five."""
    run = train(graph, refit=False, seed=seed)
    probe = Probe(refitted(run).model)
    candidates = np.flatnonzero(graph.user_degrees >= FEWEST_ITEMS)
    users = np.random.default_rng(seed).permutation(candidates)[:USERS].tolist()
    traced = [trace_flows(graph, user, probe.top(user, 1)[0].tolist()) for user in users]
    traced = [flows for flows in traced if flows.paths.totals[0]]

    def effect(rule: Callable[[Flows], np.ndarray]) -> float:
        keep = np.ones(graph.n_edges, bool)
        for flows in traced:
            named: Indices = np.argsort(-rule(flows), kind="stable")[:TAKEN_OUT]
            keep[graph.matrix.indptr[flows.paths.user] + named] = False
        # The same settings, steps and seed. Items that were taken out are still not offered.
        again = Probe(refitted(replace(run, data=graph.keep_edges(keep))).model, known=graph)
        stays = [f.paths.targets[0] in again.top(f.paths.user, LISTED)[0] for f in traced]
        return 1 - float(np.mean(stays))

    return [effect(rule) for rule in RULES.values()]


def main() -> None:
    files = {name: Path(name) for name in sys.argv[1:]} or {
        name: Path(os.environ["EXPLORER_TEST_DATA"], file) for name, file in FILES.items()
    }
    found = {}
    for name, file in files.items():
        graph = load(file).graph
        found[name] = np.mean([effects(graph, seed) for seed in range(SEEDS)], axis=0)
    found["Mean"] = np.mean(list(found.values()), axis=0)
    print_table(
        ["Top item leaves the top five", *RULES, "Against the strongest path"],
        (
            [
                name,
                *(f"{share:.1%}" for share in shares),
                f"{shares[2] / max(shares[1], 1e-9):.1f}×",
            ]
            for name, shares in found.items()
        ),
    )


if __name__ == "__main__":
    main()
