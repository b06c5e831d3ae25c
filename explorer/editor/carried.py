"""A small graph as text that a link can carry: its name, its nodes' names, edges and links."""

import base64
import zlib
from typing import Annotated

import pandas as pd
from pydantic import BaseModel, Field

from explorer.editor.edits import MOST_NODES, why_not_editable
from explorer.errors import InputError
from explorer.graph.graph import Graph

MOST_LINK_CHARACTERS = 4000  # of a whole query; web servers commonly refuse 8,000
_MOST_UNPACKED_BYTES = 200_000

Names = Annotated[list[Annotated[str, Field(min_length=1)]], Field(max_length=MOST_NODES)]


class _Carried(BaseModel):
    name: str = Field(min_length=1, max_length=200)
    users: Names
    items: Names
    titles: Names = []
    histories: list[list[Annotated[int, Field(ge=0)]]]
    friends: list[tuple[int, int]] = []
    tags: dict[str, list[int]] = Field(default={}, max_length=MOST_NODES)


def packed(name: str, graph: Graph) -> str:
    if why_not_editable(graph):
        raise InputError(f"A link carries a graph of up to {MOST_NODES} nodes.")
    titles, items = list(graph.titles), list(graph.item_ids)
    carried = _Carried(
        name=name[:200],
        users=list(graph.user_ids),
        items=items,
        titles=[] if titles == items else titles,
        histories=[graph.history(user).tolist() for user in range(graph.n_users)],
        friends=graph.links.friends.tolist(),
        tags={
            tag: graph.links.tagged[graph.links.tagged[:, 1] == number, 0].tolist()
            for number, tag in enumerate(graph.links.tag_ids)
        },
    )
    text = carried.model_dump_json(exclude_defaults=True)
    return base64.urlsafe_b64encode(zlib.compress(text.encode(), 9)).decode().rstrip("=")


def unpacked(text: str) -> tuple[str, Graph]:
    try:
        data = base64.urlsafe_b64decode(text[:MOST_LINK_CHARACTERS] + "==")
        carried = _Carried.model_validate_json(
            zlib.decompressobj().decompress(data, _MOST_UNPACKED_BYTES)
        )
        histories = list(zip(carried.users, carried.histories, strict=True))
        graph = Graph.from_pairs(
            [user for user, items in histories for _ in items],
            [carried.items[item] for _, items in histories for item in items],
            also_users=carried.users,
            also_items=carried.items,
        )
        graph = graph.with_links(
            [(carried.users[one], carried.users[other]) for one, other in carried.friends],
            [(carried.items[item], tag) for tag, items in carried.tags.items() for item in items],
        )
        if carried.titles:
            graph = graph.with_item_table(pd.DataFrame({"title": carried.titles}, carried.items))
    except (ValueError, IndexError, zlib.error) as error:
        raise InputError("The graph in this link is damaged. Was the link cut short?") from error
    return carried.name, graph
