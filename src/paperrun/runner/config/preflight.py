"""The checks that need torch: constructors and hardware. `check` downloads and reads nothing."""

from paperrun.common.errors import InputError
from paperrun.data.base import BatchPlan, DataModule
from paperrun.data.splitting.holdout import Holdout
from paperrun.runner.base import Method
from paperrun.runner.config import schema
from paperrun.runner.config.targets import instantiate
from paperrun.runner.module import recipe
from paperrun.runner.processes import hardware
from paperrun.store.identity import Config


def construct(config: Config) -> tuple[Method, DataModule]:
    return instantiate(config, "method"), instantiate(config, "data")


def data_fingerprint(config: Config) -> str | None:
    data: DataModule = instantiate(config, "data")
    data.plan = BatchPlan(seed=config["seed"])
    data.holdout_rules = Holdout(config["data"].get("identical_rows"))
    try:
        data.load(config["stage"])
    except InputError:
        return None
    return data.facts.fingerprint


def check(config: Config, *, here: bool = True) -> int:
    """The number of processes that the run needs on this machine. Unless `here`, it will run on another."""
    options = schema.parse(config)
    trainer = options.trainer
    method, data = construct(config)
    if here:
        resolved = hardware.resolve(options)
        local, processes = resolved.local_processes, resolved.processes
    else:
        local = 1 if trainer.devices == "auto" else trainer.devices
        processes = local * trainer.num_nodes
    if options.stage == "fit":
        recipe.check(config, method)
    if options.stage != "fit" or not method.trains:
        return local

    if trainer.max_steps is None and trainer.max_epochs is None:
        raise InputError("Training needs a budget. Set trainer.max_steps or trainer.max_epochs.")
    parts = hardware.micro_batches(options, data.batch_size, processes)
    if not method.automatic_optimization and (parts > 1 or trainer.gradient_clip_val):
        raise InputError(
            f"method={options.method.name} steps its own optimisers, so trainer.accumulate_grad_batches, "
            "trainer.max_batch_per_device and trainer.gradient_clip_val do not apply. Leave them out."
        )
    if trainer.strategy == "fsdp" and type(method).shard_units is Method.shard_units:
        raise InputError(f"method={options.method.name} has no network to shard. Use hardware=ddp.")
    sharing = processes if options.method.about.parallel == "gradients" else 1
    data.share_batches(0, sharing, parts)
    return local
