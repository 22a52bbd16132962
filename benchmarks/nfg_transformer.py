"""A training step's time and its memory on large games are measured, and solving games is compared with nashpy.

nashpy gets a second for each of 64 games, and those without a valid answer by then are not counted.
"""

import itertools
import multiprocessing
import signal
import statistics
import warnings
from collections.abc import Callable

import nashpy
import torch
from torch import Tensor

from benchmarks.measure import DEVICE, aim, clock, extra_memory_mb, median_seconds, show
from paperrun.common.seeding import generator
from paperrun.methods.nfg_transformer import Encoder, NfgTransformer, invariant_games, profile_from, regrets
from paperrun.methods.nfg_transformer.games import whole_mask
from paperrun.parts.training.schedules import warmup_cosine

QUICK = {"width": 32, "attention_width": 32, "heads": 4, "blocks": 3, "action_layers": 1}
TRAINING_STEPS = 1000
PATIENCE_SECONDS = 1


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


def step_time(name: str, sizes: dict, shape: tuple[int, ...], repeats: int) -> list[str]:
    network, optimizer, payoffs = problem(sizes, 32, shape)
    work = {name: lambda: step(optimizer, gap(network, payoffs))}
    median_seconds(work, 1)
    return [name, " x ".join(map(str, shape)), f"{1000 * median_seconds(work, repeats)[name]:.0f}"]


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
            profile = [torch.tensor(strategy)[None] for strategy in solve(game)]
            seconds = clock() - start
    except (TimeoutError, StopIteration):
        return None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    if [strategy.shape[1] for strategy in profile] != [*payoffs.shape[1:]] or not torch.cat(
        profile, 1
    ).isfinite().all():
        return None
    return seconds, float(regrets(payoffs[None], profile).max())


@torch.no_grad()
def compare_solvers(network: NfgTransformer, size: int) -> list[list[str]]:
    """A game that nashpy does not answer counts neither in its time nor in its gap."""
    payoffs = invariant_games(64, (size, size), generator(1))
    name = f"{size} x {size}"
    placed = payoffs.to(DEVICE)
    mean_gap = gap(network, placed).mean()
    seconds = median_seconds({"": lambda: network(placed)}, 9)[""]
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
    cases = [("quick", QUICK, (6, 6), 31), ("quick", QUICK, (16, 16), 11), ("quick", QUICK, (8, 8, 8), 5)]
    cases.append(("paper", {}, (16, 16), 3))
    show("A training step on 32 games", ["network", "games", "ms"], [step_time(*case) for case in cases])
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
