"""Python's own reference manual, as English text that needs no download."""

import platform
import re
from collections.abc import Callable, Iterator
from functools import partial
from pydoc_data.topics import topics

from paperrun.common.files import value_digest
from paperrun.data.splitting.holdout import Holdout
from paperrun.data.splitting.splits import shuffle_keys
from paperrun.data.text.corpus import TextData, passages
from paperrun.data.text.record_files import Loaded
from paperrun.data.text.records import Chunk, cached_records
from paperrun.data.text.row_splits import named_splits


def paragraphs() -> Iterator[str]:
    """Unwrapped, without rules and table borders. Topics overlap, so each paragraph is given once."""
    seen = set()
    for _, text in sorted(topics.items()):
        for block in re.split(r"\n\s*\n", re.sub(r"(?m)^[ *=+\-|]{4,}$", "", text)):
            paragraph = " ".join(block.split())
            if paragraph and paragraph not in seen:
                seen.add(paragraph)
                yield paragraph


class PydocData(TextData):
    def load_splits(self, holdout: Holdout) -> Loaded:
        rows = list(passages(paragraphs()))

        def read(_note: Callable[[str], None]) -> list[Chunk]:
            return [Chunk.of({"text": rows}, shuffle_keys(rows, self.split.seed))]

        records = cached_records(
            ["pydoc", value_digest(rows), self.split.seed],
            read,
            partial(named_splits, options=self.split, holdout=holdout),
        )
        return Loaded(records, f"pydoc_data.topics of Python {platform.python_version()}")
