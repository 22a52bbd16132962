"""One call to an OpenAI-compatible server, and what its reply or its failure means."""

import email.utils
import json
import re
import time
from dataclasses import dataclass
from typing import Any

# The client adds headers from OPENAI_* variables, which are not meant for whatever server a run names.
_PLAIN_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")
_ABOUT_LENGTH = re.compile(r"context|too (long|large)|max_(\w+_)?tokens", re.IGNORECASE)
# Some servers give these a status other than 429.
_ABOUT_RATE = re.compile(r"rate.limit|too many requests", re.IGNORECASE)
# llama.cpp's requests share one context. When it is full, all that are in flight fail, however short they are.
_ABOUT_CROWDING = "Context size has been exceeded"
# Of vLLM, OpenRouter and DeepSeek: the server gave up half way, under a status of 200.
_BROKEN_OFF = ("abort", "error", "insufficient_system_resource")


class Failure(Exception):
    """`status` is None if no usable reply came."""

    def __init__(self, said: str, status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(f"status {status}, {said[:300]}" if status else said)
        self.status = status
        self.retry_after = retry_after
        self.is_rate_limit = status == 429 or (status in (400, 413) and bool(_ABOUT_RATE.search(said)))
        self.is_crowding = status == 500 and _ABOUT_CROWDING in said
        # llama.cpp has reported mistakes in a request with a 500.
        self.may_be_the_body = status in (400, 413, 422, 500) and not (self.is_rate_limit or self.is_crowding)
        self.is_about_length = self.may_be_the_body and bool(_ABOUT_LENGTH.search(said))
        self.is_refusal = self.may_be_the_body and (status != 500 or self.is_about_length)
        is_outage = status is None or status in (408, 409) or status >= 500
        self.may_pass = self.is_rate_limit or (is_outage and not self.is_refusal)


@dataclass(frozen=True)
class Choice:
    # Without the model's reasoning. None if it gave no answer: it was still reasoning, or was filtered.
    text: str | None
    has_reasoned: bool
    finish_reason: str | None


@dataclass(frozen=True)
class Completion:
    choices: list[Choice]
    prompt_tokens: int
    completion_tokens: int


def _retry_after(value: str) -> float:
    """The header holds seconds or a date."""
    try:
        is_number = value.replace(".", "", 1).isdecimal()
        return float(value) if is_number else email.utils.parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return 0


def _choice(choice: dict[str, Any], prompt: str, *, chat: bool, has_hidden_tokens: bool) -> Choice:
    finish_reason = choice.get("finish_reason")
    if finish_reason in _BROKEN_OFF:
        raise Failure(f"a reply that ended with finish_reason={finish_reason}")
    message = choice["message"] if chat else {"content": choice["text"]}
    text = message.get("content") or message.get("refusal") or ""
    has_reasoned = has_hidden_tokens or bool(message.get("reasoning_content") or message.get("reasoning"))
    if isinstance(text, list):
        # Mistral's reasoning models answer in chunks.
        has_reasoned |= any(chunk["type"] == "thinking" for chunk in text)
        text = "".join(chunk["text"] for chunk in text if chunk["type"] == "text")
    # Some chat templates write the opening tag themselves. A tag in the prompt may only have been repeated.
    if text.lstrip().startswith("<think>") or ("</think>" in text and "</think>" not in prompt):
        has_reasoned = True
        text = text.partition("</think>")[2]
    is_cut_short = finish_reason == "length" and not text.strip() and (has_reasoned or chat)
    if is_cut_short or (finish_reason == "content_filter" and not text):
        return Choice(None, has_reasoned or is_cut_short, finish_reason)
    # JSON can carry half a surrogate pair, which no file can.
    text = text.encode(errors="replace").decode()
    return Choice(text.lstrip() if has_reasoned else text, has_reasoned, finish_reason)


def _completion(content: dict[str, Any], prompt: str, *, chat: bool) -> Completion:
    usage = content.get("usage") or {}
    read, written, total = (int(usage.get(f"{kind}_tokens") or 0) for kind in ("prompt", "completion", "total"))
    # Gemini counts reasoning in the total alone.
    hidden = total - read - written if read else 0
    has_hidden_tokens = hidden > 0 or bool((usage.get("completion_tokens_details") or {}).get("reasoning_tokens"))
    choices = [_choice(one, prompt, chat=chat, has_hidden_tokens=has_hidden_tokens) for one in content["choices"]]
    if not choices:
        raise Failure("a reply without any choice")
    return Completion(choices, read, written + max(hidden, 0))


class Connection:
    """Safe to share between threads."""

    def __init__(self, base_url: str, key: str, *, chat: bool) -> None:
        import openai

        self.chat = chat
        self.route = "chat/completions" if chat else "completions"
        self._key = key
        # A redirect would send the prompt to a host that the user has not named.
        transport = openai.DefaultHttpxClient(follow_redirects=False, event_hooks={"request": [self._set_headers]})
        # The client's own retries cannot be stopped, and its waits cannot be set.
        self._client = openai.OpenAI(base_url=base_url, api_key="unused", max_retries=0, http_client=transport)

    def _set_headers(self, request: Any) -> None:
        for name in set(request.headers) - set(_PLAIN_HEADERS):
            del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    def complete(self, body: dict[str, Any], prompt: str, timeout_seconds: float) -> Completion:
        import openai

        try:
            text = self._client.post(self.route, body=body, cast_to=str, options={"timeout": timeout_seconds})
        except openai.APIStatusError as error:
            said = error.response.text.replace(self._key, "***") if self._key else error.response.text
            wait = _retry_after(error.response.headers.get("Retry-After", "").strip())
            raise Failure(" ".join(said.split()), error.status_code, wait) from None
        except openai.APITimeoutError:
            raise Failure(f"no reply within {timeout_seconds:g} s; see method.endpoint.timeout_seconds") from None
        except openai.APIConnectionError as error:
            raise Failure(type(error.__cause__ or error).__name__) from None
        try:
            return _completion(json.loads(text), prompt, chat=self.chat)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise Failure("a reply that is not a completion") from None
