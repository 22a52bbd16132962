import numpy as np
import pytest
import torch

from paperrun.common.errors import InputError
from paperrun.configs.catalog import Catalog
from paperrun.conformance.runs import checkpoint_of, result_of
from paperrun.methods.cosmos import sprites
from paperrun.methods.cosmos.compositions import simulate
from paperrun.runner.config import preflight
from paperrun.runner.config.compose import Composer

OWN = ("method=cosmos", "scale=smoke", "data=episodes_file", "data.path=own.npz")


@pytest.fixture
def arrays():
    boards = simulate("entity", 3, "train", 8, 3, 5, 0)
    kinds = (kind.repeat_interleave(4, 0) for kind in (boards.shapes, boards.colours))
    frames, masks = sprites.draw(boards.positions.flatten(0, 1), *kinds, 5, 60)
    frames = (255 * frames).byte().movedim(1, 3).reshape(8, 4, 60, 60, 3)
    return {"frames": frames.numpy(), "actions": boards.actions.numpy(), "masks": masks.view(8, 4, 3, 60, 60).numpy()}


@pytest.mark.slow
def test_both_forms_learn_to_move_new_sets_of_objects(paperrun):
    small = ("data.plans=0", "data.candidates=200", "trainer.val_check_interval=500")
    paperrun("method=cosmos_copy", *small, "trainer.max_steps=400", "hydra.run.dir=copy")
    copy = result_of("copy")["metrics"]
    assert copy["test/reconstruction_mse"] < 0.1 * copy["test/blank_mse"]
    for form in ("sequential", "parallel"):
        model = ("method=cosmos", f"method.transition.form={form}", "trainer.max_steps=500")
        paperrun("from_run=copy", *model, f"hydra.run.dir={form}")
        cosmos = result_of(form)["metrics"]
        # Fading the object out, for want of its direction, halves a copy's error and gets a third of the boards right.
        assert cosmos["test/mse"] < 0.5 * copy["test/mse"]
        assert cosmos["test/right_cells"] > 0.5
        assert cosmos["test/label_accuracy"] > 0.9


def test_other_models_take_the_copys_autoencoder_with_its_options(paperrun):
    paperrun("method=cosmos_copy", "scale=smoke", "method.transition.width=4", "hydra.run.dir=copy")
    assert "needs a trained model" in paperrun("from_run=copy", "method=cosmos", "stage=test", status=2).output
    parts = ("labeller=clip", "masks=sam", "method.masks.points_per_side=2", "data.candidates=4", "data.plans=1")
    paperrun("from_run=copy", "method=cosmos", *parts, "method.lr=1e-9", "hydra.run.dir=run")
    before, after = checkpoint_of("copy", "best")["state_dict"], checkpoint_of("run")["state_dict"]
    torch.testing.assert_close(before["world.encoder.head.weight"], after["world.encoder.head.weight"])
    assert after["world.transition.attention.queries"].shape == (5, 4)
    assert checkpoint_of("run")["resume_state"] == {"warm_steps": 0}


def test_own_episodes_train_and_roll_out_from_a_first_frame(paperrun, arrays):
    np.savez("own.npz", **arrays)
    paperrun(*OWN, "masks=given", "hydra.run.dir=run")
    assert {"test/mse", "test/eq_mrr", "test/plan_error"} <= result_of("run")["metrics"].keys()

    numbered = (arrays["masks"] * np.arange(1, 4)[:, None, None]).sum(2)
    np.savez_compressed(
        "other.npz", frames=arrays["frames"] / 255, actions=arrays["actions"].astype(float), masks=numbered
    )
    paperrun(*OWN, "masks=given", "data.path=other.npz", "hydra.run.dir=other")
    assert result_of("other")["metrics"] == result_of("run")["metrics"]

    np.savez("new.npz", frames=arrays["frames"][:2, :1], actions=np.ones((2, 12), int))
    assert "needs an array `masks`" in paperrun("from_run=run", "stage=predict", "data.path=new.npz", status=2).output
    paperrun("from_run=run", "stage=predict", "data.path=new.npz", "masks=regions", "hydra.run.dir=new")
    assert np.load("new/artifacts/rollouts.npz")["frames"].shape == (2, 13, 30, 30, 3)


@pytest.fixture(scope="module")
def refusal():
    """What is said of the file in the test's folder. One composed config serves every case."""
    config = Composer(Catalog()).config([*OWN])

    def message():
        method, data = preflight.construct(config)
        data.path = "own.npz"
        with pytest.raises(InputError) as caught:  # noqa: PT012
            data.load("fit")
            method.build(data)
        return str(caught.value)

    return message


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("frames", lambda array: array[..., 0], "height, width, 3"),
        ("frames", lambda array: array * np.nan, "whole numbers"),
        ("frames", lambda array: array.astype(str), "whole numbers"),
        ("frames", lambda array: array[:, :3], "between each two frames"),
        ("actions", lambda array: array + 20, "data.ids"),
        ("actions", lambda array: array + 0.5, "whole numbers"),
        ("masks", lambda array: array[..., 1:], "`masks` must be"),
        ("masks", lambda array: 9 * array[:, :, 0], "data.objects"),
    ],
)
def test_bad_arrays_are_refused(refusal, arrays, name, change, message):
    np.savez("own.npz", **arrays | {name: change(arrays[name])})
    assert message in refusal()


def test_other_mistakes_are_named(paperrun, refusal, arrays):
    np.savez("own.npz", frames=arrays["frames"])
    assert "no array `actions`" in refusal()
    np.savez("own.npz", **{name: array[:2] for name, array in arrays.items()})
    assert "too few episodes" in refusal()
    np.savez("own.npz", **arrays)
    assert "labeller=clip" in paperrun(*OWN, "data.vocabulary.shape=[car]", status=2).output
