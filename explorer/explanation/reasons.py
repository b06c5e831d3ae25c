"""The reason for a recommendation, in words and with counts that anyone can check."""

from collections.abc import Callable

from explorer.explanation.flows import LISTED, Flows
from explorer.explanation.layers import Probe
from explorer.explanation.titles import listing, possessive, short_title, who_has
from explorer.graph.ids import counted
from explorer.graph.nodes import node_name, user_name
from explorer.kernels.propagation import Embeddings
from explorer.recommenders.abilities import FOLLOWS_EDGES, SAME_FOR_ALL

NAMED_REASONS = 2
LONGEST_REPEATED = 28  # a longer title is not said twice
NOTABLE_SHARE = 0.25  # of the paths' weight, for friends or tags to be mentioned
ASIDE = 0.1  # if the history's reasons have less of it, friends and tags are told first

Mark = Callable[[str], str]


def quoted(title: str) -> str:
    return f"“{title}”"


def headline(flows: Flows, probe: Probe, item: int, mark: Mark = quoted) -> str:
    """Give the paths as the reason if the model scores by them, and otherwise as evidence."""
    model, user, about = probe.model, flows.paths.user, probe.model.card
    if probe.is_cold(user):
        who = who_has(user_name(flows.graph, user))
        return f"{who} no edge to learn from, so the list is of the most popular items."
    if about.no_layers or not model.can(FOLLOWS_EDGES):
        caveat = f"{about.title} does not score by summing paths."
    elif model.settings.layers < 2:  # a score joins two embeddings, and so spans 2K−1 hops
        caveat = f"At K={model.settings.layers} no score spans three hops."
    elif not isinstance(probe.base.scorer, Embeddings):
        caveat = f"{about.title} does not score by paths alone."
    elif not flows.reaches(item):
        return reason_in_words(flows, item, mark) + _own_reason(probe, user, item, mark)
    elif probe.linear and user < flows.stored.n_users and not flows.is_kept.all():
        left = reason_in_words(flows, item, mark, "What still leads to it:")
        return f"{left} The user's own vector still remembers what was taken out."
    elif item in probe.top(user, LISTED)[0]:
        return reason_in_words(flows, item, mark)
    else:
        return reason_in_words(flows, item, mark, "What leads to it:")
    evidence = reason_in_words(flows, item, mark, "The graph's evidence:")
    return f"{caveat}{_own_reason(probe, user, item, mark)} {evidence}"


def _own_reason(probe: Probe, user: int, item: int, mark: Mark) -> str:
    shares = probe.history_shares(user, item)
    if shares is None or not (shares > 0).any() or probe.model.can(SAME_FOR_ALL):
        return ""
    best = probe.graph.history(user)[shares.argmax()]
    return f" In the model's own score, {mark(short_title(probe.graph, best))} adds most."


def reason_in_words(
    flows: Flows, target: int, mark: Mark = quoted, opening: str = "Because"
) -> str:
    """Say "Because Ana chose A and B. Of the 40 people who chose A, 30 (75%) also chose this…".

    `mark` sets titles apart from the sentence.
    """
    graph, paths = flows.graph, flows.paths
    column, who = paths.targets.index(target), user_name(graph, paths.user)
    if not flows.reaches(target):
        cause = f"nobody who chose it shares an item with {who}"
        if not graph.item_degrees[target]:
            cause = "nobody has chosen it"
        return f"No path of three hops leads to it: {cause}."
    sentences = _through_links(flows, column, who, mark)
    if len(rows := flows.best_reasons(target)[:NAMED_REASONS]):
        titles = [mark(short_title(graph, item)) for item in flows.items[rows]]
        degrees, also = flows.stored.item_degrees, flows.also[rows[0], column]
        users, everyone = degrees[flows.items[rows[0]]], degrees[target] / flows.stored.n_users
        people = "person" if users == 1 else "people"
        first = titles[0] if len(titles[0]) <= LONGEST_REPEATED else "the first"
        did = "did" if len(titles) == 1 else f"chose {first}"
        is_aside = sentences and flows.reasons[:, column].sum() < ASIDE * paths.totals[column]
        words = (
            f"{who} chose {listing(titles)}. Of the {users:,} {people} who {did}, "
            f"{also:,} ({_percent(also / users)}) also chose this, "
            f"against {_percent(everyone)} of everyone."
        )
        if is_aside and opening == "Because":
            sentences.append(f"Also, {words}")
        else:
            sentences.insert(0, f"{opening} {words}")
    return " ".join(sentences) or f"Its only paths double back through {who}."


def _through_links(flows: Flows, column: int, who: str, mark: Mark) -> list[str]:
    """Mention friends and tags if they carry much of the weight, or if nothing else does."""
    graph, paths = flows.graph, flows.paths
    weights = paths.by_middle[:, column] / paths.totals[column]
    least = NOTABLE_SHARE if flows.reasons[:, column].any() else 1e-12
    friends, sentences = len(paths.firsts) - len(flows.items), []
    whose = possessive(who)
    if paths.by_first[len(flows.items) :, column].sum() >= least * paths.totals[column]:
        if count := (weights[paths.is_direct] > 0).sum():
            sentences.append(f"Of {whose} {counted(friends, 'friend')}, {count:,} chose it.")
        else:
            sentences.append(f"Friends of {whose} friends chose it.")
    by_tag = weights * (paths.middles >= graph.n_users)
    if by_tag.sum() >= least:
        best = int(by_tag.argmax())
        tag, count = node_name(graph, paths.middles[best]), paths.to_middles[:, [best]].nnz
        kind = graph.links.tag_kind
        sentences.append(f"It shares the {kind} {mark(tag)} with {count:,} of {whose} items.")
    return sentences


def _percent(share: float) -> str:
    """A rare item's share must not round to nothing."""
    return f"{share:.0%}" if share >= 0.0095 else f"{100 * share:.1g}%"
