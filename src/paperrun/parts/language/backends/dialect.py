"""The fields that one server takes, found by trying, since no two servers word their refusals alike."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from paperrun.common.seeding import derive_seed
from paperrun.parts.language.backends.base import Request

# The most valued first, as a server may take either of two but not both.
_OPTIONAL_FIELDS = ("temperature", "top_p", "seed", "stop")
_MOST_STOPS = 4


@dataclass(frozen=True)
class Dialect:
    refused: frozenset[str] = frozenset()
    limit_field: str = "max_tokens"
    # Whether the model reasons before it answers.
    reasons: bool = False

    def fields(self, request: Request, count: int, done: int, reasoning_tokens: int) -> dict[str, Any]:
        """For `count` samples, after `done` of them."""
        fields: dict[str, Any] = {
            "temperature": request.temperature,
            self.limit_field: request.max_tokens + self.reasons * reasoning_tokens,
        }
        if request.temperature:
            fields |= {"top_p": request.top_p, "seed": derive_seed(request.seed, done) % 2**31}
        if count > 1:
            fields["n"] = count
        # Servers apply stop strings to the reasoning too.
        if request.stop and not self.reasons:
            fields["stop"] = request.stop[:_MOST_STOPS]
        return {name: value for name, value in fields.items() if name not in self.refused}

    def nearest_accepted(self, is_accepted: Callable[["Dialect"], bool]) -> "Dialect | None":
        """Leaves out all that is optional, and then puts back each field that the server lets through."""
        bare = replace(self, refused=frozenset(_OPTIONAL_FIELDS))
        # Only OpenAI's reasoning models insist on this name.
        renamed = replace(bare, limit_field="max_completion_tokens", reasons=True)
        found = next(filter(is_accepted, (bare, renamed)), None)
        for name in _OPTIONAL_FIELDS:
            if found and name not in self.refused:
                fuller = replace(found, refused=found.refused - {name})
                found = fuller if is_accepted(fuller) else found
        return found
