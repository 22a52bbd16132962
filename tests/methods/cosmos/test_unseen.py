import json
from pathlib import Path

import numpy as np
import pytest
import torch

from paperrun.common.seeding import generator
from paperrun.configs.catalog import Catalog
from paperrun.conformance.runs import result_of
from paperrun.runner.config import preflight
from paperrun.runner.config.compose import Composer

OWN = ("method=cosmos_copy", "scale=smoke", "data=episodes_file", "data.path=own.npz")


def save(path, numbers):
    """Episodes that are known by their one action."""
    frames = np.zeros((len(numbers), 2, 30, 30, 3), np.uint8)
    frames[:, :, :6, :6, 0] = 255
    Path(path).parent.mkdir(exist_ok=True)
    np.savez(path, frames=frames, actions=np.array(numbers)[:, None])


@pytest.fixture(scope="module")
def splits_of():
    config = Composer(Catalog()).config([*OWN])

    def splits(path, test_path=None, repeats=None):
        data = preflight.construct(config)[1]
        data.path, data.test_path, data.holdout_rules.repeats = path, test_path, repeats
        data.load("fit")
        return [actions[:, 0].tolist() for actions in data.actions.values()]

    return splits


def test_copies_stay_on_one_side_and_other_files_are_split_as_ever(splits_of):
    save("once.npz", range(20))
    save("thrice.npz", [*range(20)] * 3)
    expected = [part.tolist() for part in torch.randperm(20, generator=generator(0)).split([15, 2, 3])]
    assert splits_of("once.npz") == expected
    assert [set(part) for part in splits_of("thrice.npz", repeats="together")] == list(map(set, expected))
    stored = torch.randperm(60, generator=generator(0)).split([45, 6, 9])
    assert splits_of("thrice.npz", repeats="unchecked") == [(part % 20).tolist() for part in stored]


def test_a_test_file_is_never_trained_on(splits_of):
    save("folder/episodes.npz", range(16))
    save("folder/test.npz", range(12, 20))
    for paths in (["folder"], ["folder/episodes.npz", "folder/test.npz"]):
        train, val, test = splits_of(*paths)
        assert (sorted(train + val), test) == ([*range(12)], [*range(12, 20)])


def test_a_new_file_is_tested_and_predicted_whole(paperrun):
    save("own.npz", range(8))
    save("old_test.npz", [8])
    few = ("data.candidates=4", "data.plans=2")
    paperrun(*OWN, *few, "data.test_path=old_test.npz", "trainer.max_steps=1", "hydra.run.dir=run")
    save("new.npz", range(5, 14))
    paperrun("from_run=run", "stage=test", "data.path=new.npz", "hydra.run.dir=new")
    assert result_of("new")["provenance"]["data"]["sizes"] == {"train": 0, "val": 0, "test": 6}
    scores = json.loads(Path("new/items.json").read_text())["scores"]
    assert len(scores["test/mse"]) == len(scores["test/plan_error"]) == 6
    # All frames are alike, so each ties with every candidate.
    assert scores["test/eq_mrr"] == [1 / 4] * 6
    paperrun("from_run=run", "stage=predict", "data.path=new.npz", "data.eval_limit=2", "hydra.run.dir=all")
    assert np.load("all/artifacts/rollouts.npz")["actions"][:, 0].tolist() == [*range(5, 14)]
