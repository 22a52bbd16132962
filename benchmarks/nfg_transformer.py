"""A training step beside the literal form with the same weights, the memory of large games, and nashpy.

The literal form has features last, an input layer for each token, and a loss from the tensor of all deviations. Most of
a step is matrix products and GELU, which both forms share. nashpy gets a second for each of 64 games, and those without
a valid answer by then are not counted.
"""

import itertools
import multiprocessing
import signal
import statistics
import warnings
from collections.abc import Callable

import nashpy
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.measure import DEVICE, aim, clock, extra_memory_mb, median_seconds, show
from paperrun.common.seeding import generator
from paperrun.methods.nfg_transformer import Encoder, NfgTransformer, invariant_games, profile_from, regrets
from paperrun.methods.nfg_transformer.attention import Attention, gelu
from paperrun.methods.nfg_transformer.games import whole_mask
from paperrun.parts.training.schedules import warmup_cosine

QUICK = {"width": 32, "attention_width": 32, "heads": 4, "blocks": 3, "action_layers": 1}
TRAINING_STEPS, PATIENCE_SECONDS = 1000, 1


def norm(x: Tensor, gain: Tensor) -> Tensor:
    return functional.rms_norm(x, gain.shape, gain, 1e-5)


def linear(layer: nn.Linear, x: Tensor) -> Tensor:
    return functional.linear(x, layer.weight, layer.bias)


def literal_layer(layer: Attention, x: Tensor, context: Tensor | None, fused: bool) -> Tensor:
    """On (sequences, length, D)."""
    normed = norm(x, layer.input_gain)
    context = normed if context is None else norm(context, layer.context_gain)
    query, key = norm(linear(layer.query, normed), layer.query_gain), norm(linear(layer.key, context), layer.key_gain)
    q, k, v = (
        part.unflatten(2, (layer.heads, -1)).transpose(1, 2) for part in (query, key, linear(layer.value, context))
    )
    mixed = functional.scaled_dot_product_attention(q, k, v) if fused else (q @ k.mT * layer.scale).softmax(3) @ v
    x = x + linear(layer.output, mixed.transpose(1, 2).flatten(2))
    return x + linear(layer.down, gelu(linear(layer.up, norm(x, layer.up_gain))))


def literal_gap(network: NfgTransformer, payoffs: Tensor, fused: bool) -> Tensor:
    """The same weights, with features last, an input layer for each token, and the tensor of all deviations."""
    count, players, *shape = payoffs.shape
    width = len(network.encoder.gain)

    def along(own: Tensor, player: int) -> Tensor:
        return own.reshape(count, *(size if p == player else 1 for p, size in enumerate(shape)), *own.shape[2:])

    actions = payoffs.new_zeros(count, sum(shape), width)
    for block in network.encoder.blocks:
        each = actions.split(shape, 1)
        taken = torch.stack([along(own, p).expand(count, *shape, width) for p, own in enumerate(each)], -2)
        tokens = gelu(linear(block.embed, torch.cat([taken, payoffs.movedim(1, -1)[..., None]], -1)))
        tokens = literal_layer(block.joint, tokens.view(-1, players, width), None, fused).view_as(tokens)
        updated = []
        for p, own in enumerate(each):
            plays = tokens[..., p, :].movedim(1 + p, 1).reshape(count * shape[p], -1, width)
            updated.append(literal_layer(block.plays, own.reshape(-1, 1, width), plays, fused).view_as(own))
        actions = torch.cat(updated, 1)
        for layer in block.actions:
            actions = literal_layer(layer, actions, None, fused)
    joint = payoffs.new_ones(())
    for p, logits in enumerate(linear(network.readout, norm(actions, network.encoder.gain))[..., 0].split(shape, 1)):
        joint = joint * along(logits.softmax(1), p)
    gains = [own.movedim(1 + p, 1).unsqueeze(2 + p) - own[:, None] for p, own in enumerate(payoffs.unbind(1))]
    return torch.cat([(gain * joint[:, None]).flatten(2).sum(2) for gain in gains], 1).amax(1)


def gap(network: NfgTransformer, payoffs: Tensor) -> Tensor:
    profile = profile_from(network(payoffs).split(payoffs.shape[2:], 1), whole_mask(payoffs))
    return regrets(payoffs, profile).amax(1)


def problem(sizes: dict, count: int, shape: tuple[int, ...]) -> tuple[NfgTransformer, torch.optim.Optimizer, Tensor]:
    network = NfgTransformer("nash", Encoder(**sizes)).to(DEVICE)
    optimizer = torch.optim.AdamW(network.parameters(), 1e-4, fused=True)
    return network, optimizer, invariant_games(count, shape, generator(0)).to(DEVICE)


def step(optimizer: torch.optim.Optimizer, gaps: Tensor) -> None:
    optimizer.zero_grad()
    gaps.mean().backward()
    optimizer.step()


def compare_steps(name: str, sizes: dict, shape: tuple[int, ...], repeats: int) -> list[str]:
    network, optimizer, payoffs = problem(sizes, 32, shape)
    torch.testing.assert_close(literal_gap(network, payoffs, True), gap(network, payoffs), atol=1e-3, rtol=1e-3)
    rivals = {
        "plain": lambda: step(optimizer, literal_gap(network, payoffs, False)),
        "fused": lambda: step(optimizer, literal_gap(network, payoffs, True)),
        "ours": lambda: step(optimizer, gap(network, payoffs)),
    }
    median_seconds(rivals, 1)
    seconds = median_seconds(rivals, repeats)
    ratio = min(seconds["plain"], seconds["fused"]) / seconds["ours"]
    aim("a step, against the literal form", ratio, 1.5)
    return [name, " x ".join(map(str, shape)), *(f"{1000 * own:.0f}" for own in seconds.values()), f"{ratio:.2f}x"]


def step_memory(count: int, activation_checkpointing: bool) -> list[str]:
    network, optimizer, payoffs = problem({"activation_checkpointing": activation_checkpointing}, count, (64, 64))
    memory = extra_memory_mb(lambda: step(optimizer, gap(network, payoffs)))
    if count == 1:
        aim("a step's memory for one 64 x 64 game", memory, 4000, " MB", is_upper=True)
    return [str(count), str(activation_checkpointing).lower(), f"{memory:,.0f}"]


def trained_network() -> NfgTransformer:
    network, optimizer, _ = problem(QUICK, 1, (6, 6))
    for number in range(TRAINING_STEPS):
        optimizer.param_groups[0]["lr"] = 3e-3 * warmup_cosine(number, TRAINING_STEPS, 0.05, 0.01)
        step(optimizer, gap(network, invariant_games(32, (6, 6), generator("train", number)).to(DEVICE)))
    return network


def solved_by(solve: Callable, payoffs: Tensor) -> tuple[float, float] | None:
    """(seconds, NE gap), or None without an answer in time: nashpy's Lemke-Howson can pivot for ever."""

    def give_up(*_: object) -> None:
        raise TimeoutError

    # Lemke-Howson needs positive payoffs.
    game = nashpy.Game(*(payoffs - payoffs.min() + 1).numpy())
    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, PATIENCE_SECONDS)
    try:
        with warnings.catch_warnings(action="ignore"):
            start = clock()
            profile = [torch.tensor(own)[None] for own in solve(game)]
            seconds = clock() - start
    except (TimeoutError, StopIteration):
        return None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    if [own.shape[1] for own in profile] != [*payoffs.shape[1:]] or not torch.cat(profile, 1).isfinite().all():
        return None
    return seconds, float(regrets(payoffs[None], profile).max())


@torch.no_grad()
def compare_solvers(network: NfgTransformer, size: int) -> list[list[str]]:
    """A game that nashpy does not answer counts neither in its time nor in its gap."""
    payoffs, name = invariant_games(64, (size, size), generator(1)), f"{size} x {size}"
    placed = payoffs.to(DEVICE)
    mean_gap, seconds = gap(network, placed).mean(), median_seconds({"": lambda: network(placed)}, 9)[""]
    rows = [[name, "NfgTransformer", f"{len(payoffs) / seconds:,.0f}", f"{mean_gap:.3f}", "0"]]
    solvers = {"nashpy, Lemke-Howson": lambda game: game.lemke_howson(0)}
    if size <= 6:
        solvers["nashpy, support enumeration"] = lambda game: next(game.support_enumeration())
    for solver, solve in solvers.items():
        results = [result for game in payoffs.double() if (result := solved_by(solve, game))]
        seconds, mean_gap = map(statistics.fmean, zip(*results, strict=True))
        rows.append([name, solver, f"{1 / seconds:,.0f}", f"{abs(mean_gap):.3f}", str(len(payoffs) - len(results))])
    return rows


if __name__ == "__main__":
    torch.manual_seed(0)
    header = ["network", "games", "literal ms", "with fused attention, ms", "paperrun ms", "speed over the faster"]
    cases = [("quick", QUICK, (6, 6), 31), ("quick", QUICK, (16, 16), 11), ("quick", QUICK, (8, 8, 8), 5)]
    cases.append(("paper", {}, (16, 16), 3))
    for threads in sorted({1, torch.get_num_threads()}):
        torch.set_num_threads(threads)
        show("A training step on 32 games", header, [compare_steps(*case) for case in cases])
    # Each in a new process, which has no freed memory to use again.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        rows = pool.starmap(step_memory, [(1, False), (8, False), (8, True)], chunksize=1)
    show(
        "A step of the paper's network on 64 x 64 games",
        ["games", "activation_checkpointing", "extra memory, MB"],
        rows,
    )
    network = trained_network()
    rows = list(itertools.chain(*(compare_solvers(network, size) for size in (6, 12))))
    header = ["games", "solver", "games per second", "NE gap", "unanswered, of 64"]
    show(f"Solving, after {TRAINING_STEPS:,} steps on 6 x 6", header, rows)
