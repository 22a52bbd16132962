"""Which graphs are used, and in which split. None of it depends on the training seed."""

import logging
from dataclasses import replace

import numpy as np

from paperrun.common.errors import InputError, suggest
from paperrun.data.graphs.collection import Collection
from paperrun.data.splitting.holdout import TRAIN, Holdout, Keys, Splits
from paperrun.data.splitting.splits import (
    UNASSIGNED,
    SplitOptions,
    assign_splits,
    at_most,
    shuffle_keys,
    stratified_splits,
)
from paperrun.data.splitting.stated import kept_as_stated
from paperrun.data.tables.labels import check_classes, plain_name
from paperrun.options import Count, Options

log = logging.getLogger(__name__)

ANOMALY_CLASSES = ["normal", "anomalous"]
_NEGATIVE = {"0", "-1", "false", "no", "n", "f", "negative", "inactive", "normal"}
_POSITIVE = {"1", "true", "yes", "y", "t", "positive", "active", "anomalous", "anomaly", "abnormal"}


class GraphSplit(SplitOptions):
    # False draws the splits without regard to the classes. None is true, and leaves stored jobs their names.
    stratify: bool | None = None


class AnomalyOptions(Options):
    """`data.anomaly.*`: one class against all others."""

    # A class, `auto`, or None to leave the classes as they are.
    label: bool | str | None = None
    # Random subsets of this size.
    count: Count | None = None
    normal_count: Count | None = None


def anomalous_classes(collection: Collection, label: bool | str, *, is_all_test: bool) -> list[str]:
    """Graphs that are only tested may have no anomaly, and their rarest class says nothing of the model's."""
    if collection.task != "classification" or collection.y is None:
        raise InputError(f"Anomaly detection needs one class per graph, and this data is for {collection.task}.")
    classes = collection.targets
    words = {name.casefold() for name in classes}
    if label == "auto" or isinstance(label, bool):
        meant = _NEGATIVE if label is False else _POSITIVE
        found = [name for name in classes if name.casefold() in meant]
        if words <= _NEGATIVE | _POSITIVE and not {"0", "-1"} <= words and (found or is_all_test):
            return found
        if label == "auto" and is_all_test:
            raise InputError(f"Say which of {', '.join(classes[:50])} is the anomaly, with data.anomaly.label.")
        if label == "auto":
            check_classes(classes)
            counts = collection.y.bincount(minlength=len(classes)).tolist()
            return [classes[min(reversed(range(len(classes))), key=counts.__getitem__)]]
    word = plain_name(str(label)).casefold()
    if word not in words:
        raise InputError(f"data.anomaly.label={label} is not a class of this data. {suggest(word, classes[:50])}")
    return [name for name in classes if name.casefold() == word]


def as_anomaly_task(collection: Collection, anomalous: list[str], options: AnomalyOptions, seed: int) -> Collection:
    """With the classes `normal` (0) and `anomalous` (1), each cut to the size that is asked for."""
    assert collection.y is not None
    y = collection.y.new_tensor([name in anomalous for name in collection.targets])[collection.y]
    is_kept = at_most(y.numpy(), [options.normal_count, options.count], seed)
    found, total = int(y.numpy()[is_kept].sum()), int(is_kept.sum())
    names = " or ".join(anomalous)
    log.info("Anomalies are the class %s (data.anomaly.label): %s of %s graphs", names, f"{found:,}", f"{total:,}")
    if 2 * found > total:
        log.warning("The anomalies are the majority. data.anomaly.label and data.anomaly.count change that.")
    return replace(collection, targets=ANOMALY_CLASSES, y=y).select(is_kept)


def split_numbers(
    collection: Collection, options: GraphSplit, holdout: Holdout, content: Keys | None, *, is_named_set: bool
) -> Splits:
    """Each graph's index into SPLITS, or LEFT_OUT. By default, each split has the classes' proportions.

    Without `content`, the graphs are not compared.
    """
    given = stated_splits(collection)
    if collection.keys is None and (options.column or options.group_column or options.time_column):
        raise InputError("This data has no columns to split by. Leave out data.split.column and its like.")
    keys = shuffle_keys(collection.names, options.seed) if collection.keys is None else collection.keys

    def cut(keys: Keys) -> Splits:
        what = "groups" if options.group_column else "times" if options.time_column else "graphs"
        if holdout.tests_whole and given.min() > TRAIN:
            return given
        is_plain = options.stratify is False or options.time_column
        if is_plain or collection.task != "classification" or collection.y is None:
            return assign_splits(given, keys, options, what)
        return stratified_splits(given, keys, collection.y.numpy(), options, what)

    if content is None:
        return cut(keys)
    if is_named_set:
        return kept_as_stated(holdout, cut(keys), content)
    return holdout.split(given, keys, content, cut, by_column=bool(options.group_column or options.time_column))


def stated_splits(collection: Collection) -> Splits:
    return np.full(len(collection.graphs), UNASSIGNED, np.int8) if collection.given is None else collection.given
