"""Which of a trained method's exports are written. By default, no large weights that `best.ckpt` already holds."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lightning_utilities.core.apply_func import apply_to_collection
from torch import Tensor

from paperrun.common.errors import InputError

if TYPE_CHECKING:
    from paperrun.runner.base import Method

# A second copy of weights up to this size costs less than the trouble of doing without it.
SMALL_BYTES = 20_000_000
_KINDS = {"none": [], "adapter": ["adapter"], "model": ["model"], "both": ["adapter", "model"]}


def tensor_bytes(state: Any) -> int:
    """Of the tensors anywhere in it. Tied weights count once."""
    sizes: dict[tuple[int, int], int] = {}
    apply_to_collection(
        state, Tensor, lambda one: sizes.setdefault((one.data_ptr() or id(one), one.numel()), one.nbytes)
    )
    return sum(sizes.values())


def chosen(method: "Method") -> list[str]:
    """The kinds that the `export` of its config asks for."""
    config, offered = method.run_state.config, method.exports()
    asked = config.get("export") or "auto"
    if asked == "auto":
        is_wanted = config.get("logger", {}).get("log_model") or tensor_bytes(method.state_dict()) <= SMALL_BYTES
        return ["adapter"] if "adapter" in offered else ["model"] if "model" in offered and is_wanted else []
    for kind in _KINDS[asked]:
        # A study's command speaks to all its arms, of which each exports what it has.
        if kind not in offered and not config.get("arm"):
            advice = "Use export=model, or train with LoRA." if offered else "Its weights are in checkpoints/best.ckpt."
            raise InputError(
                f"export={asked}: method={method.config_section['name']} has no {kind} to export. {advice}"
            )
    return [kind for kind in _KINDS[asked] if kind in offered]


def to_renew(method: "Method", artifacts: Path) -> list[str]:
    """The `chosen` kinds, and those that an earlier end of the run left in `artifacts`, which have older weights."""
    if method.run_state.config.get("export") not in (None, "auto"):
        return chosen(method)
    present = [kind for kind in method.exports() if (artifacts / kind).is_dir() or (artifacts / f"{kind}.pt").is_file()]
    return [kind for kind in _KINDS["both"] if kind in (*chosen(method), *present)]


def write(method: "Method", kinds: Iterable[str], artifacts: Path) -> list[Path]:
    """The files written, relative to `artifacts`."""
    before = set(artifacts.rglob("*"))
    for kind in kinds:
        method.exports()[kind](artifacts)
    return sorted(file.relative_to(artifacts) for file in artifacts.rglob("*") if file.is_file() and file not in before)
