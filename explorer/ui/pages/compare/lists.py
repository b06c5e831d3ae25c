"""One user's history beside each run's list."""

from collections import Counter

import numpy as np
import streamlit as st

from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.ui.pages.compare.lineup import Lineup, choose_runs
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.text import safe
from explorer.ui.widgets.top_list import top_list

SHOWN = 10
NAMED = 5


def show(lineup: Lineup) -> None:
    state = current()
    graph, user, held_out = state.graph, state.user, lineup.held_out
    assert user is not None
    with controls.row():
        controls.user_control()
        titles = choose_runs("lists", lineup.titles, lineup.highlights)
    known = held_out.known if held_out else graph
    wanted = set(held_out.targets.history(user).tolist()) if held_out else set()
    lists = {}
    for title in titles:
        items = _list_of(lineup, title, user, known)
        lists[title] = items[items >= 0].tolist()
    counts = Counter(item for items in lists.values() for item in items)
    shared = {item for item, count in counts.items() if count > 1}

    first, *columns = st.columns(1 + max(2, len(titles)), gap="medium")
    with first:
        history = known.history(user)
        st.markdown(f"**History** :gray[({len(history):,})]")
        with st.container(height=26 * SHOWN + 8, border=False):
            top_list(graph, history[:200], None, key="user_history", empty="No items.")
    for number, (title, items) in enumerate(lists.items()):
        hits = len(wanted.intersection(items))
        with columns[number]:
            found = f" :gray[· finds {hits} of {len(wanted)}]" if wanted else ""
            st.markdown(f"**{safe(title)}**{found}")
            top_list(
                graph,
                items,
                None,
                key=f"user_list_{number}",
                hits=wanted,
                marked=shared,
                empty="No list.",
            )
    legend = "A dot marks an item that is on another of these lists too."
    if held_out:
        names = [safe(title) for title in graph.titles[sorted(wanted)[:NAMED]]]
        names += [f"and {len(wanted) - NAMED:,} more"] * (len(wanted) > NAMED)
        ticks = f"A tick marks one of this user's held-out test items: {', '.join(names)}."
        legend = f"{ticks if wanted else 'This user has no test item.'} {legend}"
    st.caption(legend)
    lineup.note_left_out()


def _list_of(lineup: Lineup, title: str, user: int, known: Graph) -> Indices:
    """The list that was scored. Of lists without a run, only the test users' are kept."""
    if lineup.held_out:
        scored = lineup.results(lineup.titles)[lineup.titles.index(title)].repeats[0].test
        if user in scored.users:
            return scored.lists[scored.users.searchsorted(user), :SHOWN]
    if run := lineup.runs.get(title):
        rank = run.model.rank if run.model.graph.user_degrees[user] else run.model.rank_newcomers
        return rank(np.array([user]), SHOWN, known).items[0]
    return np.empty(0, int)
