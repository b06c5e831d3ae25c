"""A trained model, with what it was trained on and how it scored."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, Field

import explorer
from explorer.graph.graph import Graph
from explorer.graph.split import Split
from explorer.kernels.ranking import Scorer
from explorer.recommenders.base import Recommender
from explorer.recommenders.settings import Settings
from explorer.training.loop import Check


class Record(BaseModel):
    """The facts of a run, as they are saved."""

    model_config = ConfigDict(defer_build=True, validate_assignment=True)

    id: str = Field(default_factory=lambda: uuid4().hex[:12])
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    name: str = ""
    source: list[str] = Field(default=[], description="DATA and its options, as command words")
    data_digest: str
    split_digest: str | None = Field(description="Runs can be ranked together only if it is equal")
    recipe: str
    plugin: str | None = Field(default=None, description="The file that the model came from")
    plugin_digest: str | None = None
    device: str
    steps: int
    checks: list[Check] = []
    chosen: list[str] = Field(default=[], description="The settings that validation edges decided")
    test: dict[str, int | float] | None = None
    seconds: dict[str, float] = {}
    refitted: bool = False
    stopped: bool = False
    still_improving: bool = False
    notes: list[str] = []


@dataclass(frozen=True, eq=False)
class Run:
    """`data` has every edge; `model.graph` has those that the weights were fitted to."""

    model: Recommender = field(repr=False)
    data: Graph
    split: Split | None = field(repr=False)
    record: Record

    @property
    def settings(self) -> Settings:
        return self.model.settings

    @cached_property
    def scorer(self) -> Scorer:
        """Kept, so that one list does not cost a whole pass. A run's weights no longer change."""
        return self.model.scorer()

    def _repr_html_(self) -> str | None:
        """In a notebook, a run shows its map, if it has one."""
        return None if self.model.card.no_map else explorer.map_of(self)._repr_html_()
