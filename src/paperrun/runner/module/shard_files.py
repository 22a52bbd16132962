"""The sharded tensors of `last.ckpt`. Each process writes and reads its own, through torch.distributed.checkpoint.

They lie in a folder beside that file, which holds a meta tensor in the place of each. It names the folder, so the one
atomic write of the file puts a whole new checkpoint in the place of the old.
"""

import pickle
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torch.distributed.checkpoint as dcp
from lightning import LightningModule
from lightning_utilities.core.apply_func import apply_to_collection
from torch import Tensor
from torch.distributed.tensor import DTensor, Shard, empty

from paperrun.common.errors import InputError
from paperrun.common.files import file_digest, writing_to
from paperrun.runner.module.checkpoints import Checkpoint
from paperrun.runner.processes.ranks import Ranks
from paperrun.store.run import RunDirectory

_INDEX = ".metadata"
_INDEX_CLASSES = {
    "pathlib": {"PosixPath"},
    "pathlib._local": {"PosixPath"},
    "torch": {"Size", "bfloat16", "float16", "float32", "float64"},
    "torch.serialization": {"_get_layout"},
    "torch.distributed.checkpoint.filesystem": {"_StorageInfo"},
    "torch.distributed.checkpoint.metadata": {
        *("Metadata", "MetadataIndex", "StorageMeta", "_MEM_FORMAT_ENCODING"),
        *("ChunkStorageMetadata", "TensorProperties", "TensorStorageMetadata"),
    },
}


class _IndexOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name not in _INDEX_CLASSES.get(module, ()):
            raise InputError(f"The checkpoint's {_INDEX} refers to {module}.{name}, which cannot be loaded safely.")
        return super().find_class(module, name)


class _Reader(dcp.FileSystemReader):
    """torch's own would run whatever an index from someone else asks for."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        with (folder / _INDEX).open("rb") as file:
            self.index: dcp.Metadata = _IndexOnly(file).load()

    def read_metadata(self, *_: Any, **__: Any) -> dcp.Metadata:
        return self.index


def _exchanged(
    checkpoint: Checkpoint, is_chosen: Callable[[Tensor], bool], other: Callable[[Tensor], Tensor]
) -> tuple[Checkpoint, list[tuple[Tensor, Tensor]]]:
    """With `other(tensor)` for each chosen tensor, and those pairs in order. Tied weights make one pair."""
    pairs: dict[int, tuple[Tensor, Tensor]] = {}

    def exchange(tensor: Tensor) -> Tensor:
        if is_chosen(tensor) and id(tensor) not in pairs:
            pairs[id(tensor)] = tensor, other(tensor)
        return pairs[id(tensor)][1] if id(tensor) in pairs else tensor

    return apply_to_collection(checkpoint, Tensor, exchange), list(pairs.values())


def write(checkpoint: Checkpoint, run: RunDirectory, ranks: Ranks) -> Checkpoint:
    """What remains for `last.ckpt`. Every rank must call this."""
    rest, pairs = _exchanged(
        checkpoint,
        lambda tensor: isinstance(tensor, DTensor),
        lambda tensor: torch.empty(tensor.shape, dtype=tensor.dtype, device="meta"),
    )
    if not pairs:
        return checkpoint
    # Never the folder that `last.ckpt` names now, also if that is of the same step.
    number = ranks.on_first(lambda: 1 + max(run.shard_folders(), default=0))
    folder = run.shard_folder(number)
    with writing_to(folder):
        shards = {str(at): sharded.detach() for at, (sharded, _) in enumerate(pairs)}
        dcp.save(shards, storage_writer=dcp.FileSystemWriter(folder), process_group=ranks.group)
    names = ranks.on_first(lambda: sorted(file.name for file in folder.iterdir()))
    digests = ranks.map(lambda name: file_digest(folder / name), names)
    return rest | {"shards": {"number": number, "digests": dict(zip(names, digests, strict=True))}}


def remove_others(checkpoint: Checkpoint, run: RunDirectory) -> None:
    for number in run.shard_folders():
        if number != checkpoint.get("shards", {}).get("number"):
            shutil.rmtree(run.shard_folder(number))


def verify(checkpoint: Checkpoint, run: RunDirectory, ranks: Ranks, remedy: str) -> None:
    if shards := checkpoint.get("shards"):
        files = [run.shard_folder(shards["number"]) / Path(name).name for name in shards["digests"]]
        found = ranks.map(lambda file: file.is_file() and file_digest(file), files)
        for file, digest, expected in zip(files, found, shards["digests"].values(), strict=True):
            if digest != expected:
                raise InputError(f"The checkpoint {file} is {'damaged' if digest else 'missing'}. {remedy}")


def read(checkpoint: Checkpoint, run: RunDirectory, into: LightningModule | None = None) -> Checkpoint:
    """With its tensors back in place: whole, or sharded as the module `into` is, whose own weights are filled."""
    if "shards" not in checkpoint:
        return checkpoint
    weights = dict(into.named_parameters(remove_duplicate=False)) if into else {}
    filled_in_place = {id(stored): weights[key] for key, stored in checkpoint["state_dict"].items() if key in weights}

    def allocate(outline: Tensor) -> Tensor:
        if into is None:
            return torch.empty_like(outline, device="cpu")
        if id(outline) in filled_in_place:
            return filled_in_place[id(outline)].detach()
        mesh = into.device_mesh["data_parallel"]  # type: ignore[index]
        return empty(outline.shape, dtype=outline.dtype, device_mesh=mesh, placements=[Shard(0)])

    filled, pairs = _exchanged(checkpoint, lambda tensor: tensor.is_meta, allocate)
    tensors = {str(at): tensor for at, (_, tensor) in enumerate(pairs)}
    dcp.load(tensors, storage_reader=_Reader(run.shard_folder(filled.pop("shards")["number"])), no_dist=True)
    return filled
