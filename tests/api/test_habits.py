"""What users of Lightning do to a module between calls of a Trainer, and with its checkpoints."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from lightning.pytorch.callbacks import GradientAccumulationScheduler, ModelCheckpoint

import paperrun
from paperrun.common.errors import InputError
from paperrun.conformance.runs import assert_identical
from paperrun.methods.rqgnn import MixedGraphs, Rqgnn, SmilesFile
from tests.api.test_modules import TOY, Batches, trainer


def weights(module):
    return copy.deepcopy(dict(module.state_dict()))


def errors(module, data):
    return torch.cat([batch["error"] for batch in trainer().predict(module, data)])


def test_a_loaded_runs_frozen_weights_stay_frozen():
    module, data = paperrun.load(paperrun.run(*TOY).dir, *TOY[:2])
    module.net[0].requires_grad_(False)
    before = weights(module)
    trainer(max_steps=3).fit(module, data)
    assert torch.equal(module.net[0].weight, before["net.0.weight"])
    assert not torch.equal(module.net[2].weight, before["net.2.weight"])


def test_a_replaced_layer_and_other_edits_outlast_predicting():
    module, data = paperrun.build(*TOY)
    head = module.net[2] = torch.nn.Sequential(torch.nn.Linear(8, 2), torch.nn.Linear(2, 1))
    module.net[1].p, module.remark = 0.125, "mine"
    trainer(max_steps=3).fit(module, data)
    (scores,) = trainer().test(module, data, verbose=False)
    for one in (copy.deepcopy(module), pickle.loads(pickle.dumps(module)), module):
        assert float(errors(one, data).mean()) == pytest.approx(scores["test/error"])
        assert (one.net[1].p, one.remark) == (0.125, "mine")
    assert module.net[2] is head


def test_a_hook_acts_in_predict_until_it_is_removed():
    module, data = paperrun.build(*TOY)
    handle = module.net.register_forward_hook(lambda net, inputs, output: 0 * output)
    assert torch.equal(errors(module, data), data.y[39:].square())
    handle.remove()
    assert torch.equal(errors(module, data), errors(*paperrun.build(*TOY)))


def test_weights_written_in_place_are_kept():
    module, data = paperrun.build(*TOY)
    for weight in module.parameters():
        weight.data.zero_()
    assert torch.equal(errors(module, data), data.y[39:].square())


def test_predicting_leaves_a_module_in_evaluation_mode():
    module, data = paperrun.build(*TOY)
    errors(module.eval(), data)
    assert not any(part.training for part in module.modules())


def test_options_changed_after_building_take_effect_and_are_stored():
    module, data = paperrun.build("method=rqgnn", "scale=smoke")
    module.hidden, data.batch_size = 5, 4
    fitted = trainer(max_steps=2)
    fitted.fit(module, data)
    asked = paperrun.build("method=rqgnn", "scale=smoke", "method.hidden=5", "data.batch_size=4")
    trainer(max_steps=2).fit(*asked)
    assert_identical(weights(module), weights(asked[0]))
    assert_identical(weights(Rqgnn.load_from_checkpoint(fitted.checkpoint_callback.best_model_path)), weights(module))


def test_a_change_that_the_weights_cannot_follow_leaves_them_as_they_are():
    module, data = paperrun.build("method=rqgnn", "scale=smoke")
    trainer(max_steps=2).fit(module, data)
    before, scores = weights(module), trainer().test(module, data, verbose=False)
    module.hidden += 1
    with pytest.raises(InputError, match="does not fit"):
        trainer().test(module, data)
    assert_identical(weights(module), before)
    module.hidden -= 1
    assert trainer().test(module, data, verbose=False) == scores


def test_a_checkpoint_of_weights_only_loads():
    module, data = Rqgnn(scale="smoke"), MixedGraphs()
    trainer(max_steps=2, callbacks=[saved := ModelCheckpoint(save_weights_only=True)]).fit(module, data)
    scores, path = trainer().test(module, data, verbose=False), saved.best_model_path
    assert trainer().test(Rqgnn.load_from_checkpoint(path), data, verbose=False) == scores
    assert trainer().test(Rqgnn(scale="smoke"), data, ckpt_path=path, verbose=False) == scores


def test_training_from_a_checkpoint_on_other_data_keeps_the_coding_of_its_weights():
    def molecules(atoms):
        smiles = ["C" * length + atom for length in range(1, 21) for atom in atoms]
        frame = pd.DataFrame({"smiles": smiles, "label": (np.arange(len(smiles)) % 3 == 0).astype(int)})
        return SmilesFile(path=frame, batch_size=4)

    first = trainer(max_steps=2)
    first.fit(Rqgnn(scale="smoke"), old := molecules(["O", "N", "S"]))
    module, again = Rqgnn(scale="smoke"), trainer(max_steps=4)
    again.fit(module, new := molecules(["CO", "CS"]), ckpt_path=first.checkpoint_callback.best_model_path)
    assert module.step == module.total_steps == 4
    assert new.fitted_state() == old.fitted_state() != {}


def test_load_from_checkpoint_is_strict_unless_told():
    class WithHead(Rqgnn):
        def build(self, data):
            super().build(data)
            self.head = torch.nn.Linear(2, 2)

    module, fitted = Rqgnn(scale="smoke"), trainer(max_steps=2)
    fitted.fit(module, MixedGraphs())
    path = fitted.checkpoint_callback.best_model_path
    with pytest.raises(InputError, match=r"head\.bias"):
        WithHead.load_from_checkpoint(path)
    loaded = WithHead.load_from_checkpoint(path, lambda storage, place: storage, strict=False, weights_only=True)
    assert_identical(weights(loaded.network), weights(module.network))


def test_overfitting_repeats_its_batches():
    module, data = paperrun.build(*TOY)
    trainer(max_epochs=3, overfit_batches=2, callbacks=[seen := Batches()]).fit(module, data)
    assert seen.targets == seen.targets[: 2 * data.batch_size] * 3


def test_what_cannot_work_is_refused():
    module, data = paperrun.build(*TOY)
    with pytest.raises(InputError, match="no networks yet"):
        Rqgnn().load_state_dict(module.state_dict(), strict=False)
    unbuilt = Rqgnn(scale="smoke")
    unbuilt.network = torch.nn.Linear(2, 2)
    with pytest.raises(InputError, match="would replace your network"):
        trainer(max_steps=1).fit(unbuilt, MixedGraphs())
    with pytest.raises(InputError, match=r"paperrun\.load"):
        trainer().test(module, data, ckpt_path=paperrun.run(*TOY).dir / "checkpoints/best.ckpt")
    with pytest.raises(InputError, match="accumulate_grad_batches"):
        trainer(max_steps=2, callbacks=[GradientAccumulationScheduler({1: 2})]).fit(module, data)
