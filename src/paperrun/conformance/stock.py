"""What every method promises under a stock `lightning.Trainer`."""

import multiprocessing
import os
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

import pytest
import torch
from lightning import Trainer
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint

import paperrun
from paperrun.conformance.drawing import set_rendering
from paperrun.conformance.runs import assert_identical, checkpoint_of, result_of
from paperrun.data.base import DataModule
from paperrun.runner.base import Method
from paperrun.runner.processes.workers import rank_environments

# A method, and the directory of its undisturbed run.
Reference = tuple[str, Path]


def _trainer(**settings: Any) -> Trainer:
    """Lightning's defaults, apart from the device and what it prints."""
    return Trainer(accelerator="cpu", enable_progress_bar=False, enable_model_summary=False, **settings)


def _build(config_dir: Path, method: str) -> tuple[Method, DataModule]:
    torch.set_num_threads(1)
    return paperrun.build("--config-dir", config_dir, f"method={method}", "scale=smoke")


def _expected(directory: Path, prefix: str) -> dict[str, float]:
    return {name: value for name, value in result_of(directory)["metrics"].items() if name.startswith(prefix)}


def _names(folder: str | Path) -> list[str]:
    return sorted(path.name for path in Path(folder, "artifacts").iterdir())


def _fit_and_test(
    module: Method, data: DataModule, directory: Path, **settings: Any
) -> tuple[Trainer, dict[str, float]]:
    """With the budget of the run in `directory`, and the best weights by its monitor."""
    steps, monitor = result_of(directory)["provenance"]["steps"], module.run_state.config["monitor"]
    callbacks: list[Any] = [ModelCheckpoint(every_n_train_steps=1, save_top_k=-1, dirpath="steps", filename="{step}")]
    if steps and monitor:
        mode = module.config_section["about"]["better"][monitor.removeprefix("val/")]
        callbacks.insert(0, ModelCheckpoint(monitor=monitor, mode=mode))
        callbacks.append(EarlyStopping(monitor, mode=mode, patience=steps))
    by_epochs = module.run_state.config["trainer"]["max_steps"] is None and steps
    budget = {"max_epochs": steps // data.steps_per_pass} if by_epochs else {"max_steps": steps or 1}
    trainer = _trainer(callbacks=callbacks, **budget, **settings)
    trainer.fit(module, data)
    assert trainer.global_step == steps
    (scores,) = trainer.test(module, data, ckpt_path="best" if steps and monitor else None, verbose=False)
    return trainer, dict(scores)


def _as_rank(config_dir: Path, reference: Reference, results: Any, environment: dict[str, str]) -> None:
    os.environ.update(environment)
    module, data = _build(config_dir, reference[0])
    results.put(_fit_and_test(module, data, reference[1], strategy="ddp", devices=2)[1])


def scores_under_ddp(config_dir: Path, reference: Reference) -> list[dict[str, float]]:
    """Each rank's, in two processes such as torchrun starts."""
    context = multiprocessing.get_context("forkserver")
    results = context.SimpleQueue()
    ranks = [
        context.Process(target=_as_rank, args=(config_dir, reference, results, dict(os.environ) | environment))
        for environment in rank_environments(2)
    ]
    for rank in ranks:
        rank.start()
    wait([rank.sentinel for rank in ranks])
    for rank in ranks:
        rank.join(60)
        rank.kill()
    assert [rank.exitcode for rank in ranks] == [0, 0]
    return [results.get() for _ in ranks]


class StockTrainer:
    config_dir: Path

    def test_a_stock_trainer_gets_the_runs_scores_and_outputs(
        self, reference: Reference, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        method, directory = reference
        monkeypatch.chdir(tmp_path)
        set_rendering(monkeypatch, on=False)
        module, data = _build(self.config_dir, method)
        trainer, scores = _fit_and_test(module, data, directory)
        assert scores == _expected(directory, "test/")
        module.save_outputs("tested")
        assert _names("tested") == _names(directory)
        if validation := _expected(directory, "val/"):
            assert trainer.validate(module, data, verbose=False) == [validation]
        if "predict" not in module.config_section["about"].get("unsupported", {}):
            assert trainer.predict(module, data)
            module.save_outputs("predicted")
            assert _names("predicted")

        if steps := result_of(directory)["provenance"]["steps"]:
            last = checkpoint_of(directory)
            of_optimizers = ["train/lr", "train/grad_norm"] if last["optimizer_states"] else []
            assert {"train/steps_per_second", *of_optimizers} <= set(paperrun.Run(directory).curves)
            loaded = type(module).load_from_checkpoint(trainer.checkpoint_callback.best_model_path)  # type: ignore[union-attr]
            assert _trainer().test(loaded, data, verbose=False) == [scores]
            resumed, data = _build(self.config_dir, method)
            again = _trainer(max_steps=trainer.max_steps, max_epochs=trainer.max_epochs)
            again.fit(resumed, data, ckpt_path=f"steps/step={max(steps - 1, 1)}.ckpt")
            assert_identical({name: resumed.state_dict()[name] for name in last["state_dict"]}, last["state_dict"])
