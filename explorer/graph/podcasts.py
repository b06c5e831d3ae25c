"""The synthetic podcasts example: listeners who follow each other, and episodes in series.

People keep to a few series, which they mostly share with their circle of friends.
"""

import tomllib
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from explorer.graph.events import DAY, Events
from explorer.graph.graph import Graph
from explorer.locations import bundled

NEW_LISTENER = "Nina"  # has friends, and has heard nothing
NEW_EPISODE = "Night Sky 13"  # has a series, and nobody has heard it
LISTENERS, CIRCLE, EPISODES_EACH = 600, 10, 12
_FIRST_DAY, _DAYS = np.datetime64("2025-01-06", "us").astype(np.int64), 360
_OWN_SERIES, _OTHER_SERIES = 0.11, 0.002  # the chance of hearing one of its episodes


def podcasts() -> Graph:
    rng, people = np.random.default_rng(0), _words("recipes")
    topics = {name: topic for topic, all_ in _words("podcasts")["topics"].items() for name in all_}
    series = pd.Index(list(topics))
    names = map(" ".join, product(people["first_names"].split(), people["last_names"].split()))
    listeners = rng.permutation(list(names))[:LISTENERS]
    circles = np.arange(LISTENERS) // CIRCLE

    # A circle shares three series. Each member drops some, and adds one of their own.
    shared = rng.random((circles[-1] + 1, len(series))).argsort(axis=1)[:, :3]
    keeps = np.zeros((LISTENERS, len(series)), bool)
    np.put_along_axis(keeps, shared[circles], rng.random((LISTENERS, 3)) < 0.9, axis=1)
    keeps[np.arange(LISTENERS), rng.integers(len(series), size=LISTENERS)] = True

    of_series, number = np.divmod(np.arange(len(series) * EPISODES_EACH), EPISODES_EACH)
    titles = series[of_series] + " " + pd.Index(number + 1).astype("str")
    released = (number + rng.random(len(series))[of_series]) * 0.95 * _DAYS / EPISODES_EACH
    joined = _DAYS * np.maximum(rng.uniform(-2, 0.98, LISTENERS), 0)
    chances = np.where(keeps[:, of_series], _OWN_SERIES, _OTHER_SERIES)
    users, items = np.nonzero(rng.random(chances.shape) < chances)
    days = rng.uniform(np.maximum(released[items], joined[users]), _DAYS)
    soon = rng.random(len(days)) < 0.5  # the others come to an episode at any time later
    days[soon] -= 0.9 * (days - np.maximum(released[items], joined[users]))[soon]
    times = _FIRST_DAY + (days * 1440).astype(np.int64) * (DAY // 1440)
    graph = Graph.from_pairs(listeners[users], titles[items], Events(times, dated=True))

    followers = np.arange(LISTENERS).repeat(3)
    followed = circles[followers] * CIRCLE + rng.integers(CIRCLE, size=len(followers))
    followed = np.where(rng.random(len(followed)) < 0.85, followed, rng.permutation(followed))
    latest = series.get_loc(NEW_EPISODE.rpartition(" ")[0])
    heard = np.bincount(users, np.where(of_series[items] == latest, 1, -1))
    fans = np.argsort(-heard, kind="stable")[:2]
    friends = [*zip(listeners[followers], listeners[followed], strict=True)]
    friends += [(NEW_LISTENER, fan) for fan in listeners[fans]]
    tags = pd.Series([*series[of_series], series[latest]], [*titles, NEW_EPISODE])
    graph = graph.with_links(friends, tags.items(), tag_kind="series")
    return graph.with_item_table(tags.map(topics).to_frame("category"))


def _words(example: str) -> dict[str, Any]:
    return tomllib.loads((bundled("data") / f"{example}.toml").read_text(encoding="utf-8"))
