"""A trained model, with what it was trained on and how it scored."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from uuid import uuid4

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

import explorer
from explorer.display import Shown
from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut
from explorer.graph.ids import Indices
from explorer.graph.split import Split
from explorer.kernels.devices import device_name
from explorer.kernels.ranking import Scorer
from explorer.recommenders.base import Recommender
from explorer.recommenders.registry import model_title
from explorer.recommenders.settings import Settings, written
from explorer.training.metrics import Check


class Record(BaseModel):
    """The facts of a run, as they are saved."""

    model_config = ConfigDict(defer_build=True, validate_assignment=True)

    id: str = Field(default_factory=lambda: uuid4().hex[:12])
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    name: str = ""
    source: list[str] = Field(default=[], description="DATA and its options, as command words")
    data_digest: str
    split_digest: str | None = Field(description="Runs can be ranked together only if it is equal")
    inputs: str = Field(default="", description="Runs with equal inputs are the same training")
    recipe: str
    plugin: str | None = Field(default=None, description="The file that the model came from")
    plugin_digest: str | None = None
    device: str
    steps: int
    checks: list[Check] = []
    chosen: list[str] = Field(default=[], description="The settings that validation edges decided")
    trials: dict[str, list[tuple[float, float]]] = Field(
        default={}, description="The values that short trials tried, each with the model's metric"
    )
    validation: float | None = Field(
        default=None, description="Recall@20 on the validation users that it did not choose by"
    )
    saw_validation: bool = Field(default=False, description="It was fitted to those edges too")
    test: dict[str, int | float] | None = Field(
        default=None, description="A refit's is its parent's"
    )
    seconds: dict[str, float] = {}
    refitted: bool = False
    parent: str | None = Field(default=None, description="The id of the run that it refits")
    stopped: bool = False
    still_improving: bool = False
    flat_scores: bool = Field(default=False, description="It gives every item the same score")
    notes: list[str] = []

    @property
    def test_title(self) -> str:
        """The label for the test's scores. A refit has seen the test, so it shows its parent's."""
        return "Before the refit, test" if self.refitted else "Test"

    @property
    def rating_errors(self) -> str | None:
        """The test's RMSE and MAE in a sentence, for a model that predicts ratings."""
        if not (self.test and "rmse" in self.test):
            return None
        return (
            "{title} RMSE {rmse:.4f}, MAE {mae:.4f}; user and item biases alone get "
            "{biases_rmse:.4f} and {biases_mae:.4f}"
        ).format(title=self.test_title, **self.test)


@dataclass(frozen=True, eq=False, repr=False)
class Run(Shown):
    """`data` has every edge; `model.graph` has those that the weights were fitted to.

    `test_lists` are the model's lists for the test users, from which `record.test` was worked out.
    """

    model: Recommender
    data: Graph
    split: Split | None
    record: Record
    test_lists: Indices | None = None

    @property
    def settings(self) -> Settings:
        return self.model.settings

    @property
    def held_out(self) -> HeldOut | None:
        """The split's test edges, or None if the model has been trained on them."""
        if self.split is None or self.record.refitted or not len(self.split.test.users):
            return None
        return self.split.test

    @cached_property
    def scorer(self) -> Scorer:
        """A run's weights never change, so its scorer is made once and not for every list."""
        return self.model.scorer()

    def _repr_html_(self) -> str:
        """In a notebook, a run shows its map too, if it has one."""
        drawn = "" if self.model.card.no_map else explorer.map_of(self)._repr_html_()
        return super()._repr_html_() + drawn

    def summary(self) -> list[str]:
        """Say in a few sentences what was trained, and how it scored."""
        record, test = self.record, self.record.test
        steps = f"{record.steps:,} steps in " if record.steps else ""
        lines = [
            f"{model_title(self.settings.model, self.settings.layers)}, recipe {record.recipe}: "
            f"{steps}{record.seconds.get('train', 0):.1f} s on the {self.trained_on}."
        ]
        if self.split:
            lines.append(str(self.split))
        if record.rating_errors:
            lines.append(f"{record.rating_errors}.")
        if test:
            lines.append(
                f"{record.test_title} Recall@20 {test['recall@20']:.4f}, NDCG@20 "
                f"{test['ndcg@20']:.4f}, over {test.get('scored_users', test['users']):,} users."
            )
        if test and "new_recall@20" in test:
            new = test["cold_users"]
            lines.append(
                f"Recall@20 is {test['returning_recall@20']:.4f} for the {test['users'] - new:,} "
                f"who return, and {test['new_recall@20']:.4f} for the {new:,} who are new."
            )
        if record.chosen:
            values = (f"{name}={written(getattr(self.settings, name))}" for name in record.chosen)
            lines.append(f"Chosen on validation: {', '.join(values)}.")
        if record.refitted:
            lines.append("Then refitted on all edges.")
        return lines

    @property
    def trained_on(self) -> str:
        """A saved run may be opened on another kind of device than the one that trained it."""
        if self.record.device == self.model.device.type:
            return device_name(self.model.device)
        return "GPU" if self.record.device == "cuda" else "CPU"

    def _lines(self) -> list[str]:
        first, *rest = self.summary()
        notes = [f"Note: {each}" for each in self.record.notes]
        return [first, f"Data: {self.data!r}", *rest, *notes]

    def _table(self) -> pd.DataFrame | None:
        return pd.DataFrame([self.record.test]) if self.record.test else None
