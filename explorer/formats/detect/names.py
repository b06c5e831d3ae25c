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
        "account profile household email emailaddress",
        "session source src users yourname fullname respondent",
    ),
    "item": (
        "item iid",
        "product prod lineitem movie book sku stock article asin isbn song track film recipe "
        "dish game video anime business venue poi course listing news artikel produkt produit "
        "producto",
        "artist album page content post place location event restaurant",
        "target dst items products movies films books songs tracks games skus",
    ),
    "rating": (
        "rating ratings",
        "stars score rate overall bewertung",
        "label liked clicked weight",
    ),
    "quantity": (
        "quantity qty",
        "units count menge anzahl stück quantité cantidad quantità aantal",
        "plays playcount listens streams visits views pageviews clicks purchases checkins hours "
        "playtime freq frequency cnt counts",
    ),
    "time": ("timestamp datetime ts", "date datum fecha", "time when day"),
    "title": ("title titel titre título", "name bezeichnung", "description"),
    "category": (
        "category kategorie warengruppe",
        "genre cuisine class",
        "genres categories department",
    ),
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
_DEED = "(play|listen|stream|visit|view|click|purchase|watch|check_?in|event|interaction)(e?d|s)?"
_COUNTED = rf"(n|num|number_of|total|times|hours|minutes)_{_DEED}|{_DEED}_(count|cnt|hours)"
_RETURNED = "(return(ed|s)?|refund(ed|s)?|retouren?|storno)"
_UNITS = "(quantity|qty|units|count|items|menge)"
_QUANTITY_RETURNED = rf"{_RETURNED}{_UNITS}|{_UNITS}{_RETURNED}"
_NOT_THE_EVENT = r"release|birth|publi|sign_?up|join|regist|deliver|ship|expir|cancel|refund"
_NOT_THE_EVENT += "|delet|remov|block|unfollow|unfriend"
_ORDER = r"(sales|purchase)?(order|invoice|basket|cart|receipt|transaction|bill|bestell|auftrags?)"
_DATE_PARTS = {
    "year": "year yyyy jahr année año ano anno",
    "month": "month mm monat mois mes mês mese",
    "day": "day dd dayofmonth tag jour día dia giorno",
    "hour": "hour stunde heure",
    "minute": "minute",
}
FRIEND = r"(?i)friend|follow|trust(or|ee|er)|buddy|contact"
TAG = r"(?i)tag|genre|series|show|categor|keyword|topic|label|author|brand|subject|collection"
LOOSE_TIME = 5  # the rank of a name such as "watch_time", whose values must look like dates too

Meaning = tuple[str, tuple[int, int]]


@lru_cache(maxsize=2**15)
def meaning(name: str) -> Meaning | None:
    """The role that a column's name suggests, and its rank there: the lower, the surer."""
    bare = re.sub(r":(token|float)(_seq)?$|\s*[(\[].*[)\]]$", "", name.strip())  # types and units
    bare = re.sub(_WRAPPING, "", bare)
    words = words_of(bare)
    if not words or len(words) > 4:
        return None
    if len(words) > 1 and words[0] in ("parent", "billing"):
        # A product beside its variant is a true tie. A billing address is the buyer's.
        rest = meaning(" ".join(words[1:]))
        return rest if rest and rest[0] == {"parent": "item", "billing": "user"}[words[0]] else None
    if len(words) > 1 and words[1] == "item" and role_of(words[0]) == "item":
        del words[1]  # "Product Item Name"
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
    if len(words) == 3 and words[2] == "id" and words[1] in ("pseudo", "unique", "external"):
        return meaning(words[0])
    spaced = "_".join(words)
    if re.fullmatch(_QUANTITY_BOUGHT, spaced):
        return "quantity", (0, 2)
    if re.fullmatch(_COUNTED, spaced):
        return "quantity", (2, 2)
    if re.fullmatch(_QUANTITY_RETURNED, joined):
        return "returns", (0, 2)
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


def plain(name: str) -> str:
    """Without case, punctuation or RecBole's type."""
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name.lower())


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_order(name: str) -> bool:
    """Such as "Order ID" or "InvoiceNo"."""
    return bool(re.fullmatch(f"{_ORDER}({_ID_ENDING}|name)?", "".join(words_of(name))))


def date_parts(names: list[str]) -> dict[str, str]:
    """The columns that hold a year, a month and so on, for as far as they go without a gap."""
    parts: dict[str, str] = {}
    for part, words in _DATE_PARTS.items():
        found = [name for name in names if set(words_of(name)[-1:]) & set(words.split())]
        found = [name for name in found if not re.search(_NOT_THE_EVENT, name.lower())]
        if len(found) != 1:
            break
        parts[part] = found[0]
    return parts if len(parts) > 1 else {}


def role_of(name: str) -> str | None:
    found = meaning(name)
    return found[0] if found else None
