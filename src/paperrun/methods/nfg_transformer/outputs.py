"""Strategies, deviation gains, or completed tables with their rankings, in the games' own names and units."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

import torch
from torch import Tensor

from paperrun.data.base import Evaluation
from paperrun.methods.nfg_transformer import figures
from paperrun.methods.nfg_transformer.data import SampledGames
from paperrun.methods.nfg_transformer.game import Game, corner
from paperrun.methods.nfg_transformer.games import action_values, max_deviation_gain, normalised
from paperrun.methods.nfg_transformer.network import Task
from paperrun.runner.base import Outputs


def _strategies(game: Game, answer: Tensor) -> Iterator[list[Any]]:
    profile = [answer[None, player, :size] for player, size in enumerate(game.shape)]
    values = action_values(game.payoffs[None], profile)
    for player, actions, strategy, value in zip(game.players, game.actions, profile, values, strict=True):
        for row in zip(actions, strategy[0].tolist(), value[0].tolist(), strict=True):
            yield [game.name, player, *row]


def _gains(game: Game, answer: Tensor) -> Iterator[list[Any]]:
    columns = [
        answer[corner(game.shape)],
        *map(max_deviation_gain, (normalised(game.payoffs[None]), game.payoffs[None])),
    ]
    for actions, *values in zip(
        product(*game.actions), *(column.flatten().tolist() for column in columns), strict=True
    ):
        yield [game.name, " / ".join(actions), *values]


def _ranking(game: Game, table: Tensor, observed: Tensor) -> Iterator[list[Any]]:
    """By the mean result against the other agents."""
    size = len(table)
    means = (table.sum(1) - table.diagonal()) / max(size - 1, 1)
    counts = observed.sum(1) - observed.diagonal().long()
    for rank, agent in enumerate(means.argsort(descending=True, stable=True).tolist(), 1):
        yield [game.name, rank, game.actions[0][agent], float(means[agent]), int(counts[agent])]


def _write_tables(games: list[Game], answers: list[Tensor], masks: list[Tensor], outputs: Outputs) -> None:
    ranking: list[list[Any]] = []
    for number, (game, answer, observed) in enumerate(zip(games, answers, masks, strict=True), 1):
        wins = answer[corner(game.shape)]
        agents = game.actions[0]
        table = game.even + game.spread * (wins - 0.5)
        rows = ([agent, *row] for agent, row in zip(agents, table.tolist(), strict=True))
        outputs.write_table("table" if len(games) == 1 else f"table_{number}", ["agent", *agents], rows)
        ranking += _ranking(game, table, observed)
        if number == 1:
            figures.completion(outputs.figures / "table.png", game, wins, observed)
    outputs.write_table("ranking", ["game", "rank", "agent", "mean_result", "opponents_seen"], ranking)


def write_answers(
    task: Task, data: SampledGames, evaluation: Evaluation, columns: dict[str, list[Any]], outputs: Outputs
) -> None:
    numbers, answers = columns["game"], columns["answer"]
    scores = {name: values for name, values in columns.items() if name not in ("game", "answer")}
    if task == "payoff" and evaluation == "predict":
        scores = {}
    games = [data.game(evaluation, number) for number in numbers]
    rows = (
        [game.name, " x ".join(map(str, game.shape)), *("" if math.isnan(value) else value for value in values)]
        for game, *values in zip(games, *scores.values(), strict=True)
    )
    outputs.write_table("games", ["game", "shape", *scores], rows)
    kept = [position for position, answer in enumerate(answers) if answer]
    games = [games[at] for at in kept]
    tensors = [torch.tensor(answers[at], dtype=torch.float64) for at in kept]
    if task == "payoff":
        _write_tables(games, tensors, [data.batch(evaluation, [numbers[at]]).observed[0] for at in kept], outputs)
        return
    name, header, describe = {
        "nash": ("strategies", ["player", "action", "probability", "expected_payoff"], _strategies),
        "deviation_gain": ("deviation_gains", ["joint_action", "predicted", "exact", "original_exact"], _gains),
    }[task]
    described = (row for game, answer in zip(games, tensors, strict=True) for row in describe(game, answer))
    outputs.write_table(name, ["game", *header], described)
