"""Whole jobs, from the command to the test score, beside the libraries that would be used instead.

Both sides have the same model, data, steps, rates and threads, on the CPU in float32, and a run fails unless their
scores agree: perplexities within 0.5%, and the others, where each side draws its own first weights, within 3% to 10%.
The peers' scripts are in `benchmarks/peers`, and run in an environment of their own. They are handed
their data already parsed, split and tokenised. paperrun reads its own, and also writes checkpoints, figures and
predictions. Memory is the process's peak, or for Flower the sampled peak of all its processes, with shared pages
counted once. Each job runs three times, or fewer once its sides have taken 90 seconds.

| job | setting |
| --- | --- |
| EMO, MLE | distilgpt2 on WikiText-2, 60 steps of 2 x 128 tokens without dropout, a validation, the test, an export |
| DLinear, PatchTST | ETTh1 at a horizon of 96, 500 steps at `scale=quick`, one validation, and every test window |
| FedAvg | an MLP on MNIST, 50 rounds of 20 from 100 clients. Flower gets a worker for each thread |
| GCN | PROTEINS without rewiring, at `scale=paper` |

EMO and MLE are judged with oneDNN off, so that both sides multiply with MKL. The default, which uses oneDNN for the
head's widest products, has rows of its own. Most of a step is matrix products that Trainer needs too, and the weights,
their gradients and AdamW's state take 1,310 MB on both sides. neuralforecast copies every training window at each
step, which costs more than these small models do. Our GCN also measures its batch statistics before each validation.

This needs Linux, because Flower runs with no network but loopback. Ray, on which it runs, asks cloud metadata services
where it is, even with its usage reports off.
"""

import math
import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch

from benchmarks.measure import Usage, aim, command_usage, show
from paperrun.configs.catalog import Catalog
from paperrun.parts.training.schedules import warmup_cosine
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.preflight import construct
from paperrun.store.run import RunDirectory

PEERS = Path(__file__).with_name("peers")
PEERS_PYTHON = Path(sys.prefix) / "peers" / "bin" / "python"
TURNS = 3
# No further turn is begun after this long.
ENOUGH_SECONDS = 90
LOOPBACK_ONLY = ("unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")
NO_REPORTS = {"FLWR_TELEMETRY_ENABLED": "0", "FLWR_DISABLE_UPDATE_CHECK": "1", "RAY_USAGE_STATS_ENABLED": "0"}
# Despite its name, it keeps Ray to loopback on every system.
RAY_ALONE = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
# The command line, with every matrix product left to MKL.
ON_MKL = """
from paperrun.cli import entry_point
from paperrun.runner.processes.start_up import importing_torch
with importing_torch():
    import lightning, torch
torch.backends.mkldnn.enabled = False
entry_point()
"""
AS_INSTALLED = ("-m", "paperrun")


def save_text(method: Any, data: Any, config: dict[str, Any], folder: Path) -> None:
    given = {"model": method.model_name, "lr": method.lr}
    given |= {"batch_size": data.batch_size, "eval_batch_size": data.eval_batch_size}
    batches = [data.train_batch(step, 0, 1) for step in range(config["trainer"]["max_steps"])]
    given["train"] = torch.cat([batch["input_ids"] for batch in batches])
    for split in ("val", "test"):
        blocks = data.item_sets(split)["blocks"]
        given[split] = torch.cat([blocks.fetch(blocks.indices(n))["input_ids"] for n in range(blocks.num_batches)])
    torch.save(given, folder / "given.pt")


def save_series(method: Any, data: Any, config: dict[str, Any], folder: Path) -> None:
    steps, first = config["trainer"]["max_steps"], data.series[0]
    given = {"series": [torch.tensor(series.values) for series in data.series], "steps": steps, "lr": method.lr}
    given |= {"horizon": method.horizons[0], "lookback": method.lookback, "batch_size": data.batch_size}
    given |= {"val_size": len(first.rows("val")), "test_size": len(first.rows("test"))}
    given["rate_factors"] = [warmup_cosine(step, steps, method.warmup) for step in range(steps + 1)]
    torch.save(given, folder / "given.pt")


def save_shards(method: Any, data: Any, config: dict[str, Any], folder: Path) -> None:
    sgd = {"lr": method.lr, "momentum": method.local.momentum, "weight_decay": method.local.weight_decay}
    recipe = {"sgd": sgd, "epochs": method.local.epochs, "batch_size": data.batch_size}
    for number, shard in enumerate(method.shards.values()):
        rows = method.task.training_batch(shard)
        torch.save(recipe | {"train": (rows["x"], rows["y"])}, folder / f"client{number}.pt")
    rounds = config["trainer"]["max_steps"] * method.buffer // method.concurrency
    plan = {"clients": len(method.shards), "at_once": method.concurrency, "rounds": rounds}
    tested = data.splits["test"]
    torch.save(plan | {"test": (data.x[tested], data.require_labels()[tested])}, folder / "given.pt")


def save_graphs(method: Any, data: Any, config: dict[str, Any], folder: Path) -> None:
    given = {"lr": method.lr, "epochs": config["trainer"]["max_epochs"], "batch_size": data.batch_size}
    for split, numbers in data.splits.items():
        graphs = map(data.batch, numbers.split(1))
        given[split] = [{name: graph[name] for name in ("x", "edge_index", "y")} for graph in graphs]
    torch.save(given, folder / "given.pt")


class Job(NamedTuple):
    name: str
    words: str
    peer: str
    # Its file in `PEERS`, and what follows the data's folder on its command line.
    script: str
    save_data: Callable[[Any, Any, dict[str, Any], Path], None]
    metric: str
    # Of the scores, relative. Outside language, the two sides draw other first weights and batches.
    tolerance: float
    speed_aim: float
    memory_aim: float | None = None


_TEXT = (
    "data=wikitext export=model trainer.validate_first=false trainer.val_check_interval=null data.eval_limit=32 "
    "method.dropout=false method.featurizer_model=null method.generation.samplings=1 method.generation.max_new_tokens=1"
)
_SERIES = "data=etth1 data.horizons=[96] data.eval_limit=null trainer.max_steps=500 trainer.val_check_interval=null"
_EMO = f"method=emo method.weighting=capped {_TEXT}"
_FEDAVG = (
    "method=fedavg data=mnist method.weighting=size method.partition.alpha=1.0 method.last_rounds=1 "
    "trainer.max_steps=100 trainer.val_check_interval=null"
)
_GCN = "method=laser_none data=proteins scale=paper"
JOBS = [
    Job("EMO", _EMO, "Trainer with EMOLoss", "hf_trainer.py emo", save_text, "perplexity", 0.005, 3, 2 / 3),
    Job("MLE", f"method=mle {_TEXT}", "Trainer", "hf_trainer.py mle", save_text, "perplexity", 0.005, 2),
    Job("DLinear", f"method=dlinear {_SERIES}", "neuralforecast", "nixtla.py dlinear", save_series, "mse", 0.05, 2),
    Job("PatchTST", f"method=patchtst {_SERIES}", "neuralforecast", "nixtla.py patchtst", save_series, "mse", 0.05, 2),
    Job("FedAvg", _FEDAVG, "Flower", "flower.py", save_shards, "accuracy", 0.03, 5),
    Job("GCN", _GCN, "a PyG loop", "pyg_loop.py", save_graphs, "accuracy", 0.1, 1.2),
]


def run_ours(job: Job, start: tuple[str, str], folder: Path) -> tuple[Usage, float]:
    place = ["hardware=cpu", f"trainer.threads={torch.get_num_threads()}", f"hydra.run.dir={folder}"]
    usage = command_usage([sys.executable, *start, *job.words.split(), *place])
    return usage, RunDirectory(folder).read_result()["metrics"][f"test/{job.metric}"]


def run_peer(job: Job, given: Path, folder: Path) -> tuple[Usage, float]:
    script, *arguments = job.script.split()
    confinement = LOOPBACK_ONLY if job.peer == "Flower" else ()
    usage = command_usage([*confinement, PEERS_PYTHON, PEERS / script, given, *arguments], folder)
    return usage, float((folder / "score.txt").read_text())


def hand_over(job: Job, folder: Path) -> None:
    config = Composer(Catalog()).config(job.words.split())
    method, data = construct(config)
    data.load("fit")
    method.build(data)
    job.save_data(method, data, config, folder)


def take_turns(job: Job) -> dict[str, tuple[Usage, float]]:
    """Each side's median usage and its score, by the name of its row. The peer is last."""
    starts = {job.name: AS_INSTALLED}
    if job.save_data is save_text:
        starts = {job.name: ("-c", ON_MKL), f"{job.name} with oneDNN": AS_INSTALLED}
    with tempfile.TemporaryDirectory() as given:
        hand_over(job, Path(given))
        sides = {name: partial(run_ours, job, start) for name, start in starts.items()}
        sides[job.peer] = partial(run_peer, job, Path(given))
        usages: dict[str, list[Usage]] = {name: [] for name in sides}
        scores = {}
        for _ in range(TURNS):
            for name, run in sides.items():
                with tempfile.TemporaryDirectory() as scratch:
                    usage, scores[name] = run(Path(scratch))
                usages[name].append(usage)
                print(f"{name}: {usage}, {job.metric} {scores[name]:.4g}", flush=True)
            if not all(math.isclose(score, scores[job.peer], rel_tol=job.tolerance) for score in scores.values()):
                raise SystemExit(f"The sides of {job.name} reach other scores, so their speeds do not compare.")
            if sum(usage.seconds for side in usages.values() for usage in side) >= ENOUGH_SECONDS:
                break
    return {name: (Usage(*map(statistics.median, zip(*usages[name], strict=True))), scores[name]) for name in sides}


def compare(job: Job) -> list[list[str]]:
    sides = take_turns(job)
    peer, peer_score = sides.pop(job.peer)
    judged, _ = sides[job.name]
    aim(f"{job.name}, against {job.peer}", peer.seconds / judged.seconds, job.speed_aim)
    if job.memory_aim:
        share = judged.peak_mb / peer.peak_mb
        aim(f"{job.name}'s memory over that of {job.peer}", share, job.memory_aim, is_upper=True)
    return [
        [
            name,
            job.peer,
            f"{job.metric} {score:.4g} / {peer_score:.4g}",
            f"{ours.seconds:.1f} / {peer.seconds:.1f}",
            f"{peer.seconds / ours.seconds:.2f}x",
            f"{ours.peak_mb:,.0f} / {peer.peak_mb:,.0f}",
            f"{ours.peak_mb / peer.peak_mb:.2f}",
        ]
        for name, (ours, score) in sides.items()
    ]


if __name__ == "__main__":
    if not PEERS_PYTHON.exists():
        raise SystemExit("The peers are not installed. Run: make peers")
    os.environ |= NO_REPORTS | RAY_ALONE | {"OMP_NUM_THREADS": str(torch.get_num_threads()), "CUDA_VISIBLE_DEVICES": ""}
    rows = [row for job in JOBS if job.name in sys.argv[1:] or not sys.argv[1:] for row in compare(job)]
    header = ["job", "peer", "test score", "seconds", "speed", "peak MB", "of the peer's"]
    show("paperrun / the peer", header, rows)
