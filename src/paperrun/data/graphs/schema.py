"""What a model's inputs and outputs mean. It is saved with the weights, since label numbers differ between sets."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from paperrun.common.errors import InputError
from paperrun.data.graphs.collection import Collection, Task
from paperrun.data.tables.columns import canonical
from paperrun.data.tables.labels import label_order
from paperrun.options import Options

UNKNOWN = -1


class Schema(Options):
    task: Task
    targets: list[str]
    # Of the training split, for regression.
    target_mean: list[float]
    target_std: list[float]
    # {label: the values that have a column in x}
    node_labels: dict[str, list[str]]
    node_attributes: list[str]

    @property
    def feature_names(self) -> list[str]:
        names = [
            value if len(self.node_labels) == 1 else f"{label}={value}"
            for label, values in self.node_labels.items()
            for value in values
        ]
        return [*names, *self.node_attributes] or ["constant"]

    @property
    def num_features(self) -> int:
        return len(self.feature_names)


def schema_of(collection: Collection, training: Tensor) -> Schema:
    """From the graphs numbered `training` alone: a value that they lack would only get untrained weights."""
    nodes = collection.graphs.node_rows(training)
    mean = std = torch.empty(0)
    if collection.task == "regression" and collection.y is not None:
        y = collection.y[training].double()
        mean = y.nanmean(0)
        std = (y - mean).square().nanmean(0).sqrt()
    return Schema(
        task=collection.task,
        targets=collection.targets,
        target_mean=mean.tolist(),
        target_std=std.where(std > 0, 1).tolist(),
        node_labels={
            name: sorted((label.names[code] for code in label.codes[nodes].unique().tolist()), key=label_order)
            for name, label in collection.node_labels.items()
        },
        node_attributes=list(collection.attributes),
    )


def _listed(names: list[str]) -> str:
    if not names:
        return "none"
    return ", ".join([*names[:12], "..."] if len(names) > 12 else names)


def _places(needed: list[str], found: list[str], what: str) -> list[int]:
    places = {canonical(name): place for place, name in enumerate(found)}
    if missing := [name for name in needed if canonical(name) not in places]:
        raise InputError(
            f"The model was trained with the {what} {_listed(missing)}, which this data lacks (it has: "
            f"{_listed(found)}). Give data of the kind that the model was trained on."
        )
    return [found.index(name) if name in found else places[canonical(name)] for name in needed]


def check_features(collection: Collection, schema: Schema) -> None:
    _places(list(schema.node_labels), list(collection.node_labels), "node labels")
    _places(schema.node_attributes, list(collection.attributes), "node attributes")


def label_columns(collection: Collection, schema: Schema) -> Tensor:
    """(N, labels): the column of x that each node's label switches on, or UNKNOWN."""
    check_features(collection, schema)
    columns = torch.empty(collection.graphs.num_nodes, len(schema.node_labels), dtype=torch.int32)
    start = 0
    for number, (name, vocabulary) in enumerate(schema.node_labels.items()):
        label = collection.node_labels[name]
        places = {value: start + i for i, value in enumerate(vocabulary)}
        columns[:, number] = torch.tensor([places.get(value, UNKNOWN) for value in label.names])[label.codes.long()]
        if number == 0 and (columns[:, 0] == UNKNOWN).all():
            raise InputError(
                f"The model knows nodes of the {name}s {_listed(vocabulary)}, and this data has only "
                f"{_listed(label.names)}. Give data of the kind that the model was trained on."
            )
        start += len(vocabulary)
    return columns


def attribute_matrix(collection: Collection, schema: Schema) -> Tensor:
    """(N, attributes)"""
    found = list(collection.attributes.values())
    places = _places(schema.node_attributes, list(collection.attributes), "node attributes")
    if not places:
        return torch.empty(collection.graphs.num_nodes, 0)
    return torch.stack([found[place].float() for place in places], 1)


def features(columns: Tensor, attributes: Tensor, num_features: int) -> Tensor:
    """x, (N, F): one-hot labels, then attributes; a constant if there are neither."""
    if not columns.shape[1] + attributes.shape[1]:
        return torch.ones(len(columns), 1)
    x = pad(attributes, (num_features - attributes.shape[1], 0))
    return x.scatter_add_(1, columns.clamp(min=0).long(), (columns != UNKNOWN).float())


def targets_as(collection: Collection, schema: Schema) -> Tensor | None:
    """`y` with the schema's class numbers, or its order of columns."""
    if collection.y is None:
        return None
    if collection.task != schema.task:
        raise InputError(f"The model was trained for {schema.task}, and this data is for {collection.task}.")
    if collection.y.is_floating_point():
        return collection.y[:, _places(schema.targets, collection.targets, "targets")].float()
    if new := [name for name in collection.targets if name not in schema.targets]:
        raise InputError(
            f"The model knows the classes {_listed(schema.targets)}, and this data also has {_listed(new)}."
        )
    return torch.tensor([schema.targets.index(name) for name in collection.targets])[collection.y]
