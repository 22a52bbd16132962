"""Exact quantities of games, the samplers, the ratings and the optimiser's parts."""

import nashpy
import numpy as np
import pytest
import torch
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from torch.testing import assert_close

from paperrun.common.seeding import generator
from paperrun.methods.nfg_transformer import disc_games, invariant_games, max_deviation_gain, normalised, regrets, tasks
from paperrun.methods.nfg_transformer.baselines import fit_elo
from paperrun.methods.nfg_transformer.clipping import clip_by_unit
from paperrun.methods.nfg_transformer.game import Game, Games, padded
from paperrun.methods.nfg_transformer.samplers import observed_pairs
from paperrun.parts.training.schedules import warmup_cosine


def test_nashpys_equilibria_have_no_gap_before_or_after_normalising():
    payoffs = 7 * torch.randn(1, 2, 3, 4, generator=generator(0)).double() + 100
    equilibria = list(nashpy.Game(*payoffs[0].numpy()).support_enumeration())
    assert equilibria
    for equilibrium in equilibria:
        for game in (payoffs, normalised(payoffs)):
            assert regrets(game, [torch.tensor(strategy)[None] for strategy in equilibrium]).abs().max() < 1e-9


def test_the_prisoners_dilemma():
    row_player = torch.tensor([[3.0, 0], [5, 1]])
    payoffs = torch.stack([row_player, row_player.T])[None]
    assert regrets(payoffs, [torch.tensor([[1.0, 0]]), torch.tensor([[0.5, 0.5]])]).tolist() == [[1.5, 1.0]]
    assert max_deviation_gain(payoffs).tolist() == [[[2, 1], [1, 0]]]


def test_a_player_who_is_indifferent_has_normalised_payoffs_of_zero():
    assert not normalised(torch.full((1, 2, 3, 7), 1e9 / 7, dtype=torch.float64)).any()


@pytest.mark.parametrize("task", ["nash", "deviation_gain"])
def test_padding_changes_no_score(task):
    torch.manual_seed(0)
    small, large = (Game.numbered("", torch.randn(3, *shape).double() - 9) for shape in ((2, 3, 2), (4, 3, 5)))
    scores = []
    for games in (padded([small]), padded([small, large])):
        inputs, mask = tasks.model_inputs(task, games)
        output = torch.zeros(len(mask), sum(mask.shape[1:])) if task == "nash" else torch.ones(mask.shape)
        scores.append({name: values[0] for name, values in tasks.judged(task, output, inputs, games)[0].items()})
    assert_close(*scores)


def test_samplers():
    games = invariant_games(4, (3, 4, 2), generator(0))
    for player in range(3):
        assert games[:, player].mean(1 + player).abs().max() < 1e-6
    assert_close(games.square().mean((2, 3, 4)), torch.ones(4, 3))
    wins, losses = disc_games(4, 7, 2, generator(0)).double().unbind(1)
    assert_close(wins.mT, losses, atol=1e-6, rtol=0)
    assert torch.linalg.matrix_rank(disc_games(1, 7, 1, generator(0))[0, 0].logit(), rtol=1e-3) == 2
    masks = observed_pairs(400, 8, 0.3, generator(0))
    assert torch.equal(masks, masks.mT)
    assert masks[:, 0, 0].all()
    assert masks[:, 1:].float().mean() == pytest.approx(0.3, abs=0.02)
    assert observed_pairs(400, 8, None, generator(0)).float().mean((1, 2)).std() > 0.25


def test_payoff_scores_count_only_hidden_pairs_and_the_model_sees_none():
    wins = torch.tensor([[0.5, 0.9, 0.6], [0.1, 0.5, 0.8], [0.4, 0.2, 0.5]], dtype=torch.float64)
    observed = torch.tensor([[[1, 1, 0], [1, 0, 1], [0, 1, 0]]]).bool()
    games = Games(torch.stack([wins, 1 - wins])[None], torch.ones_like(observed), observed)
    inputs, _ = tasks.model_inputs("payoff", games)
    assert not inputs[0][:, ~observed[0]].any()
    scores, table = tasks.judged("payoff", torch.full((1, 2, 3, 3), 0.75), inputs, games)
    assert scores["mse"].item() == pytest.approx((0.15**2 + 0.35**2) / 2)
    assert scores["completed_mse"].item() == pytest.approx(0.01)
    assert table[0].tolist() == [[0.5, 0.9, 0.5], [0.1, 0.5, 0.8], [0.5, 0.2, 0.5]]
    assert scores["spearman"].item() == pytest.approx(spearmanr(table[0].mean(1), wins.mean(1)).statistic)


def test_elo_equals_logistic_regression():
    wins, observed = disc_games(1, 6, 1, generator(1))[:, 0].double(), observed_pairs(1, 6, 0.7, generator(1))
    rows, columns = observed[0].nonzero().T
    x, shares = np.eye(6)[rows] - np.eye(6)[columns], wins[0, rows, columns].numpy()
    peer = LogisticRegression(C=10, fit_intercept=False, tol=1e-10)
    ratings = peer.fit(np.tile(x, (2, 1)), np.repeat([1, 0], len(x)), np.r_[shares, 1 - shares]).coef_
    found = fit_elo(wins, observed, cycles=0, ridge=0.1, steps=300, starts=1, generator=generator(0))
    assert_close(found[0], torch.tensor(ratings.T - ratings).sigmoid(), atol=1e-4, rtol=0)


def test_multidimensional_elo_recovers_hidden_cells_of_a_cyclic_game_and_elo_does_not():
    wins, observed = disc_games(8, 16, 1, generator(0))[:, 0].double(), observed_pairs(8, 16, 0.8, generator(0))
    options = {"ridge": 1e-3, "steps": 300, "starts": 3, "generator": generator(0)}
    plain, cyclic = ((fit_elo(wins, observed, cycles=n, **options) - wins)[~observed].square().mean() for n in (0, 1))
    assert cyclic < 1e-3 < 0.02 < plain


def test_clipping_caps_each_unit_by_its_own_weights():
    weight = torch.nn.Parameter(torch.tensor([[3.0, 4], [0, 0], [300, 400], [1, 1]]))
    weight.grad = torch.tensor([[1.0, 0], [0, 1], [1, 0], [0, 0]])
    clip_by_unit([weight], 0.01)
    assert_close(weight.grad, torch.tensor([[0.05, 0], [0, 1e-5], [1, 0], [0, 0]]), atol=0, rtol=1e-6)


def test_the_rate_rises_and_falls_to_its_final_share():
    factors = [warmup_cosine(step, 20_000, 0.05, 0.01) for step in (0, 999, 10_500, 20_000)]
    assert factors == pytest.approx([0.001, 1, 0.505, 0.01])
