"""A search for each theorem, beside what fixed tactics close in one step."""

import logging
import re
import statistics
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from paperrun.methods.llemma.benchmarks import Theorem
from paperrun.methods.llemma.lean import LeanOptions
from paperrun.methods.llemma.search import Outcome, Proposer, Prover, best_first, model_proposer
from paperrun.options import Count, Options, Positive
from paperrun.parts.language.backends import Backend
from paperrun.runner.base import Scores

log = logging.getLogger(__name__)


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


def in_current_syntax(statement: str) -> str:
    """Mathlib has replaced `∑ x in s` with `∑ x ∈ s`, and `Complex.abs` with the norm, which it equalled."""
    statement = re.sub(r"([∑∏][^,∈]*?\s)in(?=\s)", r"\1∈", statement)
    return re.sub(r"\bComplex\.abs\b", "Norm.norm", statement)


def _opened(theorems: Sequence[Theorem], prover: Prover) -> list[tuple[Theorem, Outcome]]:
    """Each theorem with its first state. Only what Lean cannot read is translated, so an old Mathlib works too."""
    opened = list(zip(theorems, prover.check([(theorem.statement, ()) for theorem in theorems]), strict=True))
    translated = {
        at: theorem._replace(statement=statement)
        for at, (theorem, start) in enumerate(opened)
        if start.kind != "open" and (statement := in_current_syntax(theorem.statement)) != theorem.statement
    }
    starts = prover.check([(theorem.statement, ()) for theorem in translated.values()])
    for (at, theorem), start in zip(translated.items(), starts, strict=True):
        if start.kind == "open":
            opened[at] = theorem, start
    return opened


def attempt(
    theorems: Sequence[Theorem], prover: Prover, options: ProofOptions, backend: Callable[[], Backend], seed: int
) -> list[dict[str, Any]]:
    rows = []
    opened = _opened(theorems, prover)
    supported = [theorem for theorem, start in opened if start.kind == "open"]
    tried = [(theorem.statement, (tactic,)) for theorem in supported for tactic in options.fixed_tactics]
    outcomes = zip(tried, prover.check(tried), strict=True)
    closed = {statement for (statement, _), outcome in outcomes if outcome.kind == "proved"}
    for theorem, start in opened:
        row: dict[str, Any] = theorem._asdict() | {"is_supported": start.kind == "open", "proof": None, "expansions": 0}
        if row["is_supported"]:
            propose = _proposer(options, backend, seed)
            found = best_first(theorem.statement, start.state, prover, propose, options.expansions, options.seconds)
            row |= found._asdict()
        rows.append(row | {"closed_by_fixed_tactic": theorem.statement in closed})
    return rows


def proof_scores(rows: Sequence[dict[str, Any]]) -> Scores:
    """Each theorem is proved, or its search failed, or Lean cannot read it, and those three shares sum to 1."""
    per_item: dict[str, Sequence[float]] = {
        "proved": [float(row["proof"] is not None) for row in rows],
        "proved_by_fixed_tactic": [float(row["closed_by_fixed_tactic"]) for row in rows],
    }
    searched = [row["proof"] is not None for row in rows if row["is_supported"]]
    unread = len(rows) - len(searched)
    metrics = {"unsupported_theorems": unread / len(rows), "failed_proofs": searched.count(False) / len(rows)}
    if searched:
        metrics["proved_of_supported"] = statistics.fmean(searched)
    if unread:
        log.warning(
            "Lean cannot read %d of %d statements, so no proof of them was sought. "
            "See method.proofs.lean.header and project_path.",
            *(unread, len(rows)),
        )
    return Scores(metrics, per_item)
