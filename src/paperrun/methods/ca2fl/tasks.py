"""What federated training needs to know of a kind of data, and that for images and tables."""

import functools
from pathlib import Path
from typing import Any, Protocol, get_args

import torch
from torch import Tensor, nn

from paperrun.common.devices import sent
from paperrun.common.errors import InputError, suggest
from paperrun.common.files import write_json
from paperrun.data.base import Batch
from paperrun.data.examples import ExampleData
from paperrun.parts.vision.classifiers import Architecture, NetworkOptions, build_classifier
from paperrun.runner.base import Exports


class Task(Protocol):
    @property
    def classes(self) -> list[str]:
        """Empty for items without labels, until a trained model brings its own."""

    def make_network(self) -> nn.Module:
        """From inputs to logits. Only its trainable weights are exchanged."""

    def training_labels(self) -> Tensor:
        """(training rows,)"""

    def owners(self) -> list[str] | None:
        """Each training row's client, if the data names them."""

    def training_batch(self, rows: Tensor) -> Batch: ...

    def inputs_and_labels(self, batch: Batch, like: Tensor) -> tuple[Any, Tensor | None]:
        """On the device of `like`."""

    def item_names(self, batch: Batch) -> list[str]: ...

    def fitted_state(self) -> dict[str, Any]:
        """What a checkpoint must hold besides the datamodule's own `fitted_state`."""

    def restore_fitted(self, checkpoint: dict[str, Any]) -> bool:
        """Returns whether the network must be made again."""

    def exports(self, network: nn.Module) -> Exports: ...


class ExampleTask:
    def __init__(self, data: ExampleData, model: Any, options: NetworkOptions) -> None:
        if model not in get_args(Architecture):
            raise InputError(
                f"method.model={model} is not for images or tables. {suggest(model, get_args(Architecture))}"
            )
        if not data.has_only_items:
            data.require_labels()
        self.data = data
        self.model = model
        self.options = options

    @property
    def classes(self) -> list[str]:
        return self.data.classes

    def _arguments(self) -> dict[str, Any]:
        shapes = {"input_shape": self.data.input_shape, "num_classes": len(self.classes)}
        return {"name": self.model, **shapes, **self.options.model_dump()}

    def make_network(self) -> nn.Module:
        return build_classifier(**self._arguments())

    def training_labels(self) -> Tensor:
        return self.data.require_labels()[self.data.splits["train"]]

    def owners(self) -> list[str] | None:
        if self.data.clients is None:
            return None
        return [self.data.client_names[code] for code in self.data.clients[self.data.splits["train"]].tolist()]

    def training_batch(self, rows: Tensor) -> Batch:
        # Several times faster than indexing with brackets, which a small network would notice.
        rows = self.data.splits["train"].index_select(0, rows)
        return {"x": self.data.x.index_select(0, rows), "y": self.data.require_labels().index_select(0, rows)}

    def inputs_and_labels(self, batch: Batch, like: Tensor) -> tuple[Tensor, Tensor | None]:
        labels = sent(batch["y"], like.device) if "y" in batch else None
        return sent(batch["x"], like.device).to(like.dtype), labels

    def item_names(self, batch: Batch) -> list[str]:
        return [self.data.ids[row] for row in batch["row"].tolist()]

    def fitted_state(self) -> dict[str, Any]:
        return {}

    def restore_fitted(self, checkpoint: dict[str, Any]) -> bool:
        return False

    def exports(self, network: nn.Module) -> Exports:
        return {"model": functools.partial(self._save, network)}

    def _save(self, network: nn.Module, folder: Path) -> None:
        torch.save(network.state_dict(), folder / "model.pt")
        described = {"build_classifier": self._arguments(), "coding": self.data.coding.model_dump()}
        write_json(folder / "model.json", described)
