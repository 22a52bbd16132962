"""Continues prompts by pure sampling, or with top-k, top-p or typical decoding."""

from collections.abc import Sequence
from typing import Annotated, Any

import torch
from pydantic import Field
from torch import Tensor
from transformers import (
    GenerationConfig,
    LogitsProcessor,
    LogitsProcessorList,
    TopKLogitsWarper,
    TopPLogitsWarper,
    TypicalLogitsWarper,
)

from paperrun.options import Count, Options, Positive
from paperrun.parts.language.language_models import context_length, end_tokens, padded


class Decoding(Options):
    """The defaults sample from the model as it is."""

    temperature: Positive = 1.0
    top_k: Count | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    typical_p: Annotated[float, Field(gt=0, lt=1)] | None = None


class _Draw(LogitsProcessor):
    """Draws each token by inverting the cumulative distribution, and leaves it as the only choice.

    One uniform number per token, where `torch.multinomial` takes one per vocabulary entry. The numbers are
    given, so a text depends on neither its batch nor its device, and compared methods share their luck.
    """

    def __init__(self, uniforms: Tensor, decoding: Decoding, banned: Sequence[int]) -> None:
        self.uniforms = uniforms
        self.temperature = decoding.temperature
        self.banned = list(banned)
        cuts = (
            (TopKLogitsWarper, decoding.top_k),
            (TopPLogitsWarper, decoding.top_p),
            (TypicalLogitsWarper, decoding.typical_p),
        )
        self.warpers = LogitsProcessorList(warper(value) for warper, value in cuts if value is not None)
        self.position = 0

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        scores = scores.float() / self.temperature
        scores[:, self.banned] = -torch.inf
        cumulative = self.warpers(input_ids, scores).softmax(1).cumsum(1, dtype=torch.float64)
        target = self.uniforms[:, self.position, None] * cumulative[:, -1:]
        self.position += 1
        drawn = torch.searchsorted(cumulative, target, right=True).clamp(max=scores.shape[1] - 1)
        return scores.fill_(-torch.inf).scatter_(1, drawn, 0.0)


@torch.no_grad()
def sample(
    model: Any, tokenizer: Any, prompts: list[list[int]], uniforms: Tensor, decoding: Decoding, *, may_end: bool
) -> list[list[int]]:
    """The new tokens after each prompt: as many as `uniforms`, (prompts, tokens), has columns.

    Unless `may_end`, end-of-text is never drawn. Prompts that leave no room lose their beginning.
    """
    length = uniforms.shape[1]
    ends = end_tokens(model, tokenizer)
    room = context_length(model) - length
    ids, mask = padded([prompt[-room:] or ends[:1] for prompt in prompts], model.device, left=True)
    # Rows that only pad the embedding matrix have no text.
    unused = list(range(len(tokenizer), model.get_output_embeddings().weight.shape[0]))
    draw = _Draw(uniforms.to(model.device, torch.float64), decoding, unused if may_end else unused + ends)
    # The model's generation config may hold a repetition penalty or a top-k, which would apply unasked.
    shipped = model.generation_config
    model.generation_config = GenerationConfig()
    try:
        config = GenerationConfig(
            max_new_tokens=length, do_sample=False, eos_token_id=ends, pad_token_id=ends[0], use_cache=True
        )
        output = model.generate(input_ids=ids, attention_mask=mask, generation_config=config, logits_processor=[draw])
    finally:
        model.generation_config = shipped
    rows = output[:, ids.shape[1] :].tolist()
    return [row[: next((i for i, token in enumerate(row) if token in ends), len(row))] for row in rows]
