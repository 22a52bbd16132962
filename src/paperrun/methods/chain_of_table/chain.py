"""The loop: plan an operation, get its arguments, run it, and at the end ask about the table that is left."""

import math
import random
import re
from typing import Annotated, Any, Literal

from pydantic import Field

from paperrun.common.seeding import derive_seed
from paperrun.methods.chain_of_table import parsing
from paperrun.methods.chain_of_table.operations import (
    OPERATIONS,
    SORT_TYPES,
    Call,
    Operation,
    Refused,
    check_new_name,
    vote,
)
from paperrun.methods.chain_of_table.parsing import END
from paperrun.methods.chain_of_table.prompts import ROWS_SHOWN, order_name, parts
from paperrun.methods.chain_of_table.solving import Asking, Decoding, Dialogue, Solver, Step, most_common
from paperrun.methods.chain_of_table.table import Table
from paperrun.options import Count, Options
from paperrun.parts.language.backends import Request

_MOST_WORDS = 4
_LONGEST_CELL = 80


class ChainOptions(Options):
    operations: Annotated[tuple[Operation, ...], Field(min_length=1)] = OPERATIONS
    # fixed: each operation at most once, in the order of OPERATIONS.
    order: Literal["fixed", "free"] = "fixed"
    max_steps: Count = 5
    guards: Literal["authors", "minimal"] = "authors"
    selection_samples: Count = 8
    plan_samples: Count = 1
    # How constrained decoding turns each row's or column's probability into a set.
    selection: Literal["threshold", "vote"] = "threshold"


def substrings(cell: str) -> tuple[str, ...]:
    """The runs of up to four words or numbers."""
    words = list(re.finditer(r"\d+(?:[.,]\d+)*|[^\W\d]+", cell[:_LONGEST_CELL]))
    runs = (cell[first.start() : last.end()] for at, first in enumerate(words) for last in words[at : at + _MOST_WORDS])
    return tuple(dict.fromkeys(runs))


class Chain(Solver):
    """The paper's reasoning chain, for a table T, a question Q and the history H of calls.

    Until f = Plan(T, Q, H) is the end: a = Args(T, Q, f), T = f(T, a), and H gains (f, a). The answer is Query(T, Q).
    """

    def __init__(self, decoding: Decoding | None = None, options: ChainOptions | None = None) -> None:
        super().__init__(decoding)
        self.options = options or ChainOptions()
        self.strict = self.options.guards == "authors"

    def _legal(self, steps: list[Step]) -> list[str]:
        """What Plan may choose. A refused operation is not offered again, and the chain cannot end before it begins."""
        done = [step.operation for step in steps if step.table]
        refused = {step.operation for step in steps if not step.table}
        later = OPERATIONS.index(done[-1]) + 1 if done and self.options.order == "fixed" else 0
        legal: list[str] = [
            name for name in OPERATIONS[later:] if name in self.options.operations and name not in refused
        ]
        if len(done) >= self.options.max_steps or not legal:
            return [END]
        return [*legal, END] if done else legal

    def work(self, dialogue: Dialogue) -> Asking[None]:
        table = dialogue.question.table
        trace = dialogue.trace
        history: list[Call] = []
        get_arguments = self._scored if self.decoding.is_constrained else self._written
        while True:
            operation = yield from self._plan(dialogue, table, history)
            if operation == END:
                break
            step = Step(operation)
            trace.steps.append(step)
            try:
                arguments = yield from get_arguments(dialogue, operation, table)
                trace.counts.update(decisions=1, valid=arguments is not None)
                if arguments is None:
                    raise Refused("the reply holds no valid call")
                call = Call(operation, arguments)
                step.call = str(call)
                table = step.table = call.apply(table, strict=self.strict)
                history.append(call)
            except Refused as refusal:
                step.refusal = str(refusal)
        yield from dialogue.conclude(table, "final")

    def _plan(self, dialogue: Dialogue, table: Table, history: list[Call]) -> Asking[Any]:
        """Plan(T, Q, H): the next operation, or END."""
        legal = self._legal(dialogue.trace.steps)
        if len(legal) == 1:
            return legal[0]
        prompt = dialogue.prompts.plan(legal, history)
        if self.decoding.is_constrained:
            chosen = yield from dialogue.choose(prompt, table, legal)
        else:
            reply = yield from dialogue.write(prompt, table, self.options.plan_samples)
            chosen = most_common([name for text in reply.texts if (name := parsing.planned(text, legal))])
        dialogue.trace.counts.update(decisions=1, valid=chosen is not None)
        return chosen or END

    def _written(self, dialogue: Dialogue, operation: Operation, table: Table) -> Asking[tuple[Any, ...] | None]:
        """Args(T, Q, f) in the paper's way: the model explains itself and writes the call."""
        samples = self.options.selection_samples if operation.startswith("select") else 1
        texts = (yield from dialogue.write(dialogue.prompts.arguments(operation), table, samples)).texts
        if operation == "sort_by":
            return parsing.sorting(texts[0], table.header)
        if operation == "add_column":
            found = parsing.new_column(texts[0], min(ROWS_SHOWN[operation], len(table.rows)))
            return (yield from self._further_values(dialogue, table, *found)) if found else None
        is_rows = operation == "select_row"
        read: list[Any] = [
            parsing.rows(text, len(table.rows)) if is_rows else parsing.columns(text, operation, table.header)
            for text in texts
        ]
        sets = [members for members in read if members]
        if not sets:
            return None
        if operation == "group_by":
            return (sets[0][0],)
        return (_in_order(vote(sets), table, operation),)

    def _further_values(
        self, dialogue: Dialogue, table: Table, name: str, values: list[str]
    ) -> Asking[tuple[Any, ...]]:
        try:
            check_new_name(table, name, strict=self.strict)
        except Refused:
            # The call is refused for its name, so the other rows are not worth paying for.
            return name, tuple(values)
        rows = list(parts(table, "select_row").values())
        prompt = dialogue.prompts.next_value(name, list(zip(rows, values, strict=False)))
        replies = yield from dialogue.send([dialogue.request(prompt, row) for row in rows[len(values) :]])
        return name, (*values, *(parsing.first_line(reply.texts[0]) for reply in replies))

    def _scored(self, dialogue: Dialogue, operation: Operation, table: Table) -> Asking[tuple[Any, ...] | None]:
        """Args(T, Q, f) by constrained decoding: the model only ranks what is valid."""
        prompts = dialogue.prompts
        if operation.startswith("select"):
            members = parts(table, operation)
            scores = yield from dialogue.weigh(prompts.is_needed(operation), list(members.values()), ("yes", "no"))
            # sigmoid(yes - no), in a form that cannot overflow.
            chances = {
                member: (1 + math.tanh((yes - no) / 2)) / 2 for member, (yes, no) in zip(members, scores, strict=True)
            }
            return (_in_order(self._kept(chances, dialogue.question.text), table, operation),)
        name = yield from dialogue.choose(prompts.column(operation), table, table.header)
        column = parts(table, "select_column")[name]
        if operation == "group_by":
            return (name,)
        if operation == "sort_by":
            kinds = SORT_TYPES[:1] if self.strict else SORT_TYPES
            orders = {
                order_name(descending, kind): (descending, kind) for kind in kinds for descending in (False, True)
            }
            order = yield from dialogue.choose(prompts.order(), column, list(orders))
            return name, *orders[order]
        prompt = prompts.part_of_cell()
        requests = {}
        for cell in dict.fromkeys(column.column(0)):
            if options := substrings(cell):
                room = len(max(options, key=len).encode()) + 1
                text = dialogue.fitted(prompt, Table((name,), ((cell[:_LONGEST_CELL],),)), room)
                requests[cell] = Request(text, "choose", options)
        replies = yield from dialogue.send(list(requests.values()))
        chosen = {cell: reply.texts[0] for cell, reply in zip(requests, replies, strict=True)}
        return f"part of {name}", tuple(chosen.get(cell, cell) for cell in column.column(0))

    def _kept(self, chances: dict[Any, float], question: str) -> set[Any]:
        if self.options.selection == "threshold":
            return {member for member, chance in chances.items() if chance > 0.5}
        draws = random.Random(derive_seed(self.decoding.seed, question))
        samples = range(self.options.selection_samples)
        return vote([member for member, chance in chances.items() if draws.random() < chance] for _ in samples)


def _in_order(members: set[Any], table: Table, operation: Operation) -> tuple[Any, ...]:
    listed = tuple(member for member in parts(table, operation) if member in members)
    return ("*",) if "*" in members or not listed else listed
