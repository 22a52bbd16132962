"""Llemma's whole evaluation, on a model as it is. Each task that the data allows is a set of items."""

import functools
import logging
from pathlib import Path
from typing import Any, Literal

from torch import nn

from paperrun.common.errors import InputError
from paperrun.common.files import write_json_lines
from paperrun.data.base import Batch, Evaluation, ItemSet
from paperrun.data.sourcing import pretrained
from paperrun.data.text.tokens import Tokenization
from paperrun.methods.llemma import outputs as written
from paperrun.methods.llemma.answering import Answerer, AnswerOptions, answer_scores
from paperrun.methods.llemma.data import Mathematics
from paperrun.methods.llemma.lean import Lean
from paperrun.methods.llemma.overlap import Contamination
from paperrun.methods.llemma.perplexity import Scored, perplexity, solution_sequence, summed_losses
from paperrun.methods.llemma.programs import ProgramLimits, require_confinement
from paperrun.methods.llemma.proving import ProofOptions, attempt, proof_scores
from paperrun.options import Count, checked
from paperrun.parts.language.backends import Backend, BackendOptions, EndpointOptions, Local, open_backend
from paperrun.parts.language.token_losses.cost import TokenCost
from paperrun.parts.language.token_losses.network import LossNetwork
from paperrun.parts.language.token_losses.objectives import MLE
from paperrun.parts.model_loading import Dtype, Weights
from paperrun.runner.base import Items, Method, Outputs, Scores

log = logging.getLogger(__name__)

Task = Literal["perplexity", "answers", "programs", "proofs", "overlap"]
_ANSWERING = {"answers": "", "programs": "program_"}


class MathsEvaluation(Method):
    backend: Backend

    @checked
    def __init__(
        self,
        *,
        model: str,
        backend: BackendOptions,
        endpoint: EndpointOptions,
        tasks: list[Task],
        answers: AnswerOptions,
        programs: ProgramLimits,
        proofs: ProofOptions,
        window: Count | Literal["whole"],
        generations_path: str | None,
        dtype: Dtype | None = None,
    ) -> None:
        super().__init__()
        self.model = model
        self.weights_dtype = dtype
        self.backend_options = backend
        self.endpoint = endpoint
        self.asked = tasks
        self.answers = answers
        self.programs = programs
        self.proofs = proofs
        self.window = window
        self.generations = Path(generations_path) if generations_path else None

    def _possible_tasks(self, data: Mathematics) -> list[Task]:
        is_fresh = self.generations is None
        has_text = data.corpora or any(problem.solution for problem in data.problems)
        possible = {
            "perplexity": is_fresh and not self.endpoint.url and has_text,
            "answers": data.problems,
            "programs": data.problems,
            "proofs": is_fresh and data.theorems,
            "overlap": data.problems and data.corpora,
        }
        tasks = [task for task in self.asked if possible[task]]
        if not tasks:
            raise InputError(
                f"None of method.tasks={self.asked} can run on this data. answers and programs need problems, proofs "
                "need theorems, overlap needs problems and corpora, and perplexity a local model and text."
            )
        if left_out := [task for task in self.asked if task not in tasks]:
            log.info("Left out, as the data or the model does not allow it: %s", ", ".join(left_out))
        return tasks

    def load_backend(self) -> Backend | None:
        writes = self.generations is None and any(task in self.tasks for task in _ANSWERING)
        is_needed = writes or "perplexity" in self.tasks or ("proofs" in self.tasks and self.proofs.proposer == "model")
        if not is_needed:
            return None
        weights = Weights(self.weights_dtype, self.is_sharded)
        return open_backend(self.model, self.backend_options, self.endpoint, self.reply_scope, weights)

    def shard_units(self) -> list[nn.Module]:
        return [*self.network.blocks(), self.network] if hasattr(self, "network") else []

    def build(self, data: Mathematics) -> None:
        self.data = data
        self.tasks = self._possible_tasks(data)
        data.method_items = self.item_sets
        if "programs" in self.tasks:
            require_confinement()
        self.prover = Lean(self.proofs.lean) if "proofs" in self.tasks else None
        self.contamination = Contamination(data.problems, self.window) if "overlap" in self.tasks else None
        self.shards = [(name, at) for name, corpus in data.corpora.items() for at in range(len(corpus.shards))]
        limits = {"answers": None, "programs": self.programs}
        self.answerers: dict[str, Answerer] = {
            task: Answerer(data.style, data.exemplars, self.answers, limits[task])
            for task in self.tasks
            if task in limits
        }
        self.stored: dict[str, dict[int, dict[str, Any]]] = {}
        if self.generations:
            for task in self.answerers:
                self.stored[task] = written.read_generations(self.generations / f"{task}.jsonl", data.problems)
        self.scored: dict[str, list[Scored]] = {}
        if backend := self.load_backend():
            self.backend = backend
        if isinstance(backend, Local):
            self._prepare_perplexity(backend)

    def _prepare_perplexity(self, backend: Local) -> None:
        if not backend.is_causal or backend.tokenizer.eos_token_id is None:
            raise InputError(f"{self.model} is not a causal language model with an end-of-text token.")
        self.network = LossNetwork(backend.model, MLE(), TokenCost(None))
        tokenization = Tokenization(backend.tokenizer, pretrained.revision(self.model), backend.context)
        self.data.tokenize_with(tokenization)
        if "perplexity" in self.tasks:
            self.scored = {
                f"perplexity_{name}": [(tokens, 1) for tokens in self.data.held_out_sequences(name)]
                for name in self.data.corpora
            }
            solved = [problem for problem in self.data.problems if problem.solution]
            self.scored["solution_perplexity"] = [
                solution_sequence(self.data.style, problem, tokenization) for problem in solved
            ]

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        data = self.data
        limit = data.item_limit
        items = functools.partial(ItemSet, batch_size=data.eval_batch_size, fetch=lambda numbers: {})
        sets = {}
        for name, sequences in self.scored.items():
            is_solutions = name == "solution_perplexity"
            if sequences and (evaluation == "test" or (evaluation == "val" and not is_solutions)):
                sets[name] = items(len(sequences), batch_size=2, limit=limit if is_solutions else None)
        if evaluation == "val":
            return sets
        fewest = None if data.has_only_items else min(filter(None, (limit, self.answers.limit)), default=None)
        for task in self.answerers:
            sets[task] = items(len(self.stored[task])) if self.stored else items(len(data.problems), limit=fewest)
        if self.prover:
            sets["proofs"] = items(len(data.theorems), limit=limit)
        if self.contamination:
            sets["overlap"] = items(len(self.shards), batch_size=1)
        return sets

    def _moved_backend(self) -> Backend:
        self.backend.move_to(self.device)
        return self.backend

    def _answered(self, task: str, numbers: list[int]) -> list[dict[str, Any]]:
        answerer = self.answerers[task]
        if self.stored:
            stored = list(self.stored[task].items())
            problems = [self.data.problems[stored[at][0]] for at in numbers]
            texts = [stored[at][1] for at in numbers]
        else:
            problems = [self.data.problems[at] for at in numbers]
            texts = answerer.write(problems, self._moved_backend(), self.seed)
        return list(map(answerer.graded, problems, texts))

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        name = batch["set"]
        numbers = batch["index"]
        if name in self.scored:
            return summed_losses(self.network, [self.scored[name][at] for at in numbers], self.device)
        if name in self.answerers:
            return {"row": self._answered(name, numbers)}
        if name == "proofs" and self.prover:
            theorems = [self.data.theorems[at] for at in numbers]
            return {"row": attempt(theorems, self.prover, self.proofs, self._moved_backend, self.seed)}
        assert self.contamination is not None
        corpus, shard = self.shards[numbers[0]]
        scan = self.contamination.scan(corpus, self.data.corpora[corpus].shards[shard].documents())
        return {"row": [scan | {"shard": shard}]}

    predict_step = test_step

    def _perplexities(self, items: Items) -> dict[str, float]:
        return {name: perplexity(items[name]) for name in self.scored if name in items}

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        parts = [answer_scores(items[task]["row"], prefix) for task, prefix in _ANSWERING.items() if task in items]
        if "proofs" in items:
            parts.append(proof_scores(items["proofs"]["row"]))
        if "overlap" in items and self.contamination:
            parts.append(self.contamination.scores(items["overlap"]["row"], items.get("answers", {}).get("row", [])))
        scores = Scores(self._perplexities(items))
        if self.answerers:
            scores.notes = {
                "grader": "math-verify",
                "exemplars": {task: answerer.shown for task, answerer in self.answerers.items()},
            }
        for part in parts:
            scores = Scores(scores.metrics | part.metrics, scores.per_item | part.per_item, scores.notes | part.notes)
        return scores

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        for task in self.answerers:
            written.write_answers(task, items[task]["row"], self.data.problems, outputs)
        if "proofs" in items:
            write_json_lines(outputs.artifacts / "proofs.jsonl", items["proofs"]["row"])
        if "overlap" in items and self.contamination:
            header = ["id", "part", "corpus", "shard", "document"]
            outputs.write_table("overlap", header, self.contamination.rows(items["overlap"]["row"]))
        if perplexities := self._perplexities(items):
            named = {
                name.removeprefix("perplexity_").replace("_perplexity", "s"): value
                for name, value in perplexities.items()
            }
            outputs.write_table("perplexities", ["text", "perplexity"], named.items())
            written.draw_perplexities(outputs.figures / "perplexities.png", named)
