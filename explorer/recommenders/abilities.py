"""What only some models can do. Features ask `model.can(ABILITY)`, never for a name or a class."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Ability:
    """A claim that a class makes by listing it in `abilities`.

    A subclass that overrides anything in `rests_on` may have made the claim false, so it loses the
    ability unless it lists it again.
    """

    claim: str
    rests_on: tuple[str, ...] = ()

    def held_by(self, kind: type) -> bool:
        for ancestor in map(vars, kind.__mro__):
            if self in ancestor.get("abilities", ()):
                return True
            if any(name in ancestor for name in self.rests_on):
                break
        return False


_SCORING = ("forward", "embeddings", "scorer")

LINEAR = Ability(
    "Its final vectors are Σ α_k Ãᵏ E⁽⁰⁾, from `layer_weights`, `adjacency` and `start`",
    (*_SCORING, "adjacency", "start", "layers"),
)
LINKS = Ability(
    "Its messages also pass along friendships and tags, by `friend_weight` and `tag_weight`",
    ("forward", "embeddings", "adjacency", "start", "layers", "loss"),
)
FOLLOWS_EDGES = Ability("Each of its layers is one step along the graph's edges")
NEEDS_ONLY_HISTORY = Ability("`score_history` gives a new user exact scores", _SCORING)
NEEDS_TIMES = Ability("It is fitted only to graphs whose edges have times")
SAME_FOR_ALL = Ability("Every user's scores are those of `score_newcomer`", ("scorer",))
NEW_ITEMS = Ability(
    "`embed_new(table)` gives items a vector from their `feature_columns()` alone",
    ("embeddings", "scorer"),
)
PARTITIONED = Ability("A cluster can serve it. That holds for every model, so none need claim it")
RATINGS = Ability("`predict(users, items)` gives each pair's rating; -1 is an unknown user or item")
SIGNALS = Ability("`signal_shares` splits a score by named signals", ("scorer",))
CAPTURED = Ability(
    "Within a stage, `loss` runs the same tensor operations in the same shapes, reads no tensor, "
    "and draws only from `generator`; so a GPU may record one step and replay it",
    ("__module__",),  # Every class defines this name, so no subclass inherits the ability.
)
