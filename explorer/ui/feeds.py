"""New data for the components on a page, without a rerun.

A rerun has the browser go through the whole page, and Streamlit's timers ask for one whether or not
the last has been drawn. A browser asks its feed for more only once it has drawn what it had.
This imports nothing heavy, as the server starts with it.
"""

import secrets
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


@dataclass(eq=False)
class Feed:
    """One tab's. Only that tab is told its token."""

    token: str = field(default_factory=lambda: secrets.token_hex(16))
    version: int = 0  # a browser that has yet to draw the latest run gets nothing
    news: Callable[[], News] = dict
    seconds: float = 1.0  # at least, from one request to the next
    is_joinable: bool = False


_feeds: WeakValueDictionary[str, Feed] = WeakValueDictionary()


@contextmanager
def feeding() -> Iterator[Feed]:
    """Components that are mounted in the block follow the feed. Set its `news` there.

    `news` runs in another thread, where Streamlit cannot be called.
    """
    feed = st.session_state.setdefault("feed", Feed())
    _feeds[feed.token] = feed
    feed.news, feed.version, feed.is_joinable = dict, feed.version + 1, True
    try:
        yield feed
    finally:
        feed.is_joinable = False


def address() -> str | None:
    """For a component that is being mounted."""
    feed = st.session_state.get("feed")
    return f"feed/{feed.token}/{feed.version}" if feed and feed.is_joinable else None


def close() -> None:
    if feed := st.session_state.get("feed"):
        feed.news = dict


def _answer(request: Request) -> Response:
    from explorer.packing import pack

    feed = _feeds.get(request.path_params["token"])
    if feed is None:
        return Response(status_code=404)
    news = feed.news
    is_current = feed.version == request.path_params["version"]
    # Naming an encoding keeps the server from compressing it, which would cost more than it saves.
    headers = {"Cache-Control": "no-store", "Content-Encoding": "identity"}
    answer = {"news": news() if is_current else {}, "seconds": feed.seconds}
    return Response(pack(answer), headers=headers)


ROUTE = Route("/{base:path}feed/{token}/{version:int}", _answer)
