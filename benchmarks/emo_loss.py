"""The fused loss beside EMOLoss 0.0.3 and plain cross-entropy, on WikiText through distilgpt2, which has GPT-2's head.

The loss never builds the full logits. It needs one row of costs per distinct label, so it gains less on text that
repeats fewer tokens. On a CPU its widest products normally use oneDNN, which on AMD processors is faster than the
MKL that its rivals use. The aims are therefore judged with MKL on both sides, and the default has a row of its own.

Each row's memory is measured in a new process, and for a whole step includes AdamW's state. The run fails unless the
gradient agrees with EMOLoss's. All rows share the model as paperrun loads it. Chunk sizes for GPUs are untuned.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from emo import EMOLoss
from torch import Tensor
from torch.nn import functional

from benchmarks.measure import DEVICE, Rivals, aim, fresh_memory_mb, median_seconds, show
from paperrun.configs.catalog import Catalog
from paperrun.data.sourcing import pretrained
from paperrun.data.text.tokens import Tokenization
from paperrun.methods.emo import MLE, emo_loss, fused_loss
from paperrun.parts.language import language_models
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.targets import instantiate

MODEL = "distilbert/distilgpt2"
PEER = "EMOLoss 0.0.3, mode 1"
PLAIN = "F.cross_entropy (no EMO)"
OURS = "emo_loss"
ONEDNN = "emo_loss with oneDNN, the default on a CPU"
FUSED_MLE = "fused_loss with MLE (no EMO)"
LIGER = "Liger's fused cross-entropy (no EMO)"
# (hidden states, head, unshifted ids) -> loss
LossFunction = Callable[[Tensor, Tensor, Tensor], Tensor]


def wikitext_batch(size: int = 8) -> Tensor:
    """(size, 257) ids: the first training batch, with 256 targets in each row."""
    config = Composer(Catalog()).config(
        ["method=emo", "data=wikitext", f"data.batch_size={size}", "data.block_size=257"]
    )
    data = instantiate(config, "data")
    data.load("fit")
    data.tokenize(Tokenization(language_models.load_tokenizer(MODEL), pretrained.revision(MODEL), 1024))
    return data.train_batch(0, 0, 1)["input_ids"].to(DEVICE)


def model_and_losses() -> tuple[Any, dict[str, LossFunction]]:
    model = language_models.load_causal_lm(MODEL).to(DEVICE)
    cost = model.lm_head.weight.detach().clone()

    def ours(hidden: Tensor, head: Tensor, ids: Tensor) -> Tensor:
        return emo_loss(hidden[:, :-1], head, ids[:, 1:], cost, weighting="capped")

    on_mkl = torch.backends.mkldnn.flags(enabled=False, allow_tf32=None)

    # The peer shifts the labels itself. Its mode 1 is the weighting `capped`.
    return model, {
        PEER: lambda h, w, ids: EMOLoss(functional.linear(h, w), ids, cost, mode=1),
        PLAIN: lambda h, w, ids: functional.cross_entropy(
            functional.linear(h[:, :-1], w).flatten(0, 1), ids[:, 1:].flatten()
        ),
        OURS: on_mkl(ours),
        **({ONEDNN: ours} if DEVICE.type == "cpu" else {}),
        FUSED_MLE: on_mkl(lambda h, w, ids: fused_loss(h[:, :-1], w, ids[:, 1:], MLE()).loss),
    }


def through_the_head() -> dict[str, Callable[[], Tensor]]:
    """Each gives the gradient of the hidden states."""
    (model, losses), ids = model_and_losses(), wikitext_batch()
    with torch.no_grad():
        hidden = model.base_model(ids)[0]
    inputs = [hidden.requires_grad_(), model.lm_head.weight]
    return {name: lambda loss=loss: torch.autograd.grad(loss(*inputs, ids), inputs)[0] for name, loss in losses.items()}


def beside_liger() -> Rivals:
    """On CUDA alone, where both losses are Triton kernels."""
    from liger_kernel.transformers import LigerFusedLinearCrossEntropyLoss

    (model, losses), ids, liger = model_and_losses(), wikitext_batch(32), LigerFusedLinearCrossEntropyLoss()
    losses[LIGER] = lambda h, w, ids: liger(w, h[:, :-1].flatten(0, 1), ids[:, 1:].flatten())
    with torch.no_grad():
        inputs = [tensor.bfloat16().requires_grad_() for tensor in (model.base_model(ids)[0], model.lm_head.weight)]

    def run(name: str) -> None:
        with torch.autocast(DEVICE.type, torch.bfloat16):
            loss = losses[name](*inputs, ids)
        torch.autograd.grad(loss, inputs)

    # The first call compiles the kernels, and checks ours.
    for name in losses:
        run(name)
    return {name: partial(run, name) for name in losses}


def whole_steps() -> Rivals:
    (model, losses), ids = model_and_losses(), wikitext_batch()
    optimizer = torch.optim.AdamW(model.train().parameters(), lr=5e-5, fused=True)

    def step(name: str) -> None:
        losses[name](model.base_model(ids, use_cache=False)[0], model.lm_head.weight, ids).backward()
        optimizer.step()
        optimizer.zero_grad()

    return {name: partial(step, name) for name in losses if name != FUSED_MLE}


def require_equal_gradients() -> None:
    rivals = through_the_head()
    ours, theirs = rivals[OURS](), rivals[PEER]()
    error = (ours - theirs).norm() / theirs.norm()
    print(f"Relative difference from EMOLoss's gradient of the hidden states: {error:.1e}")
    if error > 1e-3:
        raise SystemExit("The two losses do not compute the same thing, so their speeds do not compare.")


def compare(title: str, build: Callable[[], Rivals], repeats: int) -> tuple[dict[str, float], dict[str, float]]:
    """Seconds and extra MB. The median leaves out a slow first turn."""
    seconds = median_seconds(build(), repeats)
    memory = {name: fresh_memory_mb(build, name) for name in seconds}
    rows = [
        [
            name,
            f"{seconds[name]:.3g}",
            f"{seconds[PEER] / seconds[name]:.2f}x",
            f"{seconds[PLAIN] / seconds[name]:.2f}x",
            f"{memory[name]:,.0f}",
            f"1/{memory[PEER] / memory[name]:.1f}",
        ]
        for name in seconds
    ]
    show(title, ["loss", "seconds", "speed against EMOLoss", "against cross-entropy", "extra MB", "of EMOLoss's"], rows)
    return seconds, memory


if __name__ == "__main__":
    require_equal_gradients()
    taken, peaks = compare("Forward and backward through the head, 2,048 tokens, float32", through_the_head, 5)
    aim("the loss, against EMOLoss", taken[PEER] / taken[OURS], 2.5)
    aim("the loss, against plain cross-entropy", taken[PLAIN] / taken[OURS], 1)
    aim("EMOLoss's extra memory over ours", peaks[PEER] / peaks[OURS], 6)
    if DEVICE.type == "cuda":
        taken, _ = compare("Forward and backward through the head, 8,192 tokens, bfloat16", beside_liger, 20)
        aim("the kernel's time over Liger's", taken[OURS] / taken[LIGER], 1.15, is_upper=True)
        aim("the kernel, against EMOLoss", taken[PEER] / taken[OURS], 3)
    compare("Whole training steps of distilgpt2, 2,048 tokens", whole_steps, 3)
