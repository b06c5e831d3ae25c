"""Seeded variants of the exercises as pages to print, and their answer key."""

import base64
import io
import zipfile
from dataclasses import dataclass
from functools import partial
from html import escape

import numpy as np
from scipy.sparse.csgraph import connected_components

from explorer import theme
from explorer.explanation.layers import Vectors
from explorer.graph.graph import Graph
from explorer.graph.nodes import adjacency, degree, is_user, node_count, node_name
from explorer.lab import exercises
from explorer.lab.bpr_step import LEARNING_RATE, Triple, step_questions, take_step
from explorer.lab.marking import Question, written

MOST_SIDE = 10  # users, or items, that fit the page
_USERS, _ITEMS, _EDGES = ("Ana", "Ben", "Cleo", "Dev"), ("Dal", "Laksa", "Pho", "Ramen", "Tacos"), 9
_ROW = 40  # pixels between nodes in the picture
STYLE = """
.sheet { max-width: 44rem; padding: 1rem; background: #fff; color: #111;
  font: 15px/1.45 Georgia, serif; }
.sheet h2 { margin: 0; padding: 0; color: inherit; font: bold 1.2em Georgia, serif; }
.sheet p, .sheet li { margin: 0.3em 0; font: inherit; }
@media screen { .sheet { margin: 0 0 1rem; border: 1px solid #8a919e66; } }
.sheet img { display: block; max-width: 100%; margin: 0.5em auto; }
@media print { .sheet { padding: 0; break-inside: avoid; margin-bottom: 2em; }
  .questions { break-after: page; } .questions li { margin-bottom: 5.5em; } }
"""


@dataclass(frozen=True)
class Variant:
    title: str
    graph: Graph
    start: Vectors
    tasks: list[tuple[str, list[Question]]]  # each with its wording


def why_not_printable(graph: Graph) -> str | None:
    if max(graph.n_users, graph.n_items) > MOST_SIDE:
        return f"A printed graph has up to {MOST_SIDE} users and {MOST_SIDE} items."
    if not exercises.users_with_a_triple(graph):
        return "The exercises need a user who has one item and lacks another."
    return None


def archive(count: int, seed: int, graph: Graph | None = None) -> bytes:
    """Zip the homework and its key as two files, so that one can be handed out alone."""
    variants = [variant(number, seed, graph) for number in range(1, count + 1)]
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, page in (("homework", questions_html), ("answer-key", answers_html)):
            head = f'<meta charset="utf-8"><title>{name}</title><style>{STYLE}</style>'
            document = f'<!doctype html><html lang="en">{head}{"".join(map(page, variants))}</html>'
            zipped.writestr(f"{name}-seed-{seed}.html", document)
    return file.getvalue()


def questions_html(variant: Variant) -> str:
    picture = base64.b64encode(_picture(variant).encode()).decode()
    edges = "; ".join(
        f"{name}: {', '.join(variant.graph.titles[variant.graph.history(user)]) or 'nothing'}"
        for user, name in enumerate(variant.graph.user_ids)
    )
    tasks = "".join(f"<li>{escape(wording)}</li>" for wording, _ in variant.tasks)
    return (
        f'<section class="sheet questions"><h2>{variant.title}</h2>'
        "<p>Name: ____________________ Give every number to two decimals or more.</p>"
        f'<img alt="The graph" src="data:image/svg+xml;base64,{picture}">'
        f"<p>Beside each node is its starting vector. The edges are {escape(edges)}.</p>"
        f"<ol>{tasks}</ol></section>"
    )


def answers_html(variant: Variant) -> str:
    tasks = "".join(
        f"<li>{'<br>'.join(escape(question.working) for question in questions)}</li>"
        for _, questions in variant.tasks
    )
    return f'<section class="sheet"><h2>{variant.title}: answers</h2><ol>{tasks}</ol></section>'


def variant(number: int, seed: int, given: Graph | None = None) -> Variant:
    """Each variant has a graph of its own, unless a printable one is given."""
    rng = np.random.default_rng([seed, number])
    graph = _random_graph(rng) if given is None else given
    start = exercises.easy_start(graph, int(rng.integers(2**31)))
    nodes, items = range(node_count(graph)), range(graph.n_users, node_count(graph))
    name, users = partial(node_name, graph), exercises.users_with_a_triple(graph)

    def pick(options: list[int]) -> int:
        return options[rng.integers(len(options))]

    busy = [node for node in nodes if degree(graph, node) > 1]
    weighed, summed, source = (pick(busy or users) for _ in range(3))
    # Each distance is equally likely, or else most variants would have the same answer.
    far = {len(exercises.shortest_path(graph, source, node)): node for node in nodes}
    beyond_neighbours = [node for length, node in far.items() if length > 2]
    target = pick(beyond_neighbours or [node for node in nodes if node != source])
    user = pick(users)
    own = exercises.neighbours(graph, user)
    triple = Triple(user, pick(own), pick([item for item in items if item not in own]))
    others = exercises.neighbours(graph, weighed)
    tasks = [
        (
            f"Give LightGCN's weight for each edge of {name(weighed)}.",
            [exercises.weight_question(graph, weighed, other) for other in others],
        ),
        (
            f"Work out layer 1 of {name(summed)}.",
            [exercises.layer_question(graph, summed, start)],
        ),
        (
            f"What is the least K at which the starting vector of {name(source)} is part of the "
            f"embedding of {name(target)}?",
            [exercises.reach_question(graph, source, target)],
        ),
        (
            f"Take one BPR step at K=0, with a learning rate of {LEARNING_RATE} and no penalty, "
            f"for the user {name(user)}, their item {name(triple.liked)} and the unseen item "
            f"{name(triple.other)}. Give the margin, the loss and the new vector of {name(user)}.",
            step_questions(graph, take_step(graph, triple, start)),
        ),
    ]
    return Variant(f"LightGCN by hand, variant {number} of seed {seed}", graph, start, tasks)


def _random_graph(rng: np.random.Generator) -> Graph:
    while True:
        users, items = np.divmod(rng.choice(len(_USERS) * len(_ITEMS), _EDGES, False), len(_ITEMS))
        graph = Graph.from_pairs(
            np.take(_USERS, users), np.take(_ITEMS, items), also_users=_USERS, also_items=_ITEMS
        )
        if connected_components(adjacency(graph))[0] == 1:
            return graph


def _picture(variant: Variant) -> str:
    graph = variant.graph
    height = _ROW * max(graph.n_users, graph.n_items)

    def place(node: int) -> tuple[int, float]:
        if is_user(graph, node):
            return 220, height * (node + 0.5) / graph.n_users
        return 400, height * (node - graph.n_users + 0.5) / graph.n_items

    shapes = [
        '<path d="M{},{} L{},{}" stroke="#444"/>'.format(*place(user), *place(item + graph.n_users))
        for user, item in zip(graph.users, graph.items, strict=True)
    ]
    for node in range(node_count(graph)):
        (x, y), name = place(node), escape(theme.shorten(node_name(graph, node), 18))
        corner, colour, side, gap = (
            (8, theme.USER, "end", -14) if is_user(graph, node) else (0, theme.ITEM, "start", 14)
        )
        shapes.append(
            f'<rect x="{x - 8}" y="{y - 8}" width="16" height="16" rx="{corner}" fill="{colour}"/>'
            f'<text x="{x + gap}" y="{y + 5}" text-anchor="{side}">'
            f"{name} {written(variant.start[node])}</text>"
        )
    size = f'width="620" height="{height}" font-family="Georgia, serif" font-size="15"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{"".join(shapes)}</svg>'
