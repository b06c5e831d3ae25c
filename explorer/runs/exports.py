"""Exports of a run's vectors, and the command that reproduces it."""

import io
import json
import zipfile

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.formats.formulas import defuse
from explorer.recommenders.plugins import plugin_of
from explorer.recommenders.registry import card
from explorer.runs.run import Run
from explorer.shell import command_line
from explorer.training.recipes import default_recipe, settings_for

UNNAMED_DATA = "graph.csv"


def embedding_table(run: Run) -> pd.DataFrame:
    """A row per user, then per item: `kind`, `id`, `title`, `category`, and `e0`, `e1` and on."""
    labels, vectors = _labelled_vectors(run)
    return labels.join(pd.DataFrame(vectors).add_prefix("e"))


def projector_zip(run: Run) -> bytes:
    """A zip of `vectors.tsv` and `metadata.tsv`, the pair that Embedding Projector loads."""
    labels, vectors = _labelled_vectors(run)
    # The Projector splits at tabs and line ends, knows no quoting, and labels by the first column
    # that is not all numbers.
    is_number = pd.to_numeric(labels["title"], errors="coerce").notna()
    labels["title"] = labels["title"].mask(is_number, labels["kind"] + " " + labels["title"])
    names = ["title", "kind", "id", "category"]
    columns = [defuse(labels[name].str.replace(r"\s+", " ", regex=True)) for name in names]
    rows = [names, *zip(*columns, strict=True)]
    contents = io.BytesIO()
    with zipfile.ZipFile(contents, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("metadata.tsv", "".join("\t".join(row) + "\n" for row in rows))
        with archive.open("vectors.tsv", "w", force_zip64=vectors.size > 10**8) as file:
            np.savetxt(file, vectors, fmt="%.6g", delimiter="\t")
    return contents.getvalue()


def reproducing_command(run: Run) -> str:
    """The `train` command that makes this run again, unless it was stopped by hand."""
    settings, record, about = run.settings, run.record, card(run.settings.model)
    recipe = record.recipe if record.recipe in about.recipes else default_recipe(settings.model)
    words = ["lightgcn-explorer", "train", *(record.source or [UNNAMED_DATA])]
    if run.split and run.split.asked != "auto" and "--split" not in words:
        words += ["--split", run.split.asked] if run.data.times is not None else []
    if plugin := plugin_of(settings.model):
        words += ["--plugin", plugin.file]
    words += ["--model", settings.model]
    if not about.no_layers:
        words += ["--layers", str(settings.layers)]
    words += ["--recipe", recipe, "--seed", str(settings.seed)]
    fitted_on = run.split.train if run.split else run.data
    usual = settings_for(
        fitted_on, settings.model, recipe, layers=settings.layers, seed=settings.seed
    )
    for name, value in settings:
        if name != "choose" and (value != getattr(usual, name) or name in usual.choose):
            text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
            words += ["--set", f"{name}={text}"]
    if run.split and not record.refitted:
        words.append("--no-refit")
    return command_line(words)


def _labelled_vectors(run: Run) -> tuple[pd.DataFrame, np.ndarray]:
    embeddings, graph = run.model.embeddings(), run.data
    if embeddings is None:
        raise InputError(f"{card(run.settings.model).title} has no embeddings to export.")
    users = {"kind": "user", "id": graph.user_ids, "title": graph.user_ids, "category": ""}
    items = {"kind": "item", "id": graph.item_ids, "title": graph.titles}
    items["category"] = "" if graph.categories is None else graph.categories
    labels = pd.concat([pd.DataFrame(users), pd.DataFrame(items)], ignore_index=True)
    return labels, np.vstack([half.cpu().numpy() for half in embeddings])
