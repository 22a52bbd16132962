"""The schema of a study: its arms, and the statements and published cells that are judged on them."""

import copy
import itertools
from fnmatch import fnmatchcase
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from paperrun.common.errors import suggest
from paperrun.options import Count, Natural, NonNegative, Options, Positive

Names = Annotated[list[str], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]
Grid = dict[str, Annotated[list[Any], Field(min_length=1)]]
# A number stands for that many seeds, from 0.
Seeds = Annotated[
    list[Natural],
    Field(min_length=1),
    BeforeValidator(lambda seeds: list(range(seeds)) if type(seeds) is int else seeds),
]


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
    # {config key: values}, or several such. Every combination is run, and the best on validation stands for the arm.
    grid: Annotated[list[Grid], BeforeValidator(lambda grid: [grid] if isinstance(grid, dict) else grid)] = Field(
        default_factory=list
    )
    # The validation metric that chooses. By default, the method's `monitor`.
    chosen_by: str | None = None
    # In place of the study's.
    seeds: Seeds | None = None
    # Nothing in it follows the seed, so it runs once, and that run meets every seed of another arm.
    deterministic: bool = False

    @property
    def settings(self) -> list[dict[str, Any]]:
        """Without a grid, one that sets nothing."""
        grids = self.grid or [{}]
        return [dict(zip(grid, values, strict=True)) for grid in grids for values in itertools.product(*grid.values())]

    @property
    def searched_keys(self) -> list[str]:
        return list(dict.fromkeys(key for grid in self.grid for key in grid))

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
    # With every arm's mean at or beyond one of these, the metric cannot tell them apart: the statement is `not_run`.
    floor: float | None = None
    ceiling: float | None = None
    # The study's authors ask this, and the paper does not.
    ours: bool = False

    @model_validator(mode="after")
    def _has_one_bound(self) -> Self:
        if sum(bound is not None for bound in (self.above, self.below, self.within)) != 1:
            raise ValueError("give exactly one of above, below and within")
        if self.within and self.within[0] >= self.within[1]:
            raise ValueError("within takes [low, high]")
        return self


class Cell(Options):
    """A published figure, and the arm and metric that should give it."""

    arm: str
    metric: str
    source: str
    published: float
    # Those that it was published with, where a number would lose its last zeros.
    decimals: Natural | None = None
    # The published standard deviation, and how many runs the published figure is the mean of.
    spread: NonNegative | None = None
    runs: Count = 1
    # From our metric to the published unit, as 100 for per cent.
    times: Positive = 1
    # How our data or protocol falls short of the paper's, beyond what a run records by itself.
    caveat: str | None = None


class Ran(Options):
    """What the command that ran an arm made of it."""

    seeds: list[Natural]
    # The keys of the experiment that the command line changed.
    changed: list[str]


def _with_tables_unfolded(fields: Any) -> Any:
    """`tables` is how cells are written: each with its arm's keys, under what a table's cells share."""
    if not isinstance(fields, dict) or "tables" not in fields:
        return fields
    fields = {"arms": {}, "cells": {}} | copy.deepcopy(fields)
    for table in fields.pop("tables"):
        for name, particular in table.pop("cells").items():
            if name in fields["cells"]:
                raise ValueError(f"two cells are called {name}")
            keys = table | particular | {"overrides": [*table.get("overrides", []), *particular.get("overrides", [])]}
            of_arm = {key: keys.pop(key) for key in Arm.model_fields if key in keys}
            if "arm" not in keys:
                fields["arms"][name] = of_arm
            fields["cells"][name] = {"arm": name} | keys
    return fields


class Study(Options):
    seeds: Seeds
    confidence: float = Field(default=0.95, gt=0.5, lt=1)
    # Applied to every arm that does not start from another.
    overrides: list[str] = Field(default_factory=list)
    arms: dict[str, Annotated[Arm, BeforeValidator(lambda arm: arm or {})]] = Field(min_length=1)
    # A claim of several parts, in one sentence. Its parts are the statements that are not `ours`, or all if all are.
    headline: str | None = None
    statements: list[Statement] = Field(default_factory=list)
    cells: dict[str, Cell] = Field(default_factory=dict)
    # Though the data follows the seed, every seed tests the same items in the same order, as cross-validation does.
    same_items: bool = False
    # The experiment of which this one is a cheaper and weaker version.
    short_form_of: str | None = None
    # Names of the cells or arms to run, in which * stands for anything. By default, all.
    only: Names = Field(default_factory=list)
    # Filled in by the runner. The arms in one directory may come from several commands.
    ran: dict[str, Ran] = Field(default_factory=dict)

    _unfold = model_validator(mode="before")(_with_tables_unfolded)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if any(len(set(seeds)) != len(seeds) for seeds in map(self._asked_seeds, self.arms)):
            raise ValueError("a seed is listed twice")
        named = {name for arm in self.arms.values() for name in arm.needs}
        named |= {name for statement in self.statements for name in (statement.arm, *statement.against)}
        named |= {cell.arm for cell in self.cells.values()}
        if unknown := sorted(named - self.arms.keys()):
            raise ValueError(f"there is no arm {unknown[0]!r}. {suggest(unknown[0], self.arms)}")
        for name, arm in self.arms.items():
            metrics = [arm.chosen_by or "", *(source.metric for source in arm.takes.values())]
            if any(metric.startswith("test/") for metric in metrics):
                raise ValueError("an arm may not take its settings from a test metric")
            for needed in arm.needs:
                if self.arms[needed].grid or not set(self._asked_seeds(name)) <= set(self._asked_seeds(needed)):
                    raise ValueError(f"{name} builds on {needed}, which must have its seeds and no grid")
                if arm.deterministic and not self.arms[needed].deterministic:
                    raise ValueError(f"{name} is not deterministic, as it builds on {needed}, which follows the seed")
        if self.headline and not self.statements:
            raise ValueError("a headline is judged by the study's statements, and there are none")
        for statement in self.statements:
            paired = [name for name in (statement.arm, *statement.against) if not self.arms[name].deterministic]
            if any(self._asked_seeds(other) != self._asked_seeds(paired[0]) for other in paired):
                raise ValueError(f"{statement.arm} is paired by seed with arms that have other seeds")
        for pattern in self.only:
            if not self._arms_matching(pattern):
                raise ValueError(
                    f"no cell or arm matches only={pattern}. {suggest(pattern, {*self.cells, *self.arms})}"
                )
        try:
            self.arms_in_order()
        except CycleError as error:
            raise ValueError(f"arms depend on each other in a circle: {' > '.join(error.args[1])}") from None
        return self

    def seeds_of(self, arm: str) -> list[int]:
        return self.ran[arm].seeds if arm in self.ran else self._asked_seeds(arm)

    def _asked_seeds(self, arm: str) -> list[int]:
        seeds = self.arms[arm].seeds or self.seeds
        # The lowest, so that adding higher seeds in any order keeps its run.
        return [min(seeds)] if self.arms[arm].deterministic else seeds

    def as_run(self, changed: list[str]) -> Self:
        ran = {arm: Ran(seeds=self._asked_seeds(arm), changed=changed) for arm in self.arms_to_run()}
        return self.model_copy(update={"ran": ran})

    def after(self, earlier: Self) -> Self:
        """The arms that this command leaves alone stay as the earlier one ran them."""
        return self.model_copy(update={"ran": earlier.ran | self.ran})

    def _arms_matching(self, pattern: str) -> set[str]:
        arm_of = {name: name for name in self.arms} | {name: cell.arm for name, cell in self.cells.items()}
        return {arm for name, arm in arm_of.items() if fnmatchcase(name, pattern)}

    def arms_to_run(self) -> list[str]:
        """Those in `only` and all that they need, in order."""
        wanted = {arm for pattern in self.only or ["*"] for arm in self._arms_matching(pattern)}
        for name in reversed(self.arms_in_order()):
            if name in wanted:
                wanted |= self.arms[name].needs
        return [name for name in self.arms_in_order() if name in wanted]

    def arms_in_order(self) -> list[str]:
        """Each arm after those that it needs."""
        return list(TopologicalSorter({name: sorted(arm.needs) for name, arm in self.arms.items()}).static_order())
