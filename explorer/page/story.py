"""What the page tells about a run, a comparison or an explanation."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np

from explorer.comparison.comparison import Comparison
from explorer.errors import InputError
from explorer.explanation.flows import LISTED
from explorer.explanation.layers import Probe
from explorer.explanation.scores import Explanation
from explorer.graph.examples import EXAMPLES
from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut
from explorer.maps.mapper import Map
from explorer.maps.nodes import SMALL
from explorer.maps.settling import Series
from explorer.page.document import Page
from explorer.page.examples import basket_example, flows_view, made_up_baskets, user_example
from explorer.page.findings import findings_of
from explorer.page.items import basket_scorer, kept_items, map_rows, map_view
from explorer.page.privacy import Privacy, example_name
from explorer.progress import SILENT, Progress
from explorer.recommenders.registry import model_title
from explorer.runs.filters import Ids, known_items, listed
from explorer.runs.library import data_label
from explorer.runs.run import Run
from explorer.training.metrics import TOP

MOST_NAMED = SMALL  # so that all the users of a small graph can be named


def show(
    result: Run | Comparison | Explanation,
    users: Ids = None,
    history: Ids = None,
    *,
    name: str = "",
    progress: Progress = SILENT,
) -> Page:
    """One offline page about a result. A notebook shows it, and `.save(path)` writes it.

    It holds no user's id or history, and no count or group of under five people.

    Args:
        result: A run or a comparison. Of an explanation, the page has just the flows.
        users: The ids of users to show as examples. Their ids and histories go into the file.
        history: Items for a further example, which the reader's own basket starts with.
        name: What to call the data. By default, the name of its file.
        progress: What the work reports to, and is stopped by.
    """
    if isinstance(result, Explanation):
        return _explanation_page(result)
    if not isinstance(result, Run | Comparison):
        raise InputError(f"A page shows a run or a comparison, not a {type(result).__name__}.")
    if isinstance(result, Run):
        runs, run, test = [result], result, None
    elif result.best_depth is None:
        raise InputError("There is nothing to report until K=0 and another depth have results.")
    else:
        runs = [each.run for each in result.depths.values()]
        run, test = result.depths[result.best_depth].run, result.bench.test
    graph = run.data
    privacy = Privacy(graph, named_users(graph, users))
    name = name or _data_name(run)
    if isinstance(result, Run):
        title, words = f"{_title(run)} on {name}", _run_findings(run, privacy)
    else:
        title, words = f"Does depth help on {name}?", findings_of(result, privacy)
    parts = _interactive_parts(runs, run, test, privacy, history, progress)
    named = graph.user_ids[privacy.named].tolist()
    facts = {"graph": graph, "today": date.today(), "named": named, "fewest": privacy.fewest}
    return Page.of(title, privacy, parts, **words, **facts)


def map_page(run: Run, flat: Map, title: str) -> Page:
    """A page with nothing but the map."""
    probe, privacy = Probe(run.model), Privacy(run.data, [])
    items = kept_items([probe], privacy)
    rows = map_rows(probe.graph, items, privacy)
    view = map_view([("", probe, flat)], items, rows) if len(items) > 1 else None
    return Page.of(title, privacy, {"map": view}, only="map")


def named_users(graph: Graph, users: Ids) -> list[int]:
    named = list(dict.fromkeys(map(graph.user_index, [] if users is None else listed(users))))
    if len(named) > MOST_NAMED:
        raise InputError(f"A page shows up to {MOST_NAMED} users, and {len(named):,} are named.")
    return named


def _interactive_parts(
    runs: Sequence[Run],
    best: Run,
    test: HeldOut | None,
    privacy: Privacy,
    history: Ids,
    progress: Progress,
) -> dict[str, Any]:
    """The examples, the map and the matrices for the reader's basket."""
    probes = {run: Probe(run.model, test.known if test else run.data) for run in runs}
    depths, graph, layers = list(probes.values()), best.model.graph, best.settings.layers
    items = kept_items(depths, privacy)
    maps = {}
    if len(items) > 1 and not best.model.card.no_map:
        maps = _maps(list(dict.fromkeys([runs[0], best])), progress.part(None, 0, 0.6))
    baskets = made_up_baskets(graph, items, maps.get(best))
    if history is not None and len(given := known_items(graph, history, "in the history")):
        baskets = {"Your items": given} | baskets
    examples: list[dict[str, Any]] = []
    tracing = progress.part("Tracing the examples", 0.6, 1)
    count = len(privacy.named) + len(baskets)
    for user in privacy.named:
        tracing(len(examples) / count)
        examples.append(user_example(user, depths, privacy, test, layers))
    for title, basket in baskets.items():
        tracing(len(examples) / count)
        examples.append(basket_example(title, basket, items, depths, privacy))
    parts = {"examples": examples, "chosen": runs.index(best), "items": len(items)}
    if not maps:
        return parts
    rows = map_rows(graph, items, privacy)
    titled = [(f"K={run.settings.layers}", probes[run], flat) for run, flat in maps.items()]
    scorers = [basket_scorer(probe, items) for probe in depths]
    return parts | {
        "map": map_view(titled, items, rows),
        "scorers": scorers if all(scorers) else None,
        "basket": np.flatnonzero(np.isin(items, next(iter(baskets.values())))).tolist(),
    }


def _maps(runs: list[Run], progress: Progress) -> dict[Run, Map]:
    series = Series([run.model for run in runs], first=len(runs) - 1)
    while not series.done:
        progress.part("Laying out the map")(series.share)
        series.work(0.5)
    return {run: flat for run, flat in zip(runs, series.maps, strict=True) if flat}


def _run_findings(run: Run, privacy: Privacy) -> dict[str, Any]:
    test, verdict = run.record.test, "This run has no test score."
    notes, method = [], [f"The recipe is {run.record.recipe}."]
    if test and test["users"] < privacy.fewest:
        verdict = "Under five users were tested, so the score is not shown."
    elif test:
        recall = test[f"recall@{TOP}"]
        verdict = f"A user's top {TOP} holds {recall:.1%} of their held-out items, on average."
        if run.data.n_items <= 2 * TOP:
            verdict = f"With only {run.data.n_items} items, a top {TOP} says little about a model."
        scores = (
            f"{run.record.test_title} Recall@{TOP} is {recall:.4f} and NDCG@{TOP} is "
            f"{test[f'ndcg@{TOP}']:.4f}, over {test.get('scored_users', test['users']):,} users."
        )
        notes = [scores, "These are offline figures."]
        method += [str(run.split or ""), *run.record.notes]
    commands = {_title(run): privacy.command(run)}
    return {"verdict": verdict, "notes": notes, "method": " ".join(method), "commands": commands}


def _explanation_page(explanation: Explanation) -> Page:
    privacy = Privacy(explanation.graph, [explanation.user])
    flows, item = privacy.flows(explanation.traced), explanation.item
    listed = explanation.traced.paths.targets[:LISTED]
    ranks = {each: rank for rank, each in enumerate(listed, 1)}
    view = flows_view(flows, privacy, ranks, 0, item) if item in flows.paths.targets else None
    return Page.of("The flows to an item", privacy, {"flows": view}, only="flows")


def _title(run: Run) -> str:
    return model_title(run.settings.model, run.settings.layers)


def _data_name(run: Run) -> str:
    if name := example_name(run.data):
        return EXAMPLES[name].title
    return data_label(run.record) if run.record.source else "this data"
