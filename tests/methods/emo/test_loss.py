import json
from pathlib import Path

import ot
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional
from torch.testing import assert_close

from paperrun.methods.emo import (
    EMO,
    MLE,
    MixCE,
    TaiLr,
    TokenCost,
    emo_loss,
    fused_loss,
    logit_loss,
)
from paperrun.parts.language.token_losses.loss import token_scores

CASES = json.loads(Path(__file__).with_name("reference.json").read_text())["loss_cases"]


def doubles(values):
    return torch.tensor(values, dtype=torch.float64)


def problem(seed=0, tokens=23, vocabulary=11, dtype=torch.float64):
    draw = torch.Generator().manual_seed(seed)
    hidden, weight, bias, cost = (
        torch.randn(shape, generator=draw, dtype=torch.float64).to(dtype)
        for shape in ((tokens, 5), (vocabulary, 5), (vocabulary,), (vocabulary, 4))
    )
    labels = torch.randint(vocabulary, (tokens,), generator=draw).masked_fill(
        torch.rand(tokens, generator=draw) < 0.2, -100
    )
    return [tensor.requires_grad_() for tensor in (hidden, weight, bias)], labels, cost


def textbook(hidden, weight, bias, labels, cost):
    """The balanced loss through autograd, with the whole cost matrix."""
    counted = labels != -100
    logits = functional.linear(hidden, weight, bias)[counted]
    labels = labels[counted]
    unit = functional.normalize(cost, dim=1)
    nll = functional.cross_entropy(logits, labels, reduction="none")
    distance = (logits.softmax(1) * (1 - unit @ unit.T)[labels]).sum(1)
    return ((nll + (nll / (distance + 1e-10)).detach() * distance) / 2).sum() / max(len(labels), 1)


@pytest.mark.parametrize("name", CASES[0]["objectives"])
@pytest.mark.parametrize("case", CASES, ids=["first", "second"])
def test_losses_and_gradients_match_the_reference(case, name):
    hidden, weight = (doubles(case[key]).requires_grad_() for key in ("hidden", "weight"))
    labels = functional.pad(torch.tensor(case["labels"])[:, 1:], (0, 1), value=-100)
    cost = weight if name.endswith("adaptive") else doubles(case["cost_embedding"])
    ratio = case["mixing_ratio"]
    baselines = {"mle": MLE(), "mixce": MixCE(ratio), "tailr": TaiLr(ratio), "tailr_emo_repo": TaiLr(1 - ratio, ratio)}
    objective = baselines.get(name) or EMO(name.partition("_masked")[0], "masked" in name)
    if name in baselines:
        loss = fused_loss(hidden, weight, labels, objective).loss
    else:
        loss = emo_loss(hidden, weight, labels, cost, weighting=objective.weighting, masked=objective.masked)
    logits = (hidden @ weight.T).detach().requires_grad_()
    from_logits = logit_loss(logits, labels, objective, TokenCost(cost)).loss
    found = [loss, *torch.autograd.grad(loss, [hidden, weight]), *torch.autograd.grad(from_logits, logits)]
    for value, key in zip(found, ("loss", "grad_hidden", "grad_weight", "grad_logits"), strict=True):
        assert_close(value, doubles(case["objectives"][name][key]), atol=1e-7, rtol=0)


@given(seed=st.integers(0, 999), tokens=st.integers(0, 30), chunk=st.integers(1, 12), upstream=st.floats(-3, 3))
def test_any_chunking_bias_and_upstream_gradient_match_autograd(seed, tokens, chunk, upstream):
    inputs, labels, cost = problem(seed, tokens)
    loss = fused_loss(*inputs[:2], labels, EMO(), TokenCost(cost), bias=inputs[2], chunk_size=chunk).loss
    expected = torch.autograd.grad(upstream * textbook(*inputs, labels, cost), inputs)
    for _ in range(2):
        assert_close(torch.autograd.grad(upstream * loss, inputs, retain_graph=True), expected)


def test_a_real_sized_vocabulary_in_float32():
    inputs, labels, cost = problem(tokens=130, vocabulary=9001, dtype=torch.float32)
    loss = fused_loss(*inputs[:2], labels, EMO(), TokenCost(cost), bias=inputs[2], chunk_size=70).loss
    assert_close(torch.autograd.grad(loss, inputs), torch.autograd.grad(textbook(*inputs, labels, cost), inputs))


def test_scores_are_the_exact_transport_cost_whatever_the_embeddings_scale_and_rotation():
    (hidden, weight, _), labels, cost = problem()
    labels = labels.clamp(min=0)
    q = (hidden @ weight.T).softmax(1).detach()
    unit = functional.normalize(cost, dim=1)
    targets = functional.one_hot(labels, 11).double()
    exact = doubles(
        [ot.emd2(a.numpy(), b.numpy(), (1 - unit @ unit.T).numpy()) for a, b in zip(q, targets, strict=True)]
    )
    moved = torch.arange(1, 12)[:, None] * cost @ torch.linalg.qr(cost[:4])[0]
    scores = token_scores(hidden, weight, labels, TokenCost(moved))
    assert_close(scores.cost, exact)
    assert_close(scores.entropy, torch.distributions.Categorical(q).entropy())
    assert_close(token_scores(hidden, weight, labels, TokenCost(None)).cost, 1 - torch.exp(-scores.nll))


@pytest.mark.parametrize("objective", [MixCE(1), TaiLr(0), MLE()])
def test_baselines_reduce_to_cross_entropy(objective):
    (hidden, weight, _), labels, _ = problem()
    found = torch.autograd.grad(fused_loss(hidden, weight, labels, objective).loss, [hidden, weight])
    assert_close(found, torch.autograd.grad(functional.cross_entropy(hidden @ weight.T, labels), [hidden, weight]))


def test_a_fully_ignored_batch_gives_zero():
    (hidden, weight, _), labels, cost = problem()
    loss = emo_loss(hidden, weight, torch.full_like(labels, -100), cost)
    assert loss == 0
    assert not any(gradient.any() for gradient in torch.autograd.grad(loss, [hidden, weight]))


@pytest.mark.parametrize("autocast", [False, True])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("objective", [EMO(), EMO("capped"), EMO("emo_weighted"), EMO("emo_weighted", masked=True)])
def test_half_precision_stays_finite_and_close(objective, dtype, autocast):
    (hidden, weight, _), labels, cost = problem(dtype=dtype)
    # Half of the tokens are predicted with certainty, where D and l vanish together.
    hidden = (hidden * torch.tensor([1.0, 60.0] * 12)[:23, None]).detach().to(dtype)
    labels[1::2] = (hidden.double() @ weight.double().T).argmax(1)[1::2]

    def gradients(precision, enabled):
        inputs = [tensor.detach().to(precision).requires_grad_() for tensor in (hidden, weight)]
        with torch.autocast("cpu", dtype, enabled):
            loss = fused_loss(*inputs, labels, objective, TokenCost(cost)).loss
        assert 0 <= loss < 100
        return torch.autograd.grad(loss, inputs)

    found, exact = gradients(torch.float32 if autocast else dtype, autocast), gradients(torch.float64, False)
    assert found[1].isfinite().all()
    assert (found[0] - exact[0]).norm() < 0.05 * exact[0].norm()


def test_a_sure_prediction_keeps_its_gradient_in_float32():
    logits = torch.tensor([[19.0, 0.0, 0.5]])
    labels = torch.tensor([0])
    objective = EMO("emo_weighted", masked=True)
    pair = [logits.clone().requires_grad_(), logits.double().requires_grad_()]
    single, double = (torch.autograd.grad(logit_loss(z, labels, objective, TokenCost(None)).loss, z)[0] for z in pair)
    assert_close(single, double.float())


def test_no_gradient_work_for_a_frozen_head_or_in_evaluation():
    from torch.utils.flop_counter import FlopCounterMode

    (hidden, weight, _), labels, _ = problem()

    def products(head, grad):
        with FlopCounterMode(display=False) as counter, torch.set_grad_enabled(grad):
            fused_loss(hidden, head, labels, MLE())
        return counter.get_total_flops() / (2 * int((labels >= 0).sum()) * 5 * 11)

    assert (products(weight.detach(), True), products(weight, False)) == (2, 1)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"labels": torch.zeros(22).long()}, "shape"),
        ({"labels": torch.full((23,), 11)}, r"\[0, 11\)"),
        ({"cost_embedding": torch.ones(9, 2)}, "9 rows"),
        ({"weighting": "other"}, "choose from"),
    ],
)
def test_wrong_arguments(change, expected):
    (hidden, weight, _), labels, cost = problem()
    with pytest.raises(ValueError, match=expected):
        emo_loss(**{"hidden": hidden, "weight": weight, "labels": labels, "cost_embedding": cost} | change)


def test_hidden_states_may_lie_transposed_in_memory():
    (hidden, weight, bias), labels, cost = problem()
    transposed = hidden.T.contiguous()[None].mT
    losses = emo_loss(transposed, weight, labels[None], cost, bias=bias), textbook(hidden, weight, bias, labels, cost)
    assert_close(*(torch.autograd.grad(loss, hidden) for loss in losses))


def test_a_compiled_step_can_hold_the_loss_of_a_real_vocabulary():
    (hidden, weight, _), labels, cost = problem(vocabulary=5000, dtype=torch.float32)

    def step():
        return emo_loss(hidden, weight, labels, cost)

    compiled, plain = (torch.autograd.grad(loss(), [hidden, weight]) for loss in (torch.compile(step), step))
    assert_close(compiled, plain)
