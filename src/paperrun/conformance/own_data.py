"""A user's files, for the test that a method trains on one and predicts on another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd


@dataclass(frozen=True)
class OwnData:
    # The method, its data config, and whatever else a user must type to train.
    words: str
    # Writes into an empty folder, and returns `data.path`. With labels it is trained on. Without, it holds other items.
    write: Callable[[Path, bool], Path]
    # In `artifacts/`: a CSV or JSON Lines file with a row for each answer, or a glob with a file for each.
    answers: str
    count: int
    # What must be typed to predict, besides the path.
    to_predict: Sequence[str] = ()
    # The option that takes the new items. Where it is `data.path`, the training files are deleted before predicting.
    option: str = "data.path"

    def answers_in(self, artifacts: Path) -> int:
        if "*" in self.answers:
            return len(list(artifacts.glob(self.answers)))
        file = artifacts / self.answers
        return len(pd.read_json(file, lines=True) if file.suffix == ".jsonl" else pd.read_csv(file))
