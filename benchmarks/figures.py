"""Where the docs' accuracy figures stand, and how each is measured. `drift` reruns them.

The data come from $EXPLORER_TEST_DATA.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.data import data_file, train_and_test
from benchmarks.splits import fixed_split, linked_split, rating_split, retail
from explorer import compare, load, neighbours_of_new_items, train
from explorer.comparison.request import Candidate
from explorer.graph.graph import Graph
from explorer.graph.held_out import hold_out
from explorer.graph.split import split_graph
from explorer.lab.mistakes import MISTAKES
from explorer.lab.trials import run_trial
from explorer.recommenders.registry import MODELS, card
from explorer.recommenders.settings import Settings
from explorer.training.loop import fit
from explorer.training.metrics import evaluate
from explorer.training.recipes import changed, settings_for

Measure = Callable[[int], Sequence[float]]  # from a seed, to the numbers of one cell or sentence
Row = dict[str, str]


class Table(NamedTuple):
    name: str
    page: str
    header: str  # how its first line begins
    columns: Sequence[str]  # those that hold our figures
    measure: Callable[[Row, str], Measure]  # for a row and a column


class Sentence(NamedTuple):
    name: str
    page: str
    pattern: str  # with a group for each figure
    measure: Measure


@cache
def tested(data: Callable, name: str, model: str, seed: int, **chosen: object) -> dict[str, float]:
    """Kept, since several cells may show one run."""
    graph, test = data(name)
    return train(graph, model, test=test, seed=seed, refit=False, **chosen).record.test


def scores(keys: Sequence[str], data: Callable, name: str, model: str, **chosen: object) -> Measure:
    return lambda seed: [tested(data, name, model, seed, **chosen)[key] for key in keys]


def model_titled(title: str) -> str:
    """Such as "pinsage" for "PinSage, on ids alone"."""
    return {card(name).title: name for name in MODELS}[title.strip("*").partition(",")[0]]


def of_recipe(row: Row, column: str) -> Measure:
    recipe, model = row["Recipe"].strip("`"), row.get("Model", "lightgcn").strip("`")
    return scores([column.lower()], train_and_test, recipe.rpartition("-")[2], model, recipe=recipe)


def of_published(row: Row, column: str) -> Measure:
    name, model = row["Data"].lower(), model_titled(row["Model"])
    recipe = next(
        it["recipe"] for it in card(model).published if it["data"] == name and "recipe" in it
    )
    return scores(["recall@20", "ndcg@20"], train_and_test, name, model, recipe=recipe)


def of_fixed_split(row: Row, column: str) -> Measure:
    model, chosen = model_titled(row["Model"]), {}
    if row["Model"].endswith("tuned"):
        chosen["choose"] = MODELS[model].tunes
    if row["Model"].endswith("by formula"):
        chosen["choose"] = ()
    return scores(["recall@20"], fixed_split, column, model, **chosen)


def books_or_recipes(name: str) -> tuple[Graph, Graph | None]:
    if name == "Recipes":
        return load("recipes").graph, None
    items = data_file("books/items.csv") if name == "Described books" else None
    return load(data_file("books/train.csv"), items).graph, load(data_file("books/test.csv")).graph


def of_defaults(row: Row, column: str) -> Measure:
    name = "Described books" if "item table" in row["Model"] else column
    return scores(["recall@20"], books_or_recipes, name, model_titled(row["Model"]))


def of_ratings(row: Row, column: str) -> Measure:
    name = next(iter(row.values())).partition(",")[0]
    if column == "Biases":
        return scores(["biases_rmse", "biases_mae"], rating_split, name, "gcmc")
    return scores(["rmse", "mae"], rating_split, name, column.strip("`"))


def of_links(row: Row, column: str) -> Measure:
    return scores(["recall@20"], linked_split, row["Test users"].partition(":")[0], "lightgcn")


FILES = {
    "books": "interactions.csv",
    "movietweetings": "ratings.dat",
    "ml-latest-small": "ratings.csv",
    "online-retail": "online_retail.csv.gz",
}
# A random trial draws each of these log-uniformly, between these multiples of its default.
FACTORS = {
    "penalty": (1 / 5, 5),
    "learning_rate": (1 / 4, 3),
    "steps": (1 / 3, 2),
    "positives": (1 / 3, 2),
    "negatives": (1 / 3, 2),
}
CHOICES = {"user_exponent": (0.0, 0.25, 0.5), "beta1": (0.3, 0.6, 0.9), "beta2": (0.8, 0.9, 0.99)}


def drawn(default: Settings, random: np.random.Generator) -> Settings:
    changes = {name: float(random.choice(values)) for name, values in CHOICES.items()}
    for name, (least, most) in FACTORS.items():
        value = getattr(default, name)
        scaled = value * math.exp(random.uniform(math.log(least), math.log(most)))
        changes[name] = max(1, round(scaled)) if isinstance(value, int) else float(f"{scaled:.2g}")
    return changed(default, **changes)


def best_on_validation(name: str, trials: int, seed: int) -> list[float]:
    """The best of this many random trials or, with none, the default recipe."""
    split = split_graph(load(data_file(f"{name}/{FILES[name]}")).graph)
    default, random = settings_for(split.train, seed=seed), np.random.default_rng(seed)
    tried = [drawn(default, random) for _ in range(trials)] or [default]
    models = (fit(split.train, each, validation=split.validation).model for each in tried)
    return [max(evaluate(model, split.validation).recall for model in models)]


def of_search(row: Row, column: str) -> Measure:
    return partial(best_on_validation, row["Data"], 0 if column == "Default" else 60)


def new_books(seed: int) -> list[float]:
    """A tenth of the books are removed with all their edges, and placed from their features."""
    books, _ = books_or_recipes("Described books")
    table, genres = (
        books.item_table.set_axis(books.item_ids),
        pd.Series(books.categories, books.item_ids),
    )
    held = np.random.default_rng(0).random(books.n_items) < 0.1
    pairs = books.pairs()[~held[books.items]]
    rest = Graph.from_pairs(pairs["user"], pairs["item"]).with_item_table(table)
    run = train(rest, "pinsage", seed=seed, refit=False)

    def same_genre(columns: list[str]) -> float:
        near = neighbours_of_new_items(run, table.loc[held, columns])
        return np.mean(genres[near["new_item"]].to_numpy() == genres[near["item"]].to_numpy())

    chance = genres[held].map(genres[~held].value_counts(normalize=True)).fillna(0).mean()
    return [same_genre(list(table)), chance, same_genre(["title", "author", "year"])]


def shop_lists(seed: int) -> list[float]:
    """The blend, against the 50 products with the most buyers in the 30 days before the test."""
    rows, held = retail()
    before = rows[~held]
    recent = before[before["time"] >= "2011-10-10"]
    items = recent.groupby("item")["user"].nunique().nlargest(50).index
    ranked = pd.DataFrame({"item": items, "rank": range(1, 51)})
    lists = before[["user"]].drop_duplicates().merge(ranked, how="cross")
    graph = load(data_file("online-retail/online_retail.csv.gz")).graph
    found = compare(graph, split="2011-11-09", lists=lists, layers=1, seeds=1, seed=seed)
    gain = found.results[Candidate("blend", 3)].gain_over(found.outside[0])
    return [gain.mean, gain.base]


def next_item(seed: int) -> list[float]:
    """The default blend on Amazon Beauty, at the 10 items that sequence papers report."""
    graph, test = fixed_split("beauty")
    model = train(graph, "blend", test=test, seed=seed).model
    scores = evaluate(model, hold_out(graph, test), 10)
    return [scores.recall, scores.ndcg]


def leak(seed: int) -> list[float]:
    seeds = range(20 * seed, 20 * seed + 20)
    trials = [run_trial(load("noise").graph, MISTAKES["leak"], seed=each) for each in seeds]
    results = ([side.scores for side in trial.sides] for trial in trials)
    return np.mean([[sound.recall, leaked.recall, sound.chance] for sound, leaked in results], 0)


BOTH = ["Recall@20", "NDCG@20"]
SPLITS = ["retail", "tweets", "movies", "lastfm"]
TABLES = [
    Table("defaults", "benchmarks.md", "| Model | Books", ["Books", "Recipes"], of_defaults),
    Table(
        "ratings", "benchmarks.md", "| Test RMSE", ["`gcmc`", "`graphrec`", "Biases"], of_ratings
    ),
    Table("links", "benchmarks.md", "| Test users", ["LightGCN with links"], of_links),
    Table("splits", "benchmarks.md", "| Model | retail", SPLITS, of_fixed_split),
    Table("search", "benchmarks.md", "| Data | Default", ["Default", "Best of 60"], of_search),
    Table("recipes", "benchmarks.md", "| Recipe | Recall@20", BOTH, of_recipe),
    Table("wide", "benchmarks.md", "| Recipe | Model", BOTH, of_recipe),
    Table("published", "benchmarks.md", "| Model | Data | Ours", ["Ours"], of_published),
]
SENTENCES = [
    Sentence(
        "new books",
        "benchmarks.md",
        r"(\d+%) of each one's ten nearest .*? chance is (\d+%).*? year, (\d+%) do",
        new_books,
    ),
    Sentence(
        "beauty", "benchmarks.md", r"\| The blend, with defaults \| (\S+) \| (\S+) \|", next_item
    ),
    Sentence("shop lists", "analyst.md", r"Recall@20 is (0\.\d+) against (0\.\d+)", shop_lists),
    Sentence(
        "leak",
        "benchmarks.md",
        r"is (0\.\d+) for the sound run and (0\.\d+) with .*? Chance is (0\.\d+)",
        leak,
    ),
]
