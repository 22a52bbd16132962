"""Every Lightning module, on the simulated device."""

import os
import signal
from pathlib import Path

import pytest
import torch

from benchmarks.gpu_check import disagreements
from paperrun.common.devices import sent
from paperrun.configs.catalog import Catalog
from paperrun.configs.modules import method_sections, one_for_each_module
from paperrun.conformance.runs import result_of
from paperrun.parts.language.backends import Local, Request
from paperrun.parts.language.language_models import load_generator, load_tokenizer
from paperrun.runner.loop.progress import Progress
from tests.device.simulated import LEDGER, SIM
from tests.running import run_here
from tests.toy.method import Regression

METHODS = method_sections(Catalog())
# {method: the most host syncs in (a training step, an evaluation batch) at smoke scale}
SYNCS = {
    "bc_successful": (0, 3),
    "bimodal_sep": (43, 12),
    "bimodal_sep_mixture": (0, 3),
    "ca2fl": (3, 5),
    "cde": (0, 3),
    "chain_of_table": (0, 25),
    "chameleon": (41, 73),
    "cosmos": (2, 8),
    "crt": (34, 25),
    "dam": (13, 20),
    "dam_basis": (0, 11),
    "dam_impute": (0, 26),
    "dia": (28, 18),
    "dia_uniform": (0, 9),
    "diffusion": (0, 62),
    "diffusion_exact": (0, 66),
    "dog_kernels": (2, 8),
    "emo": (3, 57),
    "gapn": (24, 3),
    "gin": (0, 0),
    "iql": (0, 3),
    "laser": (5, 5),
    "lcot": (0, 6),
    "llemma": (2, 4),
    "llemma_base": (0, 4),
    "mcts": (0, 0),
    "melo": (0, 7),
    "nfg_transformer": (0, 9),
    "nfg_transformer_mlp": (1, 10),
    "nfg_transformer_uniform": (0, 9),
    "patchtst": (3, 16),
    "rqgnn": (3, 3),
    "sam_clip": (0, 24),
    "seasonal_naive": (0, 0),
    "zip": (0, 38),
    "zip_detector": (69, 44),
}


def refuses(method, feature):
    return feature in METHODS[method]["about"].get("unsupported", {})


def stop_once(monkeypatch):
    """After the first training step or test batch."""
    advance = Progress.advance

    def advance_and_stop(progress):
        advance(progress)
        monkeypatch.setattr(Progress, "advance", advance)
        os.kill(os.getpid(), signal.SIGTERM)

    monkeypatch.setattr(Progress, "advance", advance_and_stop)


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
@pytest.mark.parametrize("method", one_for_each_module(METHODS))
def test_a_module_fits_resumes_tests_and_predicts(method, precision, device, paperrun, monkeypatch):
    stop_once(monkeypatch)
    paperrun(f"method={method}", "scale=smoke", f"trainer.precision={precision}", "hydra.run.dir=run", status=143)
    paperrun("resume=run")
    scores = result_of("run")["metrics"]
    assert scores
    assert None not in scores.values()
    if not refuses(method, "predict"):
        paperrun("from_run=run", "stage=predict", f"trainer.precision={precision}", "hydra.run.dir=new")
        assert list(Path("new/artifacts").iterdir())

    for phase, allowed in zip(("train", "test"), SYNCS[method], strict=True):
        assert device.busiest(phase).total() <= allowed, device.busiest(phase)
    assert not LEDGER.not_deterministic or refuses(method, "deterministic")
    if precision == "32-true":
        paperrun("from_run=run", "stage=test", "hardware=cpu", "hydra.run.dir=cpu")
        assert not disagreements(method, scores, result_of("cpu")["metrics"])


@pytest.mark.parametrize(
    "stray",
    [
        lambda x: x + torch.zeros(3),
        lambda x: torch.cat([x, torch.zeros(0, 3)]),
        lambda x: x + torch.zeros(3, 3)[x.argmax(1)].to(x.device),
        lambda x: x + torch.randn(3, device=x.device, generator=torch.Generator()),
        lambda x: x.new_tensor(x.numpy()),
    ],
)
def test_a_stray_tensor_passes_on_the_cpu_and_fails_here(stray, device, paperrun, monkeypatch):
    loss = Regression.loss
    monkeypatch.setattr(Regression, "loss", lambda toy, batch: loss(toy, batch | {"x": stray(batch["x"])}))
    paperrun("method=toy", "hardware=cpu")
    assert run_here(["method=toy", "hydra.run.dir=run"]) == 1
    assert "device" in result_of("run")["error"]


@pytest.mark.parametrize(
    ("work", "syncs"),
    [
        (lambda x: x.softmax(0) + sent([1.0], x.device), 0),
        (lambda x: x.sum().item(), 1),
        (lambda x: x[x > 0], 1),
        (lambda x: x.cpu().to(x.device), 2),
    ],
)
def test_syncs_are_counted(work, syncs):
    x = torch.ones(3, device=SIM)
    LEDGER.syncs.clear()
    work(x)
    assert LEDGER.syncs.total() == syncs


@pytest.mark.parametrize("name", ["tiny-random-gpt2", "tiny-random-llama"])
def test_a_backend_waits_once_a_token_for_its_whole_batch(name):
    def run(device, tokens):
        backend = Local(load_generator(name).to(device), load_tokenizer(name), chat=False, sequences=16)
        backend.ends = [-1]
        prompts = ["One", "A longer one"]
        LEDGER.syncs.clear()
        replies = backend.run([Request(text, n=8, temperature=1, top_p=0.9, max_tokens=tokens) for text in prompts])
        return LEDGER.syncs.total(), replies

    assert run(SIM, 15)[0] - run(SIM, 5)[0] == 10
    assert run(SIM, 15)[1] == run("cpu", 15)[1]


def test_cosmos_with_sam_waits_a_few_times_for_each_frame(device, paperrun):
    paperrun("method=cosmos", "scale=smoke", "masks=sam", "trainer.max_steps=1")
    # Four frames, which nothing has seen before.
    assert device.busiest("train").total() <= 4 * 16
