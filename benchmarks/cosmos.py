"""Applying all rules in one matrix product, with its gradient, is compared with a loop over the rules."""

import torch
import torch.nn.functional as F
from torch import Tensor

from benchmarks.measure import DEVICE, median_seconds, show
from paperrun.methods.cosmos.transitions import RuleMlps, choose

BATCH = 64
RULES = 8
WIDTH = 128
SLOT = 64

if __name__ == "__main__":
    batched = RuleMlps(RULES, SLOT + WIDTH, WIDTH, SLOT).to(DEVICE)
    inputs = torch.randn(BATCH, SLOT + WIDTH, device=DEVICE, requires_grad=True)
    choice = choose(torch.randn(BATCH, RULES, device=DEVICE), 1.0, is_training=True).requires_grad_()
    parts = (batched.first.weight.chunk(RULES), batched.first.bias.chunk(RULES), batched.second.mT, batched.bias)
    separate = [[weight.detach().contiguous().requires_grad_() for weight in rule] for rule in zip(*parts, strict=True)]

    def rule_by_rule() -> Tensor:
        # Every rule is applied, as the choice's gradient needs them all.
        return sum(
            choice[..., at, None] * F.linear(F.gelu(F.linear(inputs, *rule[:2])), *rule[2:])
            for at, rule in enumerate(separate)
        )

    torch.testing.assert_close(rule_by_rule(), batched(inputs, choice))
    rivals = {"loop": lambda: rule_by_rule().sum().backward(), "ours": lambda: batched(inputs, choice).sum().backward()}
    loop, ours = median_seconds(rivals, 21).values()
    row = [str(RULES), f"{1000 * loop:.2f}", f"{1000 * ours:.2f}", f"{loop / ours:.1f}x"]
    show(f"A batch of {BATCH}", ["rules", "a loop, ms", "paperrun, ms", "speed"], [row])
