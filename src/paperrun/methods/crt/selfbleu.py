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
    words, orders = _TOKEN.findall(text), []
    for size in range(1, _ORDERS + 1):
        found: list[Gram] = list(zip(*(words[start:] for start in range(size)), strict=False))
        if len(distinct := frozenset(found)) < len(found):
            distinct |= {(*gram, time) for gram, count in Counter(found).items() for time in range(1, count)}
        orders.append(distinct)
    return tuple(orders)


def _self_bleu(matches: Sequence[int], length: int, reference_lengths: Sequence[int]) -> float:
    """`reference_lengths` is sorted."""
    if not matches[0]:
        return 0.0
    at = bisect.bisect_left(reference_lengths, length)
    nearest = min(reference_lengths[max(at - 1, 0) : at + 1], key=lambda own: abs(own - length))
    log_precisions, total = 0.0, 0.0
    for order, count in enumerate(matches, 1):
        log_precisions += math.log((count or _SMOOTHED_MATCHES) / max(1, length - order + 1))
        total += math.exp(log_precisions / order) * (order > 1)
    return math.exp(min(0, 1 - nearest / length)) * total / (_ORDERS - 1)


class BleuArchive:
    def __init__(self) -> None:
        self.grams: list[set[Gram]] = [set() for _ in range(_ORDERS)]
        self.lengths: list[int] = []

    def similarity(self, text: str) -> float:
        own = _grams(text)
        return _self_bleu(
            [len(some & known) for some, known in zip(own, self.grams, strict=True)], len(own[0]), self.lengths
        )

    def extend(self, texts: Iterable[str]) -> None:
        for own in map(_grams, texts):
            for some, known in zip(own, self.grams, strict=True):
                known |= some
            if len(own[0]) not in self.lengths:
                bisect.insort(self.lengths, len(own[0]))


def leave_one_out(texts: Sequence[str]) -> list[float]:
    """Each text against all the others."""
    grams, seen, shared = list(map(_grams, texts)), set[Gram](), set[Gram]()
    for some in (some for own in grams for some in own):
        shared |= some & seen
        seen |= some
    counts = Counter(len(own[0]) for own in grams)
    others = {length: sorted(counts - Counter([length])) for length in counts}
    return [_self_bleu([len(some & shared) for some in own], len(own[0]), others[len(own[0])]) for own in grams]
