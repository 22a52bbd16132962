"""The check of a corpus for overlap with test items is compared with a loop over the items."""

import random

from benchmarks.measure import median_seconds, show
from paperrun.methods.llemma import WindowIndex

WINDOW = 30


def overlap():
    draws = random.Random(0)
    words = [f"w{number}" for number in range(5000)]
    rows = []
    documents = [" ".join(draws.choices(words, k=1000)) for _ in range(200)]
    for count in (10, 1000, 10000):
        items = [draws.choices(words, k=60) for _ in range(count)]
        index = WindowIndex(list(map(" ".join, items)), WINDOW)
        windows = [{tuple(item[at : at + WINDOW]) for at in range(len(item) - WINDOW + 1)} for item in items]

        def each_item(windows=windows):
            for split in map(str.split, documents):
                found = {tuple(split[at : at + WINDOW]) for at in range(len(split) - WINDOW + 1)}
                yield [number for number, of_item in enumerate(windows) if not of_item.isdisjoint(found)]

        times = median_seconds(
            {"loop": lambda: list(each_item()), "ours": lambda index=index: list(map(index.hits, documents))}, 3
        )
        rows.append([f"{count:,}", *(f"{1000 * seconds:.0f}" for seconds in times.values())])
    show("200,000 words against the test items", ["items", "a loop over items, ms", "paperrun, ms"], rows)


if __name__ == "__main__":
    overlap()
