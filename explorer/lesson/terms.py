"""The words that explain themselves. In a step's text, they stand as [hops|hop] or [edge]."""

import re

TERMS = {
    "edge": "A line between a user and an item: the user chose that item.",
    "link": "A friendship between two users, or a tag on an item. It carries messages as an edge "
    "does, but is never recommended.",
    "degree": "How many edges a node has.",
    "embedding": "A short list of numbers that stands for one user or one item.",
    "score": "Multiply a user's embedding and an item's, number by number, and add up. "
    "The items with the highest scores are recommended.",
    "factorisation": "Writing a large table as the product of two thin ones: an embedding for each "
    "user, and one for each item.",
    "hidden like": "An edge that is kept from the model, to test whether it can find it.",
    "hop": "One step along one edge.",
    "layer": "One round in which every node sums its neighbours' vectors. K counts the rounds.",
    "starting vector": "A node's layer 0. These are the only numbers that LightGCN learns.",
    "BPR": "Bayesian personalised ranking: a loss that asks for the right order of two items, and "
    "not for any particular score.",
    "negative": "An item that the user has not chosen, drawn to be ranked below one that they did.",
    "loss": "One number for how wrong the model is on its training data. Training lowers it.",
    "cosine": "How nearly two vectors point the same way: 1 is alike, 0 unrelated, −1 opposite.",
    "over-smoothing": "After many layers every node holds the same mix, so users cannot be told "
    "apart.",
    "NGCF": "Neural graph collaborative filtering, the model that LightGCN was cut down from.",
    "Recall@20": "The share of a user's hidden likes that are among their top 20.",
    "Gini": "How unevenly the edges fall on items: 0 if all have as many, near 1 if one has all.",
    "baseline": "A simple method, such as recommending what is popular, that a model must beat.",
}
_MARKED = re.compile(r"\[([^]]+)]")


def pieces(text: str) -> list[dict[str, str]]:
    """Split a text at its terms. A piece that is a term also has its `meaning`."""
    found = []
    for number, piece in enumerate(_MARKED.split(text)):
        words, _, term = piece.partition("|")
        found.append(
            {"text": words, "meaning": TERMS[term or words]} if number % 2 else {"text": piece}
        )
    return found
