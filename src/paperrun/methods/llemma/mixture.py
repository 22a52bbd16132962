"""The endless stream of packed sequences. Sequence i is a pure function of (seed, i), whichever rank asks for it."""

import functools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from paperrun.common.errors import InputError
from paperrun.common.seeding import derive_seed
from paperrun.data.text.tokens import Tokenization, mapped_arrays
from paperrun.methods.llemma.corpora import Shard

_DOCUMENTS_AT_ONCE = 256


def place(position: int, weights: Sequence[float], seed: int) -> tuple[int, int]:
    """Llemma's data mixture: which source fills `position`, and how many earlier ones it has filled.

    The first source takes every position at which its share of them passes a whole number, and the others divide what
    is left in the same way. So any stretch of the stream has the weights' shares, to within a sequence a source.
    """
    exact = list(map(Fraction, weights))
    for source, weight in enumerate(exact[:-1]):
        share = weight / sum(exact[source:])
        phase = Fraction(derive_seed(seed, "phase", source), 2**63)
        taken = math.floor(position * share + phase)
        if math.floor((position + 1) * share + phase) > taken:
            return source, taken
        position -= taken
    return len(exact) - 1, position


def tokens_of(shard: Shard, tokenization: Tokenization) -> NDArray:
    """Its documents, each followed by the end-of-text token. Tokenised once, and memory-mapped from then on."""

    def produce() -> Iterator[tuple[list[int]]]:
        tokenizer = tokenization.tokenizer
        documents = (text for text in shard.documents() if text.strip())
        while texts := list(islice(documents, _DOCUMENTS_AT_ONCE)):
            encoded = tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
            yield (list(chain.from_iterable([*ids, tokenizer.eos_token_id] for ids in encoded)),)

    return mapped_arrays(["packed", shard.key, tokenization.key], ("ids",), produce)[0]


@functools.lru_cache(maxsize=32)
def _shuffled(size: int, *parts: int | str) -> NDArray:
    return np.random.default_rng(derive_seed(*parts)).permutation(size)


class PackedSource:
    """Goes through its shards in a random order, and through each one's sequences in a random order, and repeats.

    Only the shards reached so far have been read, so training starts at once on a corpus of any size.
    """

    def __init__(self, name: str, shards: Sequence[Shard], tokenization: Tokenization, length: int, seed: int) -> None:
        self.name = name
        self.length = length
        self.seed = seed
        self.num_shards = len(shards)
        self.tokens = functools.lru_cache(maxsize=4)(lambda number: tokens_of(shards[number], tokenization))
        self.counts: dict[int, int] = {}

    def sequence(self, index: int) -> NDArray:
        epoch = 0
        while True:
            for number in _shuffled(self.num_shards, self.seed, self.name, epoch).tolist():
                if number not in self.counts:
                    self.counts[number] = len(self.tokens(number)) // self.length
                if index < self.counts[number]:
                    start = _shuffled(self.counts[number], self.seed, self.name, epoch, number)[index] * self.length
                    return self.tokens(number)[start : start + self.length]
                index -= self.counts[number]
            total = sum(self.counts.values())
            if not total:
                raise InputError(f"The corpus {self.name} has fewer than data.length={self.length} tokens to train on.")
            skipped_epochs, index = divmod(index, total)
            epoch += 1 + skipped_epochs
