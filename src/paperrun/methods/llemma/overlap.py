"""Which test items occur in the training text, by windows of words."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Literal

from paperrun.methods.llemma.exemplars import Problem
from paperrun.runner.base import Scores

Window = int | Literal["whole"]
# A whole item is looked up by its first words.
_LEADING_WORDS = 8


def _windows(words: list[str], size: int) -> Iterator[tuple[str, ...]]:
    return zip(*(islice(words, start, None) for start in range(size)), strict=False)


class WindowIndex:
    """One table of all the items' windows, so that a document costs the same however many items there are."""

    def __init__(self, texts: Sequence[str], window: Window) -> None:
        self.window = window
        self.words = [text.split() for text in texts]
        self.tables: dict[int, dict[tuple[str, ...], list[int]]] = defaultdict(lambda: defaultdict(list))
        for number, words in enumerate(self.words):
            size = min(len(words), _LEADING_WORDS) if window == "whole" else window
            for gram in _windows(words[:size] if window == "whole" else words, size):
                self.tables[size][gram].append(number)

    def hits(self, document: str) -> set[int]:
        """Llemma's n-gram overlap: the numbers of the items that share a window of words with the document."""
        words = document.split()
        found = {
            number
            for size, table in self.tables.items()
            for gram in table.keys() & _windows(words, size)
            for number in table[gram]
        }
        if self.window != "whole" or not found:
            return found
        spaced = f" {' '.join(words)} "
        return {number for number in found if f" {' '.join(self.words[number])} " in spaced}


class Contamination:
    """Problems and solutions are checked apart."""

    def __init__(self, problems: Sequence[Problem], window: Window) -> None:
        self.problems = problems
        self.index = WindowIndex([text for problem in problems for text in (problem.text, problem.solution)], window)

    def scan(self, corpus: str, documents: Iterable[str]) -> dict[str, Any]:
        count = 0
        hits = []
        for count, document in enumerate(documents, 1):
            if found := self.index.hits(document):
                hits.append((count, sorted(found)))
        return {"corpus": corpus, "documents": count, "hits": hits}

    def rows(self, scans: Sequence[dict[str, Any]]) -> Iterator[tuple[str, str, str, int, int]]:
        """(id, part, corpus, shard, document)"""
        for scan in scans:
            for document, numbers in scan["hits"]:
                for number in numbers:
                    yield (
                        self.problems[number // 2].id,
                        ("problem", "solution")[number % 2],
                        scan["corpus"],
                        scan["shard"],
                        document,
                    )

    def scores(self, scans: Sequence[dict[str, Any]], answers: Sequence[dict[str, Any]]) -> Scores:
        hit = {number for scan in scans for _, numbers in scan["hits"] for number in numbers}
        shortest = 1 if self.index.window == "whole" else self.index.window
        metrics: dict[str, float] = {
            "documents": sum(scan["documents"] for scan in scans),
            "documents_hit": sum(len(scan["hits"]) for scan in scans),
        }
        for side, name in enumerate(("problems", "solutions")):
            metrics[f"{name}_hit"] = sum(number % 2 == side for number in hit)
            metrics[f"{name}_too_short"] = sum(len(words) < shortest for words in self.index.words[side::2])
        seen = {self.problems[number // 2].id for number in hit}
        graded = [row for row in answers if "scores" in row]
        for name, is_seen in (("accuracy_if_hit", True), ("accuracy_if_not_hit", False)):
            accuracies = [row["scores"]["accuracy"] for row in graded if (row["id"] in seen) == is_seen]
            if accuracies:
                metrics[name] = statistics.fmean(accuracies)
        return Scores(metrics, notes={"overlap_window": self.index.window})
