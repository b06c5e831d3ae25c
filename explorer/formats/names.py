"""What people call their columns."""

import re
from collections.abc import Iterable
from functools import lru_cache

from explorer.formats.options import ROLES

_USERS = (
    "user|uid",
    "customer|cust|client|member|reader|visitor|buyer|shopper|person|student|learner|listener"
    "|viewer|reviewer|player|guest|patron|subscriber|consumer|cook|kunden?|nutzer|benutzer"
    "|utilisateur|usuario|cliente",
    "account|profile|household|email|emailaddress",
    "session|source|src|users|yourname|fullname|respondent",
)
_ITEMS = (
    "item|iid",
    "product|prod|lineitem|movie|book|sku|stock|article|asin|isbn|song|track|film|recipe|dish|game"
    "|video|anime|business|venue|poi|course|listing|news|artikel|produkt|produit|producto",
    "artist|album|page|content|post|place|location|event|restaurant",
    "target|dst|items|products|movies|films|books|songs|tracks|games|skus|recommend(ations?|ed)"
    "|recos?|recs?|suggestions?",
)
_ITEM = f"({'|'.join(_ITEMS)})(item)?"
_OF = f"({'|'.join(_USERS)}|{_ITEM})"  # as in "Book-Rating"
_ID = "(ids?|idx|index|key|code|number|num|no|nr|nummer|ref|uuid|hash|(pseudo|unique|external)id)"
_QTY, _BOUGHT = "(quantity|qty|units|count|items|menge)", "(order(ed)?|purchased?|sales|sold|line)"
_DEED = "(play|listen|stream|visit|view|click|purchase|watch|checkin|event|interaction)(e?d|s)?"
_RETURNED = "(return(ed|s)?|refund(ed|s)?|retouren?|storno)"
_OTHER_TIME = "release|birth|publi|sign_?up|join|regist|deliver|ship|expir|cancel|refund|delet"
_EVENT_TIME = f"(?!.*({_OTHER_TIME}|remov|block|unfollow|unfriend))"
_RANK = "(ranks?|ranking|rnk|position|pos|slot|place|rang|platz)"
_SCORE = "scores?|predict(ion|ed)s?|pred|est|estimate|proba?|probability|relevance|confidence"
_SCORE += "|similarity|affinity|logit|yhat"
_FRIEND = "friends?|follow(er|ee|ed|ing|s)|trust(or|ee|er)|buddy|contacts?"
TAG = "tag|genre|series|show|categor|keyword|topic|label|author|brand|subject|collection"

# Each role has tiers of patterns, from the surest down. A tier lists the spellings of one idea.
_NAMES: dict[str, list[tuple[str, ...]]] = {
    "user": [(f"({w}){_ID}|id({w})", f"(billing)?({w})", f"({w})(name|email)") for w in _USERS],
    "item": [
        (f"(parent)?({w})(item)?{_ID}|id({w})", f"(parent|recommended|predicted|{_ITEM})?({w})")
        for w in _ITEMS
    ],
    "rating": [
        (words, f"{_OF}({words})")
        for words in (
            "ratings?",
            "stars|score|rate|overall|bewertung",
            "label|liked|clicked|weight",
        )
    ],
    "quantity": [
        ("quantity|qty", f"({_OF}|{_BOUGHT})(quantity|qty)|(quantity|qty){_BOUGHT}"),
        (f"{_OF}?(units|count|menge|anzahl|stück|quantité|cantidad|quantità|aantal)",),
        (
            f"{_OF}?((play|listen|stream|visit|view|click|purchase|checkin|hour|count)s|playtime)",
            f"(n|num|numberof|total|times|hours|minutes){_DEED}|{_DEED}(count|cnt|hours)",
            "freq|frequency|cnt|(watch|play)?(minutes|seconds|duration)(played|watched)?",
        ),
    ],
    "returns": [(f"{_RETURNED}{_QTY}|{_QTY}{_RETURNED}",)],
    "time": [
        ("timestamp|datetime|ts",),
        ("date|datum|fecha",),
        ("time|when|day",),
        (
            f"{_EVENT_TIME}(.*(date|time|timestamp|_at|_on|_ts|_dat|_dt)(_?(utc|ms|s))?"
            "|(date|timestamp)_.*|(.*_)?(since|seit|added|created))",
        ),
    ],
    "title": [
        ("title|titel|titre|título", f"{_ITEM}(title|titel)"),
        (f"{_ITEM}(name|bezeichnung|description)", "name|bezeichnung"),
        ("description",),
    ],
    "category": [
        (words, f"{_ITEM}({words})|({words}){_ID}")
        for words in ("category|kategorie|warengruppe", "genre|cuisine|class", "genres|categories")
    ]
    + [("department",)],
    "id": [("id",)],
    "order": [
        (
            "(sales|purchase)?(order|invoice|basket|cart|receipt|transaction|bill|bestell(ung)?"
            f"|auftrags?|beleg|rechnungs?|commande|facture|pedido)({_ID}|name)?",
        )
    ],
    "friend": [
        (f".*({_FRIEND})(user)?({_ID}|name)?[ab12]?",),
        (".*(user|member|person).*|(from|to|target|dst|node|name|[ab])(id)?[ab12]?|id[12]",),
    ],
    "tag": [("tags?",), (f".*({TAG}).*",)],
    "rank": [(_RANK,), (f".*_{_RANK}|{_RANK}({_ID}|order|_in_.*)",)],
    "score": [("scores?",), (_SCORE, f"(.*_)?({_SCORE})(_.*)?")],
    "list": [("(.*_)?(algorithm|algo|model|method|system|recommender|variant|engine)(_.*)?",)],
}
_DATE_PARTS = {
    "year": "year|yyyy|jahr|année|año|ano|anno",
    "month": "month|mm|monat|mois|mes|mês|mese",
    "day": "day|dd|dayofmonth|tag|jour|día|dia|giorno",
    "hour": "hour|stunde|heure",
    "minute": "minute",
}
TYPE = r":(token|float)(_seq)?$"  # RecBole puts one after each name
# Units, foreign keys, MongoDB's "user.$oid", and the table in "orders.customer_id"
_WRAPPING = rf"(?i){TYPE}|\s*[(\[].*[)\]]$|^fk_|_fk$|\.\$\w+$|^\w+\.(?=[a-z]{{3,}}_?id$)"


@lru_cache(maxsize=2**16)
def rank(name: str, role: str) -> tuple[int, int] | None:
    """The tier and the spelling with which a name suggests the role. The lower is the surer."""
    words = words_of(re.sub(_WRAPPING, "", name.strip()))
    if not 0 < len(words) <= 4 or name.isdecimal():
        return None
    for tier, patterns in enumerate(_NAMES[role]):
        for spelling, pattern in enumerate(patterns):
            if re.fullmatch(pattern, "".join(words)) or re.fullmatch(pattern, "_".join(words)):
                return tier, spelling
    return None


def named(names: Iterable[str], role: str, tiers: int = 9) -> dict[str, tuple[int, int]]:
    """The names that suggest the role within its first `tiers`, surest first, with their ranks."""
    ranks = {name: found for name in names if (found := rank(name, role)) and found[0] < tiers}
    return dict(sorted(ranks.items(), key=lambda pair: pair[1]))


def role_of(name: str, among: Iterable[str] = (*ROLES, "id")) -> str | None:
    return next((role for role in among if rank(name, role)), None)


def plain(name: str) -> str:
    return re.sub(rf"{TYPE}|[\W_]", "", name.lower())


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def date_parts(names: list[str]) -> dict[str, str]:
    """The columns that hold a year, a month and so on, for as far as they go without a gap."""
    parts: dict[str, str] = {}
    for part, words in _DATE_PARTS.items():
        pattern = f"{_EVENT_TIME}(.*_)?({words})"
        found = [name for name in names if re.fullmatch(pattern, "_".join(words_of(name)))]
        if len(found) != 1:
            break
        parts[part] = found[0]
    return parts if len(parts) > 1 else {}
