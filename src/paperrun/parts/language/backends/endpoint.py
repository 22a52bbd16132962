"""A model behind an OpenAI-compatible server. Only a fault of a prompt itself costs its item."""

import functools
import logging
import os
import random
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self
from urllib.parse import urlparse

from pydantic import JsonValue, model_validator

from paperrun.common.errors import InputError, PaperrunError
from paperrun.common.files import value_digest
from paperrun.options import Count, NonNegative, Options, Positive
from paperrun.parts.language.backends.base import Backend, Reply, ReplyCache, Request
from paperrun.parts.language.backends.connection import Choice, Completion, Connection, Failure
from paperrun.parts.language.backends.dialect import Dialect

log = logging.getLogger(__name__)

_LONGEST_WAIT_SECONDS = 300
_RATE_WINDOW_SECONDS = 60
_RATE_PATIENCE_SECONDS = 600
_REASONING_TOKENS = 16384
_FEWEST_REASONING_TOKENS = 512
_REASONING_TIMEOUTS = 5
# A prompt that no server can object to, so what is refused with it is not the prompt's fault.
PROBE = "Reply with the word OK."
_PROBE_REASONING_TOKENS = 2048


class EndpointOptions(Options):
    # Up to and including /v1. There is no default host.
    url: str | None = None
    # The environment variable that holds the key.
    key_variable: str = "PAPERRUN_API_KEY"
    concurrency: Count = 8
    timeout_seconds: Positive = 120
    attempts: Count = 6
    # The first wait after a failure, which then doubles.
    backoff_seconds: NonNegative = 1
    max_prompt_characters: Count | None = None
    # What a reasoning model may spend before it answers. None is _REASONING_TOKENS.
    reasoning_tokens: Count | None = None
    # Changes to each request's body, made in this order.
    drop_fields: list[str] | None = None
    rename_fields: dict[str, str] | None = None
    add_fields: dict[str, JsonValue] | None = None

    # Of the whole group, because the error of a single option repeats its value.
    @model_validator(mode="after")
    def _has_a_plain_address(self) -> Self:
        if self.url is None:
            return self
        if any(mark in self.url for mark in "@?#"):
            raise ValueError(
                f"url is stored with the run, so it may have no password or query. Put the key in {self.key_variable}"
            )
        if urlparse(self.url).scheme not in ("http", "https") or not urlparse(self.url).hostname:
            raise ValueError("url should be an address such as http://localhost:8000/v1")
        return self


class _PromptRefused(Exception):
    """The server answers other prompts under the same settings."""


class Endpoint(Backend):
    def __init__(self, model: str, options: EndpointOptions, *, chat: bool, cache: ReplyCache | None = None) -> None:
        super().__init__(cache)
        self.model = model
        self.options = options
        self.chat = chat
        key = os.environ.get(options.key_variable, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{options.key_variable} holds characters that a key cannot have.")
        self._connection = Connection(str(options.url), key, chat=chat)
        self.url = f"{str(options.url).rstrip('/')}/{self._connection.route}"
        self._reasoning_tokens = options.reasoning_tokens or _REASONING_TOKENS
        # What has been learned about the server.
        self._dialect = Dialect()
        self._most_samples: int | None = None
        self._has_looked_for_reasoning = not chat
        self._places = threading.Semaphore(options.concurrency)
        self._spare_places = threading.Semaphore(options.concurrency - 1)
        self._learning = threading.RLock()
        self._is_stopping = threading.Event()

    def identity(self) -> Any:
        shaping = {"reasoning_tokens", "drop_fields", "rename_fields", "add_fields"}
        return [self.url, self.model, *self.options.model_dump(include=shaping, exclude_none=True).items()]

    def _digest(self, request: Request) -> str:
        # Under the plain digest, a cache can hold a model's reasoning in place of its answer.
        return value_digest([super()._digest(request), "answer"])

    def fits(self, prompt: str, max_tokens: int) -> bool:
        return len(prompt) <= (self.options.max_prompt_characters or len(prompt))

    def answer(self, requests: list[Request]) -> Iterator[tuple[int, Reply]]:
        if any(request.kind != "generate" for request in requests):
            raise InputError("An endpoint only writes text. Scoring options and beam search need a local model.")
        self._is_stopping.clear()
        with ThreadPoolExecutor(self.options.concurrency) as pool:
            futures = {pool.submit(self._reply, request): position for position, request in enumerate(requests)}
            try:
                # Replies that are paid for go to the cache before another's error ends the run.
                for future in as_completed(futures):
                    if future.exception() is None and (reply := future.result()):
                        yield futures[future], reply
                for future in futures:
                    future.result()
            finally:
                self._is_stopping.set()

    def _reply(self, request: Request) -> Reply | None:
        """None once another request has ended the run."""
        if self._is_stopping.is_set():
            return None
        reply = Reply()
        choices: list[Choice] = []
        try:
            while len(choices) < request.n:
                choices += self._more_choices(request, len(choices), reply)
            if all(choice.text is None for choice in choices):
                raise self._without_answer(request, choices[0])
        except _PromptRefused as refusal:
            log.warning("The endpoint does not answer one prompt: %s", refusal)
            return replace(reply, error=str(refusal))
        except Failure as failure:
            if self._is_stopping.is_set():
                return None
            self._is_stopping.set()
            if failure.may_pass:
                raise PaperrunError(f"{self.url} is not answering: {failure}\nResume the run once it is.") from None
            advice = f"Check the address, the model's name, and the key in {self.options.key_variable}."
            raise InputError(f"{self.url} refuses every request: {failure}\n{advice}") from None
        for choice in choices:
            reply.add(request, choice.text or "", ran_out=choice.finish_reason == "length")
        return reply

    def _more_choices(self, request: Request, done: int, cost: Reply) -> list[Choice]:
        """Some servers ignore `n`, so they may be too few. There are none if the dialect changed."""
        dialect = self._dialect
        count = asked = min(request.n - done, self._most_samples or request.n)
        room = self._reasoning_tokens
        has_probed = False
        while True:
            try:
                completion = self._with_retries(request, dialect, count, done, room)
                break
            except Failure as failure:
                if not failure.may_be_the_body:
                    raise
                has_spare_room = failure.is_refusal and dialect.reasons and room > _FEWEST_REASONING_TOKENS
                if has_spare_room and (failure.is_about_length or has_probed):
                    room //= 2
                elif count > 1:
                    count //= 2
                elif not has_probed:
                    # If the probe passes, the prompt gets one more try, in case the refusal was a passing one.
                    has_probed = True
                    if self._adapt(request, dialect, room):
                        return []
                elif failure.is_refusal:
                    raise _PromptRefused(str(failure)) from None
                else:
                    raise
        if count < asked and not has_probed:
            self._most_samples = count
        cost.calls += 1
        cost.prompt_tokens += completion.prompt_tokens
        cost.completion_tokens += completion.completion_tokens
        return [] if not dialect.reasons and self._finds_reasoning(completion) else completion.choices[:count]

    def _probe(self, request: Request, dialect: Dialect, room: int) -> Choice:
        room = min(room, _PROBE_REASONING_TOKENS)
        return self._with_retries(replace(request, prompt=PROBE), dialect, 1, 0, room).choices[0]

    def _adapt(self, request: Request, refused: Dialect, room: int) -> bool:
        """Whether the dialect is another now. Raises the server's refusal if it takes none."""
        refusals: list[Failure] = []

        def is_accepted(dialect: Dialect) -> bool:
            try:
                self._probe(request, dialect, room)
            except Failure as failure:
                if not failure.may_be_the_body:
                    raise
                refusals.append(failure)
                return False
            return True

        with self._learning:
            if self._dialect == refused and not is_accepted(refused):
                if (found := refused.nearest_accepted(functools.cache(is_accepted))) is None:
                    raise refusals[0]
                # The fault may have passed in the meantime, and had nothing to do with the fields.
                if not is_accepted(refused):
                    self._learn(found)
            return self._dialect != refused

    def _finds_reasoning(self, completion: Completion) -> bool:
        reasons = any(choice.has_reasoned for choice in completion.choices)
        if reasons or any(choice.finish_reason == "length" for choice in completion.choices):
            with self._learning:
                if not (reasons or self._dialect.reasons or self._has_looked_for_reasoning):
                    # Where the chat template opens the tag, only reasoning that reaches its end can be told apart.
                    reasons = self._reasons_on_the_probe()
                    self._has_looked_for_reasoning = True
                self._learn(replace(self._dialect, reasons=reasons or self._dialect.reasons))
                return self._dialect.reasons
        return False

    def _reasons_on_the_probe(self) -> bool:
        roomy = replace(self._dialect, reasons=True)
        try:
            return self._probe(Request(PROBE), roomy, self._reasoning_tokens).has_reasoned
        except Failure as failure:
            if not failure.is_refusal:
                raise
            return False

    def _learn(self, dialect: Dialect) -> None:
        if names := ", ".join(sorted(dialect.refused - self._dialect.refused)):
            log.warning("The endpoint refuses %s, so requests go without, and its own defaults hold.", names)
        if dialect.reasons and not self._dialect.reasons:
            log.info("The model reasons before it answers, and gets up to %d tokens for that.", self._reasoning_tokens)
        self._dialect = dialect

    def _without_answer(self, request: Request, choice: Choice) -> Exception:
        is_filtered = choice.finish_reason == "content_filter"
        cause = "the server's content filter" if is_filtered else "reasoning that did not end within its tokens"
        with suppress(_PromptRefused):
            choices: list[Choice] = []
            while not choices:
                choices = self._more_choices(replace(request, prompt=PROBE, n=1), 0, Reply())
            if choices[0].text is not None:
                return _PromptRefused(cause)
        self._is_stopping.set()
        advice = "" if is_filtered else " Raise method.endpoint.reasoning_tokens, or the server's context."
        return InputError(f"{self.url} answers no prompt, because of {cause}.{advice}")

    def _body(self, prompt: str, fields: dict[str, Any]) -> dict[str, Any]:
        options = self.options
        text = {"messages": [{"role": "user", "content": prompt}]} if self.chat else {"prompt": prompt}
        body = {"model": self.model, **text, **fields}
        kept = {name: value for name, value in body.items() if name not in (options.drop_fields or ())}
        renamed = {(options.rename_fields or {}).get(name, name): value for name, value in kept.items()}
        return renamed | (options.add_fields or {})

    def _with_retries(self, request: Request, dialect: Dialect, count: int, done: int, room: int) -> Completion:
        """A rate limit uses up time, and any other passing fault an attempt."""
        options = self.options
        body = self._body(request.prompt, dialect.fields(request, count, done, room))
        timeout = options.timeout_seconds * (_REASONING_TIMEOUTS if dialect.reasons else 1)
        faults = 0
        limited_seconds = 0.0
        while True:
            try:
                with self._places:
                    if self._is_stopping.is_set():
                        raise Failure("the run has stopped")
                    return self._connection.complete(body, request.prompt, timeout)
            except Failure as failure:
                if failure.is_crowding and self._spare_places.acquire(blocking=False):
                    log.info("The endpoint's context is full, so it gets one request fewer at a time.")
                    # For good.
                    self._places.acquire()
                    continue
                if failure.is_rate_limit:
                    is_over = limited_seconds >= _RATE_PATIENCE_SECONDS or "insufficient_quota" in str(failure)
                    backoff = min(max(limited_seconds, options.backoff_seconds, 1), _RATE_WINDOW_SECONDS)
                else:
                    faults += 1
                    # A 500 may be about `n`, and fewer samples are tried sooner than the same again.
                    is_over = faults == options.attempts or (failure.may_be_the_body and count > 1)
                    backoff = options.backoff_seconds * 2 ** (faults - 1)
                backoff *= random.SystemRandom().uniform(1, 1.5)
                wait = min(max(failure.retry_after, backoff), _LONGEST_WAIT_SECONDS)
                if is_over or not failure.may_pass or self._is_stopping.wait(wait):
                    raise
                limited_seconds += wait * failure.is_rate_limit
