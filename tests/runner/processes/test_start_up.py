import gc
import sys
import weakref

import pytest
import torch

from paperrun.runner.processes.start_up import importing_torch


class Cycle:
    def __init__(self):
        self.itself = self
        self.tensor = torch.ones(1)


def test_the_collector_runs_again_after_a_failed_import(monkeypatch):
    monkeypatch.delitem(sys.modules, "torch")
    try:
        with pytest.raises(ImportError), importing_torch():
            raise ImportError
        assert gc.get_freeze_count()
        assert gc.isenabled()
    finally:
        gc.unfreeze()


def test_a_process_that_has_torch_can_still_free_its_tensors():
    cycle = Cycle()
    alive = weakref.ref(cycle)
    with importing_torch():
        del cycle
    gc.collect()
    assert alive() is None
