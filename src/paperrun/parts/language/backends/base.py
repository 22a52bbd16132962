"""Requests, replies, and the cache that keeps a run from paying for one twice."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal

import torch

from paperrun.common.files import value_digest, write_text


@dataclass(frozen=True)
class Request:
    """`generate` gives `n` samples, and `beams` the `n` best texts that beam search finds.

    `score` gives each option's mean token log-probability, and `choose` decodes greedily within the options.
    """

    prompt: str
    kind: Literal["generate", "beams", "score", "choose"] = "generate"
    options: tuple[str, ...] = ()
    n: int = 1
    temperature: float = 0.0
    top_p: float = 1.0
    max_tokens: int = 200
    # A text ends before the first of these.
    stop: tuple[str, ...] = ()
    seed: int = 0


@dataclass
class Reply:
    """The counts are what the reply cost when it was made, also if it now comes from the cache."""

    texts: list[str] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    # Why this one request has no answer.
    error: str | None = None
    # The positions of the texts that ran out of tokens before their end or a stop.
    cut_off: list[int] = field(default_factory=list)

    def add(self, request: Request, written: str, *, ran_out: bool) -> None:
        """Keeps what was `written` before the request's first stop."""
        text = written[: min((written.find(mark) for mark in request.stop if mark in written), default=len(written))]
        if ran_out and text == written:
            self.cut_off.append(len(self.texts))
        self.texts.append(text)


@dataclass(frozen=True)
class ReplyCache:
    """A file for each reply, named after the digest of its request and, where there is one, of its scope."""

    folder: Path
    # Who may reuse them. A server can put another model behind the same name, so its replies are not for everyone.
    scope: str | None = None
    # Whether to fall back on the latest reply of any scope.
    takes_any: bool = False

    def _file(self, digest: str) -> Path:
        scope = "" if self.scope is None else f"-{value_digest(self.scope)[:16]}"
        return self.folder / digest[:2] / f"{digest[2:40]}{scope}.json"

    def read(self, digest: str) -> Reply | None:
        """A damaged or incomplete entry is asked for again."""
        file = self._file(digest)
        try:
            if self.takes_any and not file.exists():
                file = max(file.parent.glob(f"{digest[2:40]}*.json"), key=lambda other: other.stat().st_mtime_ns)
            stored = json.loads(file.read_text())
            return Reply(*(stored[part.name] for part in fields(Reply)))
        except (OSError, ValueError, TypeError, KeyError):
            return None

    def write(self, digest: str, reply: Reply) -> None:
        write_text(self._file(digest), json.dumps(asdict(reply)))


class Backend:
    # Whether it takes `score`, `choose` and `beams`.
    has_probabilities = False
    # Whether a prompt is a user's message, or plain text to continue.
    chat = True

    def __init__(self, cache: ReplyCache | None) -> None:
        self.cache = cache
        # What this process has paid for, and what it has not had to.
        self.new_replies = self.cached_replies = 0

    def identity(self) -> Any:
        """Everything besides the request that a reply depends on."""
        raise NotImplementedError

    def answer(self, requests: list[Request]) -> Iterator[tuple[int, Reply]]:
        """(position, reply), as soon as each is ready."""
        raise NotImplementedError

    def fits(self, prompt: str, max_tokens: int) -> bool:
        raise NotImplementedError

    def move_to(self, device: torch.device) -> None:
        """Called before work on `device`."""

    def _digest(self, request: Request) -> str:
        return value_digest([self.identity(), asdict(request)])

    def run(self, requests: Sequence[Request]) -> list[Reply]:
        # Without sampling, every seed has the same reply.
        requests = [request if request.temperature else replace(request, seed=0) for request in requests]
        replies: dict[Request, Reply] = {}
        missing = []
        for request in dict.fromkeys(requests):
            if self.cache and (stored := self.cache.read(self._digest(request))):
                replies[request] = stored
            else:
                missing.append(request)
        self.cached_replies += len(replies)
        self.new_replies += len(missing)
        if missing:
            for position, reply in self.answer(missing):
                replies[missing[position]] = reply
                if self.cache and reply.error is None:
                    self.cache.write(self._digest(missing[position]), reply)
        return [replies[request] for request in requests]
