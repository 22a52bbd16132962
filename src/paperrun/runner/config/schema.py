"""The runner's own options, and the checks on a config that need no torch."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, ValidationError, WrapValidator

from paperrun.common.errors import InputError
from paperrun.configs.catalog import Catalog
from paperrun.options import Count, Natural, NonNegative, Options, Positive, explain, require_extra
from paperrun.runner.records.secrets import refuse_secrets
from paperrun.store.identity import Config, flatten
from paperrun.store.roles import without_roles

Feature = Literal["fsdp", "mixed_precision", "deterministic", "predict", "optimizer", "scheduler"]


def _one_message(value: object, check: Any) -> object:
    try:
        return check(value)
    except ValidationError:
        raise ValueError("should be a positive number of processes, or auto") from None


class TrainerOptions(Options):
    max_steps: Count | None
    max_epochs: Positive | None
    val_check_interval: Count | None
    validate_first: bool
    patience: Count | None = None
    log_every_n_steps: Count
    gradient_clip_val: Positive | None
    accumulate_grad_batches: Count
    max_batch_per_device: Count | None = None
    accelerator: Literal["auto", "cpu", "gpu"]
    devices: Annotated[Count | Literal["auto"], WrapValidator(_one_message)]
    num_nodes: Count
    strategy: Literal["ddp", "fsdp"]
    precision: Literal["auto", "32-true", "64-true", "bf16-mixed", "16-mixed"]
    deterministic: bool | None = None
    threads: Count | None
    compile: bool | Literal["default", "reduce-overhead", "max-autotune"] | None = None
    profiler: Literal["simple", "advanced", "pytorch"] | None = None


class CheckpointOptions(Options):
    every_n_steps: Count | None
    every_n_minutes: Positive
    items_every_n_seconds: NonNegative


class SweepOptions(Options):
    workers: Count
    gpus: list[Natural] | None
    objective: str | None


class HardwareOptions(Options):
    name: str
    launched_by: Literal["paperrun", "torchrun", "slurm"]


class LoggerOptions(Options):
    name: Literal["csv", "wandb", "tensorboard"]
    project: str | None = None
    entity: str | None = None
    group: str | None = None
    tags: list[str] = Field(default_factory=list)
    offline: bool = False
    log_model: bool = False


class About(Options):
    summary: str
    # {extra: a module that it installs}
    extras: dict[str, str] = Field(default_factory=dict)


class AboutData(About):
    credit: str | None = None


class Published(Options):
    """What `scale=paper` is."""

    # The paper's data sets. The first is taken when none is chosen.
    data: list[str] = Field(min_length=1)
    # Sentences on what is our own choice, or could not be confirmed from the paper.
    ours: list[str] = Field(default_factory=list)


class AboutMethod(About):
    published: Published | None = None
    paper: str | None = None
    baseline_of: str | None = None
    kinds: list[str]
    parallel: Literal["gradients", "items", "none"]
    # Whether `precision: auto` means bfloat16 on a GPU.
    large_networks: bool = False
    # {metric, without its prefix: direction}
    better: dict[str, Literal["min", "max"]] = Field(default_factory=dict)
    # {feature: reason}
    unsupported: dict[Feature, str] = Field(default_factory=dict)


class Section(Options):
    """The other keys are constructor arguments, which the constructor checks."""

    model_config = ConfigDict(extra="allow")
    name: str
    target: str = Field(alias="_target_")


class MethodSection(Section):
    about: AboutMethod


class DataSection(Section):
    kind: str
    about: AboutData
    identical_rows: Literal["together", "independent", "unchecked"] | None = None


class Target(Options):
    model_config = ConfigDict(extra="allow")
    target: str = Field(alias="_target_")


class RunOptions(Options):
    seed: Natural
    scale: Literal["smoke", "quick", "paper"]
    stage: Literal["fit", "test", "predict"]
    from_run: str | None
    origin: str | None
    arm: str | None
    departures: list[str] | None = None
    tags: list[str] | None = None
    note: str | None = None
    export: Literal["auto", "none", "adapter", "model", "both"] | None = None
    monitor: str | None
    method: MethodSection
    data: DataSection
    optimizer: Target | None = None
    scheduler: Target | None = None
    callbacks: dict[str, Target | None] | None = None
    trainer: TrainerOptions
    checkpoint: CheckpointOptions
    sweep: SweepOptions
    hardware: HardwareOptions
    logger: LoggerOptions

    @property
    def monitor_sign(self) -> int:
        """+1 if a larger `monitor` is better, -1 if a smaller one is."""
        return 1 if self.method.about.better[str(self.monitor).removeprefix("val/")] == "max" else -1


def parse(config: Config) -> RunOptions:
    try:
        return RunOptions.model_validate(without_roles(config))
    except ValidationError as error:
        raise explain(error) from error


def check(config: Config, configs: Catalog) -> None:
    """Refuse wrong values, a wrong pair of method and data, and missing extras."""
    options = parse(config)
    method, data = options.method, options.data
    refuse_secrets(flatten(config))
    if data.kind not in method.about.kinds:
        raise InputError(
            f"method={method.name} takes {' or '.join(method.about.kinds)} data, and data={data.name} is "
            f"{data.kind}. Choose from: {', '.join(configs.data_of_kinds(method.about.kinds))}."
        )
    for group, section in (("method", method), ("data", data)):
        for extra, module in section.about.extras.items():
            require_extra(extra, module, f"{group}={section.name}")
    if options.logger.name == "tensorboard":
        require_extra("tensorboard", "tensorboard", "logger=tensorboard")

    for key, metric in (("monitor", options.monitor), ("sweep.objective", options.sweep.objective)):
        if metric is not None and not metric.startswith("val/"):
            raise InputError(f"{key}={metric}: choose a val/ metric. Choosing by test data spoils the test.")
    if options.trainer.patience and not options.monitor:
        raise InputError("trainer.patience needs a validation metric to watch. Set monitor=val/NAME.")
    if options.monitor and options.monitor.removeprefix("val/") not in method.about.better:
        known = ", ".join(f"val/{name}" for name in method.about.better)
        raise InputError(f"monitor={options.monitor} has no direction in method.about.better, only: {known}.")

    trainer = options.trainer
    refuse_unsupported(config, options.stage, precision=trainer.precision, is_sharded=trainer.strategy == "fsdp")


def refuse_unsupported(config: Config, stage: str, *, precision: str, is_sharded: bool) -> None:
    asked = {
        "fsdp": is_sharded and "fsdp",
        "mixed_precision": precision.endswith("mixed") and "mixed precision",
        "deterministic": stage == "fit" and config["trainer"].get("deterministic") and "trainer.deterministic",
        "predict": stage == "predict" and "predict",
        "optimizer": stage == "fit" and config.get("optimizer") and "another optimizer",
        "scheduler": stage == "fit" and config.get("scheduler") and "another scheduler",
    }
    for feature, reason in config["method"].get("about", {}).get("unsupported", {}).items():
        if asked[feature]:
            raise InputError(f"method={config['method']['name']} does not support {asked[feature]}: {reason}")
