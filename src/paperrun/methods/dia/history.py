"""The policies under which a user's rows were collected: read back where they were logged, or else estimated."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

import pandas as pd
import torch
from pydantic import Field, FiniteFloat, ValidationError, model_validator
from torch import Tensor

from paperrun.common.errors import InputError, first_line
from paperrun.common.seeding import generator
from paperrun.data.tables import Column, ReadOptions, read_table
from paperrun.methods.dia.encoding import Feature, encode
from paperrun.methods.dia.policies import Policy, PolicyFamily, chance_of, constant
from paperrun.options import Count, Natural, Options, Share, explain

# One label for each of the instrument's columns.
Level = tuple[str, ...]
HISTORY_FILE = "policies.json"
PROBABILITY = "probability"
FIRST_ROW = "first_row"
_ROUNDING = 0.02
_REGRESSION_STEPS = 300
_REGRESSION_UNITS = 8
_REGRESSION_LR = 0.03


class PolicyNetwork(Options):
    features: Annotated[list[Feature], Field(min_length=1)]
    hidden: Count
    floor: Share
    untried: tuple[Natural, ...]
    weights: list[FiniteFloat]

    def family(self, levels: int) -> PolicyFamily:
        return PolicyFamily(levels, len(self.features), self.hidden, self.floor, self.untried)


class LoggedPolicy(Options):
    """It holds from `first_row`, counted from 1, until the next one's."""

    first_row: Count
    levels: list[Level]
    probabilities: list[Share] | None = None
    network: PolicyNetwork | None = None

    @model_validator(mode="after")
    def _is_a_policy(self) -> Self:
        if len(set(self.levels)) != len(self.levels):
            raise ValueError("a level is listed twice")
        if self.network is not None:
            if len(self.network.weights) != self.network.family(len(self.levels)).size:
                raise ValueError("the network has the wrong number of weights")
        elif self.probabilities is None or len(self.probabilities) != len(self.levels):
            raise ValueError("each level needs a probability")
        elif abs(sum(self.probabilities) - 1) > _ROUNDING:
            raise ValueError(f"the probabilities add up to {sum(self.probabilities):.4g}, not to 1")
        return self

    def at(self, table: pd.DataFrame, levels: Sequence[Level]) -> Tensor:
        """(1, rows or 1, levels). Levels that it did not know have probability 0."""
        if self.network is None:
            logged = torch.tensor([[self.probabilities]], dtype=torch.float64)
        else:
            weights = torch.tensor([self.network.weights], dtype=torch.float64)
            logged = self.network.family(len(self.levels)).probabilities(weights, encode(table, self.network.features))
        placed = logged.new_zeros(*logged.shape[:2], len(levels))
        placed[..., [levels.index(level) for level in self.levels]] = logged / logged.sum(-1, keepdim=True)
        return placed


class History(Options):
    format: Literal[1] = 1
    instrument_columns: list[str]
    policies: list[LoggedPolicy]


def _unquoted(label: str, known: Collection[str]) -> str:
    """Without the apostrophe that keeps a label such as +10% from being run by a spreadsheet."""
    return label[1:] if label.startswith(("'=", "'+", "'-", "'@")) and label not in known else label


def _from_table(path: Path, columns: Sequence[str], known: Collection[str], read: ReadOptions) -> dict[str, object]:
    asked = [Column(PROBABILITY, "number"), Column(FIRST_ROW, "integer", required=False)]
    # Only the limits carry over: the other options describe the file of rows.
    limits = ReadOptions(**{name: value for name, value in read if name.startswith("max_")})
    table = read_table(path, [*(Column(name, "label") for name in columns), *asked], limits)
    starts = table[FIRST_ROW].fillna(1).to_numpy(dtype=int) if FIRST_ROW in table else [1] * len(table)
    policies = [
        {
            "first_row": int(first_row),
            "levels": [[_unquoted(label, known) for label in level] for level in batch[list(columns)].to_numpy()],
            "probabilities": batch[PROBABILITY].tolist(),
        }
        for first_row, batch in table.assign(**{FIRST_ROW: starts}).groupby(FIRST_ROW)
    ]
    return {"instrument_columns": columns, "policies": policies}


def read_history(path: Path, columns: Sequence[str], known: Collection[str], read: ReadOptions) -> list[LoggedPolicy]:
    """In order, from a run directory, its policies.json or tables like its policy.csv. `known`: the rows' labels."""
    if (path / "result.json").is_file():
        path = path / "artifacts"
        if not (path / HISTORY_FILE).is_file():
            raise InputError(
                f"{path.parent} has no artifacts/{HISTORY_FILE}: it is not a finished run on a file of rows."
            )
    if (path / HISTORY_FILE).is_file():
        path = path / HISTORY_FILE
    try:
        stored = json.loads(path.read_bytes()) if path.suffix == ".json" else None
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"data.policies_path={path} cannot be read: {first_line(error)}") from error
    if not (isinstance(stored, dict) and "policies" in stored):
        stored = _from_table(path, columns, known, read)
    try:
        history = History.model_validate(stored)
    except ValidationError as error:
        raise InputError(f"{path} does not hold valid policies:\n{explain(error)}") from error
    widths = {len(level) for policy in history.policies for level in policy.levels}
    if history.instrument_columns != list(columns) or widths - {len(columns)}:
        raise InputError(f"{path} is for the instrument {history.instrument_columns}, not {list(columns)}.")
    if len({policy.first_row for policy in history.policies}) < len(history.policies):
        raise InputError(f"{path} has two policies with the same {FIRST_ROW}. Remove the one that was not used.")
    return sorted(history.policies, key=lambda policy: policy.first_row)


def estimate_policy(x: Tensor, z: Tensor, levels: int) -> Policy:
    """What (1, n) rows were collected under: the levels' frequencies, unless the covariates predict z.

    A policy network starts from the frequencies and learns on three rows in four. It is taken only where it predicts
    the others better by two standard errors, since noise in b would be taken for a difference between policies.
    """
    frequencies = torch.bincount(z[0], minlength=levels).double() / z.shape[1]
    held_out = torch.arange(z.shape[1]) % 4 == 3
    if x.shape[-1] == 0 or held_out.sum() < 10:
        return constant(frequencies)
    family = PolicyFamily(levels, x.shape[-1], _REGRESSION_UNITS)
    weights = family.initial(generator("past policy"))[None]
    weights[0, -levels:] = frequencies.clamp(min=1e-12).log()
    optimizer = torch.optim.Adam([weights.requires_grad_()], lr=_REGRESSION_LR)
    best, best_gain = None, 0.0
    for _ in range(_REGRESSION_STEPS):
        gains = (chance_of(family.probabilities(weights, x), z) / frequencies[z]).log()[0]
        unseen = gains.detach()[held_out]
        gain = float(unseen.mean())
        standard_error = float(unseen.std()) / len(unseen) ** 0.5
        if gain > max(best_gain, 2 * standard_error, 1e-6):
            best, best_gain = weights.detach().clone(), gain
        optimizer.zero_grad()
        (-gains[~held_out].mean()).backward()
        optimizer.step()
    return constant(frequencies) if best is None else lambda covariates: family.probabilities(best, covariates)
