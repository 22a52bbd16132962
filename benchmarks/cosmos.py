"""Applying all rules in one matrix product is compared with loops, and batched drawing with one frame at a time."""

import torch
import torch.nn.functional as F

from benchmarks.measure import DEVICE, aim, median_seconds, show
from paperrun.methods.cosmos import sprites
from paperrun.methods.cosmos.compositions import simulate
from paperrun.methods.cosmos.transitions import RuleMlps, choose

BATCH = 64
RULES = 8
WIDTH = 128
SLOT = 64


def rules():
    batched = RuleMlps(RULES, SLOT + WIDTH, WIDTH, SLOT).to(DEVICE)
    inputs = torch.randn(BATCH, SLOT + WIDTH, device=DEVICE, requires_grad=True)
    choice = choose(torch.randn(BATCH, RULES, device=DEVICE), 1.0, is_training=True).requires_grad_()
    parts = (batched.first.weight.chunk(RULES), batched.first.bias.chunk(RULES), batched.second.mT, batched.bias)
    separate = [[weight.detach().contiguous().requires_grad_() for weight in rule] for rule in zip(*parts, strict=True)]

    def rule_by_rule(rows, chosen):
        # Every rule is applied, as the choice's gradient needs them all.
        return sum(
            chosen[..., at, None] * F.linear(F.gelu(F.linear(rows, *rule[:2])), *rule[2:])
            for at, rule in enumerate(separate)
        )

    torch.testing.assert_close(rule_by_rule(inputs, choice), batched(inputs, choice))
    loops = {
        "samples and rules": lambda: torch.stack(list(map(rule_by_rule, inputs, choice))),
        "rules": lambda: rule_by_rule(inputs, choice),
    }
    for name, loop in loops.items():
        rivals = {
            "peer": lambda loop=loop: loop().sum().backward(),
            "paperrun": lambda: batched(inputs, choice).sum().backward(),
        }
        seconds = median_seconds(rivals, 21)
        what = f"{RULES} rules and their gradient, against a loop over {name}"
        aim(what, seconds["peer"] / seconds["paperrun"], 5)
        yield what, seconds


def drawing(size):
    boards = simulate("entity", 3, "train", BATCH, 1, 5, 0)
    cell = size // 5
    states = (boards.positions[:, 0], boards.shapes, boards.colours)

    def one_by_one():
        frames = torch.zeros(BATCH, 3, size, size)
        masks = torch.zeros(BATCH, 3, size, size, dtype=torch.bool)
        colours = sprites.rgb()
        for frame, layers, *state in zip(frames, masks, *(column.tolist() for column in states), strict=True):
            for mask, (row, column), shape, colour in zip(layers, *state, strict=True):
                place = (slice(row * cell, (row + 1) * cell), slice(column * cell, (column + 1) * cell))
                mask[place] = sprites.outlines(cell)[shape]
                frame[:, *place] = colours[colour, :, None, None] * mask[place]
        return frames, masks

    torch.testing.assert_close(one_by_one(), sprites.draw(*states, 5, size))
    return f"frames of {size} x {size}, against one at a time", median_seconds(
        {"peer": one_by_one, "paperrun": lambda: sprites.draw(*states, 5, size)}, 21
    )


if __name__ == "__main__":
    cases = [*rules(), drawing(40), drawing(220)]
    rows = [
        [
            name,
            f"{1e3 * seconds['peer']:.2f}",
            f"{1e3 * seconds['paperrun']:.2f}",
            f"{seconds['peer'] / seconds['paperrun']:.1f}x",
        ]
        for name, seconds in cases
    ]
    show(f"Cosmos, a batch of {BATCH}", ["", "peer, ms", "paperrun, ms", "speed"], rows)
