"""Complexes from files: with a native structure to learn from, or as dimers without one to assemble."""

import json
import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from paperrun.common.errors import InputError, first_line
from paperrun.data.base import DataFacts, Stage
from paperrun.data.sourcing.sources import Located, Part, Source
from paperrun.data.splitting.holdout import TRAIN
from paperrun.data.splitting.splits import SPLITS, UNASSIGNED, split_of_file
from paperrun.data.splitting.stated import splits_of_names
from paperrun.data.tables import InputFile, ReadOptions, find_files
from paperrun.data.tables.encodings import read_lines
from paperrun.methods.gapn import dimers
from paperrun.methods.gapn.complexes import Complex
from paperrun.methods.gapn.data import Complexes, NativeComplexes
from paperrun.methods.gapn.features import read_vectors
from paperrun.methods.gapn.structures import SUFFIXES, name_of, read_chains, read_dimers
from paperrun.options import Count, Natural, checked, explain

log = logging.getLogger(__name__)

_MOST_CHAINS = 100


class StructureFiles(NativeComplexes):
    is_named_set = False

    @checked
    def __init__(
        self, *, features_path: str | None, min_residues: Annotated[int, Field(ge=3)], expand: bool, **shared: Any
    ) -> None:
        super().__init__(**shared)
        self.features_path = features_path
        self.min_residues = min_residues
        self.expand = expand

    def files(self) -> tuple[list[InputFile], list[int], DataFacts]:
        files = find_files(str(self.path), self.read, SUFFIXES)
        # Only folders state a split: 1dev is an entry of the PDB.
        folders = [Path(file.name.removeprefix(str(self.path))).parent for file in files]
        given = [split_of_file(str(folder)) for folder in folders]
        if TRAIN not in given:
            if self.all_test or self.has_only_items:
                given = [UNASSIGNED] * len(files)
            else:
                given = splits_of_names([str(Path(file.name).parent) for file in files], self.holdout_rules).tolist()
        return files, given, DataFacts(str(self.path), "", {})

    def read_natives(self) -> tuple[list[Complex], list[int], DataFacts]:
        files, given, facts = self.files()
        if twice := [name for name, count in Counter(map(name_of, files)).items() if count > 1]:
            raise InputError(f"{facts.source} has several files of the complex {twice[0]}. Keep one.")
        vectors = read_vectors(self.features_path, ["pdb_id", "chain"], self.read) if self.features_path else {}
        natives = []
        splits = []
        left_out = []
        for file, split in zip(files, given, strict=True):
            name = name_of(file)
            chains = read_chains(file, self.min_residues, expand=self.expand)
            if not 2 <= len(chains) <= _MOST_CHAINS:
                left_out.append(name)
                continue
            lacking = [chain.name for chain in chains if (name, chain.name) not in vectors]
            if vectors and lacking:
                raise InputError(f"{self.features_path} has no row for {name}, chain {lacking[0]}.")
            chains = [replace(chain, features=vectors.get((name, chain.name))) for chain in chains]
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


def assembly_addresses(name: str) -> list[str]:
    """Of a PDB entry's first biological assembly: at the RCSB, and in the wwPDB's archive."""
    entry = name.lower()
    return [
        f"https://files.rcsb.org/download/{name.upper()}-assembly1.cif.gz",
        f"https://files.wwpdb.org/pub/pdb/data/assemblies/mmCIF/divided/{entry[-3:-1]}/{entry}-assembly1.cif.gz",
    ]


class PdbM(StructureFiles):
    is_named_set = True

    @checked
    def __init__(self, *, source: Source, with_training_list: bool, **shared: Any) -> None:
        super().__init__(**shared)
        self.source = source
        self.with_training_list = with_training_list

    def _structures(self, located: Located) -> Iterator[tuple[str, Path]]:
        """(split, file), each downloaded if need be."""
        for split in ("train", "test") if self.with_training_list else ("test",):
            for name in located.files[split][0].read_text().split():
                # The name goes into an address, and names a folder of the cache.
                if not (name.isascii() and name.replace("_", "").isalnum()):
                    raise InputError(f"{located.files[split][0]} lists {name[:60]!r}, which is not a PDB entry.")
                url, *mirrors = assembly_addresses(name)
                part = Part(names=[f"{name}.pdb", f"{name}.cif"], url=url, mirrors=mirrors)
                entry = Source(
                    folder=f"{self.source.folder}/structures", cached_as=f"pdb-{name}", parts={"structure": part}
                )
                yield split, entry.locate(located.folder / "structures" if self.path else None).files["structure"][0]

    def prefetch(self) -> list[object]:
        located = self.source.locate(Path(self.path) if self.path else None)
        return [located.folder, f"{len(list(self._structures(located))):,} structures"]

    def files(self) -> tuple[list[InputFile], list[int], DataFacts]:
        located = self.source.locate(Path(self.path) if self.path else None)
        files = []
        given = []
        for split, structure in self._structures(located):
            files += find_files(structure, self.read)
            given.append(SPLITS.index(split) if self.with_training_list else UNASSIGNED)
        facts = DataFacts("PDB-M", "", {})
        if not self.features_path and (features := located.folder / "chain_features.csv").exists():
            self.features_path = str(features)
            facts.subset = "Local copy, not the official release: features from a table."
            self.min_residues = 1
        return files, given, facts


class _Subunit(BaseModel):
    sequence: Annotated[str, Field(pattern=r"^[A-Za-z]{3,}$")]
    chain_names: Annotated[list[Annotated[str, Field(pattern=r"^[A-Za-z0-9]+$")]], Field(min_length=1)]


class PredictedDimers(Complexes):
    """One complex, from a folder of dimers and a list of its subunits."""

    path: str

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
        self.path = path
        self.subunits_path = subunits_path or Path(path, "subunits.json")
        self.read = read

    def _subunits(self) -> list[tuple[str, str]]:
        """(chain, sequence)"""
        file = find_files(self.subunits_path, self.read)[0]
        try:
            listed = TypeAdapter(dict[str, _Subunit]).validate_python(json.loads("".join(read_lines(file))))
        except (ValidationError, json.JSONDecodeError) as error:
            shape = '{"name": {"sequence": "MKV...", "chain_names": ["A", "B"]}}'
            cause = explain(error) if isinstance(error, ValidationError) else error
            raise InputError(f"{file.name} should be like {shape}: {first_line(cause)}") from error
        chains = [(name, subunit.sequence.upper()) for subunit in listed.values() for name in subunit.chain_names]
        if not 2 <= len(dict(chains)) == len(chains) <= _MOST_CHAINS:
            raise InputError(f"{file.name} needs 2 to {_MOST_CHAINS} chains, each with a name of its own.")
        return chains

    def load(self, stage: Stage) -> None:
        super().load(stage)
        if stage != "predict":
            raise InputError("Dimers have no native structure to train or test on. Add stage=predict.")
        predictions = read_dimers(self.path, self.read)
        chains = []
        seen = {chain.sequence: chain for pair in reversed(predictions) for chain in pair}
        for name, sequence in self._subunits():
            shares = {
                other: len(dimers.matched_residues(sequence, other)[0]) / max(len(other), len(sequence))
                for other in seen
            }
            if not any(shares.values()):
                raise InputError(f"No dimer in {self.path} has the sequence of chain {name}.")
            chains.append(replace(seen[max(shares, key=shares.__getitem__)], name=name))
        whole = dimers.with_predicted_dimers(Complex("assembly", chains), predictions, self.path, touching_too=True)
        self.held_out = {"test": [0]}
        self._keep([whole], DataFacts(self.path, "", {"chains": whole.size, "dimers": len(predictions)}))
