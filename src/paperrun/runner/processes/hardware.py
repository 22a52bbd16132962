"""From the `trainer.*` options to devices, processes and a Lightning strategy."""

import os
from dataclasses import dataclass
from typing import Any

import torch
from lightning import Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment, TorchElasticEnvironment
from lightning.pytorch.strategies import DDPStrategy, ModelParallelStrategy

from paperrun.common.errors import InputError
from paperrun.runner.config.schema import RunOptions
from paperrun.runner.processes.cluster import launched_ranks
from paperrun.runner.processes.ranks import Ranks

_CPU_PROCESSES = 2


@dataclass(frozen=True)
class Hardware:
    gpu: bool
    local_processes: int
    processes: int
    precision: str
    is_deterministic: bool


def resolve(options: RunOptions) -> Hardware:
    """What `auto` means on this machine. Refuses what the machine or the method cannot do."""
    trainer, about = options.trainer, options.method.about
    gpus = torch.cuda.device_count()
    if trainer.accelerator == "gpu" and not gpus:
        raise InputError(
            f"hardware={options.hardware.name} needs a CUDA GPU, and torch {torch.__version__} sees none. "
            "Use hardware=cpu, or check the driver and CUDA_VISIBLE_DEVICES."
        )
    gpu = gpus > 0 and trainer.accelerator != "cpu"
    if launched := launched_ranks():
        local, processes = launched.local_size, launched.size
    elif options.hardware.launched_by == "torchrun" or trainer.num_nodes > 1:
        raise InputError(
            "Several nodes need a launcher. Use hardware=slurm, or start this on each node: torchrun "
            "--nnodes N --node-rank I --nproc-per-node G --master-addr HOST run.py hardware=multinode ..."
        )
    else:
        local = processes = (gpus if gpu else _CPU_PROCESSES) if trainer.devices == "auto" else trainer.devices
    if gpu and local > gpus:
        raise InputError(f"trainer.devices={local}, but only {gpus} GPUs are visible. Lower it.")
    if processes > 1 and about.parallel == "none":
        raise InputError(
            f"method={options.method.name} runs in one process. Use hardware=cpu or hardware=gpu, "
            "and sweep.workers=N to run several seeds side by side."
        )
    precision: str = trainer.precision
    if precision == "auto":
        # Read from the device's properties only after the checks above, as it starts CUDA in this process.
        use_bf16 = gpu and about.large_networks and torch.cuda.get_device_capability()[0] >= 8
        precision = "bf16-mixed" if use_bf16 else "32-true"
    if precision == "16-mixed" and not gpu:
        raise InputError("trainer.precision=16-mixed needs a GPU. On a CPU use bf16-mixed.")
    if precision in ("16-mixed", "64-true") and (trainer.strategy, options.stage) == ("fsdp", "fit") and processes > 1:
        raise InputError(f"trainer.precision={precision} cannot be sharded. Use bf16-mixed or 32-true.")
    return Hardware(gpu, local, processes, precision, bool(trainer.deterministic))


def micro_batches(options: RunOptions, batch_size: int, processes: int) -> int:
    """`accumulate_grad_batches`, or the least multiple of it that keeps a part within `max_batch_per_device`."""
    asked, largest = options.trainer.accumulate_grad_batches, options.trainer.max_batch_per_device
    share = batch_size // (processes if options.method.about.parallel == "gradients" else 1)
    fitting = (n for n in range(asked, share + 1, asked) if share % n == 0 and share // n <= (largest or share))
    # A batch that cannot be cut is refused when it is shared out.
    return next(fitting, asked)


def set_threads(options: RunOptions, ranks: Ranks) -> None:
    """Share the cores among a node's ranks. Bit-identical results need an equal thread count."""
    if options.trainer.threads:
        torch.set_num_threads(options.trainer.threads)
    elif ranks.local_size > 1 and "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(max(1, torch.get_num_threads() // ranks.local_size))


def make_trainer(hardware: Hardware, ranks: Ranks, strategy: str | None, **settings: Any) -> Trainer:
    """`strategy` is "ddp", "fsdp", or None for a model of its own in each process."""
    placement: dict[str, Any] = {
        "devices": [ranks.local_rank] if hardware.gpu else 1,
        "plugins": [LightningEnvironment()],
    }
    if strategy and ranks.size > 1:
        placement = {
            "devices": ranks.local_size,
            "num_nodes": ranks.size // ranks.local_size,
            "plugins": [TorchElasticEnvironment()],
            "strategy": DDPStrategy()
            if strategy == "ddp"
            else ModelParallelStrategy(data_parallel_size=ranks.size, tensor_parallel_size=1),
        }
    chosen: dict[str, Any] = {"logger": False, **placement, **settings}
    trainer = Trainer(
        accelerator="cuda" if hardware.gpu else "cpu",
        precision=hardware.precision,  # type: ignore[arg-type]
        deterministic=hardware.is_deterministic,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        **chosen,
    )
    # Lightning's SIGTERM handler starts a collective from inside the handler, which hangs the other ranks.
    trainer._signal_connector.register_signal_handlers = lambda: None  # type: ignore[method-assign]
    return trainer
