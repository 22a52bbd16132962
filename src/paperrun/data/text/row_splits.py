"""Which split each row of text falls into, so that no held-out text is trained on."""

import logging
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paperrun.common.errors import InputError
from paperrun.data.splitting.holdout import LEFT_OUT, TEST, TRAIN, VAL, Holdout, Keys, Splits
from paperrun.data.splitting.splits import SplitOptions, assign_splits

log = logging.getLogger(__name__)

# Shorter lines, such as headings, recur without being copies.
SHORTEST_COMPARED_LINE = 40


@dataclass(frozen=True)
class RowKeys:
    """All that splitting needs of N rows. Passages of plain text also have their L long lines."""

    # (N,): an index into SPLITS or UNASSIGNED, what `assign_splits` orders by, and the content keys.
    given: Splits
    keys: Keys
    content: Keys
    # (L,): each line's content key, and its row. A copy of a text is cut into other passages, but has the same lines.
    lines: Keys
    line_rows: NDArray[np.int64]

    def recurs(self) -> NDArray[np.bool_]:
        """(L,)"""
        _, distinct, counts = np.unique(self.lines, return_inverse=True, return_counts=True)
        return counts[distinct] > 1

    def is_made_of(self, is_marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """(N,): whether at least half of the row's lines are marked, (L,). Fewer may be boilerplate."""
        size = len(self.given)
        marked = np.bincount(self.line_rows[is_marked], minlength=size)
        return (marked > 0) & (2 * marked >= np.bincount(self.line_rows, minlength=size))

    def lines_of(self, is_chosen: NDArray[np.bool_]) -> Keys:
        return self.lines[is_chosen[self.line_rows]]


def _cut(rows: RowKeys, keys: Keys, options: SplitOptions) -> Splits:
    what = "groups" if options.group_column else "times" if options.time_column else "rows or passages"
    return assign_splits(rows.given, keys, options, what)


def named_splits(rows: RowKeys, options: SplitOptions, holdout: Holdout) -> Splits:
    splits = _cut(rows, rows.keys, options)
    holdout.note_seen(rows.content[splits < TEST])
    return splits


def own_splits(rows: RowKeys, options: SplitOptions, holdout: Holdout) -> Splits:
    compares_lines = len(rows.lines) > 0 and holdout.repeats in (None, "together")

    def cut(keys: Keys) -> Splits:
        if holdout.tests_whole and (rows.given == TEST).all():
            return rows.given
        splits = _cut(rows, keys, options)
        return _without_copies(splits, rows, holdout) if compares_lines else splits

    content = rows.content
    if compares_lines and holdout.seen_before and (seen := holdout.seen_before()) is not None:
        is_seen = np.isin(rows.lines, seen)
        # A passage with seen lines that are no boilerplate goes by one of them, so that the holdout knows it.
        is_marked = is_seen & (~rows.recurs() | rows.is_made_of(is_seen)[rows.line_rows])
        content = content.copy()
        content[rows.line_rows[is_marked]] = rows.lines[is_marked]
    by_column = bool(options.group_column or options.time_column)
    splits = holdout.split(rows.given, rows.keys, content, cut, by_column=by_column)
    holdout.note_seen(rows.lines_of(splits < TEST))
    return splits


def _without_copies(splits: Splits, rows: RowKeys, holdout: Holdout) -> Splits:
    """Leaves out the passages from which a held-out one could be learned."""
    kept = splits.copy()
    is_copy = rows.is_made_of(rows.recurs())
    for split, name in ((VAL, "validation"), (TRAIN, "training")):
        held_out = rows.lines_of(is_copy & (kept > split) & (kept != LEFT_OUT))
        sources = rows.line_rows[np.isin(rows.lines, held_out) & (kept == split)[rows.line_rows]]
        kept[sources] = LEFT_OUT
        if not (kept == split).any():
            raise InputError(
                f"Every {name} passage has lines of the text that is held out from it. Remove the copies, or set "
                "data.identical_rows=independent if equal lines are separate records."
            )
    if count := int((kept == LEFT_OUT).sum()):
        holdout.notes.append(f"{count:,} passages are left out, as their lines are also in the held-out text.")
        log.info("%s", holdout.notes[-1])
    return kept
