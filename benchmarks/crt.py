"""Computing a batch's SelfBLEU is compared with fast-bleu, which must index all earlier texts again for each batch."""

import itertools
import random
from importlib.util import find_spec

from benchmarks.measure import aim, median_seconds, show
from paperrun.methods.crt import BleuArchive

BATCH = 128
REPEATS = 5
SIZES = (1000, 5000, 20000)
WEIGHTS = {order: [1 / order] * order for order in range(2, 6)}


def measure(size, text):
    from fast_bleu import BLEU

    stored = [text() for _ in range(size)]
    archive = BleuArchive()
    found = {"ours": [], "peer": []}
    archive.extend(stored)
    references = [line.split() for line in stored]
    batches = [[text() for _ in range(BATCH)] for _ in range(REPEATS)]

    def ours():
        batch = batches[len(found["ours"])]
        found["ours"].append(list(map(archive.similarity, batch)))
        archive.extend(batch)

    def peer():
        batch = [line.split() for line in batches[len(found["peer"])]]
        found["peer"].append(
            [sum(row) / 4 for row in zip(*BLEU(references, WEIGHTS).get_score(batch).values(), strict=True)]
        )
        references.extend(batch)

    times = median_seconds({"peer": peer, "ours": ours}, REPEATS)
    assert max(abs(a - b) for a, b in zip(found["ours"][-1], found["peer"][-1], strict=True)) < 1e-6
    if size == SIZES[-1]:
        aim(f"SelfBLEU at {size:,} texts, against fast-bleu", times["peer"] / times["ours"], 100)
    return [
        f"{size:,}",
        *(f"{1000 * seconds:.1f}" for seconds in times.values()),
        f"{times['peer'] / times['ours']:.0f}x",
    ]


if __name__ == "__main__":
    if not find_spec("fast_bleu"):
        print("Skipped. The peer needs a C++ compiler: .venv/bin/pip install fast-bleu")
    else:
        draws = random.Random(0)
        words = [f"w{rank}" for rank in range(5000)]
        zipf = list(itertools.accumulate(1 / rank for rank in range(1, 5001)))
        rows = [measure(size, lambda: " ".join(draws.choices(words, cum_weights=zipf, k=12))) for size in SIZES]
        show(
            f"Scoring and adding {BATCH} texts of 12 words", ["archive", "fast-bleu, ms", "paperrun, ms", "speed"], rows
        )
