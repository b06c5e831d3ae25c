"""What people call their columns."""

import re
from functools import lru_cache

# For each role, groups of words from the surest down. Two columns in one group are a tie.
_WORDS = {
    "user": (
        "user uid",
        "customer cust client member reader visitor buyer shopper person student learner listener "
        "viewer reviewer player guest patron subscriber consumer cook kunde kunden nutzer benutzer "
        "utilisateur usuario cliente",
        "account profile household email",
        "session source src users",
    ),
    "item": (
        "item iid",
        "product prod lineitem movie book sku stock article asin isbn song track film recipe "
        "dish game video anime business venue poi course listing news artikel produkt produit "
        "producto",
        "artist album page content post place location event restaurant",
        "target dst items",
    ),
    "rating": (
        "rating ratings",
        "stars score rate overall bewertung",
        "label liked clicked weight",
    ),
    "quantity": ("quantity qty", "units count plays playcount menge quantité cantidad"),
    "time": ("timestamp datetime ts", "date datum fecha", "time when day"),
    "title": ("title titel titre título", "name", "description"),
    "category": ("category kategorie", "genre cuisine class", "genres categories department"),
    "id": ("id",),
}
_RANKS = {
    word: (role, rank)
    for role, groups in _WORDS.items()
    for rank, group in enumerate(groups)
    for word in group.split()
}
_ID_ENDING = r"(ids?|idx|index|key|code|number|num|no|nr|nummer|ref|uuid|hash)$"
_TIME_ENDING = r"(date|time|timestamp|datetime|_at|_on|_ts|_dat|_dt)(_?(utc|ms|s))?$"
_WRAPPING = r"(?i)^fk_|_fk$|\.\$\w+$"  # foreign keys, and MongoDB's "user.$oid"
_BOUGHT = "(order|ordered|purchase|purchased|sales|sold|line)"
_QUANTITY_BOUGHT = rf"{_BOUGHT}_?(quantity|qty)|(quantity|qty)_?{_BOUGHT}"
_NOT_THE_EVENT = r"release|birth|publi|sign_?up|join|regist|deliver|ship|expir"
LOOSE_TIME = 5  # the rank of a name such as "watch_time", whose values must look like dates too

Meaning = tuple[str, tuple[int, int]]


@lru_cache(maxsize=4096)
def meaning(name: str) -> Meaning | None:
    """The role that a column's name suggests, and its rank there: the lower, the surer."""
    bare = re.sub(r":(token|float)(_seq)?$|\s*[(\[].*[)\]]$", "", name.strip())  # types and units
    bare = re.sub(_WRAPPING, "", bare)
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare).lower())
    if not words or len(words) > 4:
        return None
    joined = "".join(words)
    if joined in _RANKS:
        role, rank = _RANKS[joined]
        return role, (rank, 1)
    for stem in (re.sub(_ID_ENDING, "", joined), joined.removeprefix("id")):
        role, rank = _RANKS.get(stem, ("", 0))
        if role in ("user", "item", "category"):
            return role, (rank, 0 if role != "category" else 2)
    if found := _compound(joined):
        return found
    spaced = "_".join(words)
    if re.fullmatch(_QUANTITY_BOUGHT, spaced):
        return "quantity", (0, 2)
    if "." in bare and (own := meaning(bare.rpartition(".")[2])) and own[1][1] == 0:
        return own[0], (own[1][0], 2)  # "orders.customer_id" yields to a plain "customer_id"
    if re.search(_TIME_ENDING, spaced) or words[0] in ("date", "timestamp"):
        return None if re.search(_NOT_THE_EVENT, spaced) else ("time", (LOOSE_TIME, 0))
    return None


def _compound(joined: str) -> Meaning | None:
    """Names such as "product name", "Book-Rating" or "username"."""
    for cut in range(2, min(len(joined), 16)):
        owner, owner_rank = _RANKS.get(joined[:cut], ("", 0))
        role, rank = _RANKS.get(joined[cut:], ("", 0))
        if owner == "user" and joined[cut:] in ("name", "email"):
            return "user", (owner_rank, 2)
        if owner == "item" and joined[cut:] in ("sku", "asin", "isbn"):
            return "item", (rank, 1)
        if owner == "item" and role in ("title", "category"):
            return role, (min(rank, 1), 0 if rank else 2)
        if owner in ("user", "item") and role in ("rating", "quantity"):
            return role, (rank, 2)
    return None


def role_of(name: str) -> str | None:
    found = meaning(name)
    return found[0] if found else None
