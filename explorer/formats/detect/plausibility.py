"""The check that what was read looks like people and the things that they chose.

A choice that was made by an option is never doubted.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.formats.detect.columns import Roles, candidates, find_column
from explorer.formats.detect.doubts import GAPS
from explorer.formats.detect.names import FRIEND, meaning, role_of, words_of
from explorer.formats.detect.times import DATE
from explorer.formats.detect.values import NUMBER, Mask, as_text, distinct
from explorer.formats.options import NO_COLUMN, RULES, DataOptions, Doubt
from explorer.formats.table import Table
from explorer.formats.writers import FEATURE_PREFIX, LONE_NODE
from explorer.graph.graph import Graph

_STAND_INS = ["0", "0.0", "-1", "-", "?", "00000000-0000-0000-0000-000000000000", *GAPS]
FILLERS = (99, 999, 9999, -9, -99, -999, -9999)
_REMOVAL = re.compile(
    r"remov(e|ed|al)|removefrom\w+|delet(e|ed|ion)|dislike[ds]?|downvoted?|thumbsdown|skip(ped)?"
    r"|un(like|follow|subscribe|favou?rite|save|star|bookmark)(e?d|red)?|cancel(l?ed|lation)?"
    r"|refund(ed)?|return(ed)?|void(ed)?|failed|rejected|storn(o|iert)|retoure|annulée?"
)
_EVENT = re.compile(
    r"event|type|action|status|state|behaviou?r|kind|activity|interaction|feedback|reaction|verb"
    r"|purchased?|buy|view(ed)?|click(ed)?|like[ds]?|add(ed)?|cart|completed?|paid|sale|play"
)
_MOST_EVENT_KINDS = 30
_ERROR = re.compile(
    r"(?i)\b(error|exception|traceback|denied|forbidden|unauthori[sz]ed|not found|expired|invalid"
    r"|timed? ?out|(log|sign) ?in|too many requests|unavailable|bad gateway|git-lfs|try again)\b"
)
_COMMON_WORDS = re.compile(
    r"\b(the|and|you|your|is|are|was|we|to|for|of|not|please|this|that|have|und|die|der|sie|ist"
    r"|les|vous|est|que|por)\b"
)


@dataclass(frozen=True)
class Reading:
    table: Table
    roles: Roles
    options: DataOptions
    graph: Graph
    kept: Mask  # the rows that became edges
    users: pd.Categorical  # of every row

    def is_guess(self, role: str) -> bool:
        """Neither an option nor a plain name gave the role its column."""
        known = meaning(self.roles[role])
        is_named = known is not None and known[0] == role and known[1][0] < 3
        is_named = is_named and self.table.format in ("table", "xlsx", "parquet", "json")
        return not is_named and getattr(self.options, f"{role}_column") is None

    @property
    def unused(self) -> list[str]:
        """The columns that neither a role nor a rule has dealt with."""
        rules = [rule for option in RULES for rule in self.options.rules(option)]
        used = {*self.roles.values(), *(find_column(self.table, name) for name, _ in rules)}
        names = [name for name in self.table.columns[:200] if name not in (*used, LONE_NODE)]
        return [name for name in names if not name.startswith(FEATURE_PREFIX)]


def check_plausible(reading: Reading, notes: list[str]) -> None:
    if reading.table.exact or reading.graph.n_edges == 0:
        return
    if re.search(FRIEND, name := reading.roles["item"]):
        notes.append(f'If "{name}" holds other users, give this file with --user-links instead.')
    checks = (_lists, _one_kind, _measures, _filler, _complete, _no_one, _removals, _returns)
    for check in (*checks, _apart):
        if doubt := check(reading):
            doubt.raise_or_note(reading.options, notes)


def refuse_prose(name: str, lines: list[str]) -> None:
    """Refuse a letter or a server's complaint. Call it on text whose columns are uneven or few."""
    filled = [line.strip() for line in lines if line.strip()]
    sentences = list(filter(_is_sentence, filled))
    punctuated = any(re.search(r"[a-z][.!?]$|[a-z]{4}[.!?] ", line) for line in sentences)
    is_error = len(filled) < 4 or filled[0].startswith("Traceback")
    is_error = is_error and any(_ERROR.search(line) and " " in line for line in filled)
    if is_error or (punctuated and len(sentences) >= len(filled) / 4):
        raise not_data(name, " ".join(filled))


def _is_sentence(line: str) -> bool:
    """Titles have common words too, but between capitals."""
    words = line.split()
    in_lower_case = sum(word[0].islower() for word in words)
    return len(words) > 3 and in_lower_case >= 0.6 * len(words) and bool(_COMMON_WORDS.search(line))


def not_data(name: str, text: str) -> InputError:
    return InputError(
        f'Nothing in {name} looks like a table. It is a message, which reads: "{text[:160]}". '
        "If a download failed, export the file again. If it is data, name its --format."
    )


def _lists(reading: Reading) -> Doubt | None:
    """Lists of items, cut down to their first two."""
    table = reading.table
    if table.named or table.format == "matrix" or reading.options.format != "auto":
        return None
    too_long = sum(map(len, table.faults.values())) > 0.2 * len(table.rows)
    further = pd.Series(table.sample[reading.unused[:5]].to_numpy().ravel(), dtype="str").dropna()
    further = further[~further.str.fullmatch(NUMBER)]
    known = further.isin(reading.graph.item_ids) | further.isin(reading.graph.user_ids)
    first = table.sample[reading.roles["user"]].dropna()
    recur = first[first.isin(reading.graph.item_ids) & ~first.str.fullmatch(NUMBER)]
    if not (too_long or (len(further) and (known.mean() >= 0.3 or len(recur) > 0.2 * len(first)))):
        return None
    question = (
        f"The rows of {table.name} go on past a user and an item. Is each a list of items with no "
        "user (baskets), or a user and all of their items (adjacency)?"
    )
    return Doubt(question, "format", ("baskets", "adjacency", "table"))


def _measures(reading: Reading) -> Doubt | None:
    """Ratings, prices or coordinates where ids should be."""
    table, graph = reading.table, reading.graph
    if table.format in ("matrix", "baskets"):
        return None
    for role, ids in (("item", graph.item_ids), ("user", graph.user_ids)):
        if not reading.is_guess(role):
            continue
        name, some = reading.roles[role], ids[:: len(ids) // 1000 + 1]
        others = [other for other in table.columns if other not in (reading.roles["user"], name)]
        others = [other for other in others if other not in (reading.roles["item"], LONE_NODE)]
        few = r"-?(\d|10)([.,]0+)?"
        has_better = table.format != "adjacency" and any(
            not table.sample[each].dropna().str.fullmatch(few).all() for each in others
        )
        has_better = has_better and reading.roles.get("rating") not in others
        if (
            some.str.fullmatch(r"-?\d+([.,]\d+)?").all()
            and some.str.contains(r"[.,]\d*[1-9]").any()
        ):
            what = "ratings, prices or coordinates"
        elif some.str.fullmatch(DATE).all() or some.str.fullmatch(r"\d\d:\d\d:\d\d").all():
            what = "times"
        elif role == "item" and table.format != "adjacency" and some.str.fullmatch(few).all():
            if len(ids) < 3 or not (has_better or table.named or reading.kept.sum() >= 30):
                continue
            what = "ratings"
        else:
            continue
        question = (
            f'The {role}s read from "{name}" of {table.name} look like {what}: '
            f"{', '.join(some[:4])}. If the file has users down the side and items along the top, "
            f"use --format matrix. If not, which column is the {role}?"
        )
        return Doubt(question, f"{role}_column", tuple(others))
    return None


def _filler(reading: Reading) -> Doubt | None:
    """A number such as 99, far from all true ratings, that stands for "not rated"."""
    ratings = reading.graph.events.ratings
    if ratings is None:
        return None
    for filler in {np.nanmax(ratings), np.nanmin(ratings)} & {*FILLERS}:
        rest = np.abs(ratings[(ratings != filler) & ~np.isnan(ratings)])
        if len(rest) and 1.5 * rest.max() < abs(filler):
            question = (
                f"{(ratings == filler).sum():,} rating(s) in {reading.table.name} are {filler:g}, "
                "far from all others. Does that mean not rated?"
            )
            return Doubt(question, "drop", (f"{reading.roles['rating']}={filler:g}",))
    return None


def _complete(reading: Reading) -> Doubt | None:
    graph, table = reading.graph, reading.table
    fewest = 6 if table.format == "matrix" else 9
    if graph.n_edges < max(fewest, graph.n_users * graph.n_items) or reading.options.min_degree:
        return None
    if min(graph.n_users, graph.n_items) < 2:
        return None
    question = f"In {table.name}, every user has every item, which leaves nothing to recommend."
    answers = []
    if (ratings := graph.events.ratings) is not None:
        ends = pd.Series(ratings).value_counts()[[np.nanmin(ratings), np.nanmax(ratings)]]
        ends = ends.sort_values(ascending=False, kind="stable")
        answers = [f"{reading.roles['rating']}={value:g}" for value in ends.index.unique()]
    for name in reading.unused:
        if len(values := table.sample[name].fillna("").unique()) == 2:
            answers += [f"{name}={value}" for value in sorted(values)]
    if answers:
        question += " Does one value mean not chosen? To keep only high ratings, use --min-rating."
    return Doubt(question, "drop", tuple(answers))


def _one_kind(reading: Reading) -> Doubt | None:
    """Friends or citations. Users and items that are both numbered from 1 overlap by chance."""
    graph, options = reading.graph, reading.options
    if options.user_column or options.item_column or min(graph.n_users, graph.n_items) < 3:
        return None
    if reading.table.columns[:2] == ["user", "item"] and not reading.is_guess("item"):
        return None  # as a downloaded graph has them
    least = 0.5 if reading.is_guess("user") or reading.is_guess("item") else 0.8
    as_user = graph.user_ids.get_indexer(graph.item_ids)
    if (as_user >= 0).sum() < max(3, least * max(graph.n_users, graph.n_items)):
        return None
    are_numbers = graph.item_ids.str.fullmatch("[0-9]{1,18}").all()
    if are_numbers and int(graph.item_ids[as_user >= 0][-1]) <= 3 * graph.n_items:
        if graph.n_edges < 6 or least > 0.5:
            return None
        users, others = graph.users.astype(np.int64), as_user[graph.items].astype(np.int64)
        users, others = users[others >= 0], others[others >= 0]
        # No one is their own friend, while by chance some user 7 would have item 7.
        by_chance = np.bincount(users, minlength=graph.n_users) @ np.bincount(
            others, minlength=graph.n_users
        )
        if (users == others).sum() > 0.02 * by_chance / graph.n_edges:
            return None
        mutual = np.isin(others * graph.n_users + users, users * graph.n_users + others)
        same = (as_user >= 0).sum() >= max(5, 0.9 * max(graph.n_users, graph.n_items))
        same = same and reading.table.format != "adjacency"
        if not same and mutual.sum() <= max(5, graph.n_edges / 2):
            return None
    question = (
        f"In {reading.table.name}, the users and the items are the same ids, as in a list of "
        "friends or citations. Links between users go with --user-links, beside their items."
    )
    return Doubt(question, "doubts", ())


def _no_one(reading: Reading) -> Doubt | None:
    """Shops give all guests the id 0."""
    table, users, name = reading.table, reading.users, reading.roles["user"]
    suspects = np.flatnonzero(users.categories.isin(_STAND_INS))
    if table.format in ("adjacency", "baskets", "matrix") or not len(suspects):
        return None
    counts = np.bincount(users.codes[reading.kept], minlength=len(users.categories))
    code = suspects[counts[suspects].argmax()]
    label, own = users.categories[code], (users.codes == code) & reading.kept
    rivals = [other for _, other in candidates(table, "user") if other != name]
    rivals = [other for other in rivals if meaning(other)[1][0] < 3]  # type: ignore[index]
    rivals = [other for other in rivals if as_text(table.rows[other][own]).nunique() > 1]
    # Users that are numbered from 0 may well be in the order of their activity.
    is_counted = label == "0" and {"1", "2"} <= {*users.categories[users.categories.str.len() == 1]}
    usual = np.delete(counts, code).max(initial=0)
    factor = 1.5 if not is_counted else 2.2 if counts[code] > counts.sum() / 4 else 3
    if not rivals and not (counts[code] >= max(4, usual * factor) and usual):
        return None
    question = (
        f'"{label}" in "{name}" has {counts[code] / counts.sum():.0%} of the rows of {table.name}, '
        "so it may stand for all guests, and not for one user."
    )
    if rivals:
        question += f" Use a column that tells them apart, or --drop {name}={label}."
        return Doubt(question, "user_column", tuple(rivals))
    return Doubt(question, "drop", (f"{name}={label}",))


def _removals(reading: Reading) -> Doubt | None:
    table = reading.table
    for name in reading.unused:
        seen = table.sample[name].dropna().unique()
        if not 0 < len(seen) <= _MOST_EVENT_KINDS:
            continue
        ticks = [kind for kind in seen if kind.lower() in ("yes", "true", "y", "1")]
        if ticks and len(seen) <= 2 and _is_removal(name):
            question = f'Rows of {table.name} that are "{name}" would count as likes. Drop them?'
            return Doubt(question, "drop", (f"{name}={ticks[0]}",))
        if not any(map(_EVENT.fullmatch, words_of(" ".join([name, *seen])[:2000]))):
            continue
        kinds = distinct(table.rows[name][reading.kept])[1].dropna().unique()
        removals = [kind for kind in kinds[: 2 * _MOST_EVENT_KINDS] if _is_removal(kind)]
        if removals:
            question = (
                f'"{name}" in {table.name} has rows of "{removals[0]}", which would count as '
                "likes. Drop them, or name the kinds to count with --keep."
            )
            return Doubt(question, "drop", (f"{name}={'|'.join(removals)}",))
    return None


def _is_removal(kind: str) -> bool:
    words = words_of(kind)
    if len(words) > 4 or {"not", "no", "partially", "partial"} & {*words}:
        return False
    return any(map(_REMOVAL.fullmatch, [*words, "".join(words)]))


def _returns(reading: Reading) -> Doubt | None:
    """Whole numbers with some below 0, under a name that means nothing here."""
    table, roles, options = reading.table, reading.roles, reading.options
    if "quantity" in roles or options.quantity_column == NO_COLUMN:
        return None
    guessed = "rating" in roles and reading.is_guess("rating") and options.min_rating is None
    for name in [*reading.unused, *([roles["rating"]] if guessed else [])]:
        whole = table.sample[name].dropna().str.fullmatch(r"[-−]?\d+([.,]0+)?|\d+-|\(\d+\)")
        if role_of(name) or whole.empty or not whole.all():
            continue
        column = table.rows[name]
        if pd.api.types.is_numeric_dtype(column):
            below = (column < 0).fillna(False)
        else:
            below = column.astype("str").str.contains(r"[-−(]")
        if 0 < (count := (below.to_numpy(bool) & reading.kept).sum()) < 0.9 * reading.kept.sum():
            question = (
                f'"{name}" in {table.name} is below 0 in {count:,} row(s). If it is a quantity, '
                "those are returns, and will be dropped. Is it?"
            )
            return Doubt(question, "quantity_column", (name, NO_COLUMN))
    return None


def _apart(reading: Reading) -> Doubt | None:
    """Any two columns of anything make a graph of pairs that share nothing."""
    graph, table = reading.graph, reading.table
    fewest = min(graph.n_users, graph.n_items)
    if fewest == graph.n_edges < 4 and reading.is_guess("item") and reading.is_guess("user"):
        is_http = graph.user_ids.str.fullmatch(r"[45]\d\d|(?i:error)").all()
        if is_http and any(map(_ERROR.search, graph.item_ids)):
            raise not_data(table.name, f"{graph.user_ids[0]} {graph.item_ids[0]}")
    if fewest < max(4, 0.99 * graph.n_edges) or not reading.is_guess("item"):
        return None
    if table.format in ("adjacency", "matrix", "baskets") or reading.options.format != "auto":
        return None
    question = (
        f"Next to no user or item appears twice in {table.name}, so it does not look like a "
        f'table of who chose what. Its first pair is "{graph.user_ids[graph.users[0]][:40]}" and '
        f'"{graph.item_ids[graph.items[0]][:40]}".'
    )
    return Doubt(question, "item_column", tuple(reading.unused))
