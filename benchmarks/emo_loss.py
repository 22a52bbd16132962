"""The fused loss beside EMOLoss 0.0.3 and plain cross-entropy, on WikiText through distilgpt2, which has GPT-2's head.

It never builds the full logits, and needs one row of costs per distinct label, so text that repeats fewer tokens gains
less. Part of the gain is particular to AMD processors: its products go through oneDNN, which is faster there than the
MKL that the rivals use. Chunk sizes for GPUs are untuned. The run fails unless the gradient agrees with EMOLoss's.
"""

from collections.abc import Callable
from typing import Any

import torch
from emo import EMOLoss
from torch import Tensor
from torch.nn import functional

from benchmarks.measure import DEVICE, aim, extra_memory_mb, median_seconds, show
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


def losses(cost: Tensor) -> dict[str, LossFunction]:
    # The peer shifts the labels itself. Its mode 1 is the weighting `capped`.
    return {
        PEER: lambda h, w, ids: EMOLoss(functional.linear(h, w), ids, cost, mode=1),
        PLAIN: lambda h, w, ids: functional.cross_entropy(
            functional.linear(h[:, :-1], w).flatten(0, 1), ids[:, 1:].flatten()
        ),
        OURS: lambda h, w, ids: emo_loss(h[:, :-1], w, ids[:, 1:], cost, weighting="capped"),
        "fused_loss with MLE (no EMO)": lambda h, w, ids: fused_loss(h[:, :-1], w, ids[:, 1:], MLE()).loss,
    }


def compare(title: str, rivals: dict[str, Callable[[], object]], repeats: int) -> tuple[dict, dict]:
    memory = {name: extra_memory_mb(work) for name, work in rivals.items()}
    seconds = median_seconds(rivals, repeats)
    rows = [
        [
            name,
            f"{seconds[name]:.3g}",
            f"{seconds[PEER] / seconds[name]:.2f}x",
            f"{seconds[PLAIN] / seconds[name]:.2f}x",
            f"{memory[name]:,.0f}",
            f"1/{memory[PEER] / memory[name]:.1f}",
        ]
        for name in rivals
    ]
    show(title, ["loss", "seconds", "speed against EMOLoss", "against cross-entropy", "extra MB", "of EMOLoss's"], rows)
    return seconds, memory


def through_the_head(model: Any, ids: Tensor, functions: dict[str, LossFunction]) -> None:
    with torch.no_grad():
        hidden = model.base_model(ids)[0]
    inputs = [hidden.requires_grad_(), model.lm_head.weight]
    gradients = {}

    def run(name: str) -> None:
        gradients[name] = torch.autograd.grad(functions[name](*inputs, ids), inputs)[0]

    seconds, memory = compare(
        "Forward and backward through the head, 2,048 tokens, float32",
        {name: lambda name=name: run(name) for name in functions},
        5,
    )
    aim("the loss, against EMOLoss", seconds[PEER] / seconds[OURS], 2.5)
    aim("the loss, against plain cross-entropy", seconds[PLAIN] / seconds[OURS], 1)
    aim("EMOLoss's extra memory over ours", memory[PEER] / memory[OURS], 6)
    error = (gradients[OURS] - gradients[PEER]).norm() / gradients[PEER].norm()
    print(f"\nRelative difference from EMOLoss's gradient of the hidden states: {error:.1e}")
    if error > 1e-3:
        raise SystemExit("The two losses do not compute the same thing, so their speeds do not compare.")


def beside_liger(model: Any, ids: Tensor, functions: dict[str, LossFunction]) -> None:
    """On CUDA alone, where both losses are Triton kernels."""
    from liger_kernel.transformers import LigerFusedLinearCrossEntropyLoss

    liger = LigerFusedLinearCrossEntropyLoss()
    functions = functions | {LIGER: lambda h, w, ids: liger(w, h[:, :-1].flatten(0, 1), ids[:, 1:].flatten())}
    with torch.no_grad():
        inputs = [tensor.bfloat16().requires_grad_() for tensor in (model.base_model(ids)[0], model.lm_head.weight)]

    def run(name: str) -> None:
        with torch.autocast(DEVICE.type, torch.bfloat16):
            loss = functions[name](*inputs, ids)
        torch.autograd.grad(loss, inputs)

    # The first call compiles the kernels, and checks ours.
    for name in functions:
        run(name)
    rivals = {name: lambda name=name: run(name) for name in functions}
    seconds, _ = compare(f"Forward and backward through the head, {ids[:, 1:].numel():,} tokens, bfloat16", rivals, 20)
    aim("the kernel's time over Liger's", seconds[OURS] / seconds[LIGER], 1.15, is_upper=True)
    aim("the kernel, against EMOLoss", seconds[PEER] / seconds[OURS], 3)


def whole_steps(model: Any, ids: Tensor, functions: dict[str, LossFunction]) -> None:
    optimizer = torch.optim.AdamW(model.train().parameters(), lr=5e-5, fused=True)

    def step(name: str) -> None:
        functions[name](model.base_model(ids, use_cache=False)[0], model.lm_head.weight, ids).backward()
        optimizer.step()
        optimizer.zero_grad()

    step(OURS)
    compare(
        "Whole training steps of distilgpt2, 2,048 tokens",
        {name: lambda name=name: step(name) for name in (PEER, PLAIN, OURS)},
        3,
    )


if __name__ == "__main__":
    distilgpt2 = language_models.load_causal_lm(MODEL).to(DEVICE)
    batch = wikitext_batch()
    rivals = losses(distilgpt2.lm_head.weight.detach().clone())
    through_the_head(distilgpt2, batch, rivals)
    if DEVICE.type == "cuda":
        beside_liger(distilgpt2, wikitext_batch(32), rivals)
    whole_steps(distilgpt2, batch, rivals)
