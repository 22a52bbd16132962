"""Tables of agents against each other: reading them, and turning their values into win rates."""

import dataclasses
import logging
import re
from typing import Literal

import pandas as pd
import torch
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.data.tables import Column, InputFile, stream_rows
from paperrun.data.tables.columns import Request
from paperrun.data.tables.encodings import read_lines
from paperrun.data.tables.files import FORMATS
from paperrun.data.tables.headers import named_header
from paperrun.data.tables.matrices import read_grid, square_matrix
from paperrun.methods.nfg_transformer.game import Game, numbers

log = logging.getLogger(__name__)

Values = Literal["auto", "win_rates", "percent", "returns"]
PAIR_COLUMNS = ("agent", "opponent", "value")
# OpenSpiel saves a table as Python tuples, one on each line.
_TUPLE = re.compile(r"\('([^']+)', '([^']+)', (-?[0-9]{1,99}(?:\.[0-9]+)?(?:e-[0-9]+)?)\)")
_MOST_AGENTS = 4096


def table_game(name: str, table: Tensor, agents: list[str] | None = None) -> Game:
    """(A, A') for the row agent's payoffs A."""
    return Game(name, torch.stack([table, table.T]), ["row", "column"], [agents or numbers(len(table))] * 2, True)


def _from_pairs(name: str, pairs: pd.DataFrame) -> Game:
    """Repeats are averaged, so single matches can be listed."""
    agents = list(dict.fromkeys([*pairs["agent"], *pairs["opponent"]]))
    if len(agents) > _MOST_AGENTS:
        raise InputError(f"{name} names {len(agents):,} agents, and a table can have {_MOST_AGENTS:,}.")
    table = pairs.groupby(["agent", "opponent"])["value"].mean().unstack().reindex(index=agents, columns=agents)
    return table_game(name, torch.tensor(table.to_numpy(float)), agents)


def _tuples(file: InputFile) -> pd.DataFrame:
    rows = []
    for number, line in enumerate(read_lines(file), 1):
        if match := _TUPLE.fullmatch(line.strip()):
            rows.append((match[1], match[2], float(match[3])))
        elif line.strip():
            raise InputError(f"{file.name}, line {number} is not of the form ('agent', 'opponent', 0.5).")
    return pd.DataFrame(rows, columns=list(PAIR_COLUMNS))


def read_table_game(file: InputFile, name: str, names: tuple[str, ...] = PAIR_COLUMNS) -> Game:
    """A square table, or a list of pairs whose columns have these `names`."""
    agent, opponent, value = names
    columns = [
        Column(agent, "label", option="data.agent_column"),
        Column(opponent, "label", option="data.opponent_column"),
        Column(value, "number", nullable=True, option="data.value_column"),
    ]
    if (file.options.format or FORMATS.get(file.suffix)) not in ("json", "parquet"):
        grid = read_grid(file)
        if grid.rows and grid.rows[0][1] and str(grid.rows[0][1][0]).startswith("('"):
            return _from_pairs(name, _tuples(file))
        if names == PAIR_COLUMNS and not named_header(grid.rows, Request(columns[:2])):
            matrix = square_matrix(grid)
            return table_game(name, torch.tensor(matrix.values), matrix.names)
    pairs = pd.concat(pd.DataFrame(rows.columns) for rows in stream_rows([file], columns))
    return _from_pairs(name, pairs[list(names)].set_axis(PAIR_COLUMNS, axis=1))


def as_win_rates(game: Game, values: Values) -> Game:
    """(P, 1 - P) with P + P' = 1. A pair that is known both ways is averaged, which counts a draw as half a win."""
    if not game.is_table:
        raise InputError(f"{game.name} is not a table of agents against each other, which payoff prediction needs.")
    table = game.payoffs[0]
    known = table[~table.isnan()]
    low, high = float(known.min()), float(known.max())
    if values == "auto":
        if low >= 0 and high > 1:
            raise InputError(f"{game.name} has values from {low:g} to {high:g}. Set data.values=percent or returns.")
        values = "returns" if low < 0 else "win_rates"
    spread = {"win_rates": 1.0, "percent": 100.0, "returns": 2 * max(-low, high) or 1.0}[values]
    even = 0.0 if values == "returns" else spread / 2
    if low < even - spread / 2 or high > even + spread / 2:
        raise InputError(f"{game.name} has values from {low:g} to {high:g}, which do not fit data.values={values}.")
    lead = (table - even) / spread
    wins = 0.5 + torch.stack([lead, -lead.T]).nanmean(0)
    log.info("%s is read as %s; %d of its %d cells are unknown", game.name, values, wins.isnan().sum(), wins.numel())
    return dataclasses.replace(game, payoffs=torch.stack([wins, 1 - wins]), even=even, spread=spread)
