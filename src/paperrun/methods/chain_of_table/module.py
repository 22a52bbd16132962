"""Chain-of-Table and its baselines, which share the backend, the prompts' format and the scores."""

import logging
from typing import Any, Literal

from paperrun.common.errors import InputError
from paperrun.data.base import Batch, Evaluation
from paperrun.methods.chain_of_table.chain import Chain, ChainOptions
from paperrun.methods.chain_of_table.data import TableQuestions
from paperrun.methods.chain_of_table.outputs import write_traces
from paperrun.methods.chain_of_table.scoring import scored
from paperrun.methods.chain_of_table.solving import Decoding, Direct, Question, solve
from paperrun.options import Count, Natural, NonNegative, checked, require_extra
from paperrun.parts.language.backends import BackendOptions, EndpointOptions, open_backend
from paperrun.parts.model_loading import Dtype, Weights
from paperrun.runner.base import Items, Method, Outputs, Scores

log = logging.getLogger(__name__)

_ANSWERS_SHOWN = 5


class TableAnswering(Method):
    @checked
    def __init__(
        self,
        *,
        model: str,
        backend: BackendOptions,
        endpoint: EndpointOptions,
        decoding: Literal["auto", "free", "constrained"],
        demonstrations: Natural,
        max_tokens: Count,
        temperature: NonNegative,
        query_samples: Count,
        chain: ChainOptions | None = None,
        reasons: bool = False,
        dtype: Dtype | None = None,
    ) -> None:
        super().__init__()
        if decoding == "constrained" and endpoint.url:
            raise InputError("An endpoint gives no probabilities to rank options by. Use method.decoding=free.")
        self.model = model
        self.weights = Weights(dtype)
        self.backend_options = backend
        self.endpoint = endpoint
        self.chain = chain
        self.reasons = reasons
        self.decoding = Decoding(
            is_constrained=decoding != "free" and not endpoint.url,
            demonstrations=demonstrations,
            max_tokens=max_tokens,
            temperature=temperature,
            query_samples=query_samples,
        )

    def build(self, data: TableQuestions) -> None:
        if data.task == "sentence":
            require_extra("sentences", "sacrebleu", "Scoring sentences")
        self.data = data
        self.backend = open_backend(self.model, self.backend_options, self.endpoint, self.reply_scope, self.weights)
        decoding = self.decoding.model_copy(update={"seed": self.seed})
        self.solver = Chain(decoding, self.chain) if self.chain else Direct(decoding, reasons=self.reasons)

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        self.backend.move_to(self.device)
        traces = solve([self.data.questions[number] for number in batch["index"]], self.solver, self.backend)
        return {"trace": [trace.as_plain() for trace in traces]}

    predict_step = test_step

    def _questions(self, items: Items) -> list[Question]:
        return [self.data.questions[number] for number in items["questions"]["index"]]

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        scores = scored(self._questions(items), items["questions"]["trace"])
        scores.notes |= {"model": self.model, "decoding": "constrained" if self.decoding.is_constrained else "free"}
        return scores

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        questions = self._questions(items)
        traces = items["questions"]["trace"]
        write_traces(questions, traces, outputs)
        log.info("%d new replies, and %d from the cache", self.backend.new_replies, self.backend.cached_replies)
        if cut := sum(trace["counts"].get("cut_rows", 0) for trace in traces):
            log.warning("For %d of %d questions, rows were cut to fit the model's context.", cut, len(traces))
        if errors := [trace["error"] for trace in traces if trace["error"]]:
            log.warning("%d of %d questions failed, the first because %s.", len(errors), len(traces), errors[0])
        if len(questions) <= _ANSWERS_SHOWN:
            for question, trace in zip(questions, traces, strict=True):
                # As a literal, so that a model's control characters cannot reach the terminal.
                log.info("%r: %r", question.text, trace["answer"])
