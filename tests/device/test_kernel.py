"""EMO's Triton kernel: its values in Triton's interpreter, and its compilation for two GPUs."""

import os
import subprocess
import sys

import pytest
import torch
from torch.testing import assert_close

from paperrun.methods.emo import EMO, MLE, MixCE, TaiLr, TokenCost, fused_loss, logit_loss
from paperrun.parts.language.token_losses import gradients
from tests.device.compile_kernel import OBJECTIVES
from tests.device.simulated import LEDGER, SIM

kernel = pytest.importorskip("paperrun.parts.language.token_losses.kernel", reason="Triton is for Linux alone")
VOCABULARY = 301


@pytest.fixture(autouse=True)
def _fresh_verdicts(monkeypatch):
    monkeypatch.setattr(gradients, "_kernel_agrees", {})
    # Several rounds over a row, the last of them short.
    monkeypatch.setattr(kernel, "_COLUMNS_AT_ONCE", 128)


@pytest.fixture
def on_kernel(monkeypatch):
    """Calls a function with the plain path, and then as on CUDA."""

    def both(compute):
        plain = compute()
        monkeypatch.setattr(gradients, "_KERNEL_DEVICE", "cpu")
        return plain, compute()

    return both


def head():
    draws = torch.Generator().manual_seed(0)
    hidden, weight, bias = (torch.randn(*shape, generator=draws) for shape in ((9, 8), (VOCABULARY, 8), (VOCABULARY,)))
    labels = torch.tensor([5, 300, -100, 5, 0, 128, 127, -100, 77])
    # One token is all but certain, one fairly so, and one all but impossible.
    hidden[0], hidden[5], hidden[1] = 9 * weight[5], 2 * weight[128], -9 * weight[300]
    embedding = torch.randn(VOCABULARY, 6, generator=draws)
    embedding[7] = 0
    return [tensor.requires_grad_() for tensor in (hidden, weight, bias)], labels, TokenCost(embedding)


def through_head(objective, *, identity=False, has_bias=True, dtype=None):
    (hidden, weight, bias), labels, cost = head()
    with torch.autocast("cpu", dtype, enabled=dtype is not None):
        cost = TokenCost(None) if identity else cost
        found = fused_loss(hidden, weight, labels, objective, cost, bias=bias if has_bias else None, chunk_size=4)
    return [*found, *torch.autograd.grad(found.loss, [hidden, weight, bias][: 2 + has_bias])]


@pytest.mark.parametrize("objective", OBJECTIVES, ids=str)
@pytest.mark.parametrize(("dtype", "tolerance"), [(None, 1e-5), (torch.bfloat16, 1e-2), (torch.float16, 1e-3)])
def test_values_and_gradients_are_those_of_the_plain_path(on_kernel, objective, dtype, tolerance):
    for plain, found in zip(*on_kernel(lambda: through_head(objective, dtype=dtype)), strict=True):
        assert (found - plain).norm() <= tolerance * plain.norm()
    assert list(gradients._kernel_agrees.values()) == [True]


@pytest.mark.parametrize("settings", [{"identity": True}, {"has_bias": False}])
def test_without_a_cost_embedding_or_a_bias(on_kernel, settings):
    for plain, found in zip(*on_kernel(lambda: through_head(EMO(), **settings)), strict=True):
        assert (found - plain).norm() <= 1e-5 * plain.norm()
    assert list(gradients._kernel_agrees.values()) == [True]


@pytest.mark.parametrize("margin", [0.0, 8.0, 9.5, 14.0, 25.0])
@pytest.mark.parametrize("objective", [EMO(), EMO("emo_weighted"), MixCE(0.2), TaiLr(0.5)], ids=str)
def test_a_token_keeps_its_digits_however_sure_the_model_is(on_kernel, objective, margin):
    def one_token():
        logits = torch.zeros(1, VOCABULARY).index_fill(1, torch.tensor(5), margin).requires_grad_()
        found = logit_loss(logits, torch.tensor([5]), objective, head()[2])
        return [*found, *torch.autograd.grad(found.loss, logits)]

    assert_close(*on_kernel(one_token), rtol=1e-4, atol=0)
    assert list(gradients._kernel_agrees.values()) == [True]


def test_without_gradients(on_kernel):
    (hidden, weight, _), labels, cost = head()
    with torch.no_grad():
        assert_close(*on_kernel(lambda: fused_loss(hidden, weight, labels, EMO(), cost)))
    assert list(gradients._kernel_agrees.values()) == [True]


@pytest.mark.parametrize("fault", ["disagrees", "cannot run"])
def test_a_kernel_that_fails_its_first_batch_is_not_used(on_kernel, monkeypatch, caplog, fault):
    right, calls = kernel.into_gradient, []

    def wrong(head, chunk, *more):
        calls.append(chunk)
        assert fault == "disagrees"
        sums = right(head, chunk, *more)
        chunk.logits.mul_(1.01)
        return sums

    monkeypatch.setattr(kernel, "into_gradient", wrong)
    assert_close(*on_kernel(lambda: through_head(MLE())), rtol=0, atol=0)
    assert fault in caplog.text
    calls.clear()
    through_head(MLE())
    assert not calls


def test_the_loss_waits_for_the_device_once():
    (hidden, weight, _), labels, cost = head()
    arguments = [tensor.to(SIM) for tensor in (hidden, weight, labels)]
    cost = TokenCost(cost.embedding.to(SIM))
    LEDGER.syncs.clear()
    torch.autograd.grad(fused_loss(*arguments, EMO(), cost, chunk_size=2).loss, arguments[:2])
    assert LEDGER.syncs.total() == 1


@pytest.mark.parametrize("capability", [80, 90])
def test_it_compiles(capability, tmp_path):
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "tests.device.compile_kernel", str(capability)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.split() == [f"sm_{capability}{'a' * (capability == 90)}"] * len(OBJECTIVES)
