"""The network against the authors' outputs, and the symmetries that it must have for any weights."""

import json
import re
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from paperrun.methods.nfg_transformer import (
    Encoder,
    NfgTransformer,
    max_deviation_gain,
    normalised,
    regrets,
)
from paperrun.methods.nfg_transformer.attention import Attention
from paperrun.methods.nfg_transformer.baselines import FlatNetwork

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
TASKS = {"nash": "per_action", "deviation_gain": "per_joint", "payoff": "per_payoff"}
RENAMED = {
    r"enc/norm_final/scale": "encoder.gain",
    r"enc/block_(\d)": r"encoder.blocks.\1",
    r"per_\w+/linear/|per_joint/mlp/linear_1/": "readout/",
    r"per_joint/mlp/linear_0": "hidden",
    r"per_payoff/": "",
    "action_value": "embed",
    "a2j": "joint",
    "a2p": "plays",
    "a2a": "actions.0",
    "attn/norm_q/scale": "query_gain",
    "attn/norm_k/scale": "key_gain",
    "norm_(qkv|q)/scale": "input_gain",
    "norm_kv/scale": "context_gain",
    "norm_x/scale": "up_gain",
    "attn/q": "query",
    "attn/k": "key",
    "attn/v": "value",
    "attn/dense": "output",
    "dense/linear_1": "down",
    "dense/linear": "up",
    "/w$": ".weight",
    "/b$": ".bias",
    "/": ".",
}


def network(task, **options):
    """With the reference's weights, whose gains and biases are all random."""
    state = {}
    for name, values in REFERENCE["weights"].items():
        if name.startswith(("enc", TASKS[task])):
            for pattern, replacement in RENAMED.items():
                name = re.sub(pattern, replacement, name)
            state[name] = torch.tensor(values).t()
    model = NfgTransformer(task, Encoder(width=8, attention_width=8, heads=2, blocks=2, action_layers=1, **options))
    model.load_state_dict(state)
    return model


EXACT = {task: network(task).double() for task in TASKS}


def close_to(found, expected):
    assert_close(found, torch.tensor([expected], dtype=found.dtype), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("case", REFERENCE["cases"])
def test_outputs_and_losses_equal_the_authors(case):
    payoffs, mask = torch.tensor([case["payoffs"]]), torch.tensor([case["mask"]])
    for found, expected in zip(network("nash").encoder(payoffs, mask), case["embeddings"], strict=True):
        close_to(found, expected)
    close_to(network("nash")(payoffs, mask), [logit for logits in case["per_action"] for logit in logits])
    close_to(network("deviation_gain")(payoffs, mask), case["per_joint"])
    close_to(network("payoff")(payoffs, mask), case["per_payoff"])
    if "profile" in case:
        regret = regrets(payoffs, [torch.tensor([strategy]) for strategy in case["profile"]])
        close_to(regret.amax(1), case["ne_gap"])
        close_to(regret.sum(1), case["nash_conv"])
        close_to(max_deviation_gain(payoffs), case["max_deviation_gain"])
        close_to(normalised(payoffs), case["l2_normalised"])


@st.composite
def masked_games(draw):
    shape = draw(st.lists(st.integers(1, 4), min_size=2, max_size=4))
    torch.manual_seed(draw(st.integers(0, 10**6)))
    return torch.randn(2, len(shape), *shape).double(), torch.rand(2, *shape) < draw(st.sampled_from([0.3, 1.0]))


@given(masked_games(), st.sampled_from(list(TASKS)))
def test_permuting_actions_and_players_permutes_the_outputs(game, task):
    payoffs, mask = game
    shape, players = mask.shape[1:], torch.randperm(mask.ndim - 1).tolist()
    orders = [torch.randperm(size) for size in shape]

    def moved(joint):
        for axis, order in enumerate(orders, 1):
            joint = joint.index_select(axis, order)
        return joint.permute(0, *(1 + player for player in players))

    def all_moved(each):
        return torch.stack([moved(each[:, player]) for player in players], 1)

    before = EXACT[task](payoffs, mask)
    if task == "nash":
        expected = torch.cat([before.split(shape, 1)[player][:, orders[player]] for player in players], 1)
    else:
        expected = all_moved(before) if task == "payoff" else moved(before)
    assert_close(EXACT[task](all_moved(payoffs), moved(mask)), expected)


@given(masked_games())
def test_hidden_payoffs_padding_and_other_games_change_nothing(game):
    payoffs, mask = game
    padding = [0, 2] * (mask.ndim - 1)
    larger = torch.nn.functional.pad(payoffs.masked_fill(~mask[:, None], torch.nan), padding, value=torch.inf)
    found = EXACT["nash"].encoder(larger[:1], torch.nn.functional.pad(mask, padding)[:1])
    for padded, plain in zip(found, EXACT["nash"].encoder(payoffs, mask), strict=True):
        assert_close(padded[:, :-2], plain[:1])


def test_twin_actions_and_symmetric_players_get_the_same_embeddings():
    table = torch.randn(3, 3, generator=torch.Generator().manual_seed(0)).double()[[0, 1, 2, 0]][:, [0, 1, 2, 0]]
    rows, columns = EXACT["nash"].encoder(torch.stack([table, table.T])[None])
    assert_close(rows, columns)
    assert_close(rows[0, 0], rows[0, 3])
    assert not torch.allclose(rows[0, 0], rows[0, 1], atol=1e-3)


def test_attention_is_a_distribution_over_the_observed_plays_of_an_action():
    torch.manual_seed(0)
    payoffs, mask = torch.randn(2, 3, 2, 3, 4), torch.rand(2, 2, 3, 4) < 0.8
    states = network("nash").encoder.inspect(payoffs, mask)
    assert [state.attention.shape for state in states] == [(2, 3, 2, 2, 3, 4)] * 2
    for player, others in enumerate([(3, 4), (2, 4), (2, 3)]):
        weights = states[1].attention[:, player]
        assert_close(weights.sum(others), torch.ones(2, 2, mask.shape[1 + player]))
        assert (weights * ~mask[:, None]).sum() == 0


def test_recomputing_blocks_gives_the_same_gradients():
    payoffs, models = torch.randn(2, 2, 3, 4), [network("payoff"), network("payoff", activation_checkpointing=True)]
    for model in models:
        model(payoffs).square().sum().backward()
    assert_close(*([weight.grad for weight in model.parameters()] for model in models))


def test_payoffs_without_a_batch_axis_are_refused():
    with pytest.raises(ValueError, match="games, N"):
        network("nash")(torch.randn(2, 3, 4))


@pytest.mark.parametrize("task", ["nash", "deviation_gain"])
def test_only_the_sorting_mlp_is_equivariant(task):
    torch.manual_seed(0)
    payoffs, order = torch.randn(5, 3, 2, 4, 3), [2, 0, 3, 1]
    for sort in (True, False):
        model = FlatNetwork(task, (2, 4, 3), [16], sort=sort)
        before = model(payoffs)
        expected = before[:, [0, 1, *(2 + i for i in order), 6, 7, 8]] if task == "nash" else before[:, :, order]
        assert torch.allclose(model(payoffs[:, :, :, order]), expected, atol=1e-6) == sort


@pytest.mark.parametrize("is_masked", [False, True])
def test_a_query_gets_the_same_answer_alone_as_among_many(is_masked):
    torch.manual_seed(0)
    layer = Attention(6, 12, 3, is_cross=True)
    queries, context = torch.randn(2, 9, 6), torch.randn(2, 5, 6)
    mask = torch.tensor([[True, False, True, True, False], [False] * 5]) if is_masked else None
    outputs, weights = layer(queries, context, mask)
    assert_close(layer(queries[:, :2], context, mask), (outputs[:, :2], weights[:, :, :2]))
