"""How background work reaches the page: the browser polls its tab's feed for new data.

A browser asks again only once it has drawn the last answer, so it is never flooded. A feed can also
ask for a rerun. This module imports nothing heavy, as the server starts with it.
"""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

# New values for components' data, by their keys. None asks for a rerun instead.
News = dict[str, dict[str, Any]] | None
MOST_POLLS_A_SECOND = 25  # of all tabs together


@dataclass
class Source:
    news: Callable[[], News] = dict  # runs in another thread, where Streamlit cannot be called
    seconds: float = 1.0  # between polls, at least


@dataclass(eq=False)
class _Feed:
    """The sources of one run of one tab. Only that tab is told the token."""

    token: str = field(default_factory=lambda: secrets.token_hex(16))
    sources: list[Source] = field(default_factory=list)
    is_open: bool = False
    on_poll: Callable[[], object] = dict
    polled: float = 0.0


_feeds: WeakValueDictionary[str, _Feed] = WeakValueDictionary()


def begin_run(on_poll: Callable[[], object]) -> None:
    """Start a new feed, so that a browser that has yet to draw this run gets no news."""
    _feeds.pop(_feed().token, None)
    _feed().sources.clear()  # Streamlit keeps the old feed, which must not hold a deleted graph
    st.session_state.feed = _Feed(on_poll=on_poll)


@contextmanager
def feeding() -> Iterator[Source]:
    """Add a source to the feed. Components that are mounted in the block receive its news."""
    feed, source = _feed(), Source()
    _feeds[feed.token] = feed
    feed.sources.append(source)
    was_open, feed.is_open = feed.is_open, True
    try:
        yield source
    finally:
        feed.is_open = was_open


def is_active() -> bool:
    return bool(_feed().sources)


def crowd() -> int:
    """The number of tabs that are following a job."""
    feeds = (reference() for reference in _feeds.valuerefs())
    return sum(time.monotonic() - feed.polled < 5 for feed in feeds if feed)


def address() -> str | None:
    """Where a component that is being mounted should poll, if it is inside `feeding`."""
    feed = _feed()
    return f"feed/{feed.token}" if feed.is_open else None


def _feed() -> _Feed:
    return st.session_state.setdefault("feed", _Feed())


def _gather(sources: list[Source]) -> News:
    gathered: dict[str, dict[str, Any]] = {}
    for source in sources:
        if (news := source.news()) is None:
            return None
        gathered |= news
    return gathered


def _answer(request: Request) -> Response:
    from explorer.packing import pack

    feed = _feeds.get(request.path_params["token"], _Feed())
    feed.on_poll()
    sources, feed.polled = list(feed.sources), time.monotonic()
    seconds = min((source.seconds for source in sources), default=1.0)
    seconds = max(seconds, crowd() / MOST_POLLS_A_SECOND)
    # Naming an encoding keeps the server from compressing it, which would cost more than it saves.
    headers = {"Cache-Control": "no-store", "Content-Encoding": "identity"}
    return Response(pack({"news": _gather(sources), "seconds": seconds}), headers=headers)


ROUTE = Route("/{base:path}feed/{token}", _answer)
