"""What all complexes share: splits, folds and dimers. And generated complexes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest
from paperrun.common.seeding import generator
from paperrun.data.base import Batch, DataFacts, DataModule, Evaluation, ItemSet, Stage, tensor_digest
from paperrun.data.splitting.holdout import TEST, TRAIN, Keys, Splits, content_keys
from paperrun.data.splitting.splits import SPLITS, SplitOptions, assign_splits, shuffle_keys
from paperrun.data.splitting.stated import kept_as_stated
from paperrun.data.tables import ReadOptions
from paperrun.methods.gapn import dimers
from paperrun.methods.gapn.complexes import Chain, Complex
from paperrun.methods.gapn.generated import generated_complex
from paperrun.methods.gapn.structures import read_dimers
from paperrun.options import Count, Natural, NonNegative, checked

Range = Annotated[list[Annotated[int, Field(ge=2)]], Field(min_length=2, max_length=2)]


class Complexes(DataModule):
    """Kind `complexes`. `training` has the rows of each policy: one, or one for each fold of a cross-validation."""

    def __init__(self, *, batch_size: int, eval_limit: int | None, num_workers: int, seed: int) -> None:
        super().__init__(batch_size=batch_size, eval_limit=eval_limit, num_workers=num_workers)
        self.seed = seed
        self.training = list[list[int]]()
        self.held_out = dict[str, list[int]]()

    def _keep(self, complexes: Sequence[Complex], facts: DataFacts) -> None:
        self.complexes = [whole.shuffled(generator(self.seed, "order", whole.name)) for whole in complexes]
        chains = [chain for whole in self.complexes for chain in whole.chains]
        tensors = [tensor for chain in chains for tensor in (chain.points, chain.features) if tensor is not None]
        # Rounded, as a fit's last digits differ between machines.
        digest = tensor_digest([*tensors, *((10 * whole.relative).round().long() for whole in self.complexes)])
        sequences = [[whole.name, *(chain.sequence for chain in whole.chains)] for whole in self.complexes]
        self.facts = replace(facts, fingerprint=value_digest([digest, sequences, self.training, self.held_out])[:16])

    def train_size(self) -> int:
        return len(self.training[0])

    def train_batch(self, step: int, part: int, num_parts: int) -> Batch:
        return {
            "rows": [
                [rows[at] for at in torch.randint(len(rows), (self.batch_size,)).tolist()] for rows in self.training
            ]
        }

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        rows = self.held_out.get("val" if evaluation == "val" else "test")
        if not rows:
            return {}
        return {"complexes": ItemSet(len(rows), 1, lambda indices: {"row": rows[indices[0]]}, self.item_limit)}


def _split_key(whole: Complex) -> str:
    """Complexes of the same chains stay on one side of a split. Without sequences, each goes by its name."""
    sequences = " ".join(sorted({chain.sequence for chain in whole.chains}))
    return sequences + whole.name if set(whole.chains[0].sequence) == {"X"} else sequences


def content_of(complexes: Sequence[Complex]) -> Keys:
    """Equal for complexes of the same chains, in any order and place. A chain without a sequence goes by its shape."""

    def described(chain: Chain) -> str:
        if set(chain.sequence) != {"X"}:
            return chain.sequence
        return f"{len(chain.points)}:{float(chain.points.var(0).sum().sqrt()):.2f}"

    return content_keys(" ".join(sorted(map(described, whole.chains))) for whole in complexes)


class NativeComplexes(Complexes):
    # A named set is split as it always is, so that its results compare with published ones.
    is_named_set = True

    @checked
    def __init__(
        self,
        *,
        dimers: Literal["decoy", "shift", "files", "all_files"],
        dimers_path: str | None,
        noise: NonNegative,
        folds: Annotated[int, Field(ge=2)] | None,
        all_test: bool,
        train_chains: Range,
        split: SplitOptions,
        read: ReadOptions,
        path: str | None,
        batch_size: Count,
        eval_limit: Count | None,
        num_workers: Natural,
        seed: Natural,
    ) -> None:
        super().__init__(batch_size=batch_size, eval_limit=eval_limit, num_workers=num_workers, seed=seed)
        if dimers.endswith("files") != bool(dimers_path):
            raise InputError("data.dimers_path goes with data.dimers=files or all_files, and they need it.")
        self.dimers = dimers
        self.dimers_path = dimers_path
        self.noise = noise
        self.folds = folds
        self.train_chains = train_chains
        self.split = split
        self.read = read
        self.path = path
        self.all_test = all_test

    def read_natives(self) -> tuple[list[Complex], list[int], DataFacts]:
        """With each one's split, where that is given."""
        raise NotImplementedError

    def _with_dimers(self, whole: Complex) -> Complex:
        whole = dimers.with_made_dimers(whole, "shift" if self.dimers == "shift" else "decoy", self.noise, self.seed)
        all_touch = whole.contacts is not None and whole.contacts.sum() == len(whole.dimers)
        if not self.dimers_path or (self.dimers == "files" and all_touch):
            return whole
        folder = Path(self.dimers_path, whole.name)
        return dimers.with_predicted_dimers(
            whole, read_dimers(folder, self.read), str(folder), touching_too=self.dimers == "all_files"
        )

    def _split(self, given: Splits, keys: Keys, content: Keys) -> tuple[Splits, list[NDArray[np.intp]]]:
        """Each complex's split, and the rows of each policy. In a cross-validation every complex is tested."""
        all_test = np.full(len(given), TEST, np.int8)
        if self.all_test or self.has_only_items:
            return kept_as_stated(self.holdout_rules, all_test, content), []
        if self.folds and (given > TRAIN).any() and not self.is_named_set and self.holdout_rules.repeats != "unchecked":
            raise InputError("data.folds would train on the validation and test folders. Set data.folds=null.")
        folds: list[NDArray[np.intp]] = []

        def cut(keys: Keys) -> Splits:
            if not self.folds:
                return assign_splits(given, keys, self.split, "complexes")
            fold_of = np.unique(keys, return_inverse=True)[1] % self.folds
            folds.extend(np.flatnonzero(fold_of != fold) for fold in range(self.folds))
            return all_test

        if self.is_named_set:
            splits = kept_as_stated(self.holdout_rules, cut(keys), content)
        else:
            splits = self.holdout_rules.split(given, keys, content, cut)
        return splits, folds or ([np.flatnonzero(splits == TRAIN)] if (splits == TRAIN).any() else [])

    def load(self, stage: Stage) -> None:
        super().load(stage)
        natives, given, facts = self.read_natives()
        keys = shuffle_keys(map(_split_key, natives), self.split.seed)
        split = partial(self._split, np.array(given, np.int8), keys, content_of(natives))
        splits, training = self.holdout_rules.or_all_test(stage, split)
        held_out = {name: np.flatnonzero(splits == at).tolist() for at, name in enumerate(SPLITS) if at}
        self.held_out = {name: rows for name, rows in held_out.items() if rows}
        smallest, largest = self.train_chains
        self.training = [
            [row for row in fold.tolist() if smallest <= natives[row].size <= largest] for fold in training
        ]
        if not all(self.training):
            raise InputError(f"No complex of data.train_chains={self.train_chains} is left to train on.")
        facts.sizes = {"train": len(self.training[0])} if self.training else {}
        facts.sizes |= {name: len(members) for name, members in self.held_out.items()}
        self._keep(list(map(self._with_dimers, natives)), facts)


class GeneratedComplexes(NativeComplexes):
    @checked
    def __init__(
        self, *, complexes: dict[Literal["train", "val", "test"], Count], test_chains: Range, **shared: Any
    ) -> None:
        super().__init__(**shared)
        if test_chains != sorted(test_chains) or self.train_chains != sorted(self.train_chains):
            raise InputError("data.train_chains and data.test_chains are [fewest,most].")
        self.counts = complexes
        self.test_chains = test_chains

    def read_natives(self) -> tuple[list[Complex], list[int], DataFacts]:
        named = [(split, f"{split}-{number}") for split, count in self.counts.items() for number in range(count)]
        sizes = {"train": self.train_chains, "val": self.train_chains, "test": self.test_chains}
        natives = [generated_complex(name, sizes[split][0], sizes[split][1], self.seed) for split, name in named]
        return (
            natives,
            [SPLITS.index(split) for split, _ in named],
            DataFacts("generated complexes", "", {}, synthetic=True),
        )
