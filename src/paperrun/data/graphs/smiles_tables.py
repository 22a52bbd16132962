"""A user's molecules, one SMILES per row."""

import logging
from collections.abc import Sequence

import numpy as np

from paperrun.data.graphs.collection import Collection
from paperrun.data.graphs.molecules import AtomFeatures, parse_smiles
from paperrun.data.graphs.tables import ColumnNames, Targets, labelled_fields
from paperrun.data.tables import InputFile
from paperrun.data.tables.whole import Table

log = logging.getLogger(__name__)

_MOST_SKIPS_LOGGED = 10


def read_smiles(
    files: Sequence[tuple[InputFile, int]],
    source: str,
    names: ColumnNames,
    targets: Targets | None,
    *,
    features: AtomFeatures,
    skip_invalid: bool,
) -> Collection:
    """`files` come with the split that each states. A molecule is known by its id, or else by its SMILES."""
    columns = [names.column("smiles", "text"), names.column("id", required=names.id != "id", nullable=True)]
    table = Table(files, columns + (targets.columns if targets else []))
    smiles = [text.strip() for text in table[names.smiles]]
    ids = [name or text for name, text in zip(table[names.id], smiles, strict=True)]
    molecules = parse_smiles(smiles, features)
    for count, (row, problem) in enumerate(molecules.problems.items()):
        fault = f"is not a valid SMILES: {problem}."
        if not skip_invalid or not len(molecules.graphs):
            total = f"In all, {len(molecules.problems):,} of {len(smiles):,} are not."
            raise table.bad_value(row, names.smiles, f"{fault} {total} Correct them, or set data.skip_invalid=true.")
        if count < _MOST_SKIPS_LOGGED:
            log.warning("Skipping %s", table.bad_value(row, names.smiles, fault))
    if molecules.problems:
        log.warning("Skipped %s of %s molecules", f"{len(molecules.problems):,}", f"{len(smiles):,}")

    is_valid = np.array([row not in molecules.problems for row in range(len(smiles))])
    identities = np.array(smiles, dtype=object)
    identities[is_valid] = molecules.canonical
    return Collection(
        molecules.graphs,
        source,
        node_labels=molecules.node_labels,
        ids=[name for name, keep in zip(ids, is_valid, strict=True) if keep],
        skipped=[ids[row] for row in molecules.problems],
        **labelled_fields(table, targets, identities.tolist(), is_valid),
    )
