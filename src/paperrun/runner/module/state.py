"""What a method's callbacks know of it from one call of a Trainer to the next."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from paperrun.data.base import DataModule, Evaluation, Stage
from paperrun.runner.module.results import Items
from paperrun.store.identity import Config

if TYPE_CHECKING:
    from paperrun.runner.module.source import Source


@dataclass
class RunState:
    # The whole config, with the method's and the data's sections. Empty until the two have met.
    config: Config = field(default_factory=dict)
    # What the networks were built for.
    data: DataModule | None = None
    stage: Stage | None = None
    # {pretrained model: its revision}
    models: dict[str, str] = field(default_factory=dict)
    # What the weights were trained on. Until the networks are built, it holds the weights too.
    source: "Source | None" = None
    # Of the last evaluation.
    evaluation: Evaluation | None = None
    items: Items = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Nothing in it is changed in place, and the items may be large."""
        return type(self)(**vars(self))
