"""A vector for each chain: from a file, from a protein language model, or from its sequence's residues."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.data.tables import Column, ReadOptions, read_table
from paperrun.data.tables.files import natural_order
from paperrun.methods.gapn.complexes import Chain
from paperrun.parts.language import language_models

RESIDUES = "ACDEFGHIKLMNPQRSTVWY"


def read_vectors(path: str | Path, keys: Sequence[str], options: ReadOptions) -> dict[tuple[str, ...], Tensor]:
    """Every other column is a feature, apart from a count of residues. They are taken in the order of their names."""
    table = read_table(path, [Column(key, "label") for key in keys], options, rest="number")
    numbers = table.drop(columns=[*keys, "n_residues"], errors="ignore")
    numbers = numbers[sorted(numbers, key=natural_order)]
    if numbers.empty or numbers.isna().any(axis=None) or table.duplicated(list(keys)).any():
        raise InputError(f"{path} needs one row for each {' and '.join(keys)}, with a number in every other column.")
    vectors = torch.tensor(numbers.to_numpy(float).copy()).float()
    return dict(zip(map(tuple, table[list(keys)].to_numpy()), vectors, strict=True))


class ChainFeatures:
    """The mean over residues of their vectors, and the logarithm of the length. By default, residues are one-hot."""

    def __init__(self, esm_model: str | None, residue_path: str | None) -> None:
        self.residues = dict(zip(RESIDUES, torch.eye(len(RESIDUES)), strict=True))
        if residue_path:
            self.residues = {
                key[0]: vector for key, vector in read_vectors(residue_path, ["residue"], ReadOptions()).items()
            }
        self.model = language_models.load_encoder(esm_model) if esm_model else None
        self.tokenizer = language_models.load_tokenizer(esm_model) if esm_model else None
        self.known: dict[str, Tensor] = {}

    @torch.no_grad()
    def _embedded(self, sequence: str) -> Tensor:
        """In windows that fit the model, without the tokens that it puts at the two ends."""
        assert self.model is not None
        assert self.tokenizer is not None
        size = language_models.context_length(self.model) - 4
        states = []
        for start in range(0, len(sequence), size):
            tokens = self.tokenizer(
                sequence[start : start + size], return_tensors="pt", return_special_tokens_mask=True
            )
            states.append(self.model(input_ids=tokens["input_ids"])[0][tokens["special_tokens_mask"] == 0])
        return torch.cat(states).mean(0)

    def _of_sequence(self, chain: Chain, where: str) -> Tensor:
        vectors = [self.residues[letter] for letter in chain.sequence if letter in self.residues]
        if not vectors:
            raise InputError(
                f"{where}, chain {chain.name} has no known residue. Give its features in data.features_path."
            )
        if chain.sequence not in self.known:
            self.known[chain.sequence] = self._embedded(chain.sequence) if self.model else torch.stack(vectors).mean(0)
        return self.known[chain.sequence]

    def __call__(self, chains: Sequence[Chain], where: str) -> Tensor:
        """(N, F)"""
        if self.model and chains[0].features is not None:
            raise InputError(
                f"{where} has features from a file, which would replace the model's. Set method.esm_model=null."
            )
        vectors = torch.stack(
            [self._of_sequence(chain, where) if chain.features is None else chain.features for chain in chains]
        )
        return torch.cat([vectors, torch.tensor([len(chain.points) for chain in chains]).log()[:, None]], 1)
