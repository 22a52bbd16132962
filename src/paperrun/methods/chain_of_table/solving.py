"""Questions advance side by side: each is a generator that yields requests and is sent their replies."""

from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, TypeVar

from paperrun.common.seeding import derive_seed
from paperrun.methods.chain_of_table import parsing
from paperrun.methods.chain_of_table.prompts import Prompt, Prompts, Task
from paperrun.methods.chain_of_table.table import Table
from paperrun.options import Count, Natural, NonNegative, Options
from paperrun.parts.language.backends import Backend, Reply, Request

_Value = TypeVar("_Value")
Asking = Generator[list[Request], list[Reply], _Value]


@dataclass(frozen=True)
class Question:
    table: Table
    text: str
    task: Task = "answer"
    id: str = ""
    # The right answers, if they are known, and their canonical forms where those differ.
    answers: tuple[str, ...] = ()
    canonical: tuple[str, ...] = ()


@dataclass
class Step:
    operation: str
    call: str | None = None
    # The new table, or why there is none.
    table: Table | None = None
    refusal: str | None = None


@dataclass
class Trace:
    steps: list[Step] = field(default_factory=list)
    reply: str = ""
    # None if the reply holds none, or the item failed.
    answer: str | None = None
    error: str | None = None
    counts: Counter[str] = field(default_factory=Counter)

    def as_plain(self) -> dict[str, Any]:
        return asdict(replace(self, counts=Counter())) | {"counts": {name: int(n) for name, n in self.counts.items()}}


class Decoding(Options):
    is_constrained: bool = False
    demonstrations: Natural = 4
    max_tokens: Count = 200
    # Of the stages that draw several samples.
    temperature: NonNegative = 1.0
    query_samples: Count = 1
    seed: int = 0


class ItemFailed(Exception):
    """This question gets no answer, and the others go on."""


class Dialogue:
    """One question's exchanges with the model."""

    def __init__(self, question: Question, backend: Backend, decoding: Decoding) -> None:
        self.question = question
        self.backend = backend
        self.decoding = decoding
        self.prompts = Prompts(question.task)
        self.trace = Trace()

    def fitted(self, prompt: Prompt, table: Table, room: int, question: str | None = None) -> str:
        """Drops demonstrations and then rows until the prompt fits, and never the question."""
        question = self.question.text if question is None else question
        most = min(self.decoding.demonstrations, len(prompt.demonstrations))
        for count in range(most, -1, -1):
            text = prompt.text(table, question, count)
            if self.backend.fits(text, room):
                self.trace.counts["cut_demonstrations"] |= count < most
                return text
        low, high = 0, len(table.rows)
        while high - low > 1:
            middle = (low + high) // 2
            if self.backend.fits(prompt.text(table.head(middle), question, 0), room):
                low = middle
            else:
                high = middle
        if not low:
            raise ItemFailed("the question and one row do not fit into the model's context")
        self.trace.counts["cut_demonstrations"] |= most > 0
        self.trace.counts["cut_rows"] = 1
        return prompt.text(table.head(low), question, 0)

    def send(self, requests: list[Request]) -> Asking[list[Reply]]:
        replies = (yield requests) if requests else []
        for reply in replies:
            used = {name: getattr(reply, name) for name in ("calls", "prompt_tokens", "completion_tokens")}
            self.trace.counts.update(used | {"samples": len(reply.texts)})
        if error := next((reply.error for reply in replies if reply.error), None):
            raise ItemFailed(error)
        return replies

    def request(self, prompt: Prompt, table: Table, samples: int = 1) -> Request:
        text = self.fitted(prompt, table, self.decoding.max_tokens)
        # A model that goes on past its answer starts another example.
        stop = ("\ntable caption :", "\ncol :", f"\n{self.prompts.noun}:", '\n{"c')
        temperature = self.decoding.temperature if samples > 1 else 0.0
        seed = derive_seed(self.decoding.seed, text)
        return Request(
            text, n=samples, temperature=temperature, max_tokens=self.decoding.max_tokens, stop=stop, seed=seed
        )

    def write(self, prompt: Prompt, table: Table, samples: int = 1) -> Asking[Reply]:
        request = self.request(prompt, table, samples)
        (reply,) = yield from self.send([request])
        if self.backend.chat:
            return reply
        # A model that continues text goes on to questions of its own, and answers them.
        texts = [parsing.first_example(text, request.prompt) for text in reply.texts]
        cut_off = [at for at in reply.cut_off if texts[at].split() == reply.texts[at].split()]
        return replace(reply, texts=texts, cut_off=cut_off)

    def weigh(self, prompt: Prompt, tables: Sequence[Table], options: Sequence[str]) -> Asking[list[list[float]]]:
        """The options' scores for each table, less those for an empty question, which are the model's bias."""
        room = max(len(option.encode()) for option in options) + 1
        texts = [
            self.fitted(prompt, Table(("",), ()), room, ""),
            *(self.fitted(prompt, table, room) for table in tables),
        ]
        bias, *replies = yield from self.send([Request(text, "score", tuple(options)) for text in texts])
        return [[score - base for score, base in zip(reply.scores, bias.scores, strict=True)] for reply in replies]

    def choose(self, prompt: Prompt, table: Table, options: Sequence[str]) -> Asking[str]:
        if len(options) == 1:
            return options[0]
        (scores,) = yield from self.weigh(prompt, [table], options)
        return options[scores.index(max(scores))]

    def conclude(self, table: Table, style: Literal["direct", "reasoned", "final"]) -> Asking[None]:
        """Query(T, Q): the answer, by a majority if there are several samples."""
        prompt = self.prompts.query(style)
        trace = self.trace
        is_verdict = self.question.task == "verify"
        if is_verdict and self.decoding.is_constrained and style != "reasoned":
            trace.reply = trace.answer = yield from self.choose(prompt, table, ("yes", "no"))
            return
        reply = yield from self.write(prompt, table, self.decoding.query_samples)
        # The first line of unfinished reasoning is a step, and no answer.
        unfinished = reply.cut_off if style == "reasoned" else []
        stated = [parsing.final_answer(text, must_be_marked=at in unfinished) for at, text in enumerate(reply.texts)]
        answers = [parsing.verdict(answer) if is_verdict else answer for answer in stated]
        trace.answer = most_common([answer for answer in answers if answer])
        trace.reply = reply.texts[answers.index(trace.answer) if trace.answer else 0]


def most_common(values: Sequence[Any]) -> Any:
    return Counter(values).most_common(1)[0][0] if values else None


class Solver:
    def __init__(self, decoding: Decoding | None = None) -> None:
        self.decoding = decoding or Decoding()

    def work(self, dialogue: Dialogue) -> Asking[None]:
        raise NotImplementedError


class Direct(Solver):
    """The baselines: one prompt with the whole table, with or without written reasoning."""

    def __init__(self, decoding: Decoding | None = None, *, reasons: bool = False) -> None:
        super().__init__(decoding)
        self.reasons = reasons

    def work(self, dialogue: Dialogue) -> Asking[None]:
        yield from dialogue.conclude(dialogue.question.table, "reasoned" if self.reasons else "direct")


def solve(questions: Sequence[Question], solver: Solver, backend: Backend) -> list[Trace]:
    dialogues = [Dialogue(question, backend, solver.decoding) for question in questions]
    running: list[tuple[Dialogue, Asking[None], Any]] = [
        (dialogue, solver.work(dialogue), None) for dialogue in dialogues
    ]
    while running:
        waiting = []
        for dialogue, work, replies in running:
            try:
                waiting.append((dialogue, work, work.send(replies)))
            except StopIteration:
                pass
            except ItemFailed as failure:
                dialogue.trace = replace(dialogue.trace, error=str(failure))
        answers = iter(backend.run([request for *_, requests in waiting for request in requests]))
        running = [(dialogue, work, [next(answers) for _ in requests]) for dialogue, work, requests in waiting]
    return [dialogue.trace for dialogue in dialogues]
