"""Where training ends on its best weights and they are large, `last.ckpt` leaves them to `best.ckpt`.

`checkpoints.load` puts them back.
"""

import torch

from paperrun.runner.module import checkpoints, exports
from paperrun.runner.module.checkpoints import IN_BEST, Checkpoint
from paperrun.store.run import RunDirectory


def left_to_best(last: Checkpoint, run: RunDirectory) -> Checkpoint:
    """The checkpoint of a finished training, to be saved."""
    state = last["state_dict"]
    if "shards" in last or exports.tensor_bytes(state) <= exports.SMALL_BYTES or not last["has_best"]:
        return last
    best = torch.load(run.best_checkpoint, weights_only=True, mmap=True)
    if best["step"] != last["step"] or best["state_dict"].keys() != state.keys():
        return last
    # A method or a callback may have changed them since their validation.
    if not all(torch.is_tensor(value) and torch.equal(value, best["state_dict"][key]) for key, value in state.items()):
        return last
    return {key: value for key, value in last.items() if key != "state_dict"} | {IN_BEST: True}


def take_back(run: RunDirectory) -> None:
    """Before more training, which may replace `best.ckpt`."""
    if run.last_checkpoint.exists() and IN_BEST in torch.load(run.last_checkpoint, weights_only=True, mmap=True):
        checkpoints.save(checkpoints.load(run.last_checkpoint), run.last_checkpoint)
