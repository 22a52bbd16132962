import logging
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import paperrun
from paperrun.common.errors import InputError
from paperrun.conformance.runs import assert_same_run
from tests.running import TOY_CONFIGS, run_here

TOY = ("--config-dir", TOY_CONFIGS, "method=toy")


def process_state():
    loggers = [logging.getLogger(name) for name in ("", "paperrun", "py.warnings")]
    return (
        [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR2)],
        [(logger.level, list(logger.handlers), logger.propagate) for logger in loggers],
        (Path.cwd(), dict(os.environ), list(sys.argv), sys.stdout, sys.stderr),
        (torch.get_num_threads(), torch.is_grad_enabled(), torch.get_default_dtype()),
        (torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()),
    )


def test_a_call_makes_the_run_that_the_command_makes():
    assert run_here(["method=toy", "hydra.run.dir=typed"]) == 0
    first, second = paperrun.run(*TOY), paperrun.run(*TOY, "method.lr=0.01")
    assert_same_run("typed", first.dir)
    assert first.dir != second.dir
    assert first.metrics["test/error"] != second.metrics["test/error"]
    assert second.config["method"]["lr"] == 0.01
    assert list(first.curves["step"]) == list(range(13))
    assert list(first.curves["train/lr"][1:]) == pytest.approx([0.05 * (1 - step / 12) for step in range(12)])
    assert (first.curves[["train/grad_norm", "train/steps_per_second"]][1:] > 0).all(axis=None)


@pytest.mark.parametrize(
    ("words", "trouble", "error"),
    [
        (["trainer.threads=2"], "", None),
        (["method.lr=-1"], "", InputError),
        (["--nonsense"], "", InputError),
        ([], "train 3 raise", RuntimeError),
        ([], "train 3 SIGINT", KeyboardInterrupt),
    ],
)
def test_the_process_is_left_as_it_was_found(monkeypatch, words, trouble, error):
    monkeypatch.setenv("TOY_TROUBLE", trouble)
    before = process_state()
    if error:
        with pytest.raises(error):
            paperrun.run(*TOY, *words)
    else:
        paperrun.run(*TOY, *words)
    assert process_state() == before


def test_an_interrupted_call_is_resumed_by_another(monkeypatch):
    whole = paperrun.run(*TOY)
    monkeypatch.setenv("TOY_TROUBLE", "train 3 SIGINT")
    with pytest.raises(KeyboardInterrupt):
        paperrun.run(*TOY, "hydra.run.dir=stopped")
    monkeypatch.delenv("TOY_TROUBLE")
    assert_same_run(whole.dir, paperrun.run(*TOY[:2], "resume=stopped").dir)


def test_results_has_a_row_for_each_run_with_what_differs(monkeypatch):
    runs = [paperrun.run(*TOY, f"method.lr={rate}") for rate in (0.01, 0.02)]
    monkeypatch.setenv("TOY_TROUBLE", "train 3 raise")
    with pytest.raises(RuntimeError, match="the toy broke"):
        paperrun.run(*TOY, "method.lr=0.03")
    table = paperrun.results("outputs").sort_values("method.lr")
    assert list(table["status"]) == ["finished", "finished", "failed"]
    assert list(table["test/error"][:2]) == [run.metrics["test/error"] for run in runs]
    assert "the toy broke" in table["error"].iloc[2]
    assert "method.dropout" not in table


def test_importing_is_light_and_reading_results_needs_no_torch():
    paperrun.run(*TOY)
    program = (
        "import sys, paperrun; assert not {'pandas', 'hydra'} & set(sys.modules); "
        "assert len(paperrun.results()) == 1; assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_dataframe_gives_the_run_of_its_file_and_can_be_resumed():
    days = pd.date_range("2020-01-01", periods=400)
    frame = pd.DataFrame({"day": days, "sales": (10 + np.sin(np.arange(400))).round(3)})
    frame.to_csv("sales.csv", index=False)
    words = ("method=dlinear", "data=series_file", "scale=smoke")
    run = paperrun.run(*words, data=frame.set_index("day"))
    assert run.metrics == paperrun.run(*words, "data.path=sales.csv").metrics
    assert paperrun.run(f"resume={run.dir}", "trainer.max_steps=9").result["provenance"]["steps"] == 9


@pytest.mark.slow
def test_a_script_without_a_main_guard_runs_sweeps_studies_and_searches():
    Path("script.py").write_text(
        f"""
import paperrun
print("the script started")
toy = ["--config-dir", {str(TOY_CONFIGS)!r}]
sweep = paperrun.run(*toy, "-m", "method=toy", "seed=0,1")
assert sorted(sweep.results["seed"]) == [0, 1] and (sweep.dir / "report.html").exists()
study = paperrun.run(*toy, "experiment=toy/claim")
assert len(study.runs) == 12 and (study.dir / "claim.json").exists()
search = paperrun.run(
    *toy, "-m", "method=toy", "hydra/sweeper=optuna", "hydra.sweeper.n_trials=2", "method.lr=interval(0.01,0.1)"
)
assert search.results["method.lr"].nunique() == 2
assert paperrun.run(*toy, "method=toy", "hardware=ddp").result["provenance"]["hardware"]["processes"] == 2
try:
    paperrun.run(*toy, "-m", "method=toy", "method.lr=0.1,1e30", "hydra.sweep.dir=partly")
except paperrun.PaperrunError as error:
    print("raised:", error)
assert sorted(paperrun.results("partly")["status"]) == ["failed", "finished"]
"""
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("the script started") == 1
    assert "raised:" in done.stdout


def test_a_folder_without_a_run_is_named():
    with pytest.raises(paperrun.InputError, match="nowhere is not a run directory"):
        paperrun.Run("nowhere").curves  # noqa: B018
