"""Few-shot answers to problems, in words or by a program, with voting."""

import logging
import statistics
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from paperrun.common.seeding import derive_seed
from paperrun.methods.llemma import grading
from paperrun.methods.llemma.exemplars import EXEMPLARS, Problem, Style
from paperrun.methods.llemma.programs import ProgramLimits, is_close, program_in, run_program
from paperrun.options import Count, Natural, Options, Positive, Share
from paperrun.parts.language.backends import Backend, Request
from paperrun.runner.base import Scores

log = logging.getLogger(__name__)

_SIGN_OFF = "I hope it is correct."
# The paper's, in words and with Python.
_SHOTS = {"competition": (4, 5), "word": (8, 8)}


class AnswerOptions(Options):
    shots: Natural | None
    max_tokens: Count
    # Samples to vote on, besides the greedy answer.
    votes: Natural
    program_votes: Natural
    temperature: Positive
    top_p: Share
    limit: Count | None


def asked(style: Style, problem: Problem) -> str:
    return f"Q: {problem.text}\nA:" if style == "word" else f"Problem:\n{problem.text}\n\nSolution:"


def continuation(style: Style, problem: Problem) -> str:
    return f" {problem.solution}" if style == "word" else f"\n{problem.solution}"


class Answerer:
    """With `limits`, the model writes programs, which are run."""

    def __init__(
        self, style: Style, exemplars: Sequence[Problem], options: AnswerOptions, limits: ProgramLimits | None
    ) -> None:
        self.style = style
        self.options = options
        self.limits = limits
        shots = _SHOTS[style][limits is not None] if options.shots is None else options.shots
        self.shown = [self._solved(problem) for problem in (EXEMPLARS[style] if limits else exemplars)[:shots]]
        self.same = is_close if limits else grading.are_equivalent
        self.votes = options.program_votes if limits else options.votes

    def _solved(self, problem: Problem) -> str:
        if self.limits:
            return f"{asked(self.style, problem)}\n{problem.program}"
        solved = asked(self.style, problem) + continuation(self.style, problem)
        if self.style == "competition":
            solved += f"\nFinal Answer: The final answer is ${problem.answer}$. {_SIGN_OFF}"
        return solved

    def _stops(self) -> tuple[str, ...]:
        if self.style == "competition":
            return _SIGN_OFF, "\nProblem:"
        # A program may have blank lines.
        return ("\nQ:",) if self.limits else ("\n\n", "\nQ:")

    def prompt(self, problem: Problem, backend: Backend) -> tuple[str, int]:
        """With as many exemplars as leave room for the answer, and their number."""
        for shots in range(len(self.shown), -1, -1):
            text = "\n\n".join([*self.shown[:shots], asked(self.style, problem)])
            if backend.fits(text, self.options.max_tokens):
                break
        return text, shots

    def write(self, problems: Sequence[Problem], backend: Backend, seed: int) -> list[dict[str, Any]]:
        """For each problem, `texts`: the greedy one, and then the samples."""
        options = self.options
        prompts = [self.prompt(problem, backend) for problem in problems]
        requests = []
        for text, _ in prompts:
            greedy = Request(text, max_tokens=options.max_tokens, stop=self._stops())
            requests.append(greedy)
            if self.votes:
                sampled = replace(greedy, n=self.votes, temperature=options.temperature, top_p=options.top_p)
                requests.append(replace(sampled, seed=derive_seed(seed, text)))
        pairs = list(zip(requests, backend.run(requests), strict=True))
        if errors := [reply.error for _, reply in pairs if reply.error]:
            log.warning("%d requests got no text and count as wrong, the first because of %s.", len(errors), errors[0])
        texts = iter([reply.texts or [""] * request.n for request, reply in pairs])
        return [{"shots": shots, "texts": next(texts) + (next(texts) if self.votes else [])} for _, shots in prompts]

    def _answer_in(self, text: str) -> str | None:
        if self.limits:
            return run_program(program_in(text), self.limits)
        return grading.stated_number(text) if self.style == "word" else grading.stated_expression(text)

    def graded(self, problem: Problem, written: dict[str, Any]) -> dict[str, Any]:
        """The greedy answer's accuracy and, with k samples, maj@k and the pass rate: the share that are right."""
        by_text = {text: self._answer_in(text) for text in set(written["texts"])}
        greedy, *sampled = (by_text[text] for text in written["texts"])
        votes = grading.majority(sampled, self.same)
        row = {"id": problem.id, "problem": problem.text, "gold": problem.answer, "answer": greedy}
        row |= {"majority": votes[0][0] if votes else None, "shots": written["shots"], "texts": written["texts"]}
        if problem.answer is None:
            return row
        scores: dict[str, float] = {"accuracy": greedy is not None and self.same(greedy, problem.answer)}
        if sampled:
            right = [count if self.same(answer, problem.answer) else 0 for answer, count in votes]
            scores |= {"majority_accuracy": bool(right and right[0]), "pass_rate": sum(right) / len(sampled)}
        return row | {"scores": {name: float(value) for name, value in scores.items()}}


def answer_scores(rows: Sequence[dict[str, Any]], prefix: str) -> Scores:
    graded = [row["scores"] for row in rows if "scores" in row]
    metrics = {f"{prefix}unparsable": statistics.fmean(row["answer"] is None for row in rows)}
    metrics[f"{prefix}shots"] = statistics.fmean(row["shots"] for row in rows)
    names = [name for name in (graded[0] if graded else ()) if all(name in scores for scores in graded)]
    return Scores(metrics, {f"{prefix}{name}": [scores[name] for scores in graded] for name in names})
