"""Signs that a file was misread. Each asks, but never about a column that the caller named."""

import re

import numpy as np
import pandas as pd

from explorer.formats.names import named, role_of, words_of
from explorer.formats.options import NO_COLUMN
from explorer.formats.reading import Reading
from explorer.formats.roles import free_columns
from explorer.formats.strays import GAPS
from explorer.formats.values import DATE, FILLERS, distinct, mostly, read_numbers
from explorer.formats.writers import FEATURE_PREFIX
from explorer.graph.graph import Graph
from explorer.graph.ids import counted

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
_RATING = r"-?(\d|10)([.,]0+)?"
_MOST_EVENT_KINDS = 30


def unused_columns(reading: Reading) -> list[str]:
    """The columns that neither a role nor a rule has dealt with."""
    ruled = set(map(reading.table.find, reading.options.ruled_columns))
    return [n for n in free_columns(reading) if n not in ruled and not n.startswith(FEATURE_PREFIX)]


def check_edges(reading: Reading, graph: Graph, users: pd.Categorical) -> None:
    """Whether the graph looks like people and the things that they chose."""
    check_removals(reading)
    _check_returns(reading)
    _check_fillers(reading, graph)
    if reading.kind == "data":  # a test file has too few rows to judge by
        _check_sides(reading, graph)
        _check_ids(reading, graph)
        _check_density(reading, graph)
        _check_guests(reading, users)


def check_removals(reading: Reading) -> None:
    """Rows that undo a like or a friendship must not count as one."""
    table, of_friends = reading.table, reading.kind == "user_links"
    pattern = f"{_REMOVAL}|{_NO_LINK}" if of_friends else _REMOVAL
    counted = f"would count as {reading.declared.unit}"
    for name in unused_columns(reading):
        seen = table.sample(name).dropna().unique()
        if _says(name, _UNDONE) and table.sample(name).str.fullmatch(DATE).any():
            blanks = "|".join(["", *(each for each in seen if each in GAPS)])
            question = f'Rows of {table.name} with a "{name}" {counted}. Keep only the others?'
            reading.doubt(question, "keep", f"{name}={blanks}")
        is_flag = len(seen) <= 2 and _says(name, pattern)
        is_consent = bool(len(reading.known)) and _says(name, "accepted|confirmed|approved|active")
        is_event = any(_says(each, _EVENT) for each in (name, *seen[:_MOST_EVENT_KINDS]))
        if len(seen) > _MOST_EVENT_KINDS or not (is_flag or is_consent or is_event or of_friends):
            continue
        kinds = distinct(table.rows[name][reading.kept])[1].dropna()[: 2 * _MOST_EVENT_KINDS]
        if removals := [
            kind
            for kind, tick in zip(kinds, read_numbers(kinds, "point"), strict=True)
            if _says(kind, pattern) or (is_flag and tick == 1) or (is_consent and tick == 0)
        ]:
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


def _is_guess(reading: Reading, role: str) -> bool:
    """Whether the role got its column from neither an option nor a plain name."""
    is_named = named([reading.roles[role]], role, tiers=3) and reading.table.has_own_columns
    return not is_named and reading.options.column(role) is None


def _check_returns(reading: Reading) -> None:
    """Refunds hide in amounts below 0, and in quantities under an unfamiliar name."""
    table, roles, options = reading.table, reading.roles, reading.options
    if "returns" in roles or NO_COLUMN in (options.returns_column, options.quantity_column):
        return
    guessed = "rating" in roles and _is_guess(reading, "rating") and options.min_rating is None
    for name in [*unused_columns(reading), *([roles["rating"]] if guessed else [])]:
        some, is_refund = table.sample(name).dropna(), _says(name, "refund(ed|s)?|return(ed|s)?")
        is_money = _says(name, _MONEY) and not _says(name, "discount|tax|rabatt|margin|profit")
        is_whole = len(some) and some.str.fullmatch(r"[-−]?\d+([.,]0+)?|\d+-|\(\d+\)").all()
        is_quantity = is_whole and "quantity" not in roles and not (is_money or is_refund)
        if role_of(name) or not (is_refund or is_money or is_quantity) or mostly(some, DATE):
            continue
        codes, text = distinct(table.rows[name])
        signs = np.fmax(read_numbers(text, "point"), read_numbers(text, "comma"))[codes]
        marked = (np.abs(signs) > 0 if is_refund else signs < 0) & reading.kept
        if 0 < marked.sum() < 0.9 * reading.kept.sum():
            question = (
                f'"{name}" in {table.name} is {"not" if is_refund else "below"} 0 in '
                f"{counted(marked.sum(), 'row')}. Are those returns? If not, they count as likes."
            )
            option = "quantity_column" if is_quantity else "returns_column"
            reading.doubt(question, option, name, NO_COLUMN)


def _check_fillers(reading: Reading, graph: Graph) -> None:
    """A number such as 99, far from all true ratings, stands for "not rated"."""
    if (ratings := graph.events.ratings) is None:
        return
    for filler in {np.nanmax(ratings), np.nanmin(ratings)} & {*FILLERS}:
        rest = np.abs(ratings[(ratings != filler) & ~np.isnan(ratings)])
        if len(rest) and 1.5 * rest.max() < abs(filler):
            question = (
                f"{reading.name} has {counted((ratings == filler).sum(), 'rating')} of {filler:g}, "
                "far from all others. Does that mean not rated?"
            )
            reading.doubt(question, "drop", f"{reading.roles['rating']}={filler:g}")


def _check_sides(reading: Reading, graph: Graph) -> None:
    """In a list of friends or citations, the users and the items are the same ids."""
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
        # Both may be numbered from 1. Then a user 7 has item 7, but no one is their own friend.
        users, others = graph.users.astype(np.int64), as_user[graph.items].astype(np.int64)
        users, others = users[others >= 0], others[others >= 0]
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


def _check_ids(reading: Reading, graph: Graph) -> None:
    """Ratings, prices, coordinates or times may have been taken for ids."""
    table, roles = reading.table, reading.roles
    has_better = not all(mostly(table.sample(name), _RATING) for name in free_columns(reading))
    is_telling = table.has_own_columns and (has_better or table.named or reading.kept.sum() >= 30)
    for role, ids in (("item", graph.item_ids), ("user", graph.user_ids)):
        some = ids[:: len(ids) // 1000 + 1].to_series()
        if table.format in ("matrix", "baskets") or not _is_guess(reading, role):
            continue
        signs = {rf"{DATE}|\d\d:\d\d:\d\d": "times"}
        if some.str.contains(r"[.,]\d*[1-9]").any():
            signs[r"-?\d+([.,]\d+)?"] = "ratings, prices or coordinates"
        if role == "item" and is_telling and len(ids) > 2:
            signs[_RATING] = "ratings"
        for what in (what for sign, what in signs.items() if some.str.fullmatch(sign).all()):
            question = (
                f'The {role}s read from "{roles[role]}" of {table.name} look like {what}: '
                f"{', '.join(some.iloc[:4])}. If the file has users down the side and items along "
                f"the top, use --format matrix. If not, which column is the {role}?"
            )
            others = [name for name in table.columns if name not in (roles["user"], roles["item"])]
            reading.doubt(question, f"{role}_column", *others)


def _check_density(reading: Reading, graph: Graph) -> None:
    """No real graph has all pairs, and any two columns make one whose pairs share nothing."""
    table, fewest = reading.table, min(graph.n_users, graph.n_items)
    is_table = table.has_own_columns and reading.options.format == "auto"
    if is_table and fewest >= max(4, 0.99 * graph.n_edges) and _is_guess(reading, "item"):
        question = f"Next to no id appears twice in {table.name}. Which column is the item?"
        reading.doubt(question, "item_column", *unused_columns(reading))
    full = max(6 if table.format == "matrix" else 9, graph.n_users * graph.n_items)
    if graph.n_edges < full or reading.options.min_degree or fewest == 1:
        return
    question = f"In {table.name}, every user has every item, which leaves nothing to recommend."
    answers = []
    if (ratings := graph.events.ratings) is not None:
        ends = pd.Series(ratings[np.isin(ratings, (np.nanmin(ratings), np.nanmax(ratings)))])
        answers = [f"{reading.roles['rating']}={value:g}" for value in ends.value_counts().index]
        question += " Does one value mean not chosen? To keep only high ratings, use --min-rating."
    reading.doubt(question, "drop", *answers)


def _check_guests(reading: Reading, users: pd.Categorical) -> None:
    """Shops give all guests the id 0."""
    table, name = reading.table, reading.roles["user"]
    suspects = np.flatnonzero(users.categories.isin(_STAND_INS))
    if not table.has_own_columns or not len(suspects):
        return
    counts = np.bincount(users.codes[reading.kept], minlength=len(users.categories))
    code = suspects[counts[suspects].argmax()]
    label, own = users.categories[code], (users.codes == code) & reading.kept
    rivals = [n for n in named(table.columns, "user", 3) if table.rows[n][own].nunique() > 1]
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
