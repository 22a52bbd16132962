"""Complexes with a native structure to learn from, and dimers without one to assemble."""

import json
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from paperrun.data.base import Batch, DataFacts, DataModule, Evaluation, ItemSet, Stage, tensor_digest
from paperrun.data.sources import Part, Source
from paperrun.data.splits import SPLITS, UNASSIGNED, SplitOptions, assign_splits, shuffle_keys, split_of_file
from paperrun.data.tables import InputFile, ReadOptions, find_files
from paperrun.data.tables.encodings import detect_encoding, read_lines
from paperrun.errors import InputError, first_line
from paperrun.files import value_digest
from paperrun.methods.gapn import dimers
from paperrun.methods.gapn.complexes import Chain, Complex
from paperrun.methods.gapn.features import read_vectors
from paperrun.methods.gapn.generated import generated_complex
from paperrun.methods.gapn.structures import SUFFIXES, name_of, read_chains
from paperrun.options import Count, Natural, NonNegative, checked, explain
from paperrun.seeding import generator

log = logging.getLogger(__name__)

Range = Annotated[list[Annotated[int, Field(ge=2)]], Field(min_length=2, max_length=2)]
_MOST_CHAINS = 100


class Complexes(DataModule):
    """Kind `complexes`. `training` has the rows of each policy: one, or one for each fold of a cross-validation."""

    def __init__(self, *, batch_size: int, eval_limit: int | None, num_workers: int, seed: int) -> None:
        super().__init__(batch_size=batch_size, eval_limit=eval_limit, num_workers=num_workers)
        self.seed, self.training, self.held_out = seed, list[list[int]](), dict[str, list[int]]()

    def _keep(self, complexes: Sequence[Complex], facts: DataFacts) -> None:
        self.complexes = [own.shuffled(generator(self.seed, "order", own.name)) for own in complexes]
        shapes = [
            own
            for whole in self.complexes
            for chain in whole.chains
            for own in (chain.points, chain.features)
            if own is not None
        ]
        # Rounded, as a fit's last digits differ between machines.
        digest = tensor_digest([*shapes, *((10 * own.relative).round().long() for own in self.complexes)])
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
        return {"complexes": ItemSet(len(rows), 1, lambda own: {"row": rows[own[0]]}, self.eval_limit)} if rows else {}


class NativeComplexes(Complexes):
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
        self.dimers, self.dimers_path, self.noise, self.folds = dimers, dimers_path, noise, folds
        self.train_chains, self.split, self.read, self.path, self.all_test = train_chains, split, read, path, all_test

    def read_natives(self) -> tuple[list[Complex], list[int], DataFacts]:
        """With each one's split, where that is given."""
        raise NotImplementedError

    def _with_dimers(self, whole: Complex) -> Complex:
        whole = dimers.with_made_dimers(whole, "shift" if self.dimers == "shift" else "decoy", self.noise, self.seed)
        if not self.dimers_path or (
            self.dimers == "files" and whole.contacts is not None and whole.contacts.sum() == len(whole.dimers)
        ):
            return whole
        folder = Path(self.dimers_path, whole.name)
        return dimers.with_predicted_dimers(
            whole, _predictions(folder, self.read), str(folder), touching_too=self.dimers == "all_files"
        )

    def load(self, stage: Stage) -> None:
        natives, given, facts = self.read_natives()
        self.all_test |= stage == "predict" and bool(self.path)
        # Complexes of the same chains stay on one side of a split.
        contents = (
            " ".join(sorted({own.sequence for own in whole.chains}))
            + whole.name * (set(whole.chains[0].sequence) == {"X"})
            for whole in natives
        )
        keys, rows = shuffle_keys(contents, self.split.seed), np.arange(len(natives))
        if self.folds and not self.all_test:
            folds = np.unique(keys, return_inverse=True)[1] % self.folds
            training, self.held_out = [rows[folds != own] for own in range(self.folds)], {"test": rows.tolist()}
        elif not self.all_test:
            splits = assign_splits(np.array(given, np.int8), keys, self.split, "complexes")
            training, self.held_out = (
                [rows[splits == 0]],
                {name: rows[splits == at].tolist() for at, name in enumerate(SPLITS) if at},
            )
        else:
            training, self.held_out = [], {"test": rows.tolist()}
        smallest, largest = self.train_chains
        self.training = [[row for row in own.tolist() if smallest <= natives[row].size <= largest] for own in training]
        if not all(self.training):
            raise InputError(f"No complex of data.train_chains={self.train_chains} is left to train on.")
        facts.sizes = {"train": len(self.training[0])} if self.training else {}
        facts.sizes |= {name: len(own) for name, own in self.held_out.items()}
        self._keep(list(map(self._with_dimers, natives)), facts)


class GeneratedComplexes(NativeComplexes):
    @checked
    def __init__(
        self, *, complexes: dict[Literal["train", "val", "test"], Count], test_chains: Range, **shared: Any
    ) -> None:
        super().__init__(**shared)
        if test_chains != sorted(test_chains) or self.train_chains != sorted(self.train_chains):
            raise InputError("data.train_chains and data.test_chains are [fewest,most].")
        self.counts, self.test_chains = complexes, test_chains

    def read_natives(self) -> tuple[list[Complex], list[int], DataFacts]:
        named = [(split, f"{split}-{number}") for split, count in self.counts.items() for number in range(count)]
        sizes = {"train": self.train_chains, "val": self.train_chains, "test": self.test_chains}
        natives = [generated_complex(name, sizes[split][0], sizes[split][1], self.seed) for split, name in named]
        return (
            natives,
            [SPLITS.index(split) for split, _ in named],
            DataFacts("generated complexes", "", {}, synthetic=True),
        )


class StructureFiles(NativeComplexes):
    @checked
    def __init__(
        self, *, features_path: str | None, min_residues: Annotated[int, Field(ge=3)], expand: bool, **shared: Any
    ) -> None:
        super().__init__(**shared)
        self.features_path, self.min_residues, self.expand = features_path, min_residues, expand

    def files(self) -> tuple[list[InputFile], list[int], DataFacts]:
        files = find_files(str(self.path), self.read, SUFFIXES)
        given = [split_of_file(str(Path(file.name.removeprefix(str(self.path))).parent)) for file in files]
        return files, given if 0 in given else [UNASSIGNED] * len(files), DataFacts(str(self.path), "", {})

    def read_natives(self) -> tuple[list[Complex], list[int], DataFacts]:
        files, given, facts = self.files()
        if twice := [name for name, count in Counter(map(name_of, files)).items() if count > 1]:
            raise InputError(f"{facts.source} has several files of the complex {twice[0]}. Keep one.")
        vectors = read_vectors(self.features_path, ["pdb_id", "chain"], self.read) if self.features_path else {}
        natives, splits, left_out = [], [], []
        for file, split in zip(files, given, strict=True):
            name, chains = name_of(file), read_chains(file, self.min_residues, expand=self.expand)
            if not 2 <= len(chains) <= _MOST_CHAINS:
                left_out.append(name)
                continue
            if vectors and (lacking := [own.name for own in chains if (name, own.name) not in vectors]):
                raise InputError(f"{self.features_path} has no row for {name}, chain {lacking[0]}.")
            chains = [replace(own, features=vectors.get((name, own.name))) for own in chains]
            natives.append(Complex(name, chains, contacts=dimers.contact_pairs(chains)))
            splits.append(split)
        wanted = f"2 to {_MOST_CHAINS} chains of data.min_residues={self.min_residues} or more"
        if not natives:
            raise InputError(f"No structure in {facts.source} has {wanted}.")
        if left_out:
            log.warning(
                "%d structures are left out, such as %s, as they do not have %s.", len(left_out), left_out[0], wanted
            )
        return natives, splits, facts


class PdbM(StructureFiles):
    @checked
    def __init__(self, *, source: Source, with_training_list: bool, **shared: Any) -> None:
        super().__init__(**shared)
        self.source, self.with_training_list = source, with_training_list

    def files(self) -> tuple[list[InputFile], list[int], DataFacts]:
        located, files, given = self.source.locate(Path(self.path) if self.path else None), [], []
        for split in ("train", "test") if self.with_training_list else ("test",):
            for name in located.files[split][0].read_text().split():
                part = Part(
                    names=[f"{name}.pdb", f"{name}.cif"],
                    url=f"https://files.rcsb.org/download/{name.upper()}-assembly1.cif.gz",
                )
                own = Source(
                    folder=f"{self.source.folder}/structures", cached_as=f"pdb-{name}", parts={"structure": part}
                )
                files += find_files(
                    own.locate(located.folder / "structures" if self.path else None).files["structure"][0], self.read
                )
                given.append(SPLITS.index(split) if self.with_training_list else UNASSIGNED)
        facts = DataFacts("PDB-M", "", {})
        if not self.features_path and (features := located.folder / "chain_features.csv").exists():
            self.features_path, facts.subset = (
                str(features),
                "Local copy, not the official release: features from a table.",
            )
            self.min_residues = 1
        return files, given, facts


def _predictions(path: str | Path, options: ReadOptions) -> list[list[Chain]]:
    files = find_files(path, options, SUFFIXES)
    found = [read_chains(file, 3, keep_atoms=True) for file in files]
    for file, chains in zip(files, found, strict=True):
        if len(chains) != 2:
            raise InputError(f"{file.name} has {len(chains)} protein chains, and a dimer has two.")
    return found


class _Subunit(BaseModel):
    sequence: Annotated[str, Field(pattern=r"^[A-Za-z]{3,}$")]
    chain_names: Annotated[list[Annotated[str, Field(pattern=r"^[A-Za-z0-9]+$")]], Field(min_length=1)]


class PredictedDimers(Complexes):
    """One complex, from a folder of dimers and a list of its subunits."""

    @checked
    def __init__(
        self,
        *,
        path: str,
        subunits_path: str | None,
        read: ReadOptions,
        batch_size: Count,
        eval_limit: Count | None,
        num_workers: Natural,
        seed: Natural,
    ) -> None:
        super().__init__(batch_size=batch_size, eval_limit=eval_limit, num_workers=num_workers, seed=seed)
        self.path, self.subunits_path, self.read = path, subunits_path or Path(path, "subunits.json"), read

    def _subunits(self) -> list[tuple[str, str]]:
        """(chain, sequence)"""
        file = find_files(self.subunits_path, self.read)[0]
        try:
            listed = TypeAdapter(dict[str, _Subunit]).validate_python(
                json.loads("".join(read_lines(file, detect_encoding(file))))
            )
        except (ValidationError, json.JSONDecodeError) as error:
            shape = '{"name": {"sequence": "MKV...", "chain_names": ["A", "B"]}}'
            cause = explain(error) if isinstance(error, ValidationError) else error
            raise InputError(f"{file.name} should be like {shape}: {first_line(cause)}") from error
        chains = [(name, own.sequence.upper()) for own in listed.values() for name in own.chain_names]
        if not 2 <= len(dict(chains)) == len(chains) <= _MOST_CHAINS:
            raise InputError(f"{file.name} needs 2 to {_MOST_CHAINS} chains, each with a name of its own.")
        return chains

    def load(self, stage: Stage) -> None:
        if stage != "predict":
            raise InputError("Dimers have no native structure to train or test on. Add stage=predict.")
        predictions, chains = _predictions(self.path, self.read), []
        seen = {own.sequence: own for pair in reversed(predictions) for own in pair}
        for name, sequence in self._subunits():
            shares = {
                own: len(dimers.matched_residues(sequence, own)[0]) / max(len(own), len(sequence)) for own in seen
            }
            if not any(shares.values()):
                raise InputError(f"No dimer in {self.path} has the sequence of chain {name}.")
            chains.append(replace(seen[max(shares, key=shares.__getitem__)], name=name))
        whole = dimers.with_predicted_dimers(Complex("assembly", chains), predictions, self.path, touching_too=True)
        self.held_out = {"test": [0]}
        self._keep([whole], DataFacts(self.path, "", {"chains": whole.size, "dimers": len(predictions)}))
