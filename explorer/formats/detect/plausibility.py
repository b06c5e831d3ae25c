"""Signs that a file was misread. Each asks, but never about a column that the caller named."""

import re

import numpy as np
import pandas as pd

from explorer.formats.detect.columns import free_columns, ranked
from explorer.formats.detect.names import FRIEND, role_of, words_of
from explorer.formats.detect.strays import GAPS
from explorer.formats.detect.times import DATE
from explorer.formats.detect.values import FILLERS, NUMBER, as_text, distinct, mostly, read_numbers
from explorer.formats.messages import ERROR, not_data
from explorer.formats.options import NO_COLUMN, RULES
from explorer.formats.reading import Reading
from explorer.formats.writers import FEATURE_PREFIX
from explorer.graph.graph import Graph

_STAND_INS = ["0", "0.0", "-1", "-", "?", "00000000-0000-0000-0000-000000000000", *GAPS]
_REMOVAL = (
    r"remov(e|ed|al)|removefrom\w+|delet(e|ed|ion)|dislike[ds]?|downvoted?|thumbsdown|skip(ped)?"
    r"|un(like|follow|subscribe|favou?rite|save|star|bookmark)(e?d|red)?|cancel(l?ed|lation)?"
    r"|refund(ed|s)?|return(ed|s)?|void(ed)?|failed|rejected|storn(o|iert)|retoure|annulée?"
)
_NO_LINK = (
    r"block(ed|s)?|blockiert|banned|muted?|pending|request(ed)?|invited|declined|denied|ignored?"
    r"|unfriend(ed)?|distrust|enemy|foe|inactive|ended|expired"
)
_UNDONE = r"deleted|removed|cancel+ed|refunded|blocked|un(follow|friend|lik)ed"
_EVENT = (
    r"event|type|action|status|state|behaviou?r|kind|activity|interaction|feedback|reaction|verb"
    r"|purchased?|buy|view(ed)?|click(ed)?|like[ds]?|add(ed)?|cart|completed?|paid|sale|play"
)
_MONEY = (
    r"amount|total|subtotal|price|value|revenue|sales|net|gross|paid|spend|spent|cost|sum|betrag"
    r"|umsatz|preis|summe|wert|montant|prix|importe|precio|bedrag|valor|eur|usd|gbp"
)
_MOST_EVENT_KINDS = 30


def unused_columns(reading: Reading) -> list[str]:
    """The columns that neither a role nor a rule has dealt with."""
    rules = [name for option in RULES for name, _ in reading.options.rules(option)]
    ruled = set(map(reading.table.find, rules))
    free = free_columns(reading)[:200]
    return [name for name in free if name not in ruled and not name.startswith(FEATURE_PREFIX)]


def check_removals(reading: Reading) -> None:
    """Rows that undo a like or a friendship must not count as one."""
    table, of_links = reading.table, reading.kind in ("user_links", "item_links")
    pattern = f"{_REMOVAL}|{_NO_LINK}" if reading.kind == "user_links" else _REMOVAL
    counted = f"would count as {'links' if of_links else 'likes'}"
    for name in unused_columns(reading):
        seen = table.sample[name].dropna().unique()
        if _says(name, _UNDONE) and table.sample[name].str.fullmatch(DATE).any():
            blanks = "|".join(["", *(each for each in seen if each in GAPS)])
            question = f'Rows of {table.name} with a "{name}" {counted}. Keep only the others?'
            reading.doubt(question, "keep", f"{name}={blanks}")
        if len(seen) > _MOST_EVENT_KINDS:
            continue
        is_flag = len(seen) <= 2 and _says(name, pattern)
        is_consent = of_links and _says(name, "accepted|confirmed|approved|active")
        is_event = any(_says(each, _EVENT) for each in (name, *seen))
        if not (is_flag or is_consent or is_event or reading.kind == "user_links"):
            continue
        kinds = distinct(table.rows[name][reading.kept])[1].dropna()[: 2 * _MOST_EVENT_KINDS]
        ticks = read_numbers(kinds, "point")
        removals = [
            kind
            for kind, tick in zip(kinds, ticks, strict=True)
            if _says(kind, pattern) or (is_flag and tick == 1) or (is_consent and tick == 0)
        ]
        if removals:
            question = (
                f'"{name}" in {table.name} has rows of "{removals[0]}", which {counted}. '
                "Drop them, or name the kinds to count with --keep."
            )
            reading.doubt(question, "drop", f"{name}={'|'.join(removals)}")


def _says(text: str, pattern: str) -> bool:
    words = words_of(text[:200])
    if len(words) > 4 or {"not", "no", "partially", "partial"} & {*words}:
        return False
    return any(re.fullmatch(pattern, word) for word in (*words, "".join(words)))


def check_returns(reading: Reading) -> None:
    """Refunds hide in amounts below 0, and in quantities under a name that means nothing here."""
    table, roles, options = reading.table, reading.roles, reading.options
    if "returns" in roles or NO_COLUMN in (options.returns_column, options.quantity_column):
        return
    guessed = "rating" in roles and _is_guess(reading, "rating") and options.min_rating is None
    for name in [*unused_columns(reading), *([roles["rating"]] if guessed else [])]:
        some, is_refund = table.sample[name].dropna(), _says(name, "refund(ed|s)?|return(ed|s)?")
        is_money = _says(name, _MONEY) and not _says(name, "discount|tax|rabatt|margin|profit")
        is_whole = len(some) and some.str.fullmatch(r"[-−]?\d+([.,]0+)?|\d+-|\(\d+\)").all()
        is_quantity = is_whole and "quantity" not in roles and not (is_money or is_refund)
        if role_of(name) or not (is_refund or is_money or is_quantity) or mostly(some, DATE):
            continue
        codes, text = distinct(table.rows[name])
        # Either decimal mark gives the same sign.
        signs = np.fmax(read_numbers(text, "point"), read_numbers(text, "comma"))
        marked = np.append(np.abs(signs) > 0 if is_refund else signs < 0, False)[codes]
        if 0 < (count := (marked & reading.kept).sum()) < 0.9 * reading.kept.sum():
            question = (
                f'"{name}" in {table.name} is {"not" if is_refund else "below"} 0 in {count:,} '
                "row(s). Are those returns or refunds? They would otherwise count as likes."
            )
            option = "quantity_column" if is_quantity else "returns_column"
            reading.doubt(question, option, name, NO_COLUMN)


def check_graph(reading: Reading, graph: Graph, users: pd.Categorical) -> None:
    """Whether the graph looks like people and the things that they chose."""
    if re.search(FRIEND, name := reading.roles["item"]):
        reading.notes.append(f'If "{name}" holds other users, give this file with --user-links.')
    _filler(reading, graph)
    if reading.kind == "data":  # a test file has too few rows to judge by
        for check in (_lists, _one_kind, _measures, _complete, _apart):
            check(reading, graph)
        _no_one(reading, users)


def _is_guess(reading: Reading, role: str) -> bool:
    """Neither an option nor a plain name gave the role its column."""
    rank = ranked(reading.table, role).get(reading.roles[role], (3, 0))[0]
    is_named = rank < 3 and reading.table.has_own_columns
    return not is_named and reading.options.column(role) is None


def _lists(reading: Reading, graph: Graph) -> None:
    """Lists of items, cut down to their first two."""
    table = reading.table
    if table.named or table.format == "matrix" or reading.options.format != "auto":
        return
    too_long = sum(map(len, table.faults.values())) > 0.2 * len(table.rows)
    further = table.sample[unused_columns(reading)[:5]].stack().dropna().astype("str")
    further = further[~further.str.fullmatch(NUMBER)]
    known = further.isin(graph.item_ids) | further.isin(graph.user_ids)
    first = table.sample[reading.roles["user"]].dropna()
    recur = first.isin(graph.item_ids) & ~first.str.fullmatch(NUMBER)
    if too_long or (len(further) and (known.mean() >= 0.3 or recur.mean() > 0.2)):
        question = (
            f"The rows of {table.name} go on past a user and an item. Is each a list of items with "
            "no user (baskets), or a user and all of their items (adjacency)?"
        )
        reading.doubt(question, "format", "baskets", "adjacency", "table")


def _measures(reading: Reading, graph: Graph) -> None:
    """Ratings, prices or coordinates where ids should be."""
    table, roles, few = reading.table, reading.roles, r"-?(\d|10)([.,]0+)?"
    others = [name for name in table.columns if name not in (roles["user"], roles["item"])]
    for role, ids in (("item", graph.item_ids), ("user", graph.user_ids)):
        some = ids[:: len(ids) // 1000 + 1].to_series()
        if table.format in ("matrix", "baskets") or not _is_guess(reading, role):
            continue
        if (
            some.str.fullmatch(r"-?\d+([.,]\d+)?").all()
            and some.str.contains(r"[.,]\d*[1-9]").any()
        ):
            what = "ratings, prices or coordinates"
        elif some.str.fullmatch(rf"{DATE}|\d\d:\d\d:\d\d").all():
            what = "times"
        elif role == "item" and table.has_own_columns and len(ids) > 2:
            has_better = not all(mostly(table.sample[name], few) for name in free_columns(reading))
            is_telling = has_better or table.named or reading.kept.sum() >= 30
            what = "ratings" if is_telling and some.str.fullmatch(few).all() else ""
        else:
            what = ""
        if what:
            question = (
                f'The {role}s read from "{roles[role]}" of {table.name} look like {what}: '
                f"{', '.join(some.iloc[:4])}. If the file has users down the side and items along "
                f"the top, use --format matrix. If not, which column is the {role}?"
            )
            reading.doubt(question, f"{role}_column", *others)


def _filler(reading: Reading, graph: Graph) -> None:
    """A number such as 99, far from all true ratings, that stands for "not rated"."""
    if (ratings := graph.events.ratings) is None:
        return
    for filler in {np.nanmax(ratings), np.nanmin(ratings)} & {*FILLERS}:
        rest = np.abs(ratings[(ratings != filler) & ~np.isnan(ratings)])
        if len(rest) and 1.5 * rest.max() < abs(filler):
            question = (
                f"{(ratings == filler).sum():,} rating(s) in {reading.name} are {filler:g}, "
                "far from all others. Does that mean not rated?"
            )
            reading.doubt(question, "drop", f"{reading.roles['rating']}={filler:g}")


def _complete(reading: Reading, graph: Graph) -> None:
    table = reading.table
    fewest = max(6 if table.format == "matrix" else 9, graph.n_users * graph.n_items)
    if graph.n_edges < fewest or reading.options.min_degree or 1 in (graph.n_users, graph.n_items):
        return
    question = f"In {table.name}, every user has every item, which leaves nothing to recommend."
    answers = []
    if (ratings := graph.events.ratings) is not None:
        ends = pd.Series(ratings).value_counts()[[np.nanmin(ratings), np.nanmax(ratings)]]
        ends = ends.sort_values(ascending=False, kind="stable")
        answers = [f"{reading.roles['rating']}={value:g}" for value in ends.index.unique()]
    for name in unused_columns(reading):
        if len(values := table.sample[name].fillna("").unique()) == 2:
            answers += [f"{name}={value}" for value in sorted(values)]
    if answers:
        question += " Does one value mean not chosen? To keep only high ratings, use --min-rating."
    reading.doubt(question, "drop", *answers)


def _one_kind(reading: Reading, graph: Graph) -> None:
    """Friends or citations. Users and items that are both numbered from 1 overlap by chance."""
    options, most = reading.options, max(graph.n_users, graph.n_items)
    is_guess = _is_guess(reading, "user") or _is_guess(reading, "item")
    is_download = reading.table.columns[:2] == ["user", "item"] and not is_guess
    if options.user_column or options.item_column or is_download:
        return
    as_user = graph.user_ids.get_indexer(graph.item_ids)
    if (shared := (as_user >= 0).sum()) < max(3, (0.5 if is_guess else 0.8) * most):
        return
    are_numbers = graph.item_ids.str.fullmatch("[0-9]{1,18}").all()
    if are_numbers and int(graph.item_ids[as_user >= 0][-1]) <= 3 * graph.n_items:
        users, others = graph.users.astype(np.int64), as_user[graph.items].astype(np.int64)
        users, others = users[others >= 0], others[others >= 0]
        # No one is their own friend, while by chance some user 7 would have item 7.
        by_chance = np.bincount(users, minlength=most) @ np.bincount(others, minlength=most)
        has_loops = (users == others).sum() > 0.02 * by_chance / graph.n_edges
        if graph.n_edges < 6 or not is_guess or has_loops:
            return
        mutual = np.isin(others * most + users, users * most + others).sum()
        is_same = shared >= max(5, 0.9 * most) and reading.table.format != "adjacency"
        if not is_same and mutual <= max(5, graph.n_edges / 2):
            return
    reading.doubt(
        f"In {reading.name}, the users and the items are the same ids, as in a list of friends or "
        "citations. Links between users go with --user-links, beside their items."
    )


def _no_one(reading: Reading, users: pd.Categorical) -> None:
    """Shops give all guests the id 0."""
    table, name = reading.table, reading.roles["user"]
    suspects = np.flatnonzero(users.categories.isin(_STAND_INS))
    if not table.has_own_columns or not len(suspects):
        return
    counts = np.bincount(users.codes[reading.kept], minlength=len(users.categories))
    code = suspects[counts[suspects].argmax()]
    label, own = users.categories[code], (users.codes == code) & reading.kept
    rivals = [other for other, rank in ranked(table, "user").items() if rank[0] < 3]
    rivals = [other for other in rivals if as_text(table.rows[other][own]).nunique() > 1]
    # Users that are numbered from 0 may well be in the order of their activity.
    is_counted = label == "0" and users.categories.isin(["1", "2"]).sum() == 2
    usual = np.delete(counts, code).max(initial=0)
    factor = 1.5 if not is_counted else 2.2 if counts[code] > counts.sum() / 4 else 3
    if not rivals and not (usual and counts[code] >= max(4, usual * factor)):
        return
    sign = (
        f'"{label}" in "{name}" has {counts[code] / counts.sum():.0%} of the rows of {table.name}, '
        "so it may stand for all guests, and not for one user."
    )
    if reading.options.user_column:
        reading.notes.append(f'{sign} If so, use --drop "{name}={label}".')
    elif rivals:
        advice = f'Use a column that tells them apart, or --drop "{name}={label}".'
        reading.doubt(f"{sign} {advice}", "user_column", *rivals)
    else:
        reading.doubt(sign, "drop", f"{name}={label}")


def _apart(reading: Reading, graph: Graph) -> None:
    """Any two columns of anything make a graph of pairs that share nothing."""
    table, fewest = reading.table, min(graph.n_users, graph.n_items)
    user, item = graph.user_ids[graph.users[0]], graph.item_ids[graph.items[0]]
    if not _is_guess(reading, "item"):
        return
    if graph.n_edges < 4 and re.fullmatch(r"[45]\d\d|(?i:error)", user) and ERROR.search(item):
        raise not_data(table.name, f"{user} {item}")
    is_table = table.has_own_columns and reading.options.format == "auto"
    if is_table and fewest >= max(4, 0.99 * graph.n_edges):
        question = (
            f"Next to no user or item appears twice in {table.name}, so it does not look like a "
            f'table of who chose what. Its first pair is "{user[:40]}" and "{item[:40]}".'
        )
        reading.doubt(question, "item_column", *unused_columns(reading))
