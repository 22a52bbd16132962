"""What a user changes on a module between calls of a Trainer, so that it outlasts a rebuild for other data."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch
from torch import nn

from paperrun.common.errors import InputError

# (a submodule's path, one of its dicts, a key in that)
Slot = tuple[str, str, Any]

_ATTRIBUTES, _LEARNS = "__dict__", "requires_grad"
# Moving a module to a device replaces these, so only a new key is an edit.
_TENSORS = ("_parameters", "_buffers")
# Each is carried over whole, so that a handle can still remove its hook.
_HOOKS = (
    "_forward_hooks",
    "_forward_hooks_with_kwargs",
    "_forward_hooks_always_called",
    "_forward_pre_hooks",
    "_forward_pre_hooks_with_kwargs",
)
_KEPT_FOR_IT = (
    "training",
    "edits",
    "run_state",
    "config_section",
    "known_numbers",
    "direct_call",
    "step",
    "total_steps",
    "is_trained",
)
_PLAIN = str | int | float | tuple | None


@dataclass
class Edits:
    """Attributes, submodules, forward hooks and frozen weights. Deletions are not noticed."""

    made: dict[Slot, Any] = field(default_factory=dict)
    # The module as it was last handed to its user; None before it is first built.
    handed: dict[Slot, Any] | None = None
    checksum: str = ""

    def hand_over(self, module: nn.Module) -> None:
        self.handed, self.checksum = dict(_contents(module)), _checksum(module)

    def notice(self, module: nn.Module) -> None:
        assert self.handed is not None
        before, self.handed = self.handed, dict(_contents(module))
        changed = {slot: now for slot, now in self.handed.items() if slot not in before or _differs(before[slot], now)}
        replaced = tuple(_joined(path, key) + "." for path, place, key in changed if place == "_modules")
        # A new submodule brings what is inside it, and ends the edits of the one whose place it took.
        self.made = {slot: now for slot, now in (self.made | changed).items() if not f"{slot[0]}.".startswith(replaced)}
        self.made = {slot: _get(module, slot) for slot in self.made if slot in self.handed}

    def notice_unbuilt(self, module: nn.Module, fresh: nn.Module) -> None:
        """Against what its constructor makes, where only plain values can be compared."""
        now = dict(_contents(module))
        self.handed = {slot: old if isinstance(old, _PLAIN) else now.get(slot) for slot, old in _contents(fresh)}
        self.notice(module)
        self.handed = None

    @contextmanager
    def unnoticed(self, module: nn.Module) -> Iterator[None]:
        """For the module's own work, whose traces belong to its present data."""
        if self.handed is not None:
            self.notice(module)
        yield
        if self.handed is not None:
            self.handed = dict(_contents(module))

    def have_changed_weights(self, module: nn.Module) -> bool:
        return self.handed is not None and self.checksum != _checksum(module)

    @contextmanager
    def around_build(self, module: nn.Module) -> Iterator[None]:
        """`build` sees the edits of the module itself. It has the last word over those made before it first ran."""
        early = {slot: value for slot, value in self.made.items() if not slot[0]}
        _apply(module, early)
        yield
        for slot, value in early.items() if self.handed is None else ():
            if _differs(value, _get(module, slot)):
                if slot[1] == "_modules":
                    raise InputError(f"Building would replace your {slot[2]}. Take the module from paperrun.build.")
                del self.made[slot]
        _apply(module, self.made)


def _apply(module: nn.Module, edits: dict[Slot, Any]) -> None:
    for (path, place, key), value in edits.items():
        try:
            part = module.get_submodule(path)
            if place != _LEARNS:
                getattr(part, place)[key] = value
            # One of the module's own weights is there only after `build`.
            elif key in part._parameters:
                part.get_parameter(key).requires_grad_(value)
        except AttributeError:
            raise InputError(f"You have changed {path}, which the networks for this data do not have.") from None


def _contents(module: nn.Module) -> Iterator[tuple[Slot, Any]]:
    for path, part in module.named_modules(remove_duplicate=False):
        for key, value in vars(part).items():
            is_cache = isinstance(getattr(type(part), key, None), cached_property)
            if (key in _HOOKS and value) or not (key.startswith("_") or key in _KEPT_FOR_IT or is_cache):
                yield (path, _ATTRIBUTES, key), value
        yield from (((path, "_modules", key), child) for key, child in part._modules.items())
        for place in _TENSORS:
            yield from (((path, place, key), None) for key in getattr(part, place))
        for key, weight in part.named_parameters(recurse=False, remove_duplicate=False):
            yield (path, _LEARNS, key), weight.requires_grad


def _get(module: nn.Module, slot: Slot) -> Any:
    path, place, key = slot
    part = module.get_submodule(path)
    return part.get_parameter(key).requires_grad if place == _LEARNS else getattr(part, place)[key]


def _differs(before: Any, now: Any) -> bool:
    if isinstance(before, tuple) and isinstance(now, tuple):
        return len(before) != len(now) or any(map(_differs, before, now))
    return before is not now and not (isinstance(before, str | int | float) and repr(before) == repr(now))


def _joined(path: str, key: Any) -> str:
    return f"{path}.{key}" if path else str(key)


@torch.no_grad()
def _checksum(module: nn.Module) -> str:
    """As text, in which NaN equals itself. Version counters would miss a write to `weight.data`."""
    return repr([float(weight.cpu().sum(dtype=torch.float64)) for weight in module.parameters()])
