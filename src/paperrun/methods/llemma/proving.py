"""A search for each theorem, beside what fixed tactics close in one step."""

import statistics
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from paperrun.methods.llemma.benchmarks import Theorem
from paperrun.methods.llemma.lean import LeanOptions
from paperrun.methods.llemma.search import Proposer, Prover, best_first, model_proposer
from paperrun.options import Count, Options, Positive
from paperrun.parts.language.backends import Backend
from paperrun.runner.base import Scores


class ProofOptions(Options):
    proposer: Literal["model", "fixed"]
    fixed_tactics: Annotated[list[str], Field(min_length=1)]
    candidates: Count
    max_tokens: Count
    expansions: Count
    seconds: Positive
    lean: LeanOptions


def _proposer(options: ProofOptions, backend: Callable[[], Backend], seed: int) -> Proposer:
    if options.proposer == "fixed":
        return lambda state: dict.fromkeys(options.fixed_tactics, -1.0)
    return model_proposer(backend(), options.candidates, options.max_tokens, seed)


def attempt(
    theorems: Sequence[Theorem], prover: Prover, options: ProofOptions, backend: Callable[[], Backend], seed: int
) -> list[dict[str, Any]]:
    rows = []
    starts = prover.check([(theorem.statement, ()) for theorem in theorems])
    supported = [theorem for theorem, start in zip(theorems, starts, strict=True) if start.kind == "open"]
    tried = [(theorem.statement, (tactic,)) for theorem in supported for tactic in options.fixed_tactics]
    outcomes = zip(tried, prover.check(tried), strict=True)
    closed = {statement for (statement, _), outcome in outcomes if outcome.kind == "proved"}
    for theorem, start in zip(theorems, starts, strict=True):
        row: dict[str, Any] = theorem._asdict() | {"is_supported": start.kind == "open", "proof": None, "expansions": 0}
        if row["is_supported"]:
            propose = _proposer(options, backend, seed)
            found = best_first(theorem.statement, start.state, prover, propose, options.expansions, options.seconds)
            row |= found._asdict()
        rows.append(row | {"closed_by_fixed_tactic": theorem.statement in closed})
    return rows


def proof_scores(rows: Sequence[dict[str, Any]]) -> Scores:
    """Shares of all theorems. Those that Lean cannot read count as unproved."""
    per_item: dict[str, Sequence[float]] = {
        "proved": [float(row["proof"] is not None) for row in rows],
        "proved_by_fixed_tactic": [float(row["closed_by_fixed_tactic"]) for row in rows],
    }
    return Scores({"unsupported_theorems": statistics.fmean(not row["is_supported"] for row in rows)}, per_item)
