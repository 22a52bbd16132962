"""A model behind an OpenAI-compatible server."""

import email.utils
import logging
import os
import random
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, Self
from urllib.parse import urlparse

import requests
from pydantic import model_validator

from paperrun.common.errors import InputError, PaperrunError
from paperrun.common.seeding import derive_seed
from paperrun.options import Count, NonNegative, Options, Positive
from paperrun.parts.language.backends.base import Backend, Reply, ReplyCache, Request

log = logging.getLogger(__name__)

_LONGEST_WAIT_SECONDS = 300
_MOST_STOPS = 4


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


class _Failure(Exception):
    def __init__(self, message: str, status: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.is_passing = status is None or status in (408, 409, 429) or status >= 500


def _retry_after(value: str | None) -> float | None:
    """The header holds seconds or a date."""
    try:
        text = (value or "").strip()
        is_number = text.replace(".", "", 1).isdecimal()
        return max(float(text) if is_number else email.utils.parsedate_to_datetime(text).timestamp() - time.time(), 0)
    except ValueError:
        return None


class Endpoint(Backend):
    def __init__(self, model: str, options: EndpointOptions, *, chat: bool, cache: ReplyCache | None = None) -> None:
        super().__init__(cache)
        self.model = model
        self.options = options
        self.chat = chat
        route = "chat/completions" if chat else "completions"
        self.url = f"{str(options.url).rstrip('/')}/{route}"
        self._key = os.environ.get(options.key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{options.key_variable} holds characters that a key cannot have.")
        self._takes_n = True
        self._is_stopping = threading.Event()
        self._per_thread = threading.local()

    def identity(self) -> Any:
        return [self.url, self.model]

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
        if self._is_stopping.is_set():
            return None
        reply = Reply()
        try:
            # Some servers ignore `n` and some refuse it.
            while missing := request.n - len(reply.texts):
                count = missing if self._takes_n else 1
                try:
                    self._with_retries(request, count, reply)
                except _Failure as failure:
                    if count == 1 or failure.is_passing:
                        raise
                    self._with_retries(request, 1, reply)
                    self._takes_n = False
        except _Failure as failure:
            if self._is_stopping.is_set():
                return None
            self._check_server()
            log.warning("The endpoint does not answer one request: %s", failure)
            return Reply(calls=reply.calls, error=str(failure))
        return reply

    def _check_server(self) -> None:
        """Tells a bad request, which costs one item, from an outage, which must not be scored as wrong answers."""
        try:
            self._call(Request("Hello", max_tokens=1), 1, Reply())
        except _Failure as failure:
            self._is_stopping.set()
            if failure.is_passing:
                raise PaperrunError(f"{self.url} is not answering: {failure}\nResume the run once it is.") from None
            advice = f"Check the address, the model's name, and the key in {self.options.key_variable}."
            raise InputError(f"{self.url} refuses every request: {failure}\n{advice}") from None

    def _with_retries(self, request: Request, count: int, reply: Reply) -> None:
        for attempt in range(self.options.attempts):
            try:
                return self._call(request, count, reply)
            except _Failure as failure:
                if not failure.is_passing or attempt + 1 == self.options.attempts:
                    raise
                backoff = self.options.backoff_seconds * 2**attempt * random.SystemRandom().uniform(1, 1.5)
                if self._is_stopping.wait(min(max(failure.retry_after or 0, backoff), _LONGEST_WAIT_SECONDS)):
                    raise
        return None

    def _body(self, request: Request, count: int, done: int) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self.model,
            "temperature": request.temperature,
            "max_tokens": request.max_tokens,
        }
        if self.chat:
            body["messages"] = [{"role": "user", "content": request.prompt}]
        else:
            body["prompt"] = request.prompt
        if request.temperature:
            body |= {"top_p": request.top_p, "seed": derive_seed(request.seed, done) % 2**31}
        if count > 1:
            body["n"] = count
        if request.stop:
            body["stop"] = request.stop[:_MOST_STOPS]
        return body

    def _call(self, request: Request, count: int, reply: Reply) -> None:
        """Adds between 1 and `count` texts to `reply`."""
        if not hasattr(self._per_thread, "session"):
            self._per_thread.session = requests.Session()
        try:
            # A redirect would send the prompt to a host that the user has not named.
            response = self._per_thread.session.post(
                self.url,
                json=self._body(request, count, len(reply.texts)),
                headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
                timeout=self.options.timeout_seconds,
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise _Failure(type(error).__name__) from None
        if response.status_code != 200:
            said = " ".join((response.text.replace(self._key, "***") if self._key else response.text).split())[:200]
            wait = _retry_after(response.headers.get("Retry-After"))
            raise _Failure(f"status {response.status_code}, {said}", response.status_code, wait)
        try:
            content = response.json()
            found = [choice["message"].get("content") if self.chat else choice["text"] for choice in content["choices"]]
            texts = [request.before_stop("" if text is None else text + "") for text in found[:count]]
            used = [int((content.get("usage") or {}).get(f"{kind}_tokens") or 0) for kind in ("prompt", "completion")]
        except (ValueError, KeyError, TypeError, AttributeError):
            raise _Failure("a reply that is not a completion") from None
        if not texts:
            raise _Failure("a reply without any choice")
        # JSON can carry half a surrogate pair, which no file can.
        reply.texts += [text.encode(errors="replace").decode() for text in texts]
        reply.calls += 1
        reply.prompt_tokens += used[0]
        reply.completion_tokens += used[1]
