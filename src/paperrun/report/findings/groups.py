"""Sorts finished runs into groups that differ only in their seed, and names each by what sets it apart."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paperrun.report.findings.runs import BY_SEED, CODE, FINGERPRINT, Run
from paperrun.store.identity import flatten, is_model, stated
from paperrun.store.inputs import clashing_model

_NAMES = ("arm", "method.name", "data.name")
PLACEMENT = ("hardware.name", "trainer.devices", "trainer.precision", "trainer.accumulate_grad_batches")


@dataclass
class Group:
    label: str
    setting: dict[str, Any]
    runs: list[Run]
    # Why its row must not be read against others, though their names suggest it.
    mismatches: list[str] = field(default_factory=list)
    # The data set's name, or that of the user's file.
    data: str = ""
    # The arm or the method, with its data where that varies, and {key: the words for it} of the rest of `label`.
    name: str = ""
    details: dict[str, str] = field(default_factory=dict)
    # In a table of methods by data sets: its method or arm, and that with what else sets its row apart.
    row_name: str = ""
    row: str = ""

    def by_seed(self, metric: str) -> dict[Any, float]:
        return {run.seed: run.metrics[metric] for run in self.runs if metric in run.metrics}

    @property
    def marks(self) -> list[str]:
        departs = ["not the published setting"] if self.runs[0].result.get("departures") else []
        return [*marks_of(self.runs[0]), *departs, *self.mismatches]


def marks_of(run: Run) -> list[str]:
    """What a reader must know about what is behind its numbers."""
    limited = [
        f"{count['used']:,} of {count['available']:,} {name}"
        for name, count in run.item_counts.items()
        if count["used"] < count["available"]
    ]
    return [
        *(["synthetic data"] if run.data.get("synthetic") else []),
        *([str(run.data["subset"])] if run.data.get("subset") else []),
        *([f"evaluated on {' and '.join(limited)}"] if limited else []),
        *map(str, (run.provenance.get("evaluation") or {}).get("caveats", [])),
        *(["scale=smoke, so the numbers mean nothing"] if run.config.get("scale") == "smoke" else []),
    ]


def setting_of(run: Run) -> dict[str, Any]:
    setting = {key: value for key, value in stated(run.config).items() if key != "seed"}
    # Local models are told apart by their folders here, as a reader would.
    setting |= {key: value for key, value in flatten(run.config).items() if is_model(key) and value}
    setting |= {"method.name": run.result.get("method"), "data.name": run.result.get("data")}
    setting |= dict.fromkeys(run.taken, BY_SEED)
    return setting | {"arm": run.arm} | run.inputs


def _bucket(pairs: Iterable[tuple[Run, dict[str, Any]]]) -> list[Group]:
    groups: dict[str, Group] = {}
    for run, setting in pairs:
        groups.setdefault(json.dumps(setting, sort_keys=True, default=str), Group("", setting, [])).runs.append(run)
    return list(groups.values())


def group_runs(runs: Sequence[Run]) -> tuple[list[Group], list[Run]]:
    """The groups, and the runs left out because an earlier one has the same setting and seed."""
    groups, repeats = [], []
    for group in _bucket((run, setting_of(run)) for run in runs):
        split = [group]
        if len({run.seed for run in group.runs}) < len(group.runs):
            # Same experiment and seed: then the hardware is what is being compared.
            placed = [(run, flatten(run.config)) for run in group.runs]
            split = _bucket((run, group.setting | {key: flat.get(key) for key in PLACEMENT}) for run, flat in placed)
        for part in split:
            first = {run.seed: run for run in reversed(part.runs)}
            repeats += [run for run in part.runs if first[run.seed] is not run]
            part.runs = [run for run in part.runs if first[run.seed] is run]
        groups += split
    _name(groups)
    for group in groups:
        group.mismatches = list(dict.fromkeys(mark for other in groups for mark in _mismatches(group, other)))
    return groups, repeats


def _mismatches(group: Group, other: Group) -> Iterator[str]:
    ours, theirs = group.setting, other.setting
    if ours[FINGERPRINT] != theirs[FINGERPRINT] and group.data == other.data:
        yield f"its data has the fingerprint {ours[FINGERPRINT]}, and is not compared with other data"
    provenance = group.runs[0].provenance
    if model := clashing_model(provenance, other.runs[0].provenance):
        yield f"used {model} at {provenance['models'][model]}, and is not compared across its revisions"
    if ours[CODE] != theirs[CODE] and ours | {CODE: None} == theirs | {CODE: None}:
        yield "not pooled, as the code was changed between the runs; paperrun report --pool-code overlooks that"


def varying_keys(groups: Sequence[Group]) -> list[str]:
    keys = dict.fromkeys(key for group in groups for key in group.setting)
    return [key for key in keys if len({str(group.setting.get(key)) for group in groups}) > 1]


def _data_title(run: Run) -> str:
    data = run.config.get("data") or {}
    is_own_file = data.get("path") and not data.get("source")
    return Path(str(data["path"])).stem if is_own_file else str(run.result.get("data"))


def _name(groups: Sequence[Group]) -> None:
    """The arm or method, the data if it varies, and only those options that vary within such a pair."""
    titles: dict[str, str] = {}
    for group in groups:
        # A copy of a file under another name is the same data.
        content = str([group.setting["data.name"], group.runs[0].data.get("fingerprint")])
        group.data = titles.setdefault(content, _data_title(group.runs[0]))
    several_data = len({group.data for group in groups}) > 1
    for group in groups:
        name = str(group.setting["arm"] or group.setting["method.name"])
        group.name = f"{name} on {group.data}" if several_data and not group.setting["arm"] else name
    for group, details in _told_apart(groups, [group.name for group in groups]):
        group.details, group.label = details, " ".join([group.name, *details.values()])


def name_rows(groups: Sequence[Group]) -> None:
    """Arms that are only a method on a data set give way to the methods, so that a row runs across the data sets."""
    pairs = {(group.setting["method.name"], group.data) for group in groups}
    by_method = len(pairs) == len(groups) and len({group.data for group in groups}) > 1
    for group in groups:
        group.row_name = str((not by_method and group.setting["arm"]) or group.setting["method.name"])
    for group, details in _told_apart(groups, [str([group.row_name, group.data]) for group in groups]):
        group.row = " ".join([group.row_name, *details.values()])


def _told_apart(groups: Sequence[Group], family_names: Sequence[str]) -> Iterator[tuple[Group, dict[str, str]]]:
    families: dict[str, list[Group]] = {}
    for group, name in zip(groups, family_names, strict=True):
        families.setdefault(name, []).append(group)
    for family in families.values():
        keys = varying_keys(family)
        # A scale brings a dozen options with it, and other data a new fingerprint; name the cause alone.
        for chosen in (
            [key for key in keys if key in ("scale", *_NAMES)],
            [key for key in keys if key not in family[0].runs[0].inputs],
            keys,
        ):
            details = [{key: _describe(key, group) for key in chosen} for group in family]
            if len(set(map(str, details))) == len(family):
                break
        yield from zip(family, details, strict=True)


def _describe(key: str, group: Group) -> str:
    value = group.setting.get(key)
    return f"{key}={str(value)[:8] if key in group.runs[0].inputs else value}"
