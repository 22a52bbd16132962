"""The schema of a study: its arms, and the statements that are judged on them."""

from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from paperrun.common.errors import suggest
from paperrun.options import Natural, Options

Names = Annotated[list[str], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]


class ArmMetric(Options):
    arm: str
    metric: str


class Arm(Options):
    # Without `method=...` here or `starts_from`, the arm is the method that it is named after.
    overrides: list[str] = Field(default_factory=list)
    # Start from the config and best weights of that arm's run of the same seed.
    starts_from: str | None = None
    # Config keys that get a validation metric of another arm's run of the same seed.
    takes: dict[str, ArmMetric] = Field(default_factory=dict)

    @property
    def needs(self) -> set[str]:
        arms = {source.arm for source in self.takes.values()}
        return arms | ({self.starts_from} if self.starts_from else set())


class Statement(Options):
    """`metric` of `arm`, or its difference from or ratio to each arm in `against`, placed against a bound."""

    text: str
    metric: str
    arm: str
    against: Names = Field(default_factory=list)
    against_metric: str | None = None
    compare: Literal["difference", "ratio"] = "difference"
    above: float | None = None
    below: float | None = None
    within: tuple[float, float] | None = None
    unit: Literal["seeds", "items"]
    # Config values (or lists of accepted values) without which the statement is `not_run`.
    requires: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_one_bound(self) -> Self:
        if sum(bound is not None for bound in (self.above, self.below, self.within)) != 1:
            raise ValueError("give exactly one of above, below and within")
        if self.within and self.within[0] >= self.within[1]:
            raise ValueError("within takes [low, high]")
        return self


class Study(Options):
    seeds: list[Natural] = Field(min_length=1)
    confidence: float = Field(default=0.95, gt=0.5, lt=1)
    # Applied to every arm that does not start from another.
    overrides: list[str] = Field(default_factory=list)
    arms: dict[str, Annotated[Arm, BeforeValidator(lambda arm: arm or {})]] = Field(min_length=1)
    statements: list[Statement] = Field(default_factory=list)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len(set(self.seeds)) != len(self.seeds):
            raise ValueError("a seed is listed twice")
        named = {name for arm in self.arms.values() for name in arm.needs}
        named |= {name for statement in self.statements for name in (statement.arm, *statement.against)}
        if unknown := sorted(named - self.arms.keys()):
            raise ValueError(f"there is no arm {unknown[0]!r}. {suggest(unknown[0], self.arms).rstrip('.')}")
        for arm in self.arms.values():
            if any(source.metric.startswith("test/") for source in arm.takes.values()):
                raise ValueError("an arm may not take its settings from a test metric")
        try:
            self.arms_in_order()
        except CycleError as error:
            raise ValueError(f"arms depend on each other in a circle: {' > '.join(error.args[1])}") from None
        return self

    def arms_in_order(self) -> list[str]:
        """Each arm after those that it needs."""
        return list(TopologicalSorter({name: sorted(arm.needs) for name, arm in self.arms.items()}).static_order())
