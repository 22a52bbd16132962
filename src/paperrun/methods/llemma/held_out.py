"""Keeps the test problems and the held-out documents out of the training mixture."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from paperrun.data.splitting.holdout import LEFT_OUT, TEST, TRAIN, Holdout, content_keys
from paperrun.methods.llemma.corpora import Corpus, Shard
from paperrun.methods.llemma.exemplars import Problem


def _is_new(shard: Shard, holdout: Holdout) -> bool:
    seen = holdout.seen_before() if holdout.seen_before else None
    return seen is not None and not np.isin(shard.content()[:, 0], seen).any()


def unseen_problems(
    problems: list[Problem], corpora: Sequence[Corpus], holdout: Holdout, *, is_own: bool
) -> list[Problem]:
    """Takes from the corpora what they may not keep, and returns the problems that stored weights have not seen.

    A training document counts as a problem if its first column is one. Named sets, unless `is_own`, stay as they are.
    """
    if is_own and holdout.tests_whole:
        for corpus in corpora:
            if corpus.training[0] is not corpus.shards[0] and _is_new(corpus.shards[0], holdout):
                corpus.held_out = [corpus.shards[0]]
    # (a corpus's list of shards, a position in it, the split)
    places = [
        (shards, at, split)
        for corpus in corpora
        for shards, split in ((corpus.training, TRAIN), (corpus.held_out, TEST))
        if split == TEST or not holdout.tests_whole
        for at in range(len(shards))
    ]
    asked = content_keys(problem.text for problem in problems)
    if is_own:
        pieces = [asked]
        for shards, at, split in places:
            whole, first = shards[at].content().T
            pieces.append(np.where(np.isin(first, asked) & (split == TRAIN), first, whole))
        sizes = list(map(len, pieces))
        given = np.repeat(np.array([TEST, *(split for *_, split in places)], np.int8), sizes)
        if (given == TEST).any():
            content = np.concatenate(pieces)
            is_kept = holdout.split(given, content, content, lambda _: given) != LEFT_OUT
            of_problems, *of_shards = np.split(is_kept, np.cumsum(sizes)[:-1])
            problems = list(compress(problems, of_problems))
            for (shards, at, _), of_shard in zip(places, of_shards, strict=True):
                shards[at] = shards[at].only(of_shard)
    trained = [shards[at].content().flatten() for shards, at, split in places if split == TRAIN]
    holdout.note_seen(np.concatenate([asked[:0], *trained]))
    return problems
