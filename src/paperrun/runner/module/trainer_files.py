"""Makes each checkpoint that a stock Trainer writes or reads say what it was trained on."""

from collections.abc import Callable
from typing import Any

from lightning.pytorch.plugins import CheckpointIO

from paperrun.common.errors import InputError
from paperrun.runner.module.checkpoints import Checkpoint
from paperrun.runner.module.source import TRAINED_ON


class StatedCheckpoints(CheckpointIO):
    """Callbacks are not told of a checkpoint with `save_weights_only`, and hear of a loaded one after the module."""

    def __init__(
        self, files: CheckpointIO, state: Callable[[], Checkpoint], prepare: Callable[[Checkpoint, str], None]
    ) -> None:
        self.files: CheckpointIO = files.files if isinstance(files, StatedCheckpoints) else files
        self.state = state
        self.prepare = prepare

    def save_checkpoint(self, checkpoint: Checkpoint, path: Any, storage_options: Any = None) -> None:
        whole = checkpoint if TRAINED_ON in checkpoint else checkpoint | self.state()
        self.files.save_checkpoint(whole, path, storage_options=storage_options)

    def load_checkpoint(self, path: Any, *arguments: Any, **options: Any) -> Checkpoint:
        checkpoint = self.files.load_checkpoint(path, *arguments, **options)
        if TRAINED_ON not in checkpoint:
            raise InputError(
                f"ckpt_path takes a checkpoint that a Trainer saved of a paperrun module, and {path} is not one. "
                'For a run\'s weights use paperrun.load(DIR), and to continue it, paperrun.run("resume=DIR").'
            )
        self.prepare(checkpoint, str(path))
        return checkpoint

    def remove_checkpoint(self, path: Any) -> None:
        self.files.remove_checkpoint(path)

    def teardown(self) -> None:
        self.files.teardown()
