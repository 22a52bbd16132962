"""`make test-device`: runs on a simulated GPU, and Triton's kernels in its interpreter."""

from collections import Counter, defaultdict

import pytest
import torch
from lightning import Callback, Trainer
from lightning.pytorch.accelerators import CPUAccelerator
from lightning.pytorch.plugins import MixedPrecision
from lightning.pytorch.strategies import SingleDeviceStrategy

from paperrun.runner.loop.context import RunContext
from paperrun.runner.module.building import Place
from tests.device.simulated import LEDGER, SIM


class _SimulatedAccelerator(CPUAccelerator):
    def setup_device(self, device):
        assert device == SIM


class Steps(Callback):
    """The host syncs within each step of the method's own, by where they are."""

    def __init__(self):
        self.syncs = defaultdict(list)

    def on_train_batch_start(self, *_):
        LEDGER.syncs.clear()

    def on_train_batch_end(self, trainer, *_):
        own = {place: count for place, count in LEDGER.syncs.items() if not place.startswith(("runner/", "elsewhere"))}
        self.syncs["train" if trainer.training else "test"].append(Counter(own))

    on_validation_batch_start = on_test_batch_start = on_predict_batch_start = on_train_batch_start
    on_validation_batch_end = on_test_batch_end = on_predict_batch_end = on_train_batch_end
    # The runner would keep a stranger's callback in its checkpoints.
    __module__ = "paperrun.runner.steps"

    def busiest(self, phase):
        return max(self.syncs[phase], key=Counter.total, default=Counter())


@pytest.fixture
def device(monkeypatch, tmp_path):
    """Runs go to the simulated device, unless they say `hardware=cpu`. Gives their `Steps`."""
    steps = Steps()
    place_of = RunContext.place.fget
    is_simulated = False

    def place(context):
        nonlocal is_simulated
        is_simulated = context.options.hardware.name != "cpu"
        found = place_of(context)
        return Place(found.ranks, SIM, found.precision, found.reply_scope) if is_simulated else found

    def trainer(**settings):
        if not is_simulated:
            return Trainer(**settings)
        if settings["precision"].endswith("mixed"):
            settings["plugins"] = [*settings["plugins"], MixedPrecision(settings.pop("precision"), "sim")]
        settings["callbacks"] = [*settings["callbacks"], steps]
        settings["accelerator"] = "auto"
        return Trainer(strategy=SingleDeviceStrategy(SIM, accelerator=_SimulatedAccelerator()), **settings)

    monkeypatch.setattr(RunContext, "place", property(place))
    monkeypatch.setattr("paperrun.runner.processes.hardware.Trainer", trainer)
    # Cached replies and encodings would skip the device's work.
    monkeypatch.setenv("PAPERRUN_CACHE", str(tmp_path / "cache"))
    LEDGER.not_deterministic.clear()
    yield steps
    torch.use_deterministic_algorithms(False)
