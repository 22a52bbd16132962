import math
from pathlib import Path

import lightning
import pytest
import torch

from paperrun import build, results
from paperrun.conformance.runs import assert_identical, assert_same_run, checkpoint_of, curves_of, result_of
from tests.running import TOY_CONFIGS

SWA = "lightning.pytorch.callbacks.StochasticWeightAveraging"
RECIPES = [
    "optimizer=sgd optimizer.lr=0.01",
    "optimizer=adamw optimizer.weight_decay=0.5 scheduler=cosine",
    "+optimizer._target_=torch.optim.RMSprop +scheduler._target_=torch.optim.lr_scheduler.CosineAnnealingLR",
    "scheduler=plateau scheduler.patience=0 method.lr=1.0 trainer.val_check_interval=2",
    "callbacks=ema callbacks.ema.decay=0.5",
    "callbacks=[ema,early_stopping] callbacks.early_stopping.min_delta=100 trainer.val_check_interval=2",
]


def rates(directory):
    return [row["train/lr"] for row in curves_of(directory) if "train/lr" in row]


def test_another_optimiser_keeps_the_methods_rate_and_schedule(paperrun):
    paperrun("method=toy", "hydra.run.dir=own")
    paperrun("method=toy", "optimizer=sgd", "hydra.run.dir=sgd")
    assert rates("sgd") == rates("own")
    (state,) = checkpoint_of("sgd")["optimizer_states"]
    assert state["param_groups"][0]["momentum"] == 0.9
    paperrun("method=toy", "optimizer=adam", "hydra.run.dir=adam")
    assert result_of("adam")["metrics"] == result_of("own")["metrics"] != result_of("sgd")["metrics"]


def test_plain_sgd_moves_the_weights_by_the_logged_rate_times_the_logged_norm(paperrun):
    words = ("method=toy", "optimizer=sgd", "optimizer.momentum=0", "optimizer.lr=0.25")
    before = build("--config-dir", TOY_CONFIGS, *words)[0].state_dict()
    paperrun(*words, "trainer.max_steps=1", "hydra.run.dir=run")
    after = checkpoint_of("run")["state_dict"]
    moved = torch.cat([(after[name] - before[name]).flatten() for name in after]).norm()
    assert float(moved) == pytest.approx(0.25 * curves_of("run")[-1]["train/grad_norm"])


@pytest.mark.parametrize("method", ["toy", "toy_manual"])
@pytest.mark.parametrize(
    ("shape", "factor"),
    [("constant", lambda t: 1), ("linear", lambda t: 1 - t / 9), ("cosine", lambda t: math.cos(math.pi * t / 18) ** 2)],
)
def test_schedules_follow_their_formulas(paperrun, method, shape, factor):
    paperrun(f"method={method}", f"scheduler={shape}", "scheduler.warmup=0.25", "hydra.run.dir=run")
    assert rates("run") == pytest.approx([0.05 * share for share in (1 / 3, 2 / 3, 1, *map(factor, range(9)))])


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_recipe_changes_the_run_and_resumes_exactly(paperrun, monkeypatch, recipe):
    paperrun("method=toy", *(word for word in recipe.split() if word.startswith("method.")), "hydra.run.dir=own")
    paperrun("method=toy", *recipe.split(), "hydra.run.dir=whole")
    assert result_of("whole")["metrics"] != result_of("own")["metrics"]
    for step in (1, 2, 4):
        monkeypatch.setenv("TOY_TROUBLE", f"train {step} SIGTERM")
        paperrun("method=toy", *recipe.split(), "hydra.run.dir=stopped", status=143)
    monkeypatch.delenv("TOY_TROUBLE")
    paperrun("resume=stopped")
    assert_same_run("whole", "stopped")
    paperrun("from_run=whole", "stage=test", "hydra.run.dir=tested")
    assert result_of("tested")["metrics"].items() <= result_of("whole")["metrics"].items()
    assert "optimizer" in paperrun("resume=whole", "optimizer=adam", status=2).output


def test_early_stopping_ends_the_run_for_good(paperrun):
    stopping = ("callbacks=early_stopping", "callbacks.early_stopping.min_delta=100", "trainer.val_check_interval=2")
    paperrun("method=toy", *stopping, "hydra.run.dir=run")
    assert checkpoint_of("run")["step"] == 8
    paperrun("resume=run")
    assert checkpoint_of("run")["step"] == 8


def test_any_callback_can_be_added_and_what_it_logs_is_kept(paperrun):
    monitor = "+callbacks.rates._target_=lightning.pytorch.callbacks.LearningRateMonitor"
    paperrun("method=toy", monitor, "hydra.run.dir=run")
    assert [row["lr-Adam"] for row in curves_of("run") if "lr-Adam" in row] == pytest.approx(rates("run"))


def test_two_callbacks_of_one_class_both_act(paperrun):
    patient = ("callbacks=early_stopping", "callbacks.early_stopping.patience=99", "trainer.val_check_interval=2")
    second = "+callbacks.second={_target_:lightning.pytorch.callbacks.EarlyStopping,mode:max}"
    paperrun("method=toy", *patient, second, "hydra.run.dir=run")
    assert checkpoint_of("run")["step"] < 12


def test_a_stock_trainer_follows_the_recipe_too(paperrun):
    words = ("method=toy", "optimizer=sgd", "scheduler=cosine")
    paperrun(*words, "hydra.run.dir=run")
    module, data = build("--config-dir", TOY_CONFIGS, *words)
    lightning.Trainer(max_steps=12, accelerator="cpu", enable_progress_bar=False).fit(module, data)
    assert_identical(dict(module.state_dict()), dict(checkpoint_of("run")["state_dict"]))


@pytest.mark.slow
def test_a_sweep_tells_optimisers_apart(paperrun):
    paperrun("-m", "method=toy", "optimizer=sgd,adamw", "hydra.sweep.dir=sweep")
    assert sorted(results("sweep")["optimizer._target_"]) == ["torch.optim.AdamW", "torch.optim.SGD"]
    assert all(name in Path("sweep/report.html").read_text() for name in ("AdamW", "SGD"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("method=toy optimizer=sdg", "sgd"),
        ("method=toy optimizer=sgd optimizer.lr=-1", "optimizer"),
        ("method=toy optimizer=sgd +optimizer.betas=[0,0]", "betas"),
        ("method=toy +optimizer._target_=torch.nn.Identity", "Optimizer"),
        ("method=toy scheduler=cosine scheduler.warmup=2", "warmup"),
        ("method=toy callbacks=early_stopping +callbacks.early_stopping.monitor=test/error", "val/"),
        ("method=toy scheduler=plateau +scheduler.monitor=train/loss", "val/"),
        ("method=toy callbacks=early_stopping monitor=null", "monitor"),
        ("method=toy_guess optimizer=sgd", "trains nothing"),
        ("method=toy_search optimizer=sgd", "no optimiser"),
        ("method=ca2fl scale=smoke optimizer=adam", "ca2fl"),
        ("method=ca2fl scale=smoke callbacks=ema", "cannot average"),
        ("method=toy hardware=fsdp callbacks=ema", "cannot average sharded"),
        (f"method=toy +callbacks.swa._target_={SWA} +callbacks.swa.swa_lrs=0.1", "max_epochs"),
        ("method=toy trainer.profiler=fast", "simple"),
        ("method=toy +method.optimizer=sgd", "optimizer=sgd"),
        ("method=toy +trainer.callbacks=[]", "callbacks="),
    ],
)
def test_a_recipe_that_cannot_apply_is_refused(paperrun, words, cause):
    assert cause in paperrun(*words.split(), status=2).output


@pytest.mark.parametrize("profiler", ["simple", "advanced", "pytorch"])
def test_a_profile_is_written_into_the_run(paperrun, profiler):
    paperrun("method=toy", f"trainer.profiler={profiler}", "hydra.run.dir=run")
    assert any("training_step" in file.read_text() for file in Path("run/profile").iterdir())


@pytest.mark.slow
def test_compiled_networks_train_as_plain_ones_do_and_keep_their_names(paperrun):
    from torch._dynamo.utils import counters

    words = ("method=toy", "method.dropout=0.0", "trainer.max_steps=3")
    paperrun(*words, "hydra.run.dir=plain")
    counters.clear()
    paperrun(*words, "+trainer.compile=true", "hydra.run.dir=compiled")
    assert counters["stats"]["unique_graphs"]
    torch.testing.assert_close(checkpoint_of("compiled")["state_dict"], checkpoint_of("plain")["state_dict"])
