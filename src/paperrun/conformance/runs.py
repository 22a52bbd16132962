"""Reads and compares what runs leave."""

import json
from pathlib import Path
from typing import Any, NoReturn

import torch

from paperrun.runner.module import shard_files
from paperrun.runner.module.stepping import THROUGHPUT
from paperrun.store.curves import Row, read_curves
from paperrun.store.run import RunDirectory


def result_of(directory: str | Path) -> dict[str, Any]:
    def refuse(constant: str) -> NoReturn:
        raise AssertionError(f"{constant} is not JSON")

    return json.loads((Path(directory) / "result.json").read_text(), parse_constant=refuse)


def curves_of(directory: str | Path) -> list[Row]:
    """Without the throughput, which no two runs share."""
    rows = read_curves(Path(directory) / "metrics.csv")
    return [{name: value for name, value in row.items() if name != THROUGHPUT} for row in rows]


def checkpoint_of(directory: str | Path, name: str = "last") -> dict[str, Any]:
    return torch.load(Path(directory) / "checkpoints" / f"{name}.ckpt", weights_only=True)


def whole_checkpoint_of(directory: str | Path, name: str = "last") -> dict[str, Any]:
    """With what a sharded run keeps in other files."""
    return shard_files.read(checkpoint_of(directory, name), RunDirectory(Path(directory)))


def assert_identical(first: Any, second: Any) -> None:
    """Bit for bit, through any nesting."""
    if isinstance(first, torch.Tensor):
        assert torch.equal(first, second)
    elif isinstance(first, dict):
        assert first.keys() == second.keys()
        for key in first:
            assert_identical(first[key], second[key])
    elif isinstance(first, list | tuple):
        for pair in zip(first, second, strict=True):
            assert_identical(*pair)
    else:
        assert first == second


def assert_same_run(first: str | Path, second: str | Path) -> None:
    first, second = Path(first), Path(second)
    assert result_of(first)["status"] == result_of(second)["status"] == "finished"
    assert result_of(first)["metrics"]
    assert result_of(first)["metrics"] == result_of(second)["metrics"]
    if result_of(first)["provenance"]["steps"]:
        assert curves_of(first) == curves_of(second)
        for name in ("last", "best"):
            assert_identical(whole_checkpoint_of(first, name), whole_checkpoint_of(second, name))
    assert not list(second.rglob("*.partial"))
