import importlib
import inspect
import subprocess
import sys
from pathlib import Path

import lightning
import pytest
import torch
from lightning.pytorch.callbacks import ModelCheckpoint

import paperrun
from paperrun.common.errors import InputError
from paperrun.configs.catalog import Catalog
from paperrun.configs.defaults import SCALES, default_config
from paperrun.conformance.runs import assert_identical, checkpoint_of
from paperrun.methods.dam import NamedSeries
from paperrun.methods.rqgnn import MixedGraphs, Rqgnn
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.targets import locate
from tests.running import TOY_CONFIGS

TOY = ("--config-dir", TOY_CONFIGS, "method=toy")
LAST_WEIGHTS = ("monitor=null", "trainer.patience=null")
CATALOG = Catalog()
PAPERS = [
    name for name in CATALOG.names("method") if "baseline_of" not in CATALOG.read("method", name)["method"]["about"]
]


def trainer(**settings):
    return lightning.Trainer(accelerator="cpu", enable_progress_bar=False, enable_model_summary=False, **settings)


def of_test(run):
    return [{name: value for name, value in run.metrics.items() if name.startswith("test/")}]


class Batches(lightning.Callback):
    def __init__(self):
        self.targets = []

    def on_train_batch_start(self, trainer, module, batch, position):
        self.targets += batch["y"].tolist()


def test_each_epoch_goes_through_all_the_data_in_a_new_order():
    module, data = paperrun.build(*TOY, "data.batch_size=5")
    trainer(max_epochs=2, callbacks=[seen := Batches()]).fit(module, data)
    first, second = seen.targets[:30], seen.targets[30:]
    assert sorted(first) == sorted(second) == sorted(data.y[:30].tolist())
    assert first != second


@pytest.mark.parametrize("accumulated", [1, 2])
def test_a_stock_trainer_reaches_the_runners_weights(accumulated):
    run = paperrun.run(*TOY, f"trainer.accumulate_grad_batches={accumulated}")
    module, data = paperrun.build(*TOY)
    trainer(max_steps=12, accumulate_grad_batches=accumulated).fit(module, data)
    assert_identical(dict(module.state_dict()), dict(checkpoint_of(run.dir)["state_dict"]))


@pytest.mark.parametrize("accumulated", [1, 2])
def test_a_steps_first_forward_pass_finds_no_old_gradients_in_memory(accumulated):
    module, data = paperrun.build(*TOY)
    found, step = [], module.training_step

    def training_step(batch, batch_idx):
        found.append(any(weight.grad is not None for weight in module.parameters()))
        return step(batch, batch_idx)

    module.training_step = training_step
    trainer(max_steps=3, accumulate_grad_batches=accumulated).fit(module, data)
    assert found == [False, True][:accumulated] * 3


def test_load_gives_the_best_weights_ready_to_predict():
    run = paperrun.run(*TOY)
    module, data = paperrun.load(run.dir, *TOY[:2])
    assert not module.training
    assert_identical(dict(module.state_dict()), dict(checkpoint_of(run.dir, "best")["state_dict"]))
    assert trainer().test(module, data, verbose=False) == of_test(run)
    errors = torch.cat([batch["error"] for batch in trainer().predict(module, data)])
    assert float(errors.mean()) == pytest.approx(run.metrics["test/error"])


def test_classes_made_directly_train_as_the_command_does():
    run = paperrun.run("method=rqgnn", "scale=smoke", "method.lr=0.01", "data.batch_size=4", *LAST_WEIGHTS)
    module, data = Rqgnn(lr=0.01, scale="smoke"), MixedGraphs(batch_size=4)
    fitted = trainer(max_steps=run.result["provenance"]["steps"])
    fitted.fit(module, data)
    assert fitted.test(module, data, verbose=False) == of_test(run)
    for checkpoint in (fitted.checkpoint_callback.best_model_path, run.dir / "checkpoints/best.ckpt"):
        assert trainer().test(Rqgnn.load_from_checkpoint(checkpoint), data, verbose=False) == of_test(run)


def test_seed_everything_and_an_edited_rate_take_effect(monkeypatch):
    def weights(seed, rate):
        monkeypatch.setenv("PL_GLOBAL_SEED", str(seed))
        module = Rqgnn(scale="smoke")
        module.lr = rate
        trainer(max_steps=1, logger=False, enable_checkpointing=False).fit(module, MixedGraphs())
        return torch.nn.utils.parameters_to_vector(module.parameters())

    first = weights(1, 0.1)
    assert torch.equal(first, weights(1, 0.1))
    assert not torch.equal(first, weights(2, 0.1))
    assert not torch.equal(first, weights(1, 0.2))


@pytest.mark.parametrize(
    "settings",
    [{"fast_dev_run": True}, {"max_epochs": 2, "limit_train_batches": 2}, {"max_steps": 4, "barebones": True}],
)
def test_lightnings_short_runs_work(settings):
    module, data = paperrun.build(*TOY)
    short = trainer(**settings)
    short.fit(module, data)
    assert module.step == short.global_step == (1 if "fast_dev_run" in settings else 4)


def test_model_checkpoint_can_watch_the_training_loss():
    module, data = paperrun.build(*TOY)
    trainer(max_epochs=2, callbacks=[best := ModelCheckpoint(monitor="train/loss")]).fit(module, data)
    assert Path(best.best_model_path).exists()


def test_a_subclass_may_have_callbacks_of_its_own():
    class Watched(Rqgnn):
        def configure_callbacks(self):
            return [seen]

    seen, module, data = Batches(), Watched(scale="smoke"), MixedGraphs()
    trainer(max_steps=2).fit(module, data)
    assert len(seen.targets) == 2 * data.batch_size
    assert "test/auc" in trainer().test(module, data, verbose=False)[0]


def test_mistakes_are_named():
    with pytest.raises(InputError, match="tell your own Trainer"):
        paperrun.build(*TOY, "trainer.max_steps=3")
    with pytest.raises(InputError, match="needs its datamodule"):
        trainer(max_steps=1).fit(Rqgnn(scale="smoke"))
    with pytest.raises(InputError, match="needs a trained model"):
        trainer().test(Rqgnn(scale="smoke"), MixedGraphs())
    with pytest.raises(InputError, match="takes graphs data"):
        trainer(max_steps=1).fit(Rqgnn(scale="smoke"), paperrun.build(*TOY)[1])
    with pytest.raises(ValueError, match="lr"):
        Rqgnn(lr=-1)


def test_the_signature_shows_the_configs_defaults():
    assert inspect.signature(Rqgnn).parameters["lr"].default == CATALOG.read("method", "rqgnn")["method"]["lr"]


@pytest.mark.parametrize("paper", PAPERS)
def test_a_papers_package_exports_its_module_and_datamodule_with_hydras_defaults(paper):
    composer = Composer(CATALOG)
    package = importlib.import_module(f"paperrun.methods.{paper}")
    for scale in SCALES[:2]:
        composed, direct = (
            composer.config([f"method={paper}", f"scale={scale}"]),
            default_config(paper, None, scale, {}),
        )
        # The precision is the hardware's choice.
        direct["trainer"]["precision"] = composed["trainer"]["precision"]
        for section in ("method", "data", "trainer", "monitor"):
            assert direct[section] == composed[section]
    for target in (composed["method"]["_target_"], composed["data"]["_target_"]):
        assert getattr(package, target.rpartition(".")[2]) is locate(target)


@pytest.mark.parametrize("group", ["method", "data"])
def test_every_config_can_be_made_by_its_class_and_name(group):
    for name in CATALOG.names(group):
        section = CATALOG.read(group, name)
        section = section["method"] if group == "method" else section
        needed = {key: "degrees" if key == "unit" else "mine" for key, value in section.items() if value == "???"}
        if name.endswith("_mix"):
            needed = {"sets": {"one": NamedSeries("etth1")}}
        assert locate(section["_target_"])(name, **needed).config_section["name"] == name


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["ddp", "ddp_spawn", "ddp_notebook"])
def test_lightnings_own_launchers_leave_the_trained_weights_in_the_module(strategy):
    Path("script.py").write_text(
        f"""
import lightning
from paperrun.methods.rqgnn import MixedGraphs, Rqgnn

if __name__ == "__main__":
    module, data = Rqgnn(scale="smoke"), MixedGraphs()
    trainer = lightning.Trainer(max_steps=4, accelerator="cpu", devices=2, strategy={strategy!r})
    trainer.fit(module, data)
    (scores,) = trainer.test(module, data)
    if trainer.is_global_zero:
        print("SCORE", scores["test/auc"])
"""
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    run = paperrun.run("method=rqgnn", "scale=smoke", "hardware=ddp", *LAST_WEIGHTS, "trainer.max_steps=4")
    assert f"SCORE {run.metrics['test/auc']}" in done.stdout
