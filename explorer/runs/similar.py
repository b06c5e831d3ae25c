"""Each item's nearest items."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.errors import note
from explorer.graph.ids import Indices, some_of
from explorer.kernels.norms import unit_rows
from explorer.kernels.propagation import Embeddings
from explorer.kernels.ranking import NO_ITEM, Ranking, Scorer, top_n
from explorer.kernels.sparse import dense_on
from explorer.progress import SILENT, Progress
from explorer.recommenders.abilities import NEW_ITEMS
from explorer.recommenders.shared.knn import unit_length
from explorer.runs.filters import Ids, known_items, listed, offered_items
from explorer.runs.run import Run
from explorer.runs.serving import as_table, check_top


def similar(
    run: Run,
    item: Ids = None,
    top: int = 10,
    *,
    exclude: Ids = None,
    only: Ids = None,
    category: Ids = None,
    watch: Callable[[float], None] | None = None,
) -> pd.DataFrame:
    """Items' neighbours, by the cosine of their vectors or, if a model has none, of their users.

    Args:
        run: A trained or opened run.
        item: One id or several; by default, every item.
        top: How many neighbours each gets.
        exclude, only, category: Which items may be neighbours, as for `recommend`.
        watch: Told the share of the items that is done.

    Returns:
        The columns `item`, `rank`, `neighbour`, `title` (the neighbour's) and `score`.
    """
    check_top(top)
    graph = run.data
    items: Indices
    if item is None:
        items = np.arange(graph.n_items)
    elif len(wanted := listed(item)) == 1:
        items = np.array([graph.item_index(wanted[0])])
    else:
        items = known_items(graph, wanted, "to find neighbours for")
    offered = offered_items(graph, exclude, only, category)
    ranking = nearest_items(run, items, top, offered, Progress.watched_by(watch))
    if item is not None and len(lonely := items[(ranking.items == NO_ITEM).all(1)]):
        note(f"No neighbour, for want of edges: {some_of(graph.item_ids[lonely].tolist())}.")
    table = as_table(graph, graph.item_ids[items], ranking, np.full(len(items), "model"))
    return table.drop(columns="basis").rename(columns={"item": "neighbour", "user": "item"})


def nearest_items(
    run: Run, items: Indices, n: int, offered: Indices | None = None, progress: Progress = SILENT
) -> Ranking:
    """Find neighbours by index. An item with no edge or tag is untrained, and is left out."""
    model, graph = run.model, run.data
    offered = graph.item_tie_order if offered is None else offered
    vectors = run.scorer if isinstance(run.scorer, Embeddings) else model.embeddings()
    scorer: Scorer
    if vectors is None:
        placed, scorer = graph.item_degrees > 0, _shared_users(run)
    else:
        tagged = model.graph.tag_counts * model.graph.links.tag_weight
        placed = (model.graph.item_degrees + tagged > 0) | model.can(NEW_ITEMS)
        scorer = Embeddings(*[unit_rows(vectors.items)] * 2)
    itself = sparse.eye_array(graph.n_items, format="csr")
    ranking = top_n(scorer, items, itself, n, offered[placed[offered]], model.device, progress)
    ranking.items[~placed[items]] = NO_ITEM
    if vectors is None:
        ranking.items[ranking.scores <= 0] = NO_ITEM
    return ranking


def _shared_users(run: Run) -> Scorer:
    rows = unit_length(run.data.matrix.T.tocsr())
    columns = rows.T.tocsr()
    return lambda items: dense_on(items.device, rows[items.cpu().numpy()] @ columns)
