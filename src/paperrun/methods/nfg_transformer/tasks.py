"""What each task shows a model, and how it judges the output. Every result has one entry for each game."""

import torch
from scipy.stats import rankdata
from torch import Tensor

from paperrun.methods.nfg_transformer.game import Games
from paperrun.methods.nfg_transformer.games import max_deviation_gain, normalised, profile_from, regrets
from paperrun.methods.nfg_transformer.network import Task


def model_inputs(task: Task, games: Games) -> tuple[Tensor, Tensor]:
    """Payoffs and their mask. Hidden payoffs are wiped, so that no model can see them."""
    if task == "payoff":
        return games.payoffs.where(games.observed[:, None], 0), games.observed
    return normalised(games.payoffs, games.known), games.known


def _mean_where(values: Tensor, mask: Tensor) -> Tensor:
    """NaN where the mask is empty."""
    return values.where(mask, 0).flatten(1).sum(1) / mask.flatten(1).sum(1)


def _profile(logits: Tensor, games: Games) -> list[Tensor]:
    return profile_from(logits.split(games.known.shape[1:], 1), games.known)


def losses(task: Task, output: Tensor, inputs: Tensor, games: Games) -> Tensor:
    """(B,), on the model's `inputs` and `output`.

    nash            the NE gap, max_p [max_i u_p(i, s_-p) - u_p(s)]
    deviation_gain  the mean squared error against `max_deviation_gain`
    payoff          the mean squared error over all known payoffs, the hidden ones too
    """
    output = output.to(inputs.dtype)
    if task == "nash":
        return regrets(inputs, _profile(output, games), games.known).amax(1)
    if task == "deviation_gain":
        return _mean_where((output - max_deviation_gain(inputs, games.known)).square(), games.known)
    return _mean_where((output - games.payoffs).square().mean(1), games.known)


def completed(output: Tensor, games: Games) -> Tensor:
    """Win rates (B, T, T) with P + P' = 1: those observed, and elsewhere the mean of the four outputs for a pair."""
    lead = output[:, 0] - output[:, 1]
    return games.payoffs[:, 0].where(games.observed, (0.5 + (lead - lead.mT) / 4).clamp(0, 1))


def _rank_correlation(predicted: Tensor, games: Games) -> Tensor:
    """Spearman's, between the agents' mean win rates over the known cells. It is 0 where either side is constant."""
    correlations = []
    for tables, known in zip(torch.stack([predicted, games.payoffs[:, 0]], 1).cpu(), games.known.cpu(), strict=True):
        has_results = known.any(1)
        means = (tables.where(known, 0).sum(2) / known.sum(1))[:, has_results]
        ranks = torch.from_numpy(rankdata(means.numpy().round(12), axis=1))
        ours, theirs = ranks - ranks.mean(1, keepdim=True)
        correlations.append(torch.cosine_similarity(ours, theirs, dim=0))
    return torch.stack(correlations)


def judged(task: Task, output: Tensor, inputs: Tensor, games: Games) -> tuple[dict[str, Tensor], Tensor]:
    """The scores, and the answer: probabilities in place of logits, the deviation gains, or the completed table."""
    output = output.to(inputs.dtype)
    if task == "nash":
        profile = _profile(output, games)
        scores: dict[str, Tensor] = {}
        for prefix, payoffs in (("", inputs), ("original_", games.payoffs)):
            # Rounding can take the regret at an equilibrium just below zero.
            regret = regrets(payoffs, profile, games.known).clamp(min=0)
            scores |= {f"{prefix}nash_gap": regret.amax(1), f"{prefix}nash_conv": regret.sum(1)}
        return scores, torch.nn.utils.rnn.pad_sequence([strategy.T for strategy in profile]).permute(2, 1, 0)
    if task == "deviation_gain":
        return {"mse": losses(task, output, inputs, games)}, output
    # The diagonal is always a half, and would flatter a model that has that built in.
    hidden = games.known & ~games.observed & ~torch.eye(output.shape[-1], dtype=torch.bool, device=output.device)
    table = completed(output, games)
    scores = {
        "mse": _mean_where((output - games.payoffs).square().mean(1), hidden),
        "completed_mse": _mean_where((table - games.payoffs[:, 0]).square(), hidden),
        "spearman": _rank_correlation(table, games),
    }
    return scores, table
