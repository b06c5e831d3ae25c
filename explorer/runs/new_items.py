"""Neighbours for items that nobody has yet, from their features alone."""

from typing import Any, cast

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from explorer.errors import InputError
from explorer.formats.items import read_facts
from explorer.formats.options import DataOptions
from explorer.formats.reading import Reading
from explorer.formats.sources import opened
from explorer.kernels.norms import unit_rows
from explorer.kernels.propagation import Embeddings
from explorer.kernels.ranking import top_n
from explorer.recommenders.abilities import NEW_ITEMS
from explorer.recommenders.builtin.pinsage import PinSage
from explorer.recommenders.registry import card, models_that_can
from explorer.runs.filters import Ids, offered_items
from explorer.runs.run import Run
from explorer.runs.serving import as_table, check_top


def feature_columns(run: Run) -> list[str]:
    """Return the columns of the item table that the model can place a new item by."""
    return cast(PinSage, run.model).feature_columns()


def why_no_new_items(run: Run) -> str | None:
    title = run.model.card.title
    if not run.model.can(NEW_ITEMS):
        others = " or ".join(card(name).title for name in models_that_can(NEW_ITEMS))
        return (
            f"{title} knows an item only by its edges, so it cannot place a new one. {others} "
            "can, from the item's features."
        )
    if not feature_columns(run):
        return (
            f"These items have no features, so {title} learned from their ids alone and cannot "
            "serve new items. Train it with an item table."
        )
    return None


def read_new_items(source: Any) -> pd.DataFrame:
    """An item table by id, from a file or a DataFrame whose first column names the items."""
    with opened(source, Reading("items", DataOptions())) as reading:
        return read_facts(reading)


def neighbours_of_new_items(
    run: Run, items: pd.DataFrame, top: int = 10, **filters: Ids
) -> pd.DataFrame:
    """The catalogue's nearest items, by cosine, to each row of `items`.

    Args:
        run: A run of a model that can place new items, trained with an item table.
        items: Indexed by name, with some of the columns of the run's item table.
        top: How many neighbours each gets.
        **filters: `exclude`, `only` and `category`, as for `recommend`.

    Returns:
        The columns of `recommend`, with `new_item` in place of `user`.
    """
    check_top(top)
    if reason := why_no_new_items(run):
        raise InputError(reason)
    model, graph = cast(PinSage, run.model), run.data
    if "category" in items and "tags" not in items:  # A model may have learned them as tags.
        items = items.assign(tags=items["category"])
    with torch.no_grad():
        vectors = Embeddings(model.embed_new(items), model.embeddings().items).map(unit_rows)
    nothing_known = sparse.csr_array((len(items), graph.n_items))
    rows = np.arange(len(items))
    ranking = top_n(
        vectors, rows, nothing_known, top, offered_items(graph, **filters), model.device
    )
    table = as_table(graph, items.index.astype("str"), ranking, np.full(len(items), "model"))
    return table.rename(columns={"user": "new_item"})
