"""Colourings: a byte for each row of a map, and what the bytes mean."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from explorer import theme
from explorer.graph.derived import per_graph
from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut
from explorer.kernels.ranking import Scorer, score_rows, top_n
from explorer.maps.nodes import drawn
from explorer.maps.terms import has_telling_categories, years
from explorer.training.metrics import TOP, Evaluation

Colouring = dict[str, Any]
"""`title`, `codes`, the `palette` that they index, and either `names` for it or its two `ends`.

`others` names the rows that have NO_VALUE, and `ofUsers` says that only users have values.
"""

PLAIN_USER, NO_VALUE = 254, 255
MOST_COLUMNS = 12
MOST_SERVED = 5000  # users whose lists are made for one colouring

# Data may have more categories than the theme has colours. These suit light and dark pages alike.
PALETTE = (
    *("#ef8326", "#14b0a6", "#e255a8", "#8fb82a", "#e0453a", "#e6b800", "#9a6bf0", "#25b0e8"),
    *("#b06f42", "#2fa852", "#f58f9f", "#5a6fe0", "#b8389a", "#8f8f2e", "#6fcf9f", "#c9a0dc"),
)
_RAMP_STOPS = ("#6d80bd", "#2fb5b0", "#aec92f", "#f5a01e", "#e5384f")
_LEVELS = 32
_BETTER, _WORSE = "#14b0a6", "#e0453a"


def _ramp() -> list[str]:
    stops = np.array([list(bytes.fromhex(stop[1:])) for stop in _RAMP_STOPS])
    at = np.linspace(0, len(stops) - 1, _LEVELS)
    mixed = np.stack([np.interp(at, range(len(stops)), channel) for channel in stops.T], 1)
    return ["#" + row.tobytes().hex() for row in mixed.round().astype(np.uint8)]


RAMP = _ramp()


@per_graph
def graph_colourings(graph: Graph) -> dict[str, Colouring]:
    """The colourings that need no model, by key. The first is the graph's default."""
    rows, table = drawn(graph), pd.DataFrame() if graph.item_table is None else graph.item_table
    names = sorted(
        table.columns.drop("title", errors="ignore"), key=lambda name: name != "category"
    )
    columns = {
        f"column:{name}": _by_column(str(name), table[name].iloc[rows.items], len(rows.users))
        for name in names[:MOST_COLUMNS]
    }
    if "year" not in table and (dates := years(graph)).count() > graph.n_items / 2:
        columns["year"] = _by_column("year", dates.iloc[rows.items], len(rows.users))
    degrees = rows.degrees
    kinds = np.where(rows.nodes < graph.n_users, PLAIN_USER, 0).astype(np.uint8)
    usual: dict[str, Colouring] = {
        # The regions' codes change as the map moves, so they come with each frame.
        "region": {"title": "Region", "palette": PALETTE, "names": []},
        "kind": {
            "title": "User or item",
            "codes": kinds,
            "palette": [theme.ITEM],
            "names": ["Items"],
        },
        "degree": _by_number("Degree", np.log1p(degrees), (degrees.min(), degrees.max())),
    }
    del usual["region" if rows.small else "kind"]
    if has_telling_categories(graph):
        return {"column:category": columns["column:category"]} | usual | columns
    return usual | columns


@torch.no_grad()
def by_scores(graph: Graph, scorer: Scorer, device: torch.device, user: int) -> Colouring:
    rows = drawn(graph)
    scores = score_rows(scorer, torch.tensor([user], device=device))[0].float().cpu().numpy()
    scores = scores[rows.items].clip(np.quantile(scores, 0.05))
    return _of_items(_by_number("Score", scores, (scores.min(), scores.max())), len(rows.users))


def by_recall(graph: Graph, scorer: Scorer, device: torch.device, held_out: HeldOut) -> Colouring:
    """How well each user is served. One without a held-out item has no value."""
    rows = drawn(graph)
    users = asked = np.intersect1d(held_out.returning_users, rows.users)
    if len(users) > MOST_SERVED:
        users = np.sort(np.random.default_rng(0).choice(users, MOST_SERVED, replace=False))
    lists = top_n(scorer, users, held_out.known.matrix, TOP, graph.item_tie_order, device).items
    recalls = np.full(len(rows.nodes), np.nan)
    recalls[rows.row_of[users]] = Evaluation(held_out, users, lists).recalls
    title = f"Recall@{TOP}" + (f" of {len(users):,} users" if len(users) < len(asked) else "")
    red_for_the_worst = {"palette": RAMP[::-1], "ofUsers": True}
    return _by_number(title, recalls, (0, 1), (0, 1)) | red_for_the_worst


def by_gain(graph: Graph, gains: np.ndarray) -> Colouring:
    """`gains` has the hits that each user gains from depth, or NaN for one who was not tested."""
    rows = drawn(graph)
    codes = np.full(len(rows.nodes), NO_VALUE, np.uint8)
    codes[np.flatnonzero(gains[rows.users] > 0)] = 0
    codes[np.flatnonzero(gains[rows.users] < 0)] = 1
    return {
        "title": "Who gains",
        "codes": codes,
        "palette": (_BETTER, _WORSE),
        "names": [f"Better ({np.sum(gains > 0):,})", f"Worse ({np.sum(gains < 0):,})"],
        "others": "Unchanged or untested" if np.isnan(gains).any() else "Unchanged",
        "ofUsers": True,
    }


def _by_column(name: str, values: pd.Series, users: int) -> Colouring:
    title = name[:1].upper() + name[1:]
    if name != "category" and pd.api.types.is_numeric_dtype(values) and values.nunique() > 2:
        numbers = values.to_numpy(float, na_value=np.nan)
        numbers = np.where(np.isfinite(numbers), numbers, np.nan)
        ends = tuple(np.nanquantile(numbers, [0.02, 0.98], method="nearest"))
        return _of_items(_by_number(title, numbers, ends, ends), users)
    text = values.astype("str")
    if name != "category":
        text = text.str.replace(r"\|.*", "", regex=True)  # of several tags, the first
    common = text.value_counts().index.drop(["Other", ""], errors="ignore")[: len(PALETTE)]
    codes = common.get_indexer(text).astype(np.uint8)  # −1 wraps round to NO_VALUE
    found = {"title": title, "codes": codes, "palette": PALETTE, "names": common.tolist()}
    return _of_items(found | {"others": "Other" if NO_VALUE in codes else ""}, users)


def _by_number(
    title: str, values: np.ndarray, ends: tuple, span: tuple[float, float] | None = None
) -> Colouring:
    """`span` is the range of `values` that the ramp covers, and `ends` is how it is labelled."""
    least, most = span or (values.min(), values.max())
    levels = ((values - least) / ((most - least) or 1)).clip(0, 1) * (_LEVELS - 1)
    codes = np.nan_to_num(levels.round(), nan=NO_VALUE).astype(np.uint8)
    texts = [f"{end:.0f}" if abs(end) >= 100 else f"{end:.3g}" for end in ends]
    return {"title": title, "codes": codes, "palette": RAMP, "ends": texts}


def _of_items(colouring: Colouring, users: int) -> Colouring:
    return colouring | {"codes": np.r_[np.full(users, PLAIN_USER, np.uint8), colouring["codes"]]}
