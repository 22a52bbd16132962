"""SelfBLEU: the mean of BLEU-2 to BLEU-5, as NLTK computes them with its first smoothing method.

Of its references, BLEU needs only each n-gram's largest count in any one of them, and their lengths. So scoring a
text against an archive, and adding it, cost the same however large the archive is.
"""

import bisect
import functools
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

_ORDERS = 5
_SMOOTHED_MATCHES = 0.1
_TOKEN = re.compile(r"\w+|[^\w\s]")
# An n-gram, and which occurrence in its text this is. Clipped counts are then the size of an intersection.
Gram = tuple[str | int, ...]


@functools.lru_cache(maxsize=8192)
def _grams(text: str) -> tuple[frozenset[Gram], ...]:
    """For each order. Words and punctuation marks are tokens, and case counts."""
    words = _TOKEN.findall(text)
    orders = []
    for size in range(1, _ORDERS + 1):
        found: list[Gram] = list(zip(*(words[start:] for start in range(size)), strict=False))
        if len(distinct := frozenset(found)) < len(found):
            distinct |= {(*gram, time) for gram, count in Counter(found).items() for time in range(1, count)}
        orders.append(distinct)
    return tuple(orders)


def _length(orders: tuple[frozenset[Gram], ...]) -> int:
    """A text's number of tokens, from its `_grams`."""
    return len(orders[0])


def _self_bleu(matches: Sequence[int], length: int, reference_lengths: Sequence[int]) -> float:
    """The paper's SelfBLEU novelty term, SB = mean over N = 2..5 of BP exp((1 / N) sum_{n <= N} ln p_n).

    p_n = matches[n - 1] / max(1, length - n + 1), where no match counts as 0.1. BP = min(1, exp(1 - r / length)),
    with r the nearest of the sorted `reference_lengths`, and the shorter on a tie.
    """
    if not matches[0]:
        return 0.0
    at = bisect.bisect_left(reference_lengths, length)
    nearest = min(reference_lengths[max(at - 1, 0) : at + 1], key=lambda reference: abs(reference - length))
    log_precisions = 0.0
    total = 0.0
    for order, count in enumerate(matches, 1):
        log_precisions += math.log((count or _SMOOTHED_MATCHES) / max(1, length - order + 1))
        if order > 1:
            total += math.exp(log_precisions / order)
    return math.exp(min(0, 1 - nearest / length)) * total / (_ORDERS - 1)


class BleuArchive:
    def __init__(self) -> None:
        self.grams: list[set[Gram]] = [set() for _ in range(_ORDERS)]
        self.lengths: list[int] = []

    def similarity(self, text: str) -> float:
        """SB(text), in [0, 1], with every archived text as a reference."""
        orders = _grams(text)
        matches = [len(grams & known) for grams, known in zip(orders, self.grams, strict=True)]
        return _self_bleu(matches, _length(orders), self.lengths)

    def extend(self, texts: Iterable[str]) -> None:
        for orders in map(_grams, texts):
            for grams, known in zip(orders, self.grams, strict=True):
                known |= grams
            if _length(orders) not in self.lengths:
                bisect.insort(self.lengths, _length(orders))


def leave_one_out(texts: Sequence[str]) -> list[float]:
    """SB of each text, with all the others as its references."""
    seen: set[Gram] = set()
    # Those in two texts or more, and so in a reference of each text that has them.
    shared: set[Gram] = set()
    by_text = list(map(_grams, texts))
    for orders in by_text:
        for grams in orders:
            shared |= grams & seen
            seen |= grams
    counts = Counter(map(_length, by_text))
    other_lengths = {length: sorted(counts - Counter([length])) for length in counts}
    return [
        _self_bleu([len(grams & shared) for grams in orders], _length(orders), other_lengths[_length(orders)])
        for orders in by_text
    ]
