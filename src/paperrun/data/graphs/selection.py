"""Which graphs are used, and in which split. None of it depends on the training seed."""

import logging
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from paperrun.common.errors import InputError, suggest
from paperrun.data.graphs.collection import Collection
from paperrun.data.splits import (
    UNASSIGNED,
    SplitOptions,
    assign_splits,
    at_most,
    shuffle_keys,
    stratified_splits,
)
from paperrun.data.tables.labels import check_classes, plain_name
from paperrun.options import Count, Options

log = logging.getLogger(__name__)

ANOMALY_CLASSES = ["normal", "anomalous"]
_NEGATIVE = {"0", "-1", "false", "no", "n", "f", "negative", "inactive", "normal"}
_POSITIVE = {"1", "true", "yes", "y", "t", "positive", "active", "anomalous", "anomaly", "abnormal"}


class AnomalyOptions(Options):
    """`data.anomaly.*`: one class against all others."""

    # A class, `auto`, or None to leave the classes as they are.
    label: bool | str | None = None
    # Random subsets of this size.
    count: Count | None = None
    normal_count: Count | None = None


def _anomalous_classes(classes: list[str], counts: list[int], label: bool | str) -> list[int]:
    words = [name.casefold() for name in classes]
    if label == "auto" or isinstance(label, bool):
        meant = _NEGATIVE if label is False else _POSITIVE
        is_yes_no = set(words) <= _NEGATIVE | _POSITIVE and not {"0", "-1"} <= set(words)
        if is_yes_no and (found := [number for number, word in enumerate(words) if word in meant]):
            return found
        if label == "auto":
            check_classes(classes)
            return [min(reversed(range(len(classes))), key=counts.__getitem__)]
    name = plain_name(str(label)).casefold()
    if name not in words:
        raise InputError(f"data.anomaly.label={label} is not a class of this data. {suggest(name, classes[:50])}")
    return [number for number, word in enumerate(words) if word == name]


def as_anomaly_task(collection: Collection, options: AnomalyOptions, seed: int) -> Collection:
    """With the classes `normal` (0) and `anomalous` (1), each cut to the size that is asked for."""
    if options.label is None:
        return collection
    if collection.task != "classification" or collection.y is None:
        raise InputError(f"Anomaly detection needs one class per graph, and this data is for {collection.task}.")
    classes = collection.targets
    chosen = _anomalous_classes(classes, collection.y.bincount(minlength=len(classes)).tolist(), options.label)
    y = collection.y.new_tensor([number in chosen for number in range(len(classes))])[collection.y]
    is_kept = at_most(y.numpy(), [options.normal_count, options.count], seed)
    found, total = int(y.numpy()[is_kept].sum()), int(is_kept.sum())
    names = " or ".join(classes[number] for number in chosen)
    log.info("Anomalies are the class %s (data.anomaly.label): %s of %s graphs", names, f"{found:,}", f"{total:,}")
    if 2 * found > total:
        log.warning("The anomalies are the majority. data.anomaly.label and data.anomaly.count change that.")
    return replace(collection, targets=ANOMALY_CLASSES, y=y).select(is_kept)


def split_numbers(collection: Collection, options: SplitOptions) -> NDArray[np.int8]:
    """Each graph's index into SPLITS. Classes are split one by one, so that each split has their proportions."""
    size = len(collection.graphs)
    given = np.full(size, UNASSIGNED, dtype=np.int8) if collection.given is None else collection.given
    if collection.keys is None and (options.column or options.group_column or options.time_column):
        raise InputError("This data has no columns to split by. Leave out data.split.column and its like.")
    keys = shuffle_keys(collection.names, options.seed) if collection.keys is None else collection.keys
    what = "times" if options.time_column else "graphs"
    if options.group_column:
        what = "groups"
    if collection.task != "classification" or collection.y is None or options.time_column:
        return assign_splits(given, keys, options, what)
    return stratified_splits(given, keys, collection.y.numpy(), options, what)
