"""Best-first search for a proof, one tactic at a time."""

import heapq
import itertools
import math
import time
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol

from paperrun.parts.language.backends import Backend, Request

Path = tuple[str, ...]
# From a proof state to tactics with their scores, which are log-probabilities for each token.
Proposer = Callable[[str], dict[str, float]]

_PROMPT = """Each Lean 4 proof state below is followed by a good next tactic.

Tactic state:
---
n : Nat
h : 3 * n + 2 = 14
⊢ n = 4
---
Next tactic:
---
omega
---

Tactic state:
---
p q : Prop
⊢ p ∧ q → q
---
Next tactic:
---
intro h
---

Tactic state:
---
⊢ 2 ^ 5 % 7 = 4
---
Next tactic:
---
decide
---

Tactic state:
---
{state}
---
Next tactic:
---
"""


class Outcome(NamedTuple):
    kind: Literal["proved", "open", "failed"]
    state: str = ""


class Prover(Protocol):
    def check(self, attempts: Sequence[tuple[str, Path]]) -> list[Outcome]:
        """What each list of tactics makes of its theorem's statement."""


class Found(NamedTuple):
    proof: Path | None
    expansions: int


def best_first(statement: str, state: str, prover: Prover, propose: Proposer, expansions: int, seconds: float) -> Found:
    """Llemma's best-first search: the next state to expand has the largest sum of tactic scores on its path.

    A tactic's score is its log-probability divided by its tokens. A proof must also pass when checked by itself.
    """
    order = itertools.count()
    visited: set[str] = set()
    deadline = time.monotonic() + seconds
    heap: list[tuple[float, int, str, Path]] = [(0.0, next(order), state, ())]
    while heap and len(visited) < expansions and time.monotonic() < deadline:
        cost, _, state, path = heapq.heappop(heap)
        if state in visited:
            continue
        visited.add(state)
        candidates = sorted(propose(state).items(), key=lambda pair: -pair[1])
        attempts = [(statement, (*path, tactic)) for tactic, _ in candidates]
        for (_, score), attempt, outcome in zip(candidates, attempts, prover.check(attempts), strict=True):
            if outcome.kind == "proved" and prover.check([attempt])[0].kind == "proved":
                return Found(attempt[1], len(visited))
            if outcome.kind == "open" and outcome.state not in visited:
                heapq.heappush(heap, (cost - score, next(order), outcome.state, attempt[1]))
    return Found(None, len(visited))


def model_proposer(backend: Backend, candidates: int, max_tokens: int, seed: int) -> Proposer:
    """Beam search. An endpoint has none, so it is sampled, and a tactic scores by the share of samples that give it."""

    def propose(state: str) -> dict[str, float]:
        kind: Literal["beams", "generate"] = "beams" if backend.has_probabilities else "generate"
        request = Request(
            _PROMPT.format(state=state),
            kind,
            n=candidates,
            temperature=1.0 if kind == "generate" else 0.0,
            max_tokens=max_tokens,
            stop=("---",),
            seed=seed,
        )
        (reply,) = backend.run([request])
        tactics = [text.strip() for text in reply.texts]
        scores = reply.scores or [math.log(tactics.count(tactic) / len(tactics)) for tactic in tactics]
        # Sorted, so that the best score of a repeated tactic comes last and stays.
        return {tactic: score for score, tactic in sorted(zip(scores, tactics, strict=True)) if tactic}

    return propose
