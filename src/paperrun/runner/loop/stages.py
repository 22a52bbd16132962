"""The order of work in a run: read the inputs, train, evaluate the best weights."""

import dataclasses
import gc
import logging
import math
from pathlib import Path
from typing import Any

import numpy as np

from paperrun.common.errors import InputError
from paperrun.common.files import atomic_file
from paperrun.data.sourcing import pretrained
from paperrun.runner.base import Method
from paperrun.runner.config.preflight import construct
from paperrun.runner.config.targets import instantiate
from paperrun.runner.loop.context import RunContext
from paperrun.runner.loop.evaluation import evaluate
from paperrun.runner.loop.training import Start, fit
from paperrun.runner.module import building, checkpoints, exports, shard_files, shared_weights
from paperrun.runner.module.source import Source
from paperrun.runner.records import provenance
from paperrun.store.identity import Config
from paperrun.store.run import RunDirectory

log = logging.getLogger(__name__)


def run_stages(context: RunContext, config: Config) -> None:
    options, run, ranks, record = context.options, context.run, context.ranks, context.record
    source = Source.of_run(Path(options.from_run), mapped_by=context.sharding_ranks) if options.from_run else None
    stored = ranks.on_first(lambda: record.provenance if record else {})

    with pretrained.recording((source.models if source else {}) | stored.get("models", {})) as models:
        method, context.data = construct(config)
        building.load_and_build(method, context.data, config, options.stage, source, context.place)
        building.require_weights(method, options.stage, "Add from_run=DIR.")
        steps = _budget(context) if options.stage == "fit" and method.trains else 0
        # Now, and not after the training, is the time to refuse an export that cannot be had.
        if exports.chosen(method) and not (steps or options.arm) and config.get("export") not in (None, "auto"):
            raise InputError("export= is for a run that trains. For a stored one, use: paperrun export DIR")
        inputs = {
            "data": dataclasses.asdict(context.data.facts),
            "models": dict(models),
            "from_run": source.description if source else None,
            "identical_rows": context.data.holdout_rules.repeats,
            "steps": steps,
        }
        if source:
            source.weights = None
        if ranks.on_first(lambda: _is_complete(context, inputs)):
            log.info("This run has already finished.")
            return
        start = _take_up(context, method, stored) if steps else Start()
        ranks.on_first(lambda: _begin(context, inputs, method.step))
        if steps:
            ranks.on_first(lambda: _save_seen_rows(method, run))
        if method.trains and options.stage != "fit" and source is None:
            log.info("No from_run was given, so the model is used as it is before any training.")

        validation: dict[str, float] = {}
        method.total_steps = steps
        if steps:
            if method.step < steps and not (start.checkpoint or {}).get("was_stopped"):
                ranks.on_first(lambda: shared_weights.take_back(run))
                fit(context, method, start)
            # A fresh module: the same path whether or not the run was stopped in between.
            del start
            method = context.data.loaded_for = instantiate(config, "method")
            # The Trainer and the old module refer to each other, and hold the weights and the optimiser's state.
            context.data.trainer = None
            gc.collect()
            building.build(method, context.data, config, "fit", context.place)
            method.total_steps = steps
            validation = _restore_best(context, method)
        evaluate(context, method, "predict" if options.stage == "predict" else "test", validation)


def _budget(context: RunContext) -> int:
    trainer, data = context.options.trainer, context.data
    if trainer.max_steps is not None:
        return trainer.max_steps
    assert trainer.max_epochs is not None
    return math.ceil(trainer.max_epochs * data.steps_per_pass)


def _save_seen_rows(method: Method, run: RunDirectory) -> None:
    if (seen := building.trained_on(method).seen) is not None:
        with atomic_file(run.seen_rows_file) as file:
            np.save(file, seen)


def _is_complete(context: RunContext, inputs: dict[str, Any]) -> bool:
    assert context.record is not None
    context.record.check_inputs(inputs)
    return context.record.is_complete(inputs["steps"])


def _take_up(context: RunContext, method: Method, stored: dict[str, Any]) -> Start:
    """Put the last checkpoint's weights and step into `method`."""
    start, run = Start(), context.run
    again = "Restore it from a backup, or start the run again in a new directory."
    if run.last_checkpoint.exists():
        last = checkpoints.load(run.last_checkpoint, again, mapped_by=context.sharding_ranks)
        shard_files.verify(last, run, context.ranks, again)
        start.checkpoint = last if method.is_sharded else shard_files.read(last, run)
        checkpoints.restore_weights(method, start.checkpoint, run.last_checkpoint)
        method.step = start.checkpoint["step"]
        log.info("Continuing from step %d", method.step)
    elif stored.get("checkpoint_step"):
        cleaned = " After `paperrun clean`, train on from the best weights with from_run=DIR." * ("finished" in stored)
        raise InputError(
            f"{run.last_checkpoint}, saved at step {stored['checkpoint_step']}, is missing. {again}{cleaned}"
        )
    if run.best_checkpoint.exists():
        best = checkpoints.load(run.best_checkpoint, again, mapped_by=context.ranks)
        start.best, start.best_step = best["metrics"], best["step"]
    elif start.checkpoint is not None and start.checkpoint["has_best"]:
        raise InputError(f"{run.best_checkpoint} is missing. {again}")
    return start


def _begin(context: RunContext, inputs: dict[str, Any], from_step: int) -> None:
    assert context.record is not None
    facts = context.data.facts
    context.record.begin(inputs, provenance.machine(context.hardware), from_step)
    log.info("Data: %s (%s)", facts.source, ", ".join(f"{n:,} {name}" for name, n in facts.sizes.items()))
    if facts.synthetic:
        log.info("The data is synthetic.")
    if facts.subset:
        log.warning("%s", facts.subset)
    context.tracker.start(context.record, from_step)


def _restore_best(context: RunContext, method: Method) -> dict[str, float]:
    best = checkpoints.load(context.run.best_checkpoint, mapped_by=context.sharding_ranks)
    checkpoints.restore_weights(method, best, context.run.best_checkpoint)
    method.step = best["step"]
    log.info("Testing the weights of step %d", method.step)
    return best["metrics"]
